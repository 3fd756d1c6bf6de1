import csv
import struct
import zlib

import cv2
import imagecodecs
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from scipy.io import savemat

import explorer
from explorer import InputError
from explorer.data.formats.decode import decode
from explorer.data.masks.prediction import read_prediction
from explorer.data.masks.truth import read_truth
from explorer.data.reading import Reading
from explorer.errors import UnreadableFileError
from tests.support import CASES, NINE, blobs, cli, cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
PRED, GT = blobs(1)
SAVED = CASES / "as_saved"


@pytest.mark.parametrize(
    "case", list(csv.DictReader((SAVED / "expected.csv").read_text().splitlines())), ids=lambda row: row["case"]
)
def test_one_pair_saved_31_ways(case):
    arguments = ["score", "--gt", SAVED / case["case"] / "gt", "--pred", SAVED / case["case"] / "pred"]
    done = cli(*arguments)
    assert case["message_mentions"] in done.stderr.replace(case["case"], "").lower()
    assert done.exit_code == cli("check", *arguments[1:]).exit_code or case["case"] == "pred_truncated"
    if case["expect"] == "refused":
        assert (done.exit_code, done.stdout) == (2, "")
    else:
        clean = cli_table("score", SAVED / "clean")[NINE]
        np.testing.assert_allclose(
            cli_table(*arguments)[NINE], clean, rtol=0, atol=1e-7 if case["expect"] == "same" else 0.002
        )


def paletted(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8), "P")
    image.putpalette(np.ravel(colours).astype(np.uint8).tobytes())
    return image


def stack(*planes):
    return np.dstack([np.broadcast_to(plane, GT.shape) for plane in planes]).astype(np.uint8)


DEEP = PRED.astype(np.uint16) * 257
RAMP = np.arange(256)
MAP_WRITERS = {
    "a.bmp": lambda path: save(path, PRED),
    "a.gif": lambda path: save(path, PRED),
    "a.webp": lambda path: save(path, PRED, lossless=True),
    "a.pgm": lambda path: save(path, PRED),
    "deep.pgm": lambda path: cv2.imwrite(str(path), DEEP),
    "png_inside.jpg": lambda path: save(path, PRED, format="PNG"),
    "grey_alpha.png": lambda path: save(path, stack(PRED, 255)),
    "map_in_alpha.bmp": lambda path: save(path, stack(255, 255, 255, PRED)),
    "spare_byte.bmp": lambda path: save(path, stack(PRED, PRED, PRED, 0)),
    "map_in_alpha.png": lambda path: save(path, stack(255, PRED)),
    "shuffled_greys.png": lambda path: save(path, paletted(255 - PRED, np.repeat(RAMP[::-1], 3))),
    "colour_map_palette.png": lambda path: save(path, paletted(PRED, np.column_stack([RAMP, RAMP // 2, 255 - RAMP]))),
    "float.tif": lambda path: tifffile.imwrite(path, PRED / 255, compression="zlib"),
    "big_endian.tif": lambda path: tifffile.imwrite(path, DEEP, byteorder=">", compression="lzw"),
    "planar.tif": lambda path: tifffile.imwrite(path, np.stack([PRED] * 3), photometric="rgb", planarconfig="separate"),
    "white_is_zero.tif": lambda path: tifffile.imwrite(path, 255 - PRED, photometric="miniswhite", metadata=None),
    "one_page_stack.tif": lambda path: tifffile.imwrite(path, PRED[None]),
    "said_white_is_zero.tif": lambda path: tifffile.imwrite(path, 255 - PRED, photometric="miniswhite"),
    "alpha_palette.png": lambda path: save(
        path, paletted(PRED, [71, 112, 76] + [255] * 765), transparency=bytes(range(256))
    ),
    "a.npz": lambda path: np.savez_compressed(path, anything=PRED),
    "int64.npy": lambda path: np.save(path, PRED.astype(np.int64)),
    "channels_first.npy": lambda path: np.save(path, np.stack([PRED / 255] * 3)),
    "a.mat": lambda path: savemat(path, {"sal": PRED / 255, "threshold": 0.5}),
    "a.nii.gz": lambda path: nibabel.Nifti1Image(PRED[..., None], np.eye(4)).to_filename(path),
}
MASK_WRITERS = {
    **{f"{value}.png": lambda path, value=value: save(path, GT * np.uint8(value)) for value in (1, 38, 128)},
    "65535.png": lambda path: save(path, GT * np.uint16(65535)),
    "dark_blue.png": lambda path: save(path, stack(0, 0, GT)),
    "grey_class.png": lambda path: save(path, paletted(GT * 2, [0, 0, 0, 128, 0, 0, 128, 128, 128])),
    "transparent.gif": lambda path: save(path, paletted(GT, [0, 0, 0, 0, 200, 0]), transparency=0),
    "red_first.gif": lambda path: save(path, paletted(1 - GT, [255, 0, 0, 0, 0, 0])),
    "optimised.png": lambda path: save(path, Image.fromarray(stack(0, GT * 255, 0)).quantize(2)),
    "black_on_clear.png": lambda path: save(path, paletted(GT, [255, 255, 255, 0, 0, 0]), transparency=0),
    "bare_bilevel.tif": lambda path: tifffile.imwrite(path, GT, metadata=None),
    "four_bits.tif": lambda path: tifffile.imwrite(path, ~GT * np.uint8(15), bitspersample=4, photometric="miniswhite"),
    "noisy.jpg": lambda path: save(path, GT * np.uint8(255), quality=75),
    "red.jpg": lambda path: save(path, stack(GT * 255, 0, 0), quality=95, subsampling=0),
    "bilevel.tif": lambda path: tifffile.imwrite(path, GT),
    "fax.tif": lambda path: save(path, GT, compression="group4"),
    "palette.tif": lambda path: save(path, paletted(1 - GT, [255, 255, 255, 0, 0, 0])),
    "floats.npy": lambda path: np.save(path, GT * np.float32(255)),
    "halo.png": lambda path: save(path, np.where(GT, 255, PRED // 16).astype(np.uint8)),
}


@pytest.mark.parametrize("name", MAP_WRITERS)
def test_a_map_in_any_format(name, tmp_path):
    MAP_WRITERS[name](tmp_path / name)
    unstretched = {"stretch": False, "measures": "mae,mean_f"}
    assert explorer.score(tmp_path / name, GT, **unstretched) == pytest.approx(explorer.score(PRED, GT, **unstretched))


@pytest.mark.parametrize("name", MASK_WRITERS)
def test_a_mask_in_any_format(name, tmp_path):
    if name in ("four_bits.tif", "fax.tif"):  # Older codecs cannot write the one or read the other.
        pytest.importorskip("imagecodecs", "2026.3.6")
    MASK_WRITERS[name](tmp_path / name)
    np.testing.assert_array_equal(read_truth(tmp_path / name, Reading())[0].mask, GT)


def test_sixteen_bit_colour_keeps_its_low_byte(tmp_path):
    deep = np.arange(GT.size, dtype=np.uint16).reshape(GT.shape)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.dstack([deep] * 3)))
    np.testing.assert_array_equal(read_prediction(tmp_path / "a.png", GT.shape, Reading())[0], deep)


@pytest.mark.parametrize("tag", range(1, 9))
@pytest.mark.parametrize("extension", ["png", "webp", "tif"])
def test_orientation_is_applied_as_pillow_applies_it(tag, extension, tmp_path):
    exif = Image.Exif()
    exif[274] = tag
    expected = np.asarray(ImageOps.exif_transpose(Image.open(save(tmp_path / "shown.png", PRED, exif=exif))))
    path = save(tmp_path / f"a.{extension}", PRED, exif=exif, lossless=True)
    np.testing.assert_array_equal(read_prediction(path, expected.shape, Reading())[0], expected)


def test_resizing_is_opencvs():
    small = PRED[::2, ::3]
    np.testing.assert_array_equal(
        read_prediction(small, GT.shape, Reading())[0], cv2.resize(small.copy(), GT.shape[::-1])
    )


LABELS = (GT * (1 + (PRED > 200))).astype(np.uint8)
VOID = np.where(PRED[0, 0] == PRED, 255, LABELS).astype(np.uint8)


@pytest.mark.parametrize(
    ("pred", "gt", "message", "remedy"),
    [
        ((PRED - 128.0) / 20, GT, "--logits", {"logits": True}),
        (PRED * 1.0, GT, "--scale", {"scale": 255}),
        (PRED.astype(np.int32) * 4, GT, "--scale", {"scale": 1020}),
        (PRED.T, GT, "rotated", {"resize": "always"}),
        (PRED, LABELS, "label map", {"foreground": "1,2"}),
        (PRED, VOID, "--ignore 255", {"foreground": [1, 2], "ignore": 255}),
        (PRED, GT * 2 - 1, "--foreground", {"foreground": 1}),
        (PRED, stack(255 * (LABELS == 1), 255 * (LABELS == 2), 0), "#00ff00", {"foreground": "#00ff00"}),
    ],
)
def test_a_refusal_names_an_option_that_settles_it(pred, gt, message, remedy):
    with pytest.raises(InputError, match=message):
        explorer.score(pred, gt)
    assert 0 < explorer.score(pred, gt, **remedy)["max_f"] <= 1


def test_ignored_pixels_leave_the_counts_and_are_background_elsewhere():
    void = np.zeros(GT.shape, bool)
    void[10:20, 10:40] = True
    options = {"measures": "mae,mean_specificity,adaptive_e,auc,accuracy", "stretch": False}
    for pred in (PRED, PRED / 255):
        gt = np.where(void, 255, GT).astype(np.uint8)
        kept = explorer.score(pred[~void][None], GT[~void][None], **options)
        assert explorer.score(pred, gt, ignore=255, **options) == pytest.approx(kept)
        whole = explorer.score(pred, gt, ignore=255, stretch=False)
        assert whole["s_measure"] == pytest.approx(explorer.metrics.s_measure(pred * ~void, GT & ~void))
    with pytest.raises(InputError, match="removes all foreground"):
        explorer.score(PRED, GT * np.uint8(255), ignore=255)


def test_geotiff_nodata_is_left_out(tmp_path):
    gt = GT.astype(np.int16)
    gt[:5] = -9999
    tifffile.imwrite(tmp_path / "gt.tif", gt, extratags=[(42113, "s", 0, "-9999")])
    assert read_truth(tmp_path / "gt.tif", Reading())[0].ignored_count == 5 * GT.shape[1]


def test_a_small_overshoot_is_clipped():
    assert explorer.score(GT * 1.0005, GT, stretch=False)["mae"] == pytest.approx(0)


@pytest.mark.parametrize(("pred", "message"), [(255 - PRED, "inverse"), (PRED // 64 + 7, "few grey levels")])
def test_suspicious_maps_are_warned_of(pred, message):
    with pytest.warns(explorer.ExplorerWarning, match=message):
        explorer.score(pred, GT)


def test_a_transparent_file_is_empty(tmp_path):
    for path in (
        save(tmp_path / "a.png", stack(255, 255, 255, 0)),
        save(tmp_path / "b.png", paletted(0 * GT, [255, 255, 255]), transparency=0),
    ):
        assert not read_prediction(path, GT.shape, Reading())[0].any()
    assert np.array_equal(read_prediction(stack(PRED, PRED, PRED, 0), GT.shape, Reading())[0], PRED)


ROWS = np.broadcast_to(np.arange(GT.shape[0], dtype=np.uint8)[:, None], GT.shape)


@pytest.mark.parametrize(
    ("pred", "gt", "options", "message"),
    [
        (PRED, stack(*[GT * 255] * 3, 255 * (ROWS > 1)), {}, "greys and the alpha"),
        (PRED, np.where(ROWS > 30, 255, ROWS // 2), {}, "much of it is grey"),
        (PRED, np.select([ROWS < 2, ROWS < 6], [9, 255]), {}, "much of it is grey"),
        (GT, ROWS * 6, {}, "much of it is grey"),
        (stack(68, 1, 84), GT, {}, "blank heat map"),
        (PRED / 255, GT, {"logits": True}, "may be no logits"),
        (PRED.astype(np.uint16) * 16, GT, {"stretch": False}, "stays near 0"),
        (LABELS, LABELS, {"foreground": 1}, "stays near 0"),
        (stack(GT * 255, 0, 0), LABELS, {"foreground": 1}, "none of --foreground"),
        (PRED // 2, GT, {"protocol": "egnet"}, "SalMetric does not"),
    ],
)
def test_a_doubtful_reading_is_warned_of(pred, gt, options, message):
    with pytest.warns(explorer.ExplorerWarning, match=message):
        explorer.score(pred, gt, **options)


def test_soft_edges_and_compression_noise_are_no_cause_for_warning(tmp_path):
    soft = cv2.resize(GT * np.uint8(255), None, fx=3, fy=3)
    for gt in (soft, save(tmp_path / "a.jpg", GT * np.uint8(255), quality=40)):
        assert not any(note.warns for note in read_truth(gt, Reading())[1])


def test_index_one_is_a_class_if_the_method_has_others(tmp_path):
    colours = [0, 0, 0, 128, 0, 0, 0, 128, 0]
    for name, index in {"right": 2, "wrong": 1}.items():
        save(tmp_path / "gt" / f"{name}.png", paletted(GT * 2, colours))
        save(tmp_path / "pred/labels" / f"{name}.png", paletted(GT * index, colours))
        save(tmp_path / "pred/masks" / f"{name}.png", paletted(GT, colours))
    assert explorer.evaluate(tmp_path, foreground=2, measures="dice").per_image.dice.tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize("pixels", [PRED, DEEP, paletted(PRED, np.repeat(RAMP, 3))], ids=["grey", "deep", "palette"])
def test_a_png_with_a_flipped_bit_is_never_read(pixels, tmp_path):
    path = save(tmp_path / "a.png", pixels)
    whole = path.read_bytes()
    for at in range(len(whole) - 300, len(whole) - 12, 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(UnreadableFileError):
            decode(path, "", 256)


def test_files_that_hold_more_than_one_map_or_an_object(tmp_path):
    np.savez(tmp_path / "two.npz", a=PRED, b=PRED)
    np.save(tmp_path / "object.npy", np.array([{}], dtype=object))
    tifffile.imwrite(tmp_path / "stack.tif", np.stack([PRED] * 5))
    save(tmp_path / "film.gif", PRED, save_all=True, append_images=[Image.fromarray(255 - PRED)])
    for name, message in {
        "two.npz": "2 arrays",
        "object.npy": "unpickled",
        "stack.tif": "2-D",
        "film.gif": "animation",
    }.items():
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            explorer.score(tmp_path / name, GT)


@pytest.mark.parametrize("name", MAP_WRITERS)
def test_damaged_and_oversized_files_get_our_own_error(name, tmp_path):
    path = tmp_path / name
    MAP_WRITERS[name](path)
    with pytest.raises(InputError, match="--max-megapixels"):
        decode(path, "", 0.001)
    whole = path.read_bytes()
    for size in (0, 20, len(whole) // 2):
        path.write_bytes(whole[:size])
        with pytest.raises(UnreadableFileError, match=name):
            decode(path, "", 256)


def test_size_is_checked_from_the_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 0, 0, 0, 0)
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)))
    with pytest.raises(InputError, match="3,600 megapixels"):
        explorer.score(tmp_path / "huge.png", GT)


def test_an_orientation_that_follows_the_pixels_is_applied(tmp_path):
    exif = Image.Exif()
    exif[274] = 3
    png = save(tmp_path / "a.png", PRED, exif=exif).read_bytes()
    start, pixels = png.index(b"eXIf") - 4, png.index(b"IDAT") - 4
    (tmp_path / "b.png").write_bytes(png[:start] + png[pixels:-12] + png[start:pixels] + png[-12:])
    assert explorer.score(tmp_path / "b.png", GT) == explorer.score(PRED[::-1, ::-1], GT)
