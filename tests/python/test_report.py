"""`burnish report`, in a real browser."""

import shutil
from pathlib import Path

import pytest
from builder import Model
from harness import burnish
from logs import LOG, lines, records, rewrite, tune
from playwright.sync_api import sync_playwright

MARKUP = [
    "<script>document.title='hit'</script>",
    "\"'></title></svg><img src=x.png onerror=alert(1)>&amp; é{0}",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # Chromium's own background traffic has nowhere to go.
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


def show(browser, log=LOG):
    """The page, and whatever it asked for or complained of."""
    burnish("report", log, "--output", "report.html")
    # With the page's own policy out of the way, only its escaping protects it.
    page, events = browser.new_context(bypass_csp=True, offline=True).new_page(), []
    for kind in "request", "dialog", "pageerror", "console":
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    address = Path("report.html").resolve().as_uri()
    page.goto(address)
    assert events == [address]
    return page


def test_a_run_is_shown_and_its_names_stay_text(browser):
    m = Model()
    x = m.node("Conv", m.input(1, 3, 16, 16), m.uniform(16, 3, 3, 3))
    m.case("Conv", x, m.uniform(40, 16, 1, 1))
    for node, name in zip(m.graph.node, MARKUP, strict=True):
        node.name = name
    tune(m.save(), "--trials", 20)
    broken = {"schedule": {"family": MARKUP[0], "version": 1, "knobs": {MARKUP[1]: 1}}}
    rewrite([*lines(), records()[0] | broken | {"failure": "crash", "detail": MARKUP[1]}])

    page = show(browser)
    assert page.title() == "records.json"
    assert page.locator("script, img").count() == 0
    headings = ["Time by kernel", "Roofline", "Progress", "Failures"]
    assert page.locator("h2").all_inner_texts() == headings
    assert sorted(page.locator(".times small").all_inner_texts()) == sorted(MARKUP)
    assert page.locator("figure").count() == page.locator("circle.kernel").count() == 2
    assert page.locator("circle.trial").count() == 20
    assert page.locator("circle.failure").count() == 1
    assert page.locator(".failures td").all_inner_texts()[2:] == ["crash", MARKUP[1]]

    winners = {record["layer"]: record for record in records() if record.get("verdict")}
    for row in page.locator(".times tr").all()[1:]:
        winner = winners[row.locator("small").inner_text()]
        numbers = [float(text) for text in row.locator(".number").all_inner_texts()]
        assert numbers == pytest.approx([1, winner["default_ms"], winner["ms"]], abs=1e-4)
        before, after = (bar.bounding_box()["width"] for bar in row.locator(".bars div").all())
        assert after / before == pytest.approx(winner["ms"] / winner["default_ms"], abs=0.05)
    assert all(dot.is_visible() for dot in page.locator("circle").all())


def test_a_log_with_no_result_still_makes_a_page(browser):
    LOG.touch()
    assert "no trials" in show(browser).inner_text("body")
    tune("op:matmul,m=8,n=64,k=64", "--trials", 1)
    rewrite([records()[0] | {"failure": "timeout"}])
    text = show(browser).inner_text("body")
    assert "No valid result" in text and "1 timeout" in text and "nan" not in text
