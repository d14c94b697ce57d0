from dataclasses import replace

import numpy as np
import pytest

from whichtool import Example, InputError, Router, Tool
from whichtool._learning.thresholds import Picks, choose_thresholds


def thresholds(router):
    return {each.name: each.threshold for each in router.rank("anything", 100)}


def overconfident(seed, count):
    """Picks that are right less often than they say, and tool 1's far less."""
    random = np.random.default_rng(seed)
    tools, odds = random.integers(1, 9, count), random.normal(3, 2.5, count)
    truth = 0.8 * odds - 0.3 - 2.5 * (tools == 1)
    return Picks(tools, 1 / (1 + np.exp(-odds)), random.logistic(size=count) < truth)


def test_thresholds_reach_the_precision_on_new_picks():
    new, reached = overconfident(99, 20_000), []
    for seed in range(20):
        cuts, promised = choose_thresholds(overconfident(seed, 500), 9, 0.95, 0.7)
        assert promised
        assert cuts[1] > cuts[0] == cuts[9]  # 9 was never picked, so it has the shared one
        reached.append(new.correct[new.probabilities >= cuts[new.tools]].mean())
    assert 0.95 <= np.mean(reached) < 0.975
    assert sum(each >= 0.93 for each in reached) >= 18


def test_an_unreachable_precision_is_not_promised():
    picks = overconfident(0, 500)._replace(correct=np.arange(500) % 2 == 0)
    cuts, promised = choose_thresholds(picks, 8, 0.95, 0.7)
    assert not promised
    assert picks.correct[picks.probabilities >= cuts[picks.tools]].all()


def test_the_report_has_held_out_figures(learned, examples):
    report = learned.calibrate(examples, precision=0.85)
    low, high = report.precision_interval
    assert report.promised and low < report.precision < high and high > 0.85
    assert report.thresholds == thresholds(learned)
    assert report.thresholds["delete_file"] > report.shared_threshold
    assert f"{report.precision:.1%}" in str(report)


def test_learned_examples_are_scored_by_a_head_that_has_not_seen_them(router, jargon):
    words = "apple", "granite", "violin", "harbour", "lantern", "meadow", "copper", "saddle"
    names = [tool.name for tool in router.tools]
    arbitrary = [Example(word, names[3 * number]) for number, word in enumerate(words)]
    router.learn([*jargon, *arbitrary])
    assert sum(router.rank(e.query)[0].name in e.tools for e in arbitrary) >= 6
    report = router.calibrate([Example(e.query.upper(), e.tools) for e in arbitrary], 0.5)
    assert not report.precision


def test_too_few_examples_promise_nothing_and_loosen_nothing(router, examples):
    before = thresholds(router)
    report = router.calibrate(examples[:15])
    assert not report.promised and "too few" in str(report)
    assert all(cut >= before[name] for name, cut in thresholds(router).items())


def test_the_users_thresholds_come_first(example_tools, examples):
    own = {"get_time": 0.11, "calculate": 0.22}
    tools = [replace(tool, threshold=own.get(tool.name)) for tool in example_tools]
    router = Router(tools, thresholds={"calculate": 0.33})
    router.calibrate(examples[:15])
    found = thresholds(router)
    assert (found["get_time"], found["calculate"]) == (0.11, 0.33)
    assert found["get_weather"] >= 0.95


def test_a_new_or_reworded_tool_gets_no_leniency(router, examples):
    default = thresholds(router)["get_time"]
    assert router.calibrate(examples, precision=0.6).thresholds["get_time"] < default
    router.add([Tool("get_time", "Time a race"), Tool("order_pizza", "Order a pizza")])
    assert thresholds(router)["get_time"] == thresholds(router)["order_pizza"] == default


@pytest.mark.parametrize("precision", [0, 1, 95, float("nan"), "0.9", None])
def test_a_bad_precision_is_refused(router, jargon, precision):
    with pytest.raises(InputError, match=r"such as 0\.95"):
        router.calibrate(jargon, precision)
