"""The parcel protocols, from files to tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage
from sklearn import metrics as sklearn

import explorer
from benchmarks.objects import looped_objects
from explorer.errors import InputError
from explorer.evaluation.running.records import Job
from explorer.synthetic.samples.parcels import write_tile
from tests.support import CASES, cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
TILES = CASES / "parcels"
PRED, GT = (tifffile.imread(TILES / side / "tile_1.tif") > 0 for side in ("pred", "gt"))
IDS = ndimage.label(GT, np.ones((3, 3)))[0]


def score(pred=PRED, gt=GT, protocol="parcels", **options):
    return explorer.score(pred, gt, protocol, **options)


def said(scores):
    return " ".join(map(str, scores.notices))


def geotiff(path, pixels, nodata):
    tifffile.imwrite(path, pixels, compression="lzw", extratags=[(42113, "s", 0, str(nodata))])
    return path


def test_gtpbd_reproduces_the_released_script():
    for name, flags in (("summary", []), ("per_image", ["--per-image"])):
        expected = pd.read_csv(TILES / f"{name}.csv")
        ours = cli_table("score", TILES, "--protocol", "gtpbd", *flags)
        if flags:
            ours = ours.set_index("image").loc[expected.pop("image")]
        np.testing.assert_allclose(ours[list(expected)], expected, atol=1e-7, rtol=0)


def test_the_released_traps_are_flagged_and_the_safe_form_avoids_them():
    released, safe = (explorer.evaluate(TILES, protocol=name) for name in ("gtpbd", "parcels"))
    assert "1 tile with parcels and no prediction (in nothing_predicted)" in said(released)
    assert "parcels missed" in said(released) and not safe.notices
    assert safe.summary["goc"][0] == pytest.approx(released.summary["goc"][0] + 1 / 5)
    assert safe.summary["ods"][0] == safe.summary["ois"][0] == released.summary["ois"][0]
    assert safe.per_image.set_index("image")["missed_share"]["nothing_predicted"] == 1
    bare = np.zeros((9, 9), bool)
    assert (score(bare, bare, "gtpbd")["ods"], score(bare, bare)["ods"]) == (0, 1)
    assert "without a boundary" in said(score(bare, bare, "gtpbd"))
    assert [score(bare, bare, name)[mean] for name in ("gtpbd", "parcels") for mean in ("miou", "macc")] == [
        0.5,
        0.5,
        1,
        1,
    ]
    assert (explorer.metrics.goc(bare, ~bare), explorer.metrics.goc(bare, ~bare, form="released")) == (1, 0)
    assert "inverse" in said(score(~PRED))
    summed = score(total="sum")
    assert summed["gtc"] == pytest.approx(summed["goc"] + summed["guc"]) and "total:sum" in summed.signature
    assert explorer.metrics.gtc(PRED, GT, total="sum") == pytest.approx(summed["gtc"])


def test_a_set_that_the_released_script_would_cut_short_is_flagged(monkeypatch):
    for most, is_flagged in ((5, False), (4, True)):
        monkeypatch.setattr("explorer.protocols.families.parcels._MOST_RELEASED", most)
        assert ("stops after 1,000 files" in said(explorer.evaluate(TILES, protocol="gtpbd"))) == is_flagged


@pytest.mark.parametrize("protocol", ["parcels", "gtpbd", "gtpbd-edges"])
def test_a_tiled_scene_scores_as_its_tiles_do(protocol):
    pred, gt, options = PRED.copy(), GT, {}
    pred[:80, :80] = False
    if protocol == "gtpbd-edges":
        gt, options = GT & ~ndimage.binary_erosion(GT), {"width": "given"}
        pred = ndimage.gaussian_filter(1.0 * (pred & ~ndimage.binary_erosion(pred)), 1)
    tiles = explorer.Accumulator(protocol, **options)
    for top, left in 80 * np.indices((3, 3)).reshape(2, -1).T:
        tiles.update(pred[top : top + 80, left : left + 80], gt[top : top + 80, left : left + 80])
    tiled, whole = (score(pred, gt, protocol, tile=tile, **options) for tile in (80, "whole"))
    assert tiled == pytest.approx(tiles.compute()) and tiled["ois"] != whole["ois"]
    assert "|tile:80|" in tiled.signature and "|tile:whole|" in whole.signature
    assert score(pred, gt, tiled.signature) == tiled


def test_nodata_is_left_out(tmp_path):
    gt = geotiff(tmp_path / "gt.tif", np.pad(GT.astype(np.int16), ((0, 0), (0, 192)), constant_values=-9999), -9999)
    pred = np.hstack([PRED, np.ones_like(PRED)])
    assert score(pred, gt) == pytest.approx(score())
    assert score(pred, gt, tile=96) == pytest.approx(score(tile=96))
    assert score(pred, gt, "gtpbd-edges") == pytest.approx(score(protocol="gtpbd-edges"))
    excused = score(geotiff(tmp_path / "pred.tif", np.where(PRED, 1, np.nan).astype(np.float32), "nan"))
    assert excused == score() and "count as not predicted" in said(excused)


def test_ids_keep_touching_parcels_apart():
    ids = np.repeat([[7, 300]], 10, axis=1).repeat(10, axis=0).astype(np.uint16)
    assert score(ids > 0, ids)["guc"] == 0.5 and score(ids, ids)["gtc"] == 0
    joined = score(ids > 0, ids, "gtpbd")
    assert joined["guc"] == 0 and "parcels that touch became one" in said(joined)
    assert score(PRED, IDS) == score()


def test_probabilities_are_cut_and_never_taken_for_ids():
    soft = ndimage.gaussian_filter(1.0 * PRED, 1.5).clip(1e-4, 1 - 1e-4)
    stored = np.rint(255 * soft).astype(np.uint8)
    assert score(soft) == score(soft >= 0.5) == score(np.log(soft / (1 - soft)), logits=True)
    assert score(stored, threshold=0.8) == score(stored >= 204) and "cut at 0.5" in said(score(stored))
    assert score(PRED, stored) == score(PRED, stored > 128)
    with pytest.raises(InputError, match="--scale 255"):
        score(stored // 4)
    assert score(stored // 4, scale=255)["recall"] == 0
    half = np.indices((64, 64))[1] < 30
    ramp = np.rint(ndimage.gaussian_filter(255.0 * half, 2)).astype(np.uint8)  # Each level is one piece, as ids are.
    assert score(ramp, half) == score(half, ramp) == score(half, half)
    assert "--scale 255" in said(score(half * np.uint8(3), half)) and not said(score(half.view(np.uint8), half))


def test_class_maps_need_a_foreground():
    classes = np.where(GT, 2, np.indices(GT.shape)[0] // 8 % 2).astype(np.uint8)
    void = np.where(np.indices(GT.shape)[0] < 9, 255, GT).astype(np.uint8)
    for pred, gt, advice in ((PRED, classes, "--foreground"), (classes, GT, "--foreground"), (PRED, void, "--ignore")):
        with pytest.raises(InputError, match=advice):
            score(pred, gt)
    for pred in (PRED, PRED * np.uint8(255), PRED * np.uint8(2), np.where(PRED, 2, 1)):
        assert score(pred, classes, foreground=2) == score()
    assert score(PRED * np.uint8(255), void, ignore=255) == pytest.approx(score(PRED[9:], GT[9:]))
    with pytest.raises(InputError, match="2-D"):
        score(np.ones((5, 6, 7), bool), np.ones((5, 6, 7), bool))


def test_a_real_field_mask_scores_against_itself(real_data):
    mask = real_data / "ftw_mask/pred/ftw/mask.tif"
    files = ["--gt", mask, "--pred", mask, "--protocol", "parcels"]
    assert "--foreground" in cli("score", *files).stderr
    row = cli_table("score", *files, "--foreground", 1).iloc[0]
    assert (row["iou"], row["ods"], row["gtc"], row["missed_share"]) == (1, 1, 0, 0)
    classes = tifffile.imread(mask)
    without_ridges = score(classes > 0, mask, foreground=1)
    looped = looped_objects(classes > 0, classes == 1)
    assert [without_ridges[name] for name in ("goc", "guc", "gtc")] == pytest.approx(looped) and looped[1] > 0.8


@pytest.mark.parametrize("width", [1, 3, 5])
def test_edge_maps_are_scored_against_derived_boundaries(width):
    truth = GT & ~ndimage.binary_erosion(GT, iterations=width, border_value=1)
    soft = ndimage.gaussian_filter(1.0 * (PRED & ~ndimage.binary_erosion(PRED, iterations=2)), 1)
    soft = (np.floor(soft * 99) + 0.5) / 100  # One value between each two thresholds.
    precision, recall, _ = sklearn.precision_recall_curve(truth.ravel(), soft.ravel())
    ours = score(soft, GT, "gtpbd-edges", width=width)
    assert ours["ods"] == pytest.approx(np.max(2 * precision * recall / (precision + recall + 1e-300)))
    assert ours["edge_ap"] == pytest.approx(sklearn.average_precision_score(truth.ravel(), soft.ravel()))
    assert score(soft, truth, "gtpbd-edges", width="given") == ours and not ours.notices


def test_edge_map_mistakes_are_named():
    lines = GT & ~ndimage.binary_erosion(GT)
    assert "width=given" in said(score(lines, lines, "gtpbd-edges"))
    assert "looks like parcels" in said(score(lines, GT, "gtpbd-edges", width="given"))
    assert "inverted" in said(score(~lines, GT, "gtpbd-edges", width=1))
    assert "OIS counts as 0" in said(score(lines, np.zeros_like(GT), "gtpbd-edges"))
    with pytest.raises(InputError, match="from 1 to 5"):
        score(protocol="gtpbd-edges", width=6)


def test_damaged_tiles_are_refused_or_scored(tmp_path):
    random = np.random.default_rng(0)
    tifffile.imwrite(tmp_path / "ids.tif", IDS[:24, :24].astype(np.int16), extratags=[(42113, "s", 0, "-1")])
    sound, outcomes = np.fromfile(tmp_path / "ids.tif", np.uint8), set()
    for trial in range(150):
        damaged = sound.copy()
        damaged[random.integers(len(sound), size=3)] = random.integers(256, size=3)
        damaged.tofile(path := tmp_path / "damaged.tif")
        try:
            score(*[path, GT[:24, :24]][:: (-1) ** trial], ("parcels", "gtpbd-edges")[trial % 3 == 0], max_megapixels=1)
            outcomes.add("scored")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"scored", "refused"}


@pytest.mark.parametrize(
    ("name", "protocol", "measure", "best"),
    [
        ("parcels", "parcels", "gtc", "simulated-careful"),
        ("parcels", "gtpbd", "iou", "simulated-merger"),
        ("ridges", "gtpbd-edges", "ods", "simulated-sharp"),
        ("edges", "edges", "ois", "simulated-network"),
    ],
)
def test_every_command_on_the_samples(name, protocol, measure, best, tmp_path):
    root = explorer.samples(name)
    assert sum(file.stat().st_size for file in root.rglob("*.*")) < 200e3
    given = [root, "--protocol", protocol, *["--thresholds", 9] * (name == "edges")]
    assert set(cli_table("check", *given)["status"]) == {"ok"}
    table = cli_table("score", *given, "--save", tmp_path / "saved.zip")
    assert set(table["n"]) == {10}
    for again in (given, [*given, "--no-cache"], [tmp_path / "saved.zip"]):
        assert cli_table("score", *again).equals(table)
    ranks = explorer.load_result(tmp_path / "saved.zip").ranks(measure)
    assert set(ranks.query("rank == 1")["method"]) == {best}
    gaps = cli_table("compare", *given, "--measure", measure)
    scores = table.set_index(["dataset", "method"])[measure]
    assert gaps["difference"].tolist() == pytest.approx(
        [scores[row.dataset, row.a] - scores[row.dataset, row.b] for row in gaps.itertuples()]
    )
    assert cli("report", *given, "-o", tmp_path / "report.html").exit_code == 0
    assert "data:image/webp" in (tmp_path / "report.html").read_text()
    job = Job.of(explorer.get_protocol(protocol))
    assert pickle.loads(pickle.dumps(job)) == job  # As a remote worker gets it.


def test_the_generator_rebuilds_a_tile(tmp_path):
    name, hill, _ = write_tile(tmp_path, 3)
    assert score(hill.parcels, explorer.samples("parcels") / "gt" / f"{name}.png")["iou"] == 1
    assert score(save(tmp_path / "half.png", hill.parcels[::2, ::2]), hill.parcels)["iou"] > 0.8


def test_a_faint_tile_among_probability_maps_is_warned_of(tmp_path):
    blob = np.exp(-(np.hypot(*(np.indices((96, 96)) - 48)) ** 2) / 600)
    for name, peak in (("clear", 255), ("faint", 20)):
        save(tmp_path / "pred/A" / f"{name}.png", np.rint(peak * blob).astype(np.uint8))
        save(tmp_path / "gt" / f"{name}.png", blob > 0.5)
    for command in ("check", "score"):
        assert "(faint): read as parcel ids" in " ".join(cli(command, tmp_path, "--protocol", "parcels").stderr.split())
    settled = explorer.evaluate(tmp_path, protocol="parcels", scale=255)
    assert "parcel ids" not in said(settled) and settled.summary.recall[0] == pytest.approx(0.5, abs=0.01)


def test_parcels_given_as_an_edge_map_are_warned_of():
    fields = (np.indices((96, 96)) % 32 > 0).all(axis=0)
    assert "show parcels" in said(score(fields, fields, "gtpbd-edges"))
    assert "show parcels" not in said(score(~fields, fields, "gtpbd-edges"))
