"""`ctxsim explore` in headless Chromium, and what its server refuses."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support import ROOT, sampled

import sim

pytest.importorskip("panel")
expect = pytest.importorskip("playwright.sync_api").expect
NAME = "<img src=x onerror=\"document.title='hacked'\">"
SCENARIO = sampled(20, {"none": {}, NAME: {"compact": {"trigger": "70k"}}})


@contextmanager
def started(folder, *arguments):
    command = [sys.executable, "-m", "sim", "explore", "--no-browser", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    (folder / "agent.yaml").write_text(json.dumps(SCENARIO))
    with started(folder, "agent.yaml") as process:
        yield process.stdout.readline().split()[1]
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
        assert (process.returncode, "Traceback" in errors) == (0, False), errors


def opened(browser, address, width=1366, height=768):
    page = browser.new_page(viewport={"width": width, "height": height})
    page.set_default_timeout(90_000)
    page.problems = []
    is_own = (address, "blob:", "data:")
    page.on("request", lambda it: it.url.startswith(is_own) or page.problems.append(it.url))
    page.on("console", lambda it: it.type == "error" and page.problems.append(it.text))
    page.on("pageerror", lambda error: page.problems.append(error.message))
    page.goto(address)
    page.get_by_role("img").nth(1).wait_for()
    return page


def headline(**changes):
    result = sim.run(SCENARIO, set={f"workload.{key}": value for key, value in changes.items()})
    return next(result.sections()).parts[0].text


def shows(page, text):
    expect(page.locator("[data-part=headline] .answer")).to_have_text(text, timeout=60_000)


def test_with_the_keyboard_alone_on_a_laptop(browser, address):
    page, other = opened(browser, address), opened(browser, address)
    for each in (page.locator("table"), *page.get_by_role("img").all()):
        expect(each).to_be_in_viewport(ratio=1)
    slider = page.get_by_role("slider", name="System prompt")
    for _ in range(12):
        if not slider.evaluate("slider => slider.matches(':focus')"):
            page.keyboard.press("Tab")
    for _ in range(8):  # 12k, 15k, 20k, 25k, 30k, 40k, 50k, 60k
        page.keyboard.press("ArrowRight")
    shows(page, headline(system_prompt="60k"))
    expect(slider).to_be_focused()

    page.keyboard.press("Shift+Tab")
    page.keyboard.type("lots\n")
    box = page.get_by_role("textbox", name="System prompt")
    expect(box).to_have_accessible_description(re.compile("'lots' is not a number"))
    expect(page.get_by_text("This is the last good answer.")).to_be_in_viewport()
    shows(page, headline(system_prompt="60k"))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("2k\n")
    shows(page, headline(system_prompt="2k"))

    page.get_by_role("button", name="Export").press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download explored.yaml").press("Enter")
    assert sim.load_scenario(download.value.path()).workload.system_prompt == 2000
    shows(other, headline())
    assert (page.problems, page.title()) == ([], "ctxsim explore")


def test_on_a_phone_the_headline_stays_in_view(browser, address):
    page = opened(browser, address, 375, 700)
    page.get_by_role("button", name="Add a strategy").click()
    page.get_by_label("Compact the history").check()
    page.get_by_role("slider", name="Compact at").wait_for()
    page.get_by_role("button", name="One session").click()
    page.get_by_role("button", name="Next", exact=True).click()
    page.get_by_text("Request 1,").scroll_into_view_if_needed()
    expect(page.locator("[data-part=headline]")).to_be_in_viewport(ratio=1)
    assert (page.evaluate("document.documentElement.scrollWidth"), page.problems) == (375, [])


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 200),
        ("/", {"Host": "localhost:{port}"}, 200),
        ("/", {"Host": "other.example:{port}"}, 403),
        ("/", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/ws", {"Origin": "http://other.example", "Upgrade": "websocket"}, 403),
        ("/ws", {"Origin": "http://127.0.0.1:1", "Upgrade": "websocket"}, 403),
        ("/autoload.js", {}, 403),
        ("/agent.yaml", {}, 403),
        ("/static/../../../agent.yaml", {}, 403),
    ],
)
def test_it_answers_only_its_own_page(address, path, headers, status):
    host, port = address.split("/")[2].split(":")
    connection = http.client.HTTPConnection(host, port)
    connection.request("GET", path, headers={k: v.format(port=port) for k, v in headers.items()})
    response = connection.getresponse()
    assert (host, response.status) == ("127.0.0.1", status)
    assert status != 200 or "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(sim.InputError, match=f"port {port} is in use. Choose another"):
            sim.explore(port=port, browser=False)


def test_a_notebook_gets_the_page_and_its_scenario():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    cells = [f"import sim; page = sim.explore({SCENARIO!r}); page", "page.scenario['sessions']"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()
    assert "data-part=" in notebook.cells[0].outputs[-1]["data"]["text/html"]
    assert notebook.cells[1].outputs[0]["data"]["text/plain"] == "20"


def test_a_notebook_takes_no_port(monkeypatch):
    monkeypatch.setattr("sim.commands.explore.api._is_in_notebook", lambda: True)
    with pytest.raises(sim.InputError, match="port: in a notebook"):
        sim.explore(port=8000)
