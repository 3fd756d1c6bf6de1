"""The cache keeps to its cap, and a command shows and clears it."""

import os
from contextlib import closing

import pytest

import explorer
from explorer.evaluation.running.cache import Cache
from tests.support import cli, make_root


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def fill(keys):
    with closing(Cache()) as cache:
        for key in keys:
            cache.put([(key, os.urandom(5000))])
        assert not cache.fault
        return [cache.get(key) is not None for key in keys]


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def test_the_oldest_results_make_room(folder, monkeypatch):
    monkeypatch.setenv("EXPLORER_MAX_CACHE_MB", "0.5")
    kept = fill([b"%d" % number for number in range(300)])
    assert kept == sorted(kept)
    assert 40 < sum(kept) < 100
    assert size_of(folder) <= 500_000
    monkeypatch.setenv("EXPLORER_MAX_CACHE_MB", "0.1")
    assert fill([b"new"]) == [True]
    assert size_of(folder) <= 100_000


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
def test_a_cap_of_nothing_changes_no_score(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_MAX_CACHE_MB", "0")
    root = make_root(tmp_path / "set", count=2)
    assert explorer.evaluate(root).summary.equals(explorer.evaluate(root, cache=False).summary)
    assert "holds 0 results" in cli("cache").stdout


def test_the_command_shows_and_clears_only_what_is_ours(folder):
    fill([b"%d" % number for number in range(100)])
    (folder / "thesis.zip").write_text("not ours")
    shown = cli("cache").stdout
    assert str(folder) in shown
    assert "holds 100 results in 0.5 MB.\nPast 1,000 MB" in shown
    with closing(Cache()) as running:
        assert cli("cache", "--clear").stdout.startswith("Cleared")
        running.put([(b"later", b"kept")])
        assert (running.get(b"1"), running.get(b"later")) == (None, b"kept")
    assert "holds 1 result in 0.0 MB" in cli("cache").stdout
    assert (folder / "thesis.zip").exists()


def test_the_command_names_a_folder_that_cannot_be_used(folder):
    folder.write_text("a file")
    done = cli("cache", "--clear")
    assert (done.exit_code, "EXPLORER_CACHE_DIR" in done.stderr) == (2, True)
