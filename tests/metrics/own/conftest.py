import pytest

from explorer.metrics import catalogue
from explorer.metrics.own import plugins


@pytest.fixture(autouse=True)
def _a_catalogue_of_its_own(monkeypatch):
    monkeypatch.setattr(catalogue, "_OWN", {})
    monkeypatch.setattr(plugins, "_LOADED", {})
