import os
import re
import shutil
import socket
import time

import httpx2
import pytest
from doc_blocks import ROOT, blocks
from huggingface_hub.constants import HF_HOME

from whichtool import load_examples

pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Ray, and a client for its proxy, on a cluster that reaches nothing beyond loopback."""
    # Without this file Ray asks the clouds' metadata addresses, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_HOME", HF_HOME)
    # On Linux too, this makes Ray use loopback and not look for its address on the network.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.delenv("RAY_USAGE_STATS_ENABLED", raising=False)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    ray = pytest.importorskip("ray")
    from whichtool.service.ray import serve

    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert ray.util.get_node_ip_address() == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def keep_replicas_on_loopback():
        # Each opens a port for other deployments on every interface, and no setting changes that.
        from ray.serve._private import replica

        bind = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, _: bind(server, "127.0.0.1:0")

    with ray.init(
        "local",
        num_cpus=2,
        include_dashboard=False,
        object_store_memory=10**8,
        runtime_env={"worker_process_setup_hook": keep_replicas_on_loopback},
    ):
        serve.start(http_options={"host": "127.0.0.1", "port": port})
        url = f"http://127.0.0.1:{port}"
        with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield ray, client
        serve.shutdown()


def listening_addresses():
    import psutil  # Ray brings it

    sockets = [
        each for child in psutil.Process().children(True) for each in child.net_connections()
    ]
    return {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"}


def wait_for_replicas(client, count, showing):
    """Until this many replicas, told apart by when they first answered, show this metric."""
    found, deadline = set(), time.monotonic() + 120
    while len(found) < count:
        assert time.monotonic() < deadline
        client.post("/v1/route", json={"request": "What time is it?"}).raise_for_status()
        metrics = client.get("/metrics").text
        if showing in metrics and (first := re.search(r"responses_created\{.*", metrics)):
            found.add(first[0])
        time.sleep(0.05)


def test_two_replicas_answer_as_one_process_does_and_outlive_a_kill(cluster, router, tmp_path):
    ray, client = cluster
    exec(blocks("docs/service.md", "python")[1], {})
    requests = [example.query for example in load_examples("examples/requests.jsonl")[::5]]
    expected = [decision.to_dict() for decision in router.route_many(requests)]

    def answers():
        return [client.post("/v1/route", json={"request": each}).json() for each in requests]

    assert answers() == expected
    wait_for_replicas(client, 2, "whichtool_decisions_total{")
    assert client.get("/health", headers={"host": "other.test"}).status_code == 403
    assert listening_addresses() <= {"127.0.0.1", "::1"}

    actors = ray.util.list_named_actors(all_namespaces=True)
    replica = ray.get_actor(**next(each for each in actors if "REPLICA" in each["name"]))
    ray.kill(replica)
    with pytest.raises(ray.exceptions.RayActorError):
        while True:
            ray.get(replica.__ray_ready__.remote())
    assert answers() == expected
    wait_for_replicas(client, 2, "whichtool_decisions_total{")

    with (tmp_path / "examples" / "tools.yaml").open("a") as catalog:
        catalog.write("\n- name: brew_coffee\n  description: Brew a cup of coffee.\n")
    wait_for_replicas(client, 2, f"whichtool_tools {len(router.tools) + 1}")
