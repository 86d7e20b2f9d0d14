"""A home folder for the tests, the order of the files, and a browser."""

import gc
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
# These start first, so that no worker is left with a long file at the end.
LONGEST = ["test_cli", "test_docs", "test_optimize", "test_fuzz", "test_notebooks", "test_sessions"]


def variables_that_lead_to_logs():
    """Return those that the clients' files mention, such as CODEX_HOME."""
    files = (TESTS.parent / "sim/scenario/clients").rglob("*.yaml")
    return {name for path in files for name in re.findall(r"\$([A-Z_]+)", path.read_text("utf-8"))}


def pytest_configure(config):
    gc.set_threshold(100_000)  # most objects come from imports, and never become garbage
    sys.dont_write_bytecode = False
    if hasattr(config, "workerinput"):
        return  # a worker inherits the environment
    home = tempfile.TemporaryDirectory(prefix="ctxsim-home-", ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    os.environ["HOME"] = os.environ["USERPROFILE"] = home.name
    for name in variables_that_lead_to_logs():
        os.environ.pop(name, None)
    # The tests start many programs, which should import this checkout, and do so quickly.
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(TESTS.parent), os.environ.get("PYTHONPATH")])
    )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session):
    """Warm up while the workers collect their tests. If that fails, the tests will say why."""
    if session.config.pluginmanager.has_plugin("dsession"):  # only the workers' parent has it
        subprocess.run([sys.executable, TESTS / "warm_up.py"], check=False)


def pytest_collection_modifyitems(items):
    place = {name: number for number, name in enumerate(LONGEST)}
    items.sort(key=lambda item: place.get(item.path.stem, len(place)))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    chromium = os.environ.get("CHROMIUM") or next(filter(None, on_path), None)
    if not chromium:
        pytest.skip("no Chromium on PATH; set CHROMIUM to its path")
    with playwright.sync_playwright() as tools:
        yield tools.chromium.launch(executable_path=chromium)
