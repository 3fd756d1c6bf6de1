import base64
import csv
import itertools
import json
import math
import os
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from explorer.errors import InputError
from explorer.metrics.labels.confusion import confusion_matrix
from explorer.metrics.labels.surface.distances import assd, hd, hd95, label_surfaces, masd, nsd, surface_distances

GOLDEN = json.loads((Path(__file__).parent / "golden" / "surfaces.json").read_text())
REAL_DATA = os.environ.get("EXPLORER_REAL_DATA")
both_surfaces = pytest.mark.parametrize("surface", ["voxel", "element"])


def random_case(seed):
    """Two non-empty masks, from specks to nearly full, and a spacing."""
    random = np.random.default_rng(seed)
    ndim = 2 + seed % 2
    shape = random.integers(1, 30 if ndim == 2 else 12, ndim)
    masks = [random.random(shape) < random.choice([0.002, 0.03, 0.5, 0.97]) for _ in range(2)]
    for mask in masks:
        mask[tuple(random.integers(0, shape))] = True
    return *masks, random.uniform(0.2, 4, ndim)


def plain_points(mask, surface):
    if surface == "voxel":
        return np.argwhere(mask & ~ndimage.binary_erosion(mask))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1), (2,) * mask.ndim)
    corners = tuple(range(-mask.ndim, 0))
    return np.argwhere(windows.any(axis=corners) & ~windows.all(axis=corners)) - 0.5


def assert_matches_brute_force(found, pred, gt, spacing):
    for side, mask, other in ((found.pred_to_gt, pred, gt), (found.gt_to_pred, gt, pred)):
        points, targets = plain_points(mask, found.surface), plain_points(other, found.surface)
        rising = np.lexsort(side.points.T[::-1])
        np.testing.assert_array_equal(side.points[rising], points)
        expected = cdist(points * spacing, targets * spacing).min(axis=1)
        np.testing.assert_allclose(side.distances[rising], expected, rtol=1e-12)


def scores(found):
    return [found.hd(), found.hd95(), found.hd95("pooled"), found.assd(), found.masd(), found.nsd(1.5)]


def test_two_offset_boxes_give_the_reference_values():
    pred, gt = np.zeros((2, 12, 12, 12), bool)
    pred[3:6, 3:7, 1:11], gt[2:8, 2:8, 2:8] = True, True
    spacing = (2.5, 1, 0.7)
    assert hd95(pred, gt, spacing=spacing, convention="pooled") == 5
    assert hd95(pred, gt, spacing=spacing) == pytest.approx(5.099020, abs=1e-6)
    assert hd95(pred, gt, spacing=spacing, convention="area-weighted") == 5
    assert assd(pred, gt, spacing=spacing) == pytest.approx(1.785196, abs=1e-6)
    assert masd(pred, gt, spacing=spacing) == pytest.approx(1.642696, abs=1e-6)
    assert nsd(pred, gt, spacing=spacing, tolerance=1.5) == 0.59375
    assert nsd(pred, gt, spacing=spacing, tolerance=1.5, surface="element") == pytest.approx(0.671776, abs=1e-6)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("case", GOLDEN["cases"])
def test_random_masks_agree_with_medpy_and_surface_distance(case, order):
    assert GOLDEN["format"] == 1
    bits = (np.unpackbits(np.frombuffer(base64.b64decode(case[key]), np.uint8)) for key in ("pred", "gt"))
    pred, gt = (flat[: math.prod(case["shape"])].reshape(case["shape"]).copy(order) for flat in bits)
    found = surface_distances(pred, gt, spacing=case["spacing"])
    ours = {"hd": found.hd(), "hd95": found.hd95("pooled"), "assd": found.assd(), "masd": found.masd()}
    assert ours == pytest.approx(case["voxel"], abs=1e-6)
    found = surface_distances(pred, gt, spacing=case["spacing"], surface="element")
    ours = {"hd": found.hd(), "hd95": found.hd95(), "masd": found.masd(), "nsd": found.nsd(case["tolerance"])}
    assert ours | {"gt_area": found.gt_to_pred.weights.sum()} == pytest.approx(case["element"], abs=1e-6)


@both_surfaces
def test_every_point_and_distance_matches_brute_force(surface):
    for seed in range(200):
        pred, gt, spacing = random_case(seed)
        assert_matches_brute_force(surface_distances(pred, gt, spacing=spacing, surface=surface), pred, gt, spacing)


@both_surfaces
def test_reductions_follow_their_definitions(surface):
    def percentile(distances, weights):
        if surface == "voxel":
            return np.interp(0.95 * (len(distances) - 1), np.arange(len(distances)), np.sort(distances))
        distances, weights = np.transpose(sorted(zip(distances, weights, strict=True)))
        return distances[np.cumsum(weights) / weights.sum() >= 0.95][0]

    for seed in range(30):
        pred, gt, spacing = random_case(seed)
        found = surface_distances(pred, gt, spacing=spacing, surface=surface)
        sides = [(side.distances, side.weights) for side in (found.pred_to_gt, found.gt_to_pred)]
        distances, weights = map(np.concatenate, zip(*sides, strict=True))
        expected = [
            distances.max(),
            max(percentile(*side) for side in sides),
            percentile(distances, weights),
            distances @ weights / weights.sum(),
            np.mean([d @ w / w.sum() for d, w in sides]),
            weights[distances <= 1.5].sum() / weights.sum(),
        ]
        assert scores(found) == pytest.approx(expected, rel=1e-12)


@both_surfaces
def test_swapping_padding_and_scaling_behave(surface):
    for seed in range(30):
        pred, gt, spacing = random_case(seed)
        expected = pytest.approx(scores(surface_distances(pred, gt, spacing=spacing, surface=surface)), rel=1e-12)
        assert scores(surface_distances(gt, pred, spacing=spacing, surface=surface)) == expected
        assert scores(surface_distances(np.pad(pred, 3), np.pad(gt, 3), spacing=spacing, surface=surface)) == expected
        doubled = surface_distances(pred, gt, spacing=2 * spacing, surface=surface)
        assert [*np.divide(scores(doubled)[:-1], 2), doubled.nsd(3)] == expected


@both_surfaces
def test_memory_layout_changes_nothing(surface):
    pred, gt = np.random.default_rng(0).random((2, 7, 9, 11)) < 0.1
    options = {"spacing": (0.7, 1.1, 2.3), "surface": surface}
    expected = pytest.approx(scores(surface_distances(pred, gt, **options)), rel=1e-12)
    for axes in itertools.permutations(range(3)):
        stored = gt[::-1].transpose(axes).copy().transpose(np.argsort(axes))[::-1]
        found = surface_distances(pred, stored, **options)
        assert_matches_brute_force(found, pred, gt, options["spacing"])
        assert scores(found) == expected


def test_a_stray_island_splits_the_conventions():
    gt = np.zeros((60, 60), bool)
    gt[5:25, 5:25] = True
    pred = gt.copy()
    pred[44:46, 10:13] = True
    assert (hd95(pred, gt, convention="pooled"), hd95(pred, gt), hd(pred, gt)) == (0, 20, 21)


def test_one_voxel_is_a_diamond_or_an_octahedron():
    diamond = surface_distances([[True]], [[True]], spacing=(3, 4), surface="element")
    assert diamond.gt_to_pred.weights.sum() == pytest.approx(10)
    octahedron = surface_distances([[[True]]], [[[True]]], surface="element")
    assert octahedron.gt_to_pred.weights.sum() == pytest.approx(math.sqrt(3))


@both_surfaces
@pytest.mark.parametrize("shape", [(1, 1), (4, 5), (1, 1, 1), (3, 1, 5), (3, 4, 5)])
def test_empty_full_and_one_voxel_masks(surface, shape):
    empty, full, speck = np.zeros(shape, bool), np.ones(shape, bool), np.zeros(shape, bool)
    speck.flat[-1] = True
    assert np.isnan(scores(surface_distances(empty, empty, surface=surface))).all()
    for mask in (full, speck):
        assert scores(surface_distances(mask, mask, surface=surface)) == [0] * 5 + [1]
        assert scores(surface_distances(mask, empty, surface=surface)) == [math.inf] * 5 + [0]
        assert scores(surface_distances(empty, mask, surface=surface)) == [math.inf] * 5 + [0]
    assert_matches_brute_force(surface_distances(speck, full, surface=surface), speck, full, 1)


def test_the_tolerance_is_inclusive_and_in_the_stated_unit():
    pred, gt = [[1, 0, 0]], [[0, 0, 1]]
    assert (nsd(pred, gt, tolerance=2), nsd(pred, gt, tolerance=2, spacing=(1, 1.01))) == (1, 0)
    assert (surface_distances(pred, gt).unit, surface_distances(pred, gt, spacing=(1, 1)).unit) == ("voxel", "mm")


@both_surfaces
@pytest.mark.parametrize(("dtype", "step"), [("u1", 1), (">i2", -9), ("f4", 1000), ("i8", 2**55 + 1)])
@pytest.mark.parametrize("shape", [(15, 17), (6, 7, 8)])
def test_regions_of_label_maps_equal_their_masks(surface, dtype, step, shape):
    maps = np.pad(np.random.default_rng(1).integers(0, 4, (2, *shape)), [(0, 0)] + [(2, 1)] * len(shape))
    maps[1].flat[0] = 4
    pred, gt = (np.asfortranarray(labels * step, dtype) for labels in maps)
    regions = {"one": [1], "two": [3, 2], "background": [0], "missed": [4], "absent": [9], "partly": [1, 9]}
    scaled = {name: [label * step for label in labels] for name, labels in regions.items()}
    found = dict(label_surfaces(pred, gt, scaled, surface=surface))
    assert list(found) == list(regions)
    for name, labels in regions.items():
        expected = scores(surface_distances(*np.isin(maps, labels), surface=surface))
        assert scores(found[name]) == pytest.approx(expected, rel=1e-12, nan_ok=True)
    np.testing.assert_array_equal(gt, maps[1] * step)


def test_thousands_of_labels_in_a_volume_of_several_slabs_keep_their_boxes():
    gt = np.zeros((3, 800, 800), np.uint16)
    gt[:, :50, :60] = np.arange(3000).reshape(50, 60)
    regions = {str(label): [label] for label in range(1, 3000, 97)}
    found = dict(label_surfaces(np.roll(gt, 5, axis=1), gt, regions))
    assert [(len(each.gt_to_pred.points), each.hd()) for each in found.values()] == [(3, 5)] * len(regions)


MASK = np.eye(3, dtype=bool)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hd(MASK, MASK[:2]), "shape"),
        (lambda: hd(MASK[0], MASK[0]), "2-D or 3-D"),
        (lambda: hd([[0, 1, 2]], [[0, 1, 1]]), "prediction must be boolean"),
        (lambda: hd(MASK, MASK, spacing=(1, 1, 1)), "2 positive numbers"),
        (lambda: hd(MASK, MASK, spacing=(1, 0)), "2 positive numbers"),
        (lambda: hd(MASK, MASK, spacing=(1, math.nan)), "2 positive numbers"),
        (lambda: hd(MASK, MASK, spacing="mm"), "2 positive numbers"),
        (lambda: hd(MASK, MASK, surface="mesh"), "voxel, element"),
        (lambda: hd95(MASK, MASK, convention="medpy"), "directed-max, pooled, area-weighted"),
        (lambda: surface_distances(MASK, MASK).hd95("area-weighted"), "no areas"),
        (lambda: nsd(MASK, MASK, tolerance=-1), "tolerance"),
        (lambda: nsd(MASK, MASK, tolerance=math.inf), "tolerance"),
        (lambda: label_surfaces(MASK * 0.5, MASK, {"a": [1]}), "prediction holds 0.5"),
        (lambda: label_surfaces(MASK, MASK, {"a": [1.5]}), "region 'a'"),
        (lambda: label_surfaces(MASK, MASK, [1]), "Map each name"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.skipif(not REAL_DATA, reason="EXPLORER_REAL_DATA is not set")
def test_the_spine_case_reproduces_the_peers():
    import nibabel

    root = Path(REAL_DATA) / "spine_mri" / "semantic"
    images = [nibabel.load(root / name) for name in ("pred/example/pred.nii.gz", "gt/ref.nii.gz")]
    pred, gt = (np.asanyarray(image.dataobj) for image in images)
    spacing = images[1].header.get_zooms()
    rows = {row.pop("label"): row for row in csv.DictReader((root / "expected.csv").read_text().splitlines())}
    regions = {label: [int(label)] for label in rows}
    confusion = confusion_matrix(pred, gt)
    plain = dict(label_surfaces(pred, gt, regions))
    voxels = dict(label_surfaces(pred, gt, regions, spacing=spacing))
    elements = dict(label_surfaces(pred, gt, regions, spacing=spacing, surface="element"))
    assert rows
    for label, row in rows.items():
        ours = {
            "dice": float(confusion.region(regions[label]).dice()),
            "hd_mm": voxels[label].hd(),
            "hd95_pooled_mm": voxels[label].hd95("pooled"),
            "hd95_pooled_voxels": plain[label].hd95("pooled"),
            "assd_mm": voxels[label].assd(),
            "hd95_element_mm": elements[label].hd95(),
            "nsd_element_2mm": elements[label].nsd(2),
        }
        assert ours == pytest.approx({name: float(value) for name, value in row.items()}, abs=1e-6)
