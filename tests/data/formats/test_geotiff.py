"""GeoTIFFs laid out as GDAL writes them."""

import numpy as np
import pytest
import tifffile

import explorer
from explorer.data.masks.truth import read_truth
from explorer.data.reading import Reading
from tests.support import blobs, cli

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
MASK = blobs(1)[1].astype(np.uint8)
VALID = np.add(*np.indices(MASK.shape)) > 20
LOWEST = np.finfo(np.float32).min


def placed(x=5000, y=9000, step=10, point=False, epsg=32633):
    keys = (1, 1, 0, 2, 1025, 0, 1, 2 if point else 1, 3072, 0, 1, epsg)
    return [(33550, "d", 3, (step, step, 0)), (33922, "d", 6, (0, 0, 0, x, y, 0)), (34735, "H", 12, keys)]


def by_matrix(across, down, x, y):
    return [(34264, "d", 16, (across, 0, 0, x, 0, down, 0, y, 0, 0, 0, 0, 0, 0, 0, 1))]


def write(path, pixels=MASK, tags=None, mask=None, **options):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels, extratags=placed() if tags is None else tags, metadata=None, **options)
        if mask is not None:
            tiff.write(mask, photometric="mask", subfiletype=4, metadata=None)
    return path


def with_alpha(path, *bands):
    photometric = "rgb" if len(bands) == 3 else "minisblack"
    pixels = np.dstack([*bands, VALID * np.uint8(255)])
    return write(path, pixels, photometric=photometric, planarconfig="contig", extrasamples=["unassalpha"])


def with_lowest(path, text):
    return write(path, np.where(VALID, MASK, LOWEST), [(42113, "s", 0, text)])


MARKED = {
    "mask": lambda path: write(path, mask=VALID),
    "alpha": lambda path: with_alpha(path, MASK),
    "rgba": lambda path: with_alpha(path, *[MASK * 255] * 3),
    "lowest float": lambda path: with_lowest(path, "-3.4028234663852886e+38"),
    "lowest float, rounded": lambda path: with_lowest(path, "-3.40282e+38"),
    "turned": lambda path: write(path, MASK[::-1, ::-1], [(274, "H", 1, 3)], VALID[::-1, ::-1]),
}


@pytest.mark.parametrize("way", MARKED)
def test_each_way_to_mark_missing_data_is_left_out(tmp_path, way, caplog):
    path = MARKED[way](tmp_path / "a.tif")
    truth = read_truth(path, Reading())[0]
    assert np.array_equal(truth.ignored, ~VALID) and np.array_equal(truth.mask, MASK & VALID)
    assert explorer.score(MASK & VALID, path, "parcels")["iou"] == 1
    assert explorer.score(path, MASK, "parcels")["recall"] == pytest.approx((MASK & VALID).sum() / MASK.sum())
    assert not caplog.records


def test_a_clipped_empty_prediction_stays_empty(tmp_path):
    assert explorer.score(with_alpha(tmp_path / "a.tif", 0 * MASK), MASK, measures="recall")["recall"] == 0


def test_tiles_that_were_left_out_are_nodata(tmp_path):
    tiles = iter([np.ones((16, 16), np.float32), None])
    tags = [(42113, "s", 0, "-3.4028234663852886e+38")]
    path = write(tmp_path / "a.tif", tiles, tags, shape=(16, 32), dtype="float32", tile=(16, 16))
    assert read_truth(path, Reading())[0].ignored_count == 256


def test_a_mask_file_beside_it_is_warned_of(tmp_path):
    write(tmp_path / "a.tif.msk", VALID * np.uint8(255), [])
    with pytest.warns(explorer.ExplorerWarning, match=r"\.msk file"):
        explorer.score(MASK, write(tmp_path / "a.tif"))


@pytest.mark.parametrize("protocol", ["saliency", "semantic", "parcels", "panoptic", "gtpbd-edges"])
@pytest.mark.parametrize(
    ("pixels", "tags", "elsewhere"),
    [
        (MASK, placed(x=5003), False),
        (MASK, placed(x=5008, y=8996, point=True), False),
        (MASK[::2, ::2], placed(step=20), False),
        (MASK, by_matrix(10, -10, 5000, 9000), False),
        (MASK, by_matrix(1, 1, 0, 0), False),
        (MASK, [], False),
        (MASK, placed(epsg=32767), False),
        (MASK, placed(epsg=32634), True),
        (MASK, placed(y=9010), True),
        (MASK[:30, :40], placed(), True),
        (MASK[::-1], by_matrix(10, 10, 5000, 8600), False),
    ],
)
def test_a_prediction_of_other_ground_is_warned_of(tmp_path, protocol, pixels, tags, elsewhere):
    scores = explorer.score(str(write(tmp_path / "pred.tif", pixels, tags)), write(tmp_path / "gt.tif"), protocol)
    assert any("other ground" in each.text and each.warning for each in scores.notices) == elsewhere


@pytest.mark.parametrize("command", ["check", "score"])
def test_commands_warn_of_other_ground(tmp_path, command):
    pred, gt = write(tmp_path / "pred.tif", tags=placed(x=0)), write(tmp_path / "gt.tif")
    assert "other ground" in " ".join(cli(command, "--gt", gt, "--pred", pred).stderr.split())


def tagged(path, pixels, nodata):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, pixels.astype(np.uint8), [(42113, "s", 0, str(nodata))])


def warnings_of(result):
    return " ".join(each.text for each in result.notices if each.warning)


@pytest.mark.parametrize(
    "protocol", ["saliency", "polyp", "surgical", "medical", "parcels", "gtpbd-edges", "panoptic", "referring"]
)
def test_an_image_of_nothing_but_nodata_is_left_out(tmp_path, protocol):
    pred = np.roll(MASK, 2, axis=0)
    truths = [tagged(tmp_path / "gt/a.tif", MASK, 255), tagged(tmp_path / "gt/b.tif", 0 * MASK + 255, 255)]
    preds = [tagged(tmp_path / "pred/A" / each.name, pred, 255) for each in truths]
    alone = explorer.score(preds[0], truths[0], protocol)
    result, running = explorer.evaluate(tmp_path, protocol=protocol), explorer.Accumulator(protocol)
    assert result.summary.iloc[0][["n", *alone]].to_dict() == pytest.approx({"n": 1, **alone})
    assert running.update(preds, truths).compute() == pytest.approx(alone) and running.n == 1
    assert "(b): every pixel is nodata" in warnings_of(result)
    with pytest.raises(explorer.InputError, match="nothing can be scored"):
        explorer.score(preds[1], truths[1], protocol)
    assert cli("score", "--gt", truths[1], "--pred", preds[1], "--protocol", protocol).exit_code == 2


@pytest.mark.parametrize("protocol", ["saliency", "semantic", "parcels"])
def test_a_tag_that_hides_every_object_is_warned_of(tmp_path, protocol):
    wrong = tagged(tmp_path / "wrong.tif", 255 * MASK, 255)
    assert "remove the tag" in warnings_of(explorer.score(MASK, wrong, protocol))
    assert "remove the tag" in warnings_of(explorer.score(wrong, MASK, protocol))
    for name, mask in (("a", MASK), ("empty", 0 * MASK)):
        for side in ("gt", "pred/A"):
            tagged(tmp_path / "edge" / side / f"{name}.tif", np.where(VALID, mask, 255), 255)
    assert "remove the tag" not in warnings_of(explorer.evaluate(tmp_path / "edge", protocol=protocol))


def test_nodata_that_is_scored_as_class_zero_is_warned_of(tmp_path):
    cover = np.where(VALID, 1 + MASK, 0)
    holed, zero = tagged(tmp_path / "a.tif", np.where(VALID, cover, 255), 255), tagged(tmp_path / "b.tif", cover, 0)
    assert "scored as class 0" in warnings_of(explorer.score(holed, cover, "semantic"))
    assert "--ignore 0" in warnings_of(explorer.score(cover, zero, "semantic"))
    assert not warnings_of(explorer.score(holed, holed, "semantic"))
    assert not warnings_of(explorer.score(cover, zero, "semantic", ignore=0))


def test_one_band_for_each_class_is_not_taken_for_parcels_in_silence(tmp_path):
    bands = np.zeros((64, 64, 3), np.uint8)
    bands[:, :20, 0] = bands[:, 20:40, 1] = bands[:, 40:, 2] = 1
    path = write(tmp_path / "a.tif", bands, photometric="rgb")
    assert "none is black" in warnings_of(explorer.score(path, bands[..., 1], "parcels"))


@pytest.mark.parametrize("protocol", ["saliency", "semantic", "parcels"])
@pytest.mark.parametrize(
    ("pixels", "tags"),
    [
        (np.pad(MASK, 4), placed(x=4960, y=9040)),
        (np.pad(MASK, ((0, 24), (0, 8))), placed()),
        (np.pad(MASK, 1).astype(np.float32), placed(x=4995, y=9005, point=True)),
        (np.pad(MASK, 2)[::-1], by_matrix(10, 10, 4980, 8580)),
        (np.dstack([np.pad(MASK * 255, 1)] * 3), placed(x=4990, y=9010)),
    ],
)
def test_a_padded_prediction_is_placed_by_its_header(tmp_path, protocol, pixels, tags):
    scores = explorer.score(
        write(tmp_path / "p.tif", pixels, tags), write(tmp_path / "gt.tif"), protocol, measures="iou"
    )
    assert scores["iou"] == 1 and not warnings_of(scores)


def test_what_is_predicted_beyond_the_gt_is_warned_of(tmp_path):
    mirrored = write(tmp_path / "p.tif", np.pad(MASK, 20, "reflect"), placed(x=4800, y=9200))
    scores = explorer.score(mirrored, write(tmp_path / "gt.tif"), measures="iou")
    assert scores["iou"] == 1 and "beyond the GT's edge" in warnings_of(scores)


def test_ground_that_a_prediction_lacks_is_missed(tmp_path):
    gt, part = write(tmp_path / "gt.tif"), write(tmp_path / "p.tif", MASK[10:], placed(y=8900))
    assert explorer.score(part, gt, measures="recall")["recall"] == pytest.approx(MASK[10:].sum() / MASK.sum())
    shifted = write(tmp_path / "p.tif", MASK, placed(y=8900))
    assert explorer.score(shifted, gt, measures="recall", headers="ignore")["recall"] == 1
