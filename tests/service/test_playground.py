import json
import shutil

import pytest

from whichtool import Router, Tool

sync_api = pytest.importorskip("playwright.sync_api")
pytest.importorskip("fastapi")
from whichtool.service import make_app  # noqa: E402

pytestmark = pytest.mark.heavy
expect = sync_api.expect
expect.set_options(timeout=30_000)

WEATHER = "What is the weather forecast for Oslo?"
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script> <b>banner</b>'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[no_lookups])


@pytest.fixture
def visit(browser, serve):
    """Opens a page of a router's service. No script may fail, and nothing may come from outside."""
    faults = []

    def open_page(router, path="/", **options):
        url = str(serve(make_app(router)).base_url)
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((url, "data:")) or faults.append(r.url))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.goto(url + path)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def ask(page, text):
    page.get_by_label("Message").last.fill(text)
    page.keyboard.press("Enter")


def shown_decision(page):
    expect(page.locator("#answer")).to_be_visible()
    return json.loads(page.locator("#json").text_content())


def test_it_draws_probabilities_against_thresholds_with_the_matched_words(visit, router):
    page = visit(router)
    ask(page, WEATHER)
    row, best = page.locator(".candidate").first, router.rank(WEATHER)[0]
    expect(row.locator(".name")).to_have_text("get_weather")
    expect(row.locator(".matches")).to_contain_text("forecast")
    bar, fill, tick = (row.locator(part).bounding_box() for part in (".bar", ".fill", ".tick"))
    assert fill["width"] / bar["width"] == pytest.approx(best.probability, abs=0.01)
    assert (tick["x"] - bar["x"]) / bar["width"] == pytest.approx(best.threshold, abs=0.01)


def test_a_conversation_can_be_typed_or_pasted(visit, router):
    turns = [("user", WEATHER), ("assistant", "Rain."), ("user", "And in Bergen?")]
    messages = [{"role": role, "content": text} for role, text in turns]
    typed, pasted = visit(router), visit(router)
    for _, text in turns[:-1]:
        typed.get_by_label("Message").last.fill(text)
        typed.get_by_text("Add a turn").click()
    ask(typed, turns[-1][1])
    ask(pasted, json.dumps({"messages": messages}))
    assert shown_decision(typed) == shown_decision(pasted) == router.route(messages).to_dict()
    ask(pasted, '[{"role": "robot"}]')
    expect(pasted.get_by_role("alert")).to_contain_text("Message 1 has the role 'robot'")


def test_markup_in_a_tool_stays_text(visit):
    # With the policy off, this tests the script and not the browser.
    page = visit(Router([Tool("<i>banner</i>", MARKUP, examples=[MARKUP])]), bypass_csp=True)
    page.locator("#examples button").click()
    expect(page.locator(".description")).to_have_text(MARKUP)
    expect(page.locator(".name")).to_have_text("<i>banner</i>")
    assert page.locator("main").locator("img, script, b, i").count() == 0
    assert page.title() == "whichtool playground"


def test_it_asks_for_the_token(visit, router, monkeypatch):
    monkeypatch.setenv("WHICHTOOL_TOKEN", "sesame")
    page = visit(router)
    for token, outcome in [("barley", "not this server's token"), ("sesame", "24 tools")]:
        page.get_by_label("needs its token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    ask(page, WEATHER)
    assert shown_decision(page) == router.route(WEATHER).to_dict()


def test_it_fits_a_phone_in_light_and_dark(visit):
    router, backgrounds = Router([Tool("weather" * 30, "forecast" * 99)]), set()
    for scheme in ("light", "dark"):
        page = visit(router, color_scheme=scheme, viewport={"width": 320, "height": 640})
        ask(page, WEATHER)
        shown_decision(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_api_docs_work_with_no_outside_assets(visit, router, monkeypatch):
    monkeypatch.setenv("WHICHTOOL_TOKEN", "sesame")
    page = visit(router, "/docs")
    expect(page.get_by_role("button", name="Authorize", exact=True)).to_be_visible()
    page.get_by_text("Route Batch").click()
    expect(page.get_by_text("Decide on several requests")).to_be_visible()
