import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    chromium = os.environ.get("CHROMIUM") or next(filter(None, on_path), None)
    if not chromium:
        pytest.skip("no Chromium on PATH; set CHROMIUM to its path")
    with playwright.sync_playwright() as tools:
        yield tools.chromium.launch(executable_path=chromium)
