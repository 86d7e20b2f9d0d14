"""Each kind of report in headless Chromium."""

import pytest
from log_lines import as_log
from support import sampled

import sim
from sim.report.document import Chart, Items, Section, Table
from sim.report.html import as_html

FLEET = {"fleet": {"arrivals": 20, "duration": "1h", "replications": 2, "limits": {"rpm": 30}}}
NAMES = ["<script>document.title='hacked'</script>", "<img src=//127.0.0.1/x>", "a" * 120]
MAKERS = {
    "run": lambda _: sim.run(sampled(5, {name: {} for name in NAMES})),
    "sweep": lambda _: sim.sweep(
        sampled(5), vary={"cache": ["5m", "1h"], "workload.requests": [5, 90]}
    ),
    "sensitivity": lambda _: sim.sensitivity(sampled(5, {name: {} for name in NAMES})),
    "optimize": lambda _: sim.optimize(sampled(10) | {"optimize": {"edits": ["compact"]}}),
    "plan": lambda _: sim.plan(sampled() | FLEET),
    "replay": lambda folder: sim.replay(
        as_log(sim.run(sampled(5, {"none": {}})).requests, folder / "log.csv"), validate=True
    ),
}
OVERFLOWING = """(selector) => [...document.querySelectorAll(selector)]
    .filter(each => each.scrollWidth > each.clientWidth + 1).length"""


@pytest.mark.parametrize("kind", MAKERS)
def test_a_report_is_offline_and_fits_a_phone_and_a_page(browser, tmp_path, kind):
    result = MAKERS[kind](tmp_path)
    address = (result.save(tmp_path / "result") / "report.html").as_uri()
    page, requests, errors = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(address)
    assert ([url for url in requests if not url.startswith("data:")], errors) == ([address], [])
    assert page.title() == result.facts["name"]
    assert page.locator(".answer").first.bounding_box()["y"] < 200
    parts = [part for section in result.sections() for part in section.parts]
    charts = {part.name for part in parts if isinstance(part, Chart)}
    drawn = page.evaluate("[...document.images].filter(i => i.naturalWidth && i.alt).length")
    assert drawn == len(charts & set(result.plot))
    assert charts >= set(result.plot) or kind == "plan"  # a plan leaves out its flat charts
    assert page.evaluate(OVERFLOWING, "html") == 0

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4 inside its margins
    assert page.evaluate(OVERFLOWING, "html, .scroll, pre") == 0
    assert page.pdf().startswith(b"%PDF")


LINES_OF = """(word) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), counts = [];
    for (let node; node = texts.nextNode();)
        for (const match of node.data.matchAll(word)) {
            const range = new Range();
            range.setStart(node, match.index);
            range.setEnd(node, match.index + word.length);
            counts.push(range.getClientRects().length);
        }
    return counts;
}"""


@pytest.mark.parametrize("word", ["claude-sonnet-5-6", "2027-01-02", "--set", "12 min"])
def test_names_and_dates_stay_on_one_line(browser, word):
    texts = [f"{'i ' * spaces}({word})." for spaces in range(50)]
    squeezed = Table(["name", "figure"], [[word, "9" * 60]])
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.set_content(as_html([Section("", [Items(texts), squeezed])], {}, "title"))
    assert page.evaluate(LINES_OF, word) == [1] * 51
