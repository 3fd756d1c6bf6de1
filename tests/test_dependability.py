"""Enormous files, killed runs, full disks and vanishing files."""

import gzip
import io
import os
import signal
import sqlite3
import struct
import subprocess
import sys
import zipfile
import zlib

import nibabel
import numpy as np
import pytest
import tifffile

import explorer
from explorer.data.datasets import confinement
from tests.support import blobs, cli, make_root, save

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it sets Linux resource limits"),
    pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning"),
]


def run(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)


def write_bombs(folder):
    """Small files whose headers promise tens of gigabytes."""
    side = 200_000
    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + head + struct.pack(">I", zlib.crc32(head)))
    (folder / "b.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())
    jpeg = bytearray(save(folder / "c.jpg", blobs(0)[0]).read_bytes())
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 65000, 65000)
    (folder / "c.jpg").write_bytes(jpeg)
    npy = io.BytesIO()
    np.lib.format.write_array_header_1_0(npy, {"descr": "<f8", "fortran_order": False, "shape": (side, side)})
    (folder / "d.npy").write_bytes(npy.getvalue())
    with zipfile.ZipFile(folder / "e.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", npy.getvalue())
    header = nibabel.Nifti1Header()
    header.set_data_shape((4000, 4000, 4000))
    (folder / "f.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100)))
    tifffile.imwrite(folder / "g.tif", np.zeros((8, 8), np.uint8), compression="zlib", metadata=None)
    with tifffile.TiffFile(folder / "g.tif", mode="r+b") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(side)
    return sorted(folder.iterdir())


_CAPPED = """
import resource, sys, explorer, numpy, nibabel, tifffile
explorer.score(numpy.eye(4), numpy.eye(4), "medical")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 500_000_000, -1))
resource.setrlimit(resource.RLIMIT_CPU, (int(resource.getrusage(0).ru_utime) + 30, -1))
for path in sys.argv[1:]:
    for protocol in ("saliency", "medical"):
        try:
            explorer.score(path, path, protocol)
        except explorer.InputError as error:
            print(error)
"""


def test_enormous_files_are_refused_from_their_headers_under_a_cap(tmp_path):
    files = write_bombs(tmp_path)
    lines = run(_CAPPED, *files).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == [str(file) for file in files for _ in range(2)]
    assert all("raise --max-mega" in line for line in lines), lines


def test_a_workbook_is_measured_unpacked_and_a_shared_server_reads_only_its_own_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_MAX_TEXT_MB", "1")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(2_000_000))
    with pytest.raises(explorer.InputError, match="EXPLORER_MAX_TEXT_MB"):
        explorer.suitability(tmp_path / "a.xlsx")
    (tmp_path / "dataset.json").write_text('{"labels": {"a": 1}}')
    monkeypatch.setattr(confinement, "_roots", [tmp_path / "open"])
    with pytest.raises(explorer.InputError, match="shared server"):
        explorer.get_protocol(f"medical|classes:{tmp_path / 'dataset.json'}")
    root = make_root(tmp_path / "closed", count=1)
    (tmp_path / "open").mkdir()
    (tmp_path / "open/manifest.csv").write_text(f"method,gt,pred\nA,{root}/gt,../closed/pred/good\n")
    with pytest.raises(explorer.InputError, match="shared server"):
        explorer.evaluate(tmp_path / "open/manifest.csv")


def test_a_killed_run_keeps_what_it_finished(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_CACHE_DIR", str(tmp_path / "cache"))
    root = make_root(tmp_path / "set", count=30)
    code = "import explorer, os, sys\n"
    code += "explorer.evaluate(sys.argv[1], progress=lambda done, _: done >= 20 and os.kill(os.getpid(), 9))"
    assert run(code, root).returncode == -signal.SIGKILL
    database = sqlite3.connect(tmp_path / "cache/results-1.sqlite")
    assert 20 <= database.execute("SELECT count(*) FROM results").fetchone()[0] < 60
    database.close()
    assert explorer.evaluate(root).summary.equals(explorer.evaluate(root, cache=False).summary)


def test_a_full_disk_leaves_the_old_output_and_still_gives_the_scores(tmp_path):
    root, out = make_root(tmp_path / "set"), tmp_path / "out/scores.csv"
    out.parent.mkdir()
    out.write_text("old")
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)); from explorer.cli import main; main()"
    )
    cli("score", root, "--no-cache")  # Compiles the kernels while there is room.
    environment = os.environ | {"EXPLORER_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = run(code, "score", root, "--per-image", "-o", out, env=environment)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "cannot be written" in done.stderr
    assert [(file.name, file.read_text()) for file in out.parent.iterdir()] == [("scores.csv", "old")]
    assert run(code, "score", root, env=environment).stdout == cli("score", root).stdout


def test_a_file_that_vanishes_during_a_run_costs_only_itself(tmp_path):
    root = make_root(tmp_path)
    result = explorer.evaluate(root, progress=lambda *_: (root / "pred/poor/07.png").unlink(missing_ok=True))
    assert result.summary[["n", "failed"]].to_numpy().tolist() == [[12, 0], [11, 1]]
    (root / f"gt/{result.worst()['image'][0]}.png").unlink()
    assert "cannot be read any more" in explorer.export(result, tmp_path / "r.html").read_text("utf-8")
