import pytest

from whichtool import InputError, Router, Status, Tool, UnknownToolError

EVERYDAY = [
    Tool(
        "calculator", "Evaluate a mathematical expression", examples=["15 times 23", "sqrt of 144"]
    ),
    Tool("weather", "Get the forecast for a place", examples=["Will it rain?", "weather in Paris"]),
    Tool("search", "Search the web", examples=["Who won the cup?", "latest news on batteries"]),
    Tool("calendar", "Create and list events", examples=["Schedule a meeting", "What's on today?"]),
    Tool("translate", "Translate text", examples=["hello in Spanish", "How do I say bye in Thai?"]),
]
ARITHMETIC = "How much is 84 divided by 7?"


@pytest.fixture(scope="module")
def everyday():
    return Router(EVERYDAY)


@pytest.mark.parametrize(
    ("request_text", "name"),
    [
        (ARITHMETIC, "calculator"),
        ("Is it going to snow in Toronto this weekend?", "weather"),
        ("Look up reviews of electric bikes", "search"),
        ("Put a dentist appointment in for Friday at 3", "calendar"),
        ("What is 'good morning' in Japanese?", "translate"),
    ],
)
def test_plain_requests_are_selected(everyday, request_text, name):
    decision = everyday.route(request_text)
    assert decision.status is Status.SELECTED
    assert decision.tool.name == decision.shortlist[0].name == name
    assert decision.probability == decision.shortlist[0].probability
    assert decision.stage == "retrieval"


@pytest.mark.parametrize("vague", ["what's going on in the world?", "any updates on the strike?"])
def test_a_vague_request_for_current_facts_shortlists_search(everyday, vague):
    assert "search" in [candidate.name for candidate in everyday.route(vague).shortlist]


@pytest.mark.parametrize("misleading", ["calculate tomorrow's weather", "compute Rome's forecast"])
def test_a_misleading_verb_never_selects_the_calculator(everyday, misleading):
    assert everyday.route(misleading).tool != EVERYDAY[0]


@pytest.mark.parametrize("idle", ["", "  \n", "good evening, how are you?", "order me a pizza", []])
def test_none_has_an_empty_shortlist(everyday, idle):
    decision = everyday.route(idle)
    assert (decision.status, decision.tool, decision.shortlist) == ("none", None, ())


def test_one_tool_can_be_selected_or_refused():
    router = Router(EVERYDAY[:1])
    assert router.route(ARITHMETIC).status == "selected"
    assert router.route("book a flight to Lisbon").status == "none"


def test_no_tools_gives_none():
    assert Router([]).route(ARITHMETIC).status == "none"
    assert Router([]).rank(ARITHMETIC) == []


def test_the_routers_threshold_beats_the_tools_own():
    tools = [Tool("calculator", "Evaluate a mathematical expression", threshold=1.0), *EVERYDAY[1:]]
    unsure = Router(tools).route(ARITHMETIC)
    assert (unsure.status, unsure.tool, unsure.shortlist[0].threshold) == ("unsure", None, 1.0)
    assert Router(tools, thresholds={"calculator": 0.05}).route(ARITHMETIC).status == "selected"


@pytest.mark.parametrize(
    ("thresholds", "error"),
    [({"calculater": 0.5}, UnknownToolError), ({"search": 80}, InputError), (0.5, InputError)],
)
def test_bad_thresholds_are_refused(thresholds, error):
    with pytest.raises(error):
        Router(EVERYDAY, thresholds=thresholds)


def test_a_destructive_tool_needs_more_and_loses_ties():
    tools = [
        Tool("sync_folder", "Sync a folder with the cloud", server=server, destructive=harmful)
        for server, harmful in [("a", True), ("an", False)]
    ]
    safe, harmful = Router(tools).rank("sync my folder with the cloud")
    assert not safe.tool.destructive
    assert harmful.threshold > 0.9 > safe.threshold


def test_k_caps_the_shortlist(router):
    request = "check the weather in Lyon, translate this into French and email it to the team"
    assert len(router.route(request).shortlist) >= 3
    assert router.route(request, k=2).shortlist == router.route(request).shortlist[:2]


@pytest.mark.parametrize("k", [0, -1, 2.5, True, "3"])
def test_a_bad_k_is_refused(router, k):
    with pytest.raises(InputError, match="k must be"):
        router.route(ARITHMETIC, k=k)


@pytest.mark.parametrize("foreign", ["Какая завтра погода в Москве?", "明天北京的天气怎么样"])
def test_the_default_encoder_does_not_pretend_to_read_other_scripts(everyday, foreign):
    decision = everyday.route(foreign)
    assert decision.status == "unsure"
    assert 'encoder="multilingual"' in decision.reason


def test_a_foreign_phrase_in_an_english_request_is_fine(everyday):
    assert everyday.route("Translate 'спасибо' into English").tool.name == "translate"
