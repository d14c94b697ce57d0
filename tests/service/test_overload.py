import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from whichtool import Router

pytest.importorskip("fastapi")
from whichtool.service import make_app

BODY = {"request": "What is the weather in Oslo?"}


@pytest.fixture
def held(serve, example_tools):
    """A router whose LLM answers only once it is let go."""
    asked, let_go = threading.Semaphore(0), threading.Event()

    def llm(prompt):
        asked.release()
        let_go.wait(30)
        return '{"tools": ["get_weather"]}'

    yield Router(example_tools, llm=llm, strategy="llm"), asked, let_go
    let_go.set()


def begin_upload(client, length):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 30)
    head = f"POST /v1/route HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n{{"
    connection.sendall(head.encode())
    return connection


def test_a_large_body_gets_413_declared_or_not(serve, router):
    client = serve(make_app(router, max_body_bytes=1000))
    fitting = b'{"request": "hi"}'.ljust(1000)
    assert client.post("/v1/route", content=fitting).status_code == 200
    assert client.post("/v1/route", content=iter([fitting[:9], fitting[9:]])).status_code == 200
    assert "1,000 bytes" in client.post("/v1/route", content=fitting + b" ").json()["detail"]
    assert client.post("/v1/route", content=iter([fitting, b" "])).status_code == 413
    with begin_upload(client, 10**12) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_full_queue_gets_503_while_probes_are_answered(serve, held):
    router, asked, let_go = held
    client = serve(make_app(router, max_queue=2))
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(client.post, "/v1/route", json=BODY) for _ in range(2)]
        assert asked.acquire(timeout=30) and asked.acquire(timeout=30)
        refused = client.post("/v1/route", json=BODY)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert (client.get("/health").status_code, client.get("/ready").status_code) == (200, 503)
        assert "whichtool_queue 2.0" in client.get("/metrics").text
        let_go.set()
        assert [each.result().status_code for each in waiting] == [200, 200]
    assert client.get("/ready").status_code == 200


def test_nothing_stalls_or_keeps_its_place(serve, held):
    client = serve(make_app(held[0], timeout=0.1))
    begin_upload(client, 100).close()
    with begin_upload(client, 100) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")
    assert client.post("/v1/route", json=BODY).status_code == 503
    assert client.post("/v1/route/batch", json={"requests": ["weather"] * 9}).status_code == 503
    assert "whichtool_queue 0.0" in client.get("/metrics").text
