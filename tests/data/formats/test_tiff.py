"""TIFF stacks, their spacing and thumbnails, and orientation tags."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image

import explorer
from explorer.data.masks.labels import read_true_labels
from explorer.data.reading import Reading
from tests.support import blobs, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
MASK = blobs(1, (40, 40))[1]
STACK = np.stack([np.roll(MASK, 3 * each, axis=0) for each in range(6)]).astype(np.uint8)


def read(path):
    return read_true_labels(path, Reading())


def warned(result):
    return " ".join(each.text for each in result.notices if each.warning)


@pytest.mark.parametrize("slices", [3, 4])
@pytest.mark.parametrize(
    ("factor", "axis", "options"),
    [
        (np.uint8(1), 0, {"photometric": "rgb", "planarconfig": "separate"}),
        (np.uint8(255), 0, {"photometric": "rgb", "planarconfig": "separate", "metadata": None}),
        (np.uint16(300), 0, {"photometric": "rgb", "planarconfig": "separate", "compression": "zlib"}),
        (np.uint8(2), 2, {"photometric": "rgb"}),
        (np.int32(1), 0, {"photometric": "minisblack"}),
        (np.uint8(1), 0, {"imagej": True}),
    ],
)
def test_a_few_slices_are_no_colours(tmp_path, slices, factor, axis, options):
    stack = np.moveaxis(STACK[:slices] * factor, 0, axis)
    tifffile.imwrite(tmp_path / "a.tif", stack, **options)
    assert np.array_equal(read(tmp_path / "a.tif").values, stack)


def test_colours_stay_colours(tmp_path):
    colours = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0]])[STACK[0] + STACK[1]]
    tifffile.imwrite(tmp_path / "a.tif", colours)
    tifffile.imwrite(tmp_path / "b.tif", np.dstack([STACK[0]] * 3))
    tifffile.imwrite(tmp_path / "c.tif", np.moveaxis(colours, -1, 0), photometric="rgb", planarconfig="separate")
    planar = explorer.score(tmp_path / "c.tif", tmp_path / "a.tif", "semantic")
    assert planar["miou"] == 1 and "if they are slices" in warned(planar)
    assert read(tmp_path / "a.tif").is_coloured and np.array_equal(read(tmp_path / "b.tif").values, STACK[0])


def test_three_slices_along_the_last_axis(tmp_path):
    stack, path = np.moveaxis(STACK[:3], 0, -1), tmp_path / "a.tif"
    tifffile.imwrite(path, stack * np.uint16(300), photometric="rgb")
    assert np.array_equal(read(path).values, stack * np.uint16(300))
    tifffile.imwrite(path, stack * np.uint8(255), photometric="rgb")
    assert "if they are slices" in warned(explorer.score(path, path, "semantic"))


def imagej(**about):
    return {"imagej": True, "resolution": (4, 2), "metadata": {"axes": "ZYX"} | about}


def ome(**about):
    return {"ome": True, "metadata": {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5} | about}


@pytest.mark.parametrize(
    ("options", "microns"),
    [
        (imagej(unit="um", spacing=3), (3, 0.5, 0.25)),
        (imagej(unit="micron", spacing=3000, zunit="nm"), (3, 0.5, 0.25)),
        (imagej(unit="mm", spacing=3, zunit=r"\u00B5m", yunit="microns"), (3, 0.5, 250)),
        (imagej(unit="um", spacing=3, axes="CYX"), (3, 0.5, 0.25)),
        (imagej(unit="um"), (1, 0.5, 0.25)),
        (imagej(unit="um", spacing=3, zunit="sec"), ()),
        (imagej(unit="um", axes="TYX"), ()),
        (imagej(unit="pixel", spacing=3), ()),
        (ome(PhysicalSizeZ=3), (3, 0.5, 0.25)),
        (ome(PhysicalSizeZ=3000, PhysicalSizeZUnit="nm", PhysicalSizeXUnit="µm"), (3, 0.5, 0.25)),
        (ome(), ()),
    ],
)
def test_spacing_is_read_in_each_axis_unit(tmp_path, options, microns):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **options)
    assert read(tmp_path / "a.tif").spacing == pytest.approx(tuple(each / 1000 for each in microns))


def test_nnunet_spacing_beside_it_is_read_and_watched(tmp_path):
    for side, stack in (("gt", STACK), ("pred/A", np.roll(STACK, 1, axis=0))):
        (tmp_path / side).mkdir(parents=True)
        tifffile.imwrite(tmp_path / side / "a.tif", stack)
    for spacing in ([5, 1, 2], [7, 3, 3]):
        (tmp_path / "gt/a.json").write_text(json.dumps({"spacing": spacing}))
        expected = explorer.score(stack, STACK, "medical", measures="hd", spacing=spacing)["hd"]
        assert cli_table("score", tmp_path, "--protocol", "medical", "--measures", "hd").hd[0] == pytest.approx(
            expected
        )
    (tmp_path / "gt/a.json").write_text('{"spacing": [1, "x"]}')
    with pytest.raises(explorer.InputError, match=r"a\.json"):
        read(tmp_path / "gt/a.tif")


@pytest.mark.parametrize(("protocol", "measure"), [("medical", "nsd"), ("panoptic", "nsd")])
def test_a_tolerance_as_wide_as_the_image_is_warned_of(tmp_path, protocol, measure):
    tifffile.imwrite(path := tmp_path / "a.tif", STACK, **imagej(unit="um", spacing=3))
    assert "--tolerance 0.0005" in warned(explorer.score(path, path, protocol, measures=measure))
    assert "tolerance" not in warned(explorer.score(path, path, protocol, measures=measure, tolerance=0.0005))


@pytest.mark.parametrize("image", [STACK[0], STACK])
@pytest.mark.parametrize("options", [{"subfiletype": 1}, {}, {"metadata": None}])
@pytest.mark.parametrize("thumbnail", [STACK[0, ::2, ::2], np.zeros((7, 9, 3), np.uint8)])
def test_a_thumbnail_before_the_image_is_passed_over(tmp_path, image, options, thumbnail):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(thumbnail, **options)
        tiff.write(image, metadata=options.get("metadata", {}))
    assert np.array_equal(read(tmp_path / "a.tif").values, image)


@pytest.mark.parametrize(("name", "tag"), [("a.png", 3), ("a.jpg", 6), ("a.tif", 2), ("a.webp", 8)])
@pytest.mark.parametrize("protocol", ["saliency", "semantic"])
def test_an_orientation_tag_on_one_side_is_warned_of(tmp_path, name, tag, protocol):
    exif, mask = Image.Exif(), MASK * np.uint8(255)
    exif[274] = tag
    tagged = save(tmp_path / name, mask, exif=exif, **({"lossless": True} if name == "a.webp" else {}))
    for sides in ((tagged, mask), (save(tmp_path / "b.png", mask), tagged)):
        assert "--set orientation=ignore" in warned(explorer.score(*sides, protocol, measures="dice"))
        mended = explorer.score(*sides, protocol, measures="dice", orientation="ignore")
        assert mended["dice"] == 1 and "orientation" not in warned(mended)
    assert "orientation" not in warned(explorer.score(tagged, tagged, protocol, measures="dice"))
