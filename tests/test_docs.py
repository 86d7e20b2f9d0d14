"""The manual's examples and the notebooks run, and its generated parts are current."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SCENARIOS

import sim
from benchmarks.inputs import write_logs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(sh|python)", p.read_text())],
    ids=lambda page: page.stem,
)
def test_the_examples_of_a_page(page, tmp_path):
    """A YAML block is the file that its first line names; the Python blocks are one program."""
    shutil.copytree(SCENARIOS, tmp_path / "scenarios")
    write_logs(tmp_path / ".claude", 6)
    code = {"sh": [f'ctxsim() {{ "{sys.executable}" -m sim "$@"; }}'], "python": []}
    for language, text in BLOCK.findall(page.read_text()):
        if language == "yaml":
            (tmp_path / text.split()[1]).write_text(text)
        else:
            code[language].append(text)
    environment = os.environ | {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}
    for command in (
        ["bash", "-ec", "\n".join(code["sh"])],
        [sys.executable, "-c", "\n".join(code["python"])],
    ):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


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


@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)
def test_a_notebook_runs_and_draws(path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(
        notebook, timeout=600, resources={"metadata": {"path": path.parent}}
    ).execute()
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert {"text/html", "image/png"} <= shown
