"""The notebooks run in Jupyter, on small copies of the shipped scenarios."""

import pytest
from support import ROOT, write_small_scenarios

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
# Sizes that notebooks set for themselves, and what the copies under test have instead.
SMALLER = {
    "session_count=240": "session_count=8",
    '{"per_hour": 100}': '{"per_hour": 10}',
    '"limits": "start"': '"limits": {"rpm": 30}',
    '"sessions": 120': '"sessions": 20',
    '"sessions": 300': '"sessions": 20',
}


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    """Run a notebook. All share one Jupyter kernel, which forgets its variables between them."""
    folder = tmp_path_factory.mktemp("checkout")
    write_small_scenarios(folder)
    (folder / "notebooks").mkdir()
    client = nbclient.NotebookClient(nbformat.v4.new_notebook(), timeout=600)

    def run(notebook):
        notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
        client.nb = notebook
        for index, cell in enumerate(notebook.cells):
            for size, smaller in SMALLER.items():
                cell.source = cell.source.replace(size, smaller)
            client.execute_cell(cell, index)
        return notebook

    with client.setup_kernel(cwd=folder / "notebooks"):
        yield run


@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)
def test_a_notebook_runs_and_draws(execute, path):
    notebook = execute(nbformat.read(path, as_version=4))
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert {"text/html", "image/png"} <= shown
