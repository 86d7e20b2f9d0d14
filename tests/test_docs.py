"""The manual's examples run, and its generated parts are current."""

import re
import runpy
import subprocess
from pathlib import Path

import matplotlib
import pytest
from support import ROOT, SCENARIOS, smaller, write_small_scenarios
from typer.testing import CliRunner

import sim
from benchmarks.inputs import write_logs
from sim.cli.app import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def calls_of_ctxsim(script):
    """Run a shell script, and return the arguments that it gave to each `ctxsim`."""
    recorder = r"""ctxsim() { printf '%s\t' "$@" >> .calls; echo >> .calls; }; : > .calls"""
    subprocess.run(["bash", "-ec", f"{recorder}\n{script}"], check=True)
    calls = [line.split("\t")[:-1] for line in Path(".calls").read_text().splitlines()]
    assert len(calls) == len(re.findall("^ctxsim ", script, re.MULTILINE))
    return calls


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(sh|python)", p.read_text())],
    ids=lambda page: page.stem,
)
def test_the_examples_of_a_page(page, tmp_path, monkeypatch):
    """A YAML block is the file that its first line names; the Python blocks are one program.

    They run in this process, on small scenarios. `tests/cli` checks the program's own process.
    """
    matplotlib.use("agg")  # so that no example opens a window
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write_small_scenarios(tmp_path)
    write_logs(tmp_path / ".claude", 6)
    code = {"sh": [], "python": []}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "yaml":
            Path(text.split()[1]).write_text(smaller(text))
        elif language in code:
            code[language].append(text)
    for script in code["sh"]:
        for arguments in calls_of_ctxsim(script):
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, (arguments, done.output)
    Path("example.py").write_text("\n".join(code["python"]))
    runpy.run_path("example.py", run_name="__main__")


def test_the_readme_shows_the_real_output():
    shown = dict(BLOCK.findall((ROOT / "README.md").read_text()))["text"]
    printed = repr(sim.run(SCENARIOS / "agent.yaml"))
    assert printed.split()[: len(shown.split())] == shown.split()


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text() == generated, (
        "run: python docs/make_reference.py"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (path, anchor)
