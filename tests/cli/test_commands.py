import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import explorer
from tests.support import CASES, NINE, cli, cli_table, make_root

CLEAN = CASES / "as_saved/clean"


def test_two_single_files_and_a_signature_handed_back():
    files = ["--gt", CLEAN / "gt/a.png", "--pred", f"net={CASES}/as_saved/name_suffixes/pred/a_sal_fuse.png"]
    first = cli_table("score", *files, "--measures", "dice,auc", "--threshold", "0.3", "--no-stretch")
    assert list(first) == ["dataset", "method", "n", "dice", "auc", "failed", "signature"]
    assert cli_table("score", *files, "--protocol", first["signature"][0]).equals(first)


def test_listings():
    assert set(NINE) < set(cli_table("measures").iloc[:, 0])
    assert cli_table("protocols").iloc[0, 0] == "saliency"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the input"),
        (["--gt", CLEAN / "gt"], "Name the input"),
        (["nowhere"], "no such folder"),
        ([CLEAN / "gt"], "no gt/ folder"),
        ([CLEAN, "--measures", "smeasure"], "Did you mean s_measure"),
        ([CLEAN, "--format", "yaml"], "no format named"),
        ([CLEAN, "-o", "scores.doc"], "names no format"),
        ([CLEAN, "--threshold", "high"], "threshold is 'high'"),
        ([CLEAN, "--average", "group"], "needs groups"),
    ],
)
def test_wrong_usage(arguments, message):
    done = cli("score", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "absent"), [(["--help"], "numpy"), (["score", str(CLEAN)], "panel bokeh holoviews matplotlib")]
)
def test_commands_load_only_what_they_need(arguments, absent):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "explorer", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & set(absent.split())


def test_words_are_taken_as_people_type_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("score", CLEAN, "--set", "stretch=false", "--format", "MD", "-o", "-")
    assert done.stdout.startswith("| method")
    assert "stretch:none" in done.stdout
    assert cli("report", CLEAN, "--measure", "dice").exit_code == 0
    assert "Dice" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_output_never_replaces_an_input(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("image,group\na,x\n")
    assert cli("score", CLEAN, "--groups", table, "-o", table).exit_code == 2
    assert table.read_text() == "image,group\na,x\n"


def test_check_lists_every_notice_under_its_data_set(monkeypatch):
    monkeypatch.setattr("explorer.cli.steps._MOST_NOTICES", 1)
    done = cli("check", CASES / "as_saved/gt_rgb", CASES / "as_saved/pred_352_square")
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["gt_rgb", "pred_352_square"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_behind_stdout_is_a_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "explorer", "measures"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


@pytest.mark.parametrize(
    "step", ["explorer.data.formats.decode.decode_picture", "explorer.protocols.families.map_reading._traps"]
)
def test_running_out_of_memory_is_called_that(step, monkeypatch):
    monkeypatch.setattr(step, Mock(side_effect=MemoryError))
    done = cli("score", CLEAN, "--no-cache")
    assert (done.exit_code, "not enough memory" in done.stderr) == (2, True)


def test_every_public_name_loads():
    assert all(getattr(module, name) for module in (explorer, explorer.metrics) for name in module.__all__)


@pytest.mark.parametrize(
    ("name", "protocol"), [("boxes", "coco"), ("classes", "classification"), ("volumes", "medical")]
)
def test_data_of_another_kind_is_pointed_to_its_protocol(name, protocol):
    done = cli("score", explorer.samples(name))
    assert done.exit_code == 2
    assert f"--protocol {protocol}" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_file_name_that_is_not_utf_8_survives_every_output(tmp_path):
    root = make_root(tmp_path / "s\udce9t", count=2, methods={"m\udce9": 0.3, "b": 1}, name="caf\udce9{}".format)
    for output in ("a.csv", "a.xlsx", "a.json", "a.tex"):
        assert cli("score", root, "--per-image", "-o", tmp_path / output, "--save", tmp_path / "r.zip").exit_code == 0
    assert cli("report", tmp_path / "r.zip", "-o", tmp_path / "r.html", "--grid", tmp_path / "g.png").exit_code == 0
