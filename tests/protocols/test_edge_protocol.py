"""The BSDS protocol, and the ways in which annotators' files come."""

import numpy as np
import pytest
from PIL import Image
from scipy import io, ndimage

import explorer
from explorer.data.masks.annotators import read_annotators
from explorer.data.reading import Reading
from explorer.errors import InputError
from explorer.metrics.edges import bsds as edges
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")


def ring(radius):
    disc = np.hypot(*(np.indices((90, 120)) - 45)) < radius
    return disc & ~ndimage.binary_erosion(disc)


ANNOTATORS = [ring(30), ring(31) | ring(12), ring(29) | ring(40)]
MAP = (200 * ring(30) + 90 * ring(12) + 40 * ring(21)).astype(np.uint8)
EXPECTED = float(edges.ods(edges.edge_evidence(MAP, ANNOTATORS).vector))


def said(result):
    return " ".join(map(str, result.notices))


def bsds_file(path, masks, **options):
    cells = np.empty((1, len(masks)), object)
    cells[0] = [{"Segmentation": mask.astype(np.uint16) + 1, "Boundaries": mask.astype(np.uint8)} for mask in masks]
    path.parent.mkdir(exist_ok=True)
    io.savemat(path, {"groundTruth": cells}, **options)
    return path


def test_the_benchmarks_own_example_reproduces(real_data, tmp_path):
    root = real_data / "bsds_bench5"
    row = cli_table("score", root, "--protocol", "edges", "--thresholds", 5).iloc[0]
    expected = np.loadtxt(root / "expected/eval_bdry.txt")[[3, 6, 7]]
    np.testing.assert_allclose(row[["ods", "ois", "edge_ap"]].astype(float), expected, atol=0.002, rtol=0)
    # The benchmark's second threshold rounds to just above 85/255, so its curve leaves out pixels at that level.
    for file in (root / "pred/png").iterdir():
        levels = np.asarray(Image.open(file))
        save(tmp_path / file.name, levels - (levels == 85).astype(np.uint8))
    result = explorer.evaluate(root / "gt", tmp_path, protocol=row["signature"])
    curve = result.curves()[["threshold", "recall", "precision", "f"]]
    np.testing.assert_allclose(curve, np.loadtxt(root / "expected/eval_bdry_thr.txt"), atol=0.002, rtol=0)
    assert not any(notice.warning for notice in result.notices)
    for file in (root / "gt").iterdir():
        theirs = [cell["Boundaries"] for cell in io.loadmat(file, simplify_cells=True)["groundTruth"]]
        np.testing.assert_array_equal([truth.mask for truth in read_annotators(file, Reading())[0]], theirs)


@pytest.mark.parametrize("layout", ["{0}_{1}.png", "{0}-gt{1}.PNG", "{0}/by{1}.png", "by{1}/{0}.png", "mat", "npy"])
def test_annotators_in_any_layout(tmp_path, layout):
    root = tmp_path / "set [1]"
    for image in ("7", "7_1", "café") if "/" in layout else ("7", "70", "café"):
        save(root / "pred/net" / f"{image}.png", MAP)
        if layout == "mat":
            bsds_file(root / "gt" / f"{image}.mat", ANNOTATORS)
        elif layout == "npy":
            save(root / "gt" / f"{image}.npy", np.array(ANNOTATORS))
        else:
            for number, mask in enumerate(ANNOTATORS, 9):
                save(root / "gt" / layout.format(image, number), mask)
    result = explorer.evaluate(root, protocol="edges")
    assert result.per_image["ods"].tolist() == pytest.approx([EXPECTED] * 3)
    assert "3 files: it has 3 annotators" in said(result)


def test_the_cache_watches_every_annotator(tmp_path, monkeypatch):
    save(tmp_path / "pred/a.png", MAP)
    files = [save(tmp_path / f"gt/a_{number}.png", mask) for number, mask in enumerate(ANNOTATORS)]

    def ods():
        return explorer.evaluate(tmp_path, protocol="edges").summary["ods"][0]

    assert ods() == EXPECTED == explorer.score(MAP, files, "edges")["ods"]
    with monkeypatch.context() as patch:
        patch.delattr(edges, "edge_evidence")
        assert ods() == EXPECTED
    save(files[2], ring(30))
    assert ods() == explorer.score(MAP, [*ANNOTATORS[:2], ring(30)], "edges")["ods"] > EXPECTED


def test_numbered_images_are_not_taken_for_annotators(tmp_path):
    for name in ("a_1", "a_2", "b_1", "b_2"):
        save(tmp_path / f"gt/{name}.png", ANNOTATORS[0])
        if name != "b_2":
            save(tmp_path / f"pred/{name}_edges.png", MAP)
    assert "no prediction for b_2" in cli("score", tmp_path, "--protocol", "edges").stderr


def test_unclear_annotators_are_refused(tmp_path):
    save(tmp_path / "pred/a.png", MAP)
    save(tmp_path / "gt/a_1.png", ANNOTATORS[0])
    save(tmp_path / "gt/a_2.bmp", ANNOTATORS[1])
    assert "a_2.bmp: it is unclear" in cli("score", tmp_path, "--protocol", "edges").stderr
    io.savemat(tmp_path / "odd.mat", {"groundTruth": {"Segmentation": MAP}})
    for gt, message in (
        ([MAP > 0, MAP[1:] > 0], "one size"),
        ([], "no annotators"),
        (np.dstack([MAP > 0] * 5), "along the last axis"),
        (tmp_path / "odd.mat", "Boundaries"),
    ):
        with pytest.raises(InputError, match=message):
            explorer.score(MAP, gt, "edges")
    alone = explorer.score(MAP, bsds_file(tmp_path / "one.mat", ANNOTATORS[:1]), "edges")
    assert alone == explorer.score(MAP, ANNOTATORS[0], "edges")
    for compressed in (True, False):
        with pytest.raises(InputError, match=r"one\.mat: .* over the limit"):
            file = bsds_file(tmp_path / "one.mat", ANNOTATORS, do_compression=compressed)
            explorer.score(MAP, file, "edges", max_megapixels=0.001)


def test_thick_inverted_and_binary_maps_are_named():
    def score(pred, gt=ANNOTATORS, **options):
        return explorer.score(pred, gt, "edges", **options)

    thick = ndimage.gaussian_filter(MAP / 255, 2) * 4
    assert "nms=yes" in said(score(thick, thin=False)) and "thick" not in said(score(thick, nms=True))
    assert score(thick, nms=True, thin=False)["ods"] > score(thick, thin=False)["ods"]
    assert "invert=yes" in said(score(255 - MAP)) and score(255 - MAP, invert=True)["ods"] == EXPECTED
    assert "may be wrong" in said(score(MAP, invert=True))
    assert "edge AP is 0" in said(score(MAP > 0))
    assert "not thin lines" in said(score(MAP, ndimage.binary_fill_holes(ring(30)), thresholds=1))
    assert not any(notice.warning for notice in score(MAP).notices)


def test_damaged_matlab_files_are_refused_or_scored(tmp_path):
    random, small = np.random.default_rng(0), [mask[8:32, 30:60] for mask in ANNOTATORS]
    outcomes = set()
    for compressed in (True, False):
        sound = np.fromfile(bsds_file(tmp_path / "sound.mat", small, do_compression=compressed), np.uint8)
        for trial in range(120):
            damaged = sound[: random.integers(len(sound))] if trial % 4 == 0 else sound.copy()
            damaged[random.integers(len(damaged), size=2)] = random.integers(256, size=2)
            damaged.tofile(tmp_path / "damaged.mat")
            try:
                explorer.score(MAP[8:32, 30:60], tmp_path / "damaged.mat", "edges", thresholds=2)
                outcomes.add("scored")
            except InputError as error:
                assert "damaged.mat" in str(error)
                outcomes.add("refused")
    assert outcomes == {"scored", "refused"}
