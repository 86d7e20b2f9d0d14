"""A home folder for the tests, the order of the files, and a browser."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
# These start first, so that no worker is left with a long file at the end.
LONGEST = ["test_docs", "test_cli", "test_fuzz", "test_notebooks", "test_in_browser"]
# The clients' variables, and the system's, that would lead from the home folder to real logs.
LEAD_TO_LOGS = ("CLAUDE_", "CLINE_", "CODEX_", "COPILOT_", "GEMINI_", "MSWEA_", "OPENCODE_")
LEAD_TO_LOGS += ("OPENHANDS_", "PI_CODING_", "XDG_", "APPDATA")


def is_worker(config):
    return hasattr(config, "workerinput")


def pytest_configure(config):
    gc.set_threshold(100_000)  # most objects come from imports, and never become garbage
    sys.dont_write_bytecode = False
    if is_worker(config):
        return  # it inherits the environment
    home = tempfile.TemporaryDirectory(prefix="ctxsim-home-", ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    os.environ["HOME"] = os.environ["USERPROFILE"] = home.name
    for name in [name for name in os.environ if name.startswith(LEAD_TO_LOGS)]:
        del os.environ[name]
    # The tests start many programs, which should import this checkout, and do so quickly.
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(TESTS.parent), os.environ.get("PYTHONPATH")])
    )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session):
    """Warm up while the workers collect their tests. If that fails, the tests will say why."""
    if session.config.pluginmanager.has_plugin("dsession"):
        subprocess.run([sys.executable, TESTS / "warm_up.py"], capture_output=True, check=False)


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
