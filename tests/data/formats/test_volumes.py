"""NRRD, Slicer's segmentations, MetaImage, and volumes that differ from their GT in extent or unit."""

import gzip
import zlib

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

import explorer
from explorer.data.masks.labels import read_true_labels
from explorer.data.reading import Reading
from tests.support import cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
LABELS = np.zeros((14, 12, 9), np.uint8)
LABELS[3:8, 2:7, 2:6], LABELS[8:11, 5:10, 3:5] = 1, 2
PRED = np.roll(LABELS, (2, 1), (0, 2))
SPACING = (0.8, 1.1, 2.5)
AFFINE = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.2, 0.1) * SPACING, [5, -7, 30])
IN_LPS = np.diag([-1, -1, 1, 1]) @ AFFINE
BOX = np.s_[3:11, 2:10, 2:6]


def moved(affine, start):
    return affine @ nibabel.affines.from_matvec(np.eye(3), start)


def nifti(path, values=LABELS, start=(0, 0, 0), unit="mm", factor=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nibabel.Nifti1Image(values, np.diag([factor] * 3 + [1]) @ moved(AFFINE, start))
    image.header.set_xyzt_units(unit)
    image.to_filename(path)
    return path


def as_nrrd(path, values=LABELS, affine=IN_LPS, space="left-posterior-superior", **fields):
    directions = np.vstack([np.full((values.ndim - 3, 3), np.nan), affine[:3, :3].T])
    header = {"space": space, "space directions": directions, "space origin": affine[:3, 3]}
    nrrd.write(str(path), values, header | {name.replace("__", " "): value for name, value in fields.items()})
    return path


def slicer(path, values, segments, start=(0, 0, 0)):
    """Each segment is a name, and perhaps a layer and a label."""
    fields = {"Segmentation_MasterRepresentation": "Binary labelmap"}
    for index, segment in enumerate(segments):
        given = {"ID": index, **dict(zip(("Name", "Layer", "LabelValue"), segment, strict=False))}
        fields |= {f"Segment{index}_{key}": str(value) for key, value in given.items()}
    return as_nrrd(path, values, moved(IN_LPS, start), **fields)


def metaimage(path, values=LABELS, kind="UCHAR", packed=False, **fields):
    header = {
        "NDims": 3,
        "CompressedData": packed,
        "TransformMatrix": " ".join(map(str, (IN_LPS[:3, :3] / SPACING).T.ravel())),
        "Offset": " ".join(map(str, IN_LPS[:3, 3])),
        "ElementSpacing": " ".join(map(str, SPACING)),
        "DimSize": " ".join(map(str, values.shape)),
        "ElementType": f"MET_{kind}",
        **fields,
        "ElementDataFile": "LOCAL" if path.suffix == ".mha" else f"{path.stem}.raw",
    }
    data = zlib.compress(values.tobytes("F")) if packed else values.tobytes("F")
    text = "".join(f"{key} = {value}\r\n" for key, value in header.items()).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text + data if path.suffix == ".mha" else text)
    if path.suffix == ".mhd":
        path.with_suffix(".raw").write_bytes(data)
    return path


def scores(pred, gt, **options):
    return explorer.score(pred, gt, "medical", **{"measures": "dice,hd95,specificity"} | options)


def warned(result):
    return " ".join(each.text for each in result.notices if each.warning)


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(dict(scores(PRED, LABELS, spacing=SPACING)), rel=1e-5)


IN_MICRONS = np.diag([1e3, 1e3, 1e3, 1]) @ IN_LPS
FORMS = {
    "gzip.nrrd": as_nrrd,
    "raw.nrrd": lambda path, values: as_nrrd(path, values.astype(">i2"), encoding="raw"),
    "text.nrrd": lambda path, values: as_nrrd(path, values, encoding="ascii"),
    "bzip2.nrrd": lambda path, values: as_nrrd(path, values.astype(np.float32), encoding="bzip2"),
    "detached.nhdr": as_nrrd,
    "ras.nrrd": lambda path, values: as_nrrd(path, values, AFFINE, "right-anterior-superior"),
    "turned.nrrd": lambda path, values: as_nrrd(path, values.T, IN_LPS[:, [2, 1, 0, 3]]),
    "microns.nrrd": lambda path, values: as_nrrd(path, values, IN_MICRONS, space__units=["microns"] * 3),
    "one-hot.nrrd": lambda path, values: as_nrrd(path, np.uint8([values == each for each in range(3)])),
    "plain.mha": metaimage,
    "packed.mha": lambda path, values: metaimage(path, values, packed=True),
    "detached.mhd": lambda path, values: metaimage(path, values.astype(">i2"), "SHORT", ElementByteOrderMSB=True),
    "microns.nii": lambda path, values: nifti(path, values, unit="micron", factor=1e3),
    "metres.nii": lambda path, values: nifti(path, values, unit="meter", factor=1e-3),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_scores_as_nifti_does_on_either_side(tmp_path, name, expected):
    found = scores(FORMS[name](tmp_path / f"p-{name}", PRED), nifti(tmp_path / "gt.nii"))
    assert found == expected and not warned(found)
    assert scores(nifti(tmp_path / "p.nii", PRED), FORMS[name](tmp_path / f"g-{name}", LABELS)) == expected


def test_the_same_numbers_in_another_unit_are_warned_of(tmp_path):
    assert "another unit" in warned(scores(nifti(tmp_path / "p.nii", unit="micron"), nifti(tmp_path / "gt.nii")))


def test_one_image_pairs_with_a_png(tmp_path):
    image = LABELS[..., 3]
    nrrd.write(str(tmp_path / "a.nrrd"), image, {"spacings": [0.5, 2]}, index_order="C")
    assert scores(save(tmp_path / "a.png", image), tmp_path / "a.nrrd")["dice"] == 1
    assert read_true_labels(tmp_path / "a.nrrd", Reading()).spacing == (2, 0.5)
    assert scores(metaimage(tmp_path / "a.mha", image.T[..., None]), tmp_path / "a.png")["dice"] == 1


@pytest.mark.parametrize("write", [as_nrrd, metaimage, lambda path: metaimage(path, packed=True)])
def test_a_file_that_is_cut_short_or_too_large_is_named(tmp_path, write):
    path = write(tmp_path / ("a.nrrd" if write is as_nrrd else "a.mha"))
    with pytest.raises(explorer.InputError, match="--max-megavoxels"):
        scores(path, LABELS, max_megavoxels=0.001)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(explorer.UnreadableFileError, match=path.name):
        scores(path, LABELS)


def test_voxels_are_not_unpacked_beyond_the_header(tmp_path):
    header = b"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 4 4\nencoding: gzip\n\n"
    (tmp_path / "a.nrrd").write_bytes(header + gzip.compress(bytes(10**6)))
    with pytest.raises(explorer.UnreadableFileError, match="far beyond"):
        scores(tmp_path / "a.nrrd", np.eye(4))


def test_a_detached_header_reads_only_beside_itself_and_the_cache_follows(tmp_path):
    nifti(tmp_path / "gt/a.nii")
    header = metaimage(tmp_path / "pred/A/a.mhd")
    arguments = "score", tmp_path, "--protocol", "medical", "--measures", "dice"
    assert cli_table(*arguments).dice[0] == 1
    header.with_suffix(".raw").write_bytes(bytes(LABELS.size))
    assert cli_table(*arguments).dice[0] == 0
    header.with_suffix(".raw").rename(tmp_path / "a.raw")
    header.write_text(header.read_text().replace("a.raw", "../../a.raw"))
    with pytest.raises(explorer.UnreadableFileError, match=r"a\.raw, which is not beside it"):
        scores(header, LABELS)


def test_a_cropped_side_scores_as_the_whole_one(tmp_path, expected):
    pred, gt = nifti(tmp_path / "p.nii", PRED), nifti(tmp_path / "gt.nii")
    box = nifti(tmp_path / "box.nii", LABELS[BOX], (3, 2, 2))
    assert (found := scores(pred, box)) == expected and "only part" in warned(found)
    assert explorer.Accumulator("medical", measures="dice,hd95,specificity").update(pred, box).compute() == expected
    flipped = as_nrrd(tmp_path / "p.nrrd", PRED[:4:-1], moved(IN_LPS, (13, 0, 0)) * [-1, 1, 1, 1])
    assert (found := scores(flipped, gt)) == expected and "only part" in warned(found)
    assert explorer.score(gt, box, "panoptic")["pq"] == 1
    padded = nifti(tmp_path / "padded.nii", np.pad(PRED, 2), (-2, -2, -2))
    assert scores(padded, gt)["dice"] == scores(pred, gt)["dice"]


def test_a_method_is_scored_on_its_own_extent(tmp_path):
    gt = nifti(tmp_path / "a.nii", LABELS[BOX], (3, 2, 2))
    near, far = nifti(tmp_path / "near/a.nii", PRED), nifti(tmp_path / "far/a.nii", np.pad(PRED, 9), (-9, -9, -9))
    both = explorer.evaluate(gt, {"near": near, "far": far}, "medical", measures="specificity").summary
    assert both.specificity.tolist() == [scores(each, gt)["specificity"] for each in (near, far)]


@pytest.mark.parametrize(
    ("values", "start"), [(LABELS, (1, 0, 0)), (LABELS[BOX], (3.5, 2, 2)), (LABELS[BOX], (40, 2, 2))]
)
def test_a_lost_origin_is_not_taken_for_a_crop(tmp_path, values, start):
    odd, whole = nifti(tmp_path / "odd.nii", values, start), nifti(tmp_path / "whole.nii")
    for sides in ((odd, whole), (whole, odd)):
        with pytest.raises(explorer.InputError, match="another origin"):
            scores(*sides)


NAMED = [("liver", 0, 1), ("tumour", 0, 2)]


def test_slicer_boxes_are_placed_whatever_their_extent(tmp_path, expected):
    gt, pred = slicer(tmp_path / "a.seg.nrrd", LABELS[BOX], NAMED, (3, 2, 2)), nifti(tmp_path / "p.nii", PRED)
    assert (found := scores(pred, gt)) == expected and not warned(found)
    other = slicer(tmp_path / "b.seg.nrrd", PRED[5:13, 2:10, 3:7], NAMED, (5, 2, 3))
    assert scores(other, gt)["dice"] == found["dice"]
    one_slice = slicer(tmp_path / "c.seg.nrrd", LABELS[3:11, 2:10, 3:4], NAMED, (3, 2, 3))
    whole = np.where(np.arange(9) == 3, LABELS, 0)
    assert scores(pred, one_slice) == pytest.approx(dict(scores(PRED, whole, spacing=SPACING)), rel=1e-5)
    assert scores(one_slice, pred)["dice"] == scores(whole, PRED)["dice"]
    assert scores(slicer(tmp_path / "d.seg.nrrd", np.zeros((1, 1, 1), np.uint8), [], (0.5, 0, 0)), gt)["dice"] == 0


def test_slicer_segments_are_matched_by_name(tmp_path):
    swapped = slicer(tmp_path / "b.seg.nrrd", np.uint8([0, 2, 1])[LABELS], [("Tumour", 0, 1), ("liver", 0, 2)])
    assert scores(swapped, slicer(tmp_path / "a.seg.nrrd", LABELS, NAMED))["dice"] == 1


@pytest.mark.parametrize("segments", [[("liver",), ("tumour",)], [("liver", 0, 1), ("tumour", 1, 1)]])
def test_slicer_layers_keep_their_segments_apart(tmp_path, segments):
    layers = np.uint8([LABELS == 1, LABELS == 2])
    found = scores(nifti(tmp_path / "p.nii"), slicer(tmp_path / "a.seg.nrrd", layers, segments))
    assert found["dice"] == 1 and not warned(found)
    overlapping = slicer(tmp_path / "b.seg.nrrd", np.uint8([LABELS > 0, LABELS == 2]), segments)
    assert "--set layer=" in warned(scores(tmp_path / "p.nii", overlapping))
    for layer, mask in enumerate([LABELS > 0, LABELS == 2]):
        assert scores(mask, overlapping, layer=layer)["dice"] == 1
    done = cli("score", "--gt", overlapping, "--pred", overlapping, "--protocol", "medical", "--set", "layer=2")
    assert done.exit_code == 2 and "b.seg.nrrd: its layers are 0 to 1" in done.stderr


@pytest.mark.parametrize(("top", "stored"), [(12, "u1"), (117, "u1"), (200, "i1"), (2035, "i2"), (14175, "u2")])
def test_labels_that_nibabel_scaled_are_rounded(tmp_path, top, stored):
    labels = np.array([0, 7, top])[LABELS]
    nibabel.Nifti1Image(labels.astype(float), AFFINE, dtype=stored).to_filename(tmp_path / "a.nii")
    assert np.array_equal(read_true_labels(tmp_path / "a.nii", Reading()).values, labels)


def test_scaled_fractions_are_still_refused(tmp_path):
    nibabel.Nifti1Image(np.array([0, 1.1, 3])[LABELS], AFFINE, dtype="u1").to_filename(tmp_path / "a.nii")
    with pytest.raises(explorer.InputError, match="fractional"):
        scores(LABELS, tmp_path / "a.nii")


def test_real_nrrd_files(real_data):
    single, layered = (real_data / "nrrd" / f"Segmentation{end}.seg.nrrd" for end in ("", "Overlapping"))
    labels = read_true_labels(single, Reading())
    assert labels.values.shape == (128, 128, 34) and labels.spacing == pytest.approx((3.0469, 3.0469, 10), abs=1e-4)
    assert np.bincount(labels.values.ravel())[1:].tolist() == [8487, 1216, 2712, 3259, 34450, 33700, 154589]
    merged = read_true_labels(layered, Reading())
    assert np.array_equal(merged.values == 8, nrrd.read(str(layered))[0][1] == 1)
    assert merged.names[8] == "overlapping sphere"
    assert scores(layered, single, measures="dice", layer=0)["dice"] == 1
    for path in (real_data / "nrrd").glob("*label.nrrd"):
        assert np.array_equal(read_true_labels(path, Reading()).values, nrrd.read(str(path))[0])


def test_a_stack_with_z_first_against_a_volume_with_x_first(tmp_path):
    def told(labels, pred, spacing):
        nibabel.save(nibabel.Nifti1Image(labels, np.diag([*spacing, 1])), gt := tmp_path / "gt.nii")
        (tmp_path / "p.json").write_text(f'{{"spacing": {list(spacing[::-1])}}}')
        tifffile.imwrite(tmp_path / "p.tif", pred, photometric="minisblack")
        return cli("score", "--gt", gt, "--pred", tmp_path / "p.tif", "--protocol", "medical", "--no-cache").stderr

    assert "transpose it" in told(LABELS, PRED.T, SPACING)
    cube = np.pad(LABELS, ((0, 0), (0, 0), (0, 5)))
    near = np.roll(cube, 1, 0)
    assert "transpose it" in told(cube, near.T, (1, 1, 1))
    assert "transpose" not in told(cube, near, (1, 1, 1))
