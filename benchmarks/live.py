"""The live page in headless Chromium: from a slider's move to the frame that shows its result."""

import shutil
import subprocess
import sys
import time
from statistics import median

from benchmarks.inputs import AGENT, SCENARIOS, write_logs
from benchmarks.measure import environment

HEADERS = ["opened on", "first answer", "headline and table", "the same, mid-drawing", "charts"]
_MOVES = 9
_MOVE = """async (slider, [step, slots]) => {
  const page = slider.closest(".explore"), began = performance.now(), times = [];
  slider.valueAsNumber += step;
  slider.dispatchEvent(new Event("input", {bubbles: true}));
  for (const slot of slots) {
    const part = page.querySelector(`[data-slot=${slot}]`);
    do await new Promise(requestAnimationFrame);
    while (page.ariaBusy === "true" || part.ariaBusy === "true");
    times.push((performance.now() - began) / 1000);
  }
  return times;
}"""


def _timed(browser, folder, arguments, label):
    command = [sys.executable, "-m", "sim", "explore", "--no-browser", *map(str, arguments)]
    began = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=environment(), stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(300_000)
            page.goto(server.stdout.readline().split()[1])
            page.locator("[data-part=answer] table").first.wait_for()
            first_s = time.perf_counter() - began
            page.get_by_role("button", name="Charts").click()
            page.get_by_role("img").nth(1).wait_for()
            slider = page.get_by_role("slider", name=label).first
            settled = [
                slider.evaluate(_MOVE, [(-1) ** n, ["answer", "tab"]]) for n in range(_MOVES)
            ]
            hurried = []
            for n in range(1, _MOVES):
                hurried += slider.evaluate(_MOVE, [(-1) ** n, ["answer"]])
                time.sleep(0.15)
            page.close()
        finally:
            server.kill()
    answers, charts = zip(*settled, strict=True)
    return f"{first_s:.1f} s", *(f"{median(each):.2f} s" for each in (answers, hurried, charts))


def rows(folder):
    from playwright.sync_api import sync_playwright

    prompt = "System prompt"
    jobs = {
        "`agent.yaml`": ([AGENT], prompt),
        "The same, with 10,000 sessions": ([AGENT, "--set", "sessions=10000"], prompt),
        **{
            f"`{name}.yaml`": ([SCENARIOS / f"{name}.yaml"], prompt)
            for name in ("clients", "subagents", "fleet")
        },
        **{
            f"{n:,} logged sessions": ([write_logs(folder / str(n), n)], "Compact at")
            for n in (100, 1000)
        },
    }
    with sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (arguments, label) in jobs.items():
            yield name, *_timed(browser, folder, arguments, label)
