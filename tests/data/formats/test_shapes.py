"""LabelMe's polygons, GeoJSON and run lengths."""

import base64
import io
import json
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from pycocotools import mask as coco

import explorer
from explorer.data.masks.labels import read_true_labels
from explorer.data.reading import Reading
from explorer.evaluation.suggest import suggest_protocol
from tests.support import blobs, cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
SHAPE = 40, 56
MASK = blobs(1)[1]


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False), encoding)
    return path


def told(result, warning=True):
    return " ".join(each.text for each in result.notices if each.warning == warning)


def painted(*boxes):
    """From (value, left, top, right, bottom), ends included."""
    values = np.zeros(SHAPE, np.uint8)
    for value, left, top, right, bottom in boxes:
        values[top : bottom + 1, left : right + 1] = value
    return values


def shape(label, left, top, right, bottom, **more):
    return {"label": label, "points": [[left, top], [right, top], [right, bottom], [left, bottom]], **more}


def labelme(path, *shapes, photo="a.jpg", encoding="utf-8"):
    about = {"imagePath": photo, "imageData": None, "imageHeight": SHAPE[0], "imageWidth": SHAPE[1]}
    return write(path, {"version": "5.5.0", "flags": {}, "shapes": shapes, **about}, encoding)


def patch():
    Image.new("1", (11, 6), 1).save(buffer := io.BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


@pytest.mark.parametrize(
    "drawn",
    [
        shape("病变", 4, 5, 14, 10),
        shape("a", 4, 5, 14, 10, shape_type="rectangle"),
        {"label": "a", "shape_type": "rectangle", "points": [[14, 5], [4, 10]]},
        {"label": "a", "shape_type": "mask", "points": [[4, 5], [14, 10]], "mask": patch()},
    ],
)
@pytest.mark.parametrize("protocol", ["saliency", "semantic", "parcels"])
def test_each_way_to_draw_a_box(tmp_path, drawn, protocol):
    path, mask = labelme(tmp_path / "a.json", drawn, encoding="utf-8-sig"), painted((255, 4, 5, 14, 10))
    assert explorer.score(mask, path, protocol, measures="iou")["iou"] == 1
    assert explorer.Accumulator(protocol, measures="iou").update(path, mask > 0).compute()["iou"] == 1


@pytest.mark.parametrize("photo", ["jpg", "png"])
def test_photos_among_labelme_files_are_not_scored(tmp_path, photo):
    for name in ("a", "unlabelled"):
        save(tmp_path / "gt" / f"{name}.{photo}", blobs(2)[0])
        save(tmp_path / "pred/A" / f"{name}.png", painted((255, 4, 5, 14, 10)))
    labelme(tmp_path / "gt/a.json", shape("cat", 4, 5, 14, 10), photo=f"..\\gt\\a.{photo}", encoding="utf-16")
    assert cli_table("score", tmp_path, "--measures", "dice")[["n", "dice"]].values.tolist() == [[1, 1]]
    assert cli_table("check", tmp_path).photo[0].endswith(f"a.{photo}")
    assert suggest_protocol(tmp_path).name == "saliency"


def test_labels_are_numbered_alike_in_every_file(tmp_path):
    labelme(tmp_path / "gt/a.json", shape("dog", 4, 5, 14, 10))
    labelme(
        tmp_path / "gt/b.json", shape("dog", 0, 0, 9, 9), shape("cat", 5, 5, 20, 20), shape("__ignore__", 0, 30, 9, 39)
    )
    save(tmp_path / "pred/A/a.png", painted((1, 4, 5, 14, 10)))
    save(tmp_path / "pred/A/b.png", painted((1, 0, 0, 9, 9), (2, 5, 5, 20, 20), (2, 0, 30, 9, 39)))
    guessed = explorer.evaluate(tmp_path, protocol="semantic")
    assert "cat=1, dog=2" in told(guessed) and guessed.summary.miou[0] < 0.5
    for classes, is_right in (("Dog=1,cat=2", True), ("cat=1,dog=2", False)):
        table = cli_table("score", tmp_path, "--protocol", "semantic", "--classes", classes)
        assert (table.miou[0] == 1) == is_right
    (tmp_path / "labels.txt").write_text("__ignore__\n_background_\ndog\ncat\n")
    listed = explorer.evaluate(tmp_path, protocol="semantic")
    assert listed.summary.miou[0] == 1 and not told(listed)
    (tmp_path / "labels.txt").write_text("dog\n")
    assert "b.json: its label cat is not in" in cli("score", tmp_path, "--protocol", "semantic").stderr


def test_a_group_of_shapes_is_one_object(tmp_path):
    parts = [shape("a", 0, 0, 9, 9, group_id=0), shape("a", 30, 0, 39, 9, group_id=0), shape("a", 10, 0, 19, 9)]
    ids = painted((7, 0, 0, 9, 9), (7, 30, 0, 39, 9), (3, 10, 0, 19, 9))
    assert explorer.score(ids, labelme(tmp_path / "a.json", *parts), "panoptic")["pq"] == 1


@pytest.mark.parametrize(
    "faulty", [{"label": "a", "points": [[1, 1]]}, shape("a", 0, 0, 1e12, 5), {"points": []}, shape("a", 0, 0, "x", 5)]
)
def test_a_faulty_shape_is_named(tmp_path, faulty):
    with pytest.raises(explorer.UnreadableFileError, match=r"a\.json"):
        explorer.score(MASK, labelme(tmp_path / "a.json", faulty))


def test_real_labelme_files_give_labelme_rasters(real_data):
    for path in (real_data / "labelme/json").iterdir():
        ours = read_true_labels(path, Reading())
        theirs = np.asarray(Image.open(real_data / "labelme/SegmentationClass" / f"{path.stem}.png"))
        drawn = ours.values if ours.void is None else np.where(ours.void, 255, ours.values)
        # With today's Pillow, LabelMe's own code also misses one pixel of one of its stored rasters.
        assert np.count_nonzero(drawn != theirs) <= 1


def rle(mask):
    found = coco.encode(np.asfortranarray(mask, np.uint8))
    return {"size": found["size"], "counts": found["counts"].decode()}


def plain_runs(mask):
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return {"size": mask.shape, "counts": np.diff([0, *changes, mask.size]).tolist()}


@pytest.mark.parametrize(
    "content",
    [
        rle(MASK),
        plain_runs(MASK),
        {"segmentation": rle(MASK), "predicted_iou": 0.9},
        [{"segmentation": rle(MASK), "area": 1}],
        {"image": {"image_id": 1}, "annotations": [{"segmentation": rle(MASK)}]},
    ],
)
def test_each_form_of_run_lengths(tmp_path, content):
    path = write(tmp_path / "pred/A/a.json", content)
    save(tmp_path / "gt/a.png", MASK)
    assert cli_table("score", tmp_path, "--measures", "dice").dice[0] == 1
    assert explorer.evaluate(path, path, measures="dice").summary.dice[0] == 1
    assert explorer.score(path, MASK, "semantic")["miou"] == explorer.score(content, MASK)["max_f"] == 1


def test_lists_of_run_lengths(tmp_path):
    ids = painted((1, 0, 0, 9, 9), (2, 10, 0, 19, 9))
    path, gt = write(tmp_path / "a.json", [rle(ids == 2), rle(ids == 1)]), save(tmp_path / "a.png", ids > 0)
    assert explorer.score(path, ids, "panoptic")["pq"] == 1
    planes = np.stack([ids == 1, ids == 2])
    assert explorer.score(path, planes, "muse") == explorer.score(planes, planes, "muse")
    assert "joined into one" in told(explorer.score(path, gt))
    assert explorer.score(write(path, []), gt, measures="recall")["recall"] == 0
    assert explorer.Accumulator(measures="dice").update([rle(MASK)] * 2, [MASK] * 2).compute() == {"dice": 1}
    with pytest.raises(explorer.InputError, match=r"a\.json: mask 1 has run lengths"):
        explorer.score(write(path, {"size": [40, 56], "counts": [3, 4]}), gt)


WEST, NORTH, STEP = 500_000, 4_000_000, 10
PARCELS = [(1, 4, 5, 14, 10), (2, 15, 5, 30, 20)]
UTM = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}


def geotiff(path, values, left=0):
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)
    corner = (0, 0, 0, WEST + STEP * left, NORTH, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(
        path, values, extratags=[(33550, "d", 3, (STEP, STEP, 0)), (33922, "d", 6, corner), (34735, "H", 16, keys)]
    )
    return path


def ring(left, top, right, bottom):
    corners = [(left, top), (right + 1, top), (right + 1, bottom + 1), (left, bottom + 1), (left, top)]
    return [[WEST + STEP * x, NORTH - STEP * y] for x, y in corners]


def geojson(path, boxes=PARCELS, degrees=False, key=None, **more):
    warp = pytest.importorskip("rasterio.warp")
    features = []
    for value, *box in boxes:
        geometry = {"type": "Polygon", "coordinates": [ring(*box)]}
        geometry = warp.transform_geom("EPSG:32633", "EPSG:4326", geometry) if degrees else geometry
        features.append({"type": "Feature", "properties": {key: value} if key else None, "geometry": geometry})
    return write(path, {"type": "FeatureCollection", **more, "features": features})


@pytest.mark.parametrize("options", [{"degrees": True}, {"crs": UTM}, {}])
@pytest.mark.parametrize("name", ["a.geojson", "a.json"])
def test_parcels_that_touch_stay_apart_on_either_side(tmp_path, name, options):
    ids, polygons = geotiff(tmp_path / "a.tif", painted(*PARCELS)), geojson(tmp_path / name, **options)
    for sides in ((ids, polygons), (polygons, ids)):
        found = explorer.score(*sides, "parcels", measures="iou,goc,guc")
        assert found == {"iou": 1, "goc": 0, "guc": 0} and not told(found)


def test_classes_holes_and_polygonised_background(tmp_path):
    tiff = geotiff(tmp_path / "a.tif", painted(*PARCELS))
    polygons = geojson(tmp_path / "a.geojson", [*PARCELS, (0, 0, 30, 55, 39)], key="DN")
    assert explorer.score(tiff, polygons, "semantic")["miou"] == explorer.score(tiff, polygons, "panoptic")["pq"] == 1
    holed = write(tmp_path / "b.geojson", {"type": "Polygon", "coordinates": [ring(2, 2, 20, 20), ring(5, 5, 9, 9)]})
    assert explorer.score(geotiff(tiff, painted((255, 2, 2, 20, 20), (0, 5, 5, 9, 9))), holed)["mae"] == 0


def test_one_file_of_a_region_serves_each_tile(tmp_path):
    geojson(tmp_path / "gt/fields.geojson", degrees=True)
    for left in (0, 20):
        geotiff(tmp_path / f"pred/A/{left}.tif", painted(*PARCELS)[:, left : left + 20], left)
    assert suggest_protocol(tmp_path).name == "parcels"
    assert cli_table("score", tmp_path, "--protocol", "parcels")[["n", "iou"]].values.tolist() == [[2, 1]]


def test_polygons_that_cannot_be_placed_say_why(tmp_path, monkeypatch):
    polygons, tiff = geojson(tmp_path / "a.geojson", crs=UTM), geotiff(tmp_path / "a.tif", painted(*PARCELS), 900)
    assert "none of its polygons" in told(explorer.score(tiff, polygons, "parcels", measures="iou"))
    with pytest.raises(explorer.InputError, match=r"a\.geojson: .* georeferenced GeoTIFF"):
        explorer.score(MASK, polygons)
    with pytest.raises(explorer.InputError, match="no EPSG code"):
        explorer.score(tiff, geojson(tmp_path / "b.geojson", crs={"type": "link", "properties": {"href": "a.prj"}}))
    with pytest.raises(explorer.InputError, match="not numbers"):
        explorer.score(tiff, geojson(tmp_path / "c.geojson", [(1, 4, 5, np.nan, 10)]))
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(explorer.InputError, match=r"segmentation-explorer\[geo\]"):
        explorer.score(tiff, polygons)


@pytest.mark.parametrize(
    ("key", "values", "classes", "warning"),
    [
        ("class", ("1", "2.0"), None, ""),
        ("CLASS", (1, 2), None, ""),
        ("label", ("Wheat", "maize"), "wheat=1,maize=2", ""),
        ("label", ("wheat", "maize"), None, "maize, wheat"),
        ("class", (1, None), None, "null"),
    ],
)
def test_polygons_classes_are_read_or_warned_of(tmp_path, key, values, classes, warning):
    tiff = geotiff(tmp_path / "a.tif", painted(*PARCELS))
    boxes = [(value, *box[1:]) for value, box in zip(values, PARCELS, strict=True)]
    polygons = geojson(tmp_path / "a.geojson", boxes, key=key)
    found = explorer.score(tiff, polygons, "semantic", classes=classes)
    assert (found["miou"] == 1, bool(told(found))) == (not warning, bool(warning)) and warning in told(found)
    assert explorer.score(tiff, polygons, found.signature) == found


@pytest.mark.parametrize(
    ("key", "values"), [("VALUE", (250000, 90000)), ("Label", ("0", "7")), ("label", ("F 0", "F 1"))]
)
def test_prices_and_plot_numbers_are_no_classes(tmp_path, key, values):
    tiff = geotiff(tmp_path / "a.tif", painted(*PARCELS).clip(0, 1))
    boxes = [(value, *box[1:]) for value, box in zip(values, PARCELS, strict=True)]
    found = explorer.score(tiff, geojson(tmp_path / "a.geojson", boxes, key=key), "semantic")
    assert found["miou"] == 1 and not told(found)


def test_one_gt_drawn_on_two_grids_is_not_called_two(tmp_path):
    polygons, ids = geojson(tmp_path / "a.geojson"), painted(*PARCELS).clip(0, 1)
    tiffs = {"wide": geotiff(tmp_path / "wide/a.tif", ids), "cut": geotiff(tmp_path / "cut/a.tif", ids[:30])}
    first, second = (explorer.evaluate(polygons, {name: tiff}, "semantic") for name, tiff in tiffs.items())
    assert first._runs[0].areas != second._runs[0].areas
    assert "different GTs" not in told(first.combine(second))


def test_labels_of_both_sides_are_matched_by_name_or_warned_of(tmp_path):
    boxes = (0, 0, 9, 9), (15, 15, 30, 30)
    gt = labelme(tmp_path / "gt/a.json", shape("cat", *boxes[0]), shape("dog", *boxes[1]))
    other = labelme(tmp_path / "other/a.json", shape("cat", *boxes[0]), shape("tree", *boxes[1]))
    assert "another name than the GT's" in told(explorer.score(other, gt, "semantic"))
    fewer = explorer.score(
        labelme(tmp_path / "fewer/a.json", shape("dog", *boxes[1]), shape("elk", 40, 0, 41, 1)), gt, "semantic"
    )
    assert "dog=1" not in told(fewer) and "another name" not in told(fewer)
