import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, chromium_path, new_page

expect.set_options(timeout=90_000)  # A loaded machine is slow, and a pass does not wait.


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """No test touches the user's own cache or data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXPLORER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("EXPLORER_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="module", autouse=True)
def _own_measures():
    """What one file's tests register is gone for the next."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("explorer.metrics.catalogue._OWN", {})
        patch.setattr("explorer.studies.own._OWN", {})
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("EXPLORER_REAL_DATA"):
        pytest.skip("EXPLORER_REAL_DATA does not name the folder of public data sets")
    return Path(os.environ["EXPLORER_REAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def need():
    """Skips a test whose program is missing, unless EXPLORER_REQUIRE_TOOLS makes that a failure."""

    def check(found, name):
        if not found:
            (pytest.fail if os.environ.get("EXPLORER_REQUIRE_TOOLS") else pytest.skip)(f"{name} is not on PATH")

    return check


@pytest.fixture(scope="module")
def browser(need):
    need(chromium_path(), "Chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    opened = new_page(browser)
    yield opened
    opened.context.close()
    assert opened.faults == []
