"""Inputs that are easy to misread without a word, or to fail on with a traceback."""

import io
import multiprocessing
import os
import pickle
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nibabel
import numpy as np
import openpyxl
import pytest
import tifffile
from PIL import Image

import explorer
from explorer import ExplorerWarning, InputError, UnreadableFileError
from explorer.data.formats.tables import read_table
from explorer.data.masks.labels import read_labels
from explorer.data.masks.prediction import all_within_zero_and_one, read_prediction
from explorer.data.reading import Reading
from explorer.evaluation.running.records import Job
from explorer.metrics.catalogue import measures
from explorer.protocols.protocol import named_protocols
from tests.support import blobs, make_root, save

LABELS = np.zeros((20, 30), np.uint8)
LABELS[2:8, 2:9], LABELS[10:18, 12:25] = 1, 2
MASK = (LABELS > 0) * np.uint8(255)
COLOURS = np.array([[0, 0, 0], [200, 0, 0], [128, 128, 128]], np.uint8)


def dice(pred, gt, **options):
    return explorer.score(pred, gt, "medical", measures="dice", **options)["dice"]


def with_palette(values, colours=COLOURS):
    image = Image.fromarray(values)
    image.putpalette(colours.ravel().tolist())
    return image


@pytest.mark.parametrize("labels", [LABELS, LABELS * (LABELS == 2)], ids=["colours", "only a grey class"])
def test_a_palette_joins_indices_with_colours_on_either_side(tmp_path, labels):
    indexed, shown = save(tmp_path / "a.png", with_palette(labels)), save(tmp_path / "b.png", COLOURS[labels])
    assert dice(indexed, shown) == dice(shown, indexed) == 1
    assert dice(save(tmp_path / "c.png", np.dstack([labels] * 3)), indexed) == 1


def test_labels_that_may_mean_something_else_are_flagged(tmp_path):
    swap = np.uint8([0, 2, 1])
    swapped = save(tmp_path / "swapped.png", with_palette(swap[LABELS], COLOURS[swap]))
    with pytest.warns(ExplorerWarning, match="other indices"):
        dice(swapped, save(tmp_path / "a.png", with_palette(LABELS)))
    with pytest.warns(ExplorerWarning, match="shares no label"):
        dice(LABELS, save(tmp_path / "b.png", COLOURS[LABELS]))
    with pytest.warns(ExplorerWarning, match="few slices"):
        dice(COLOURS[LABELS], COLOURS[LABELS])
    with pytest.raises(InputError, match="colours and its alpha"):
        dice(LABELS, save(tmp_path / "c.png", np.dstack([COLOURS[LABELS], MASK])))
    assert dice(MASK, save(tmp_path / "d.png", np.dstack([COLOURS[np.sign(LABELS)], MASK]))) == 1


def test_a_grey_map_is_flagged_as_instances_and_many_instances_are_not():
    ids = np.arange(1, 241, dtype=np.uint8).reshape(12, 20).repeat(4, 0).repeat(4, 1)
    assert not any(notice.warning for notice in explorer.score(ids, ids, "panoptic").notices)
    with pytest.warns(ExplorerWarning, match="grey levels"):
        explorer.score(blobs(0, ids.shape)[0], ids, "panoptic")


def test_void_and_named_classes_do_not_make_a_task_binary():
    rater = np.sign(LABELS)
    rater[-1] = 255
    assert dice(rater, rater, ignore=255) == 1
    assert dice(MASK, MASK, classes="polyp=255") == 1


@pytest.mark.parametrize("protocol", ["medical", "surgical"])
def test_a_faint_map_of_a_grey_method_is_not_a_mask(tmp_path, protocol):
    for name, pred in {"clear": MASK // 255 * 200, "faint": MASK // 255}.items():
        save(tmp_path / "gt" / f"{name}.png", MASK)
        save(tmp_path / "pred" / "a" / f"{name}.png", pred)
    assert explorer.evaluate(tmp_path, protocol=protocol, measures="dice").per_image.dice.tolist() == [1, 0]


def test_masks_are_told_from_maps_despite_nodata_stacks_and_folders(tmp_path):
    tifffile.imwrite(tmp_path / "void.tif", MASK, extratags=[(42113, "s", 0, "255")])
    assert all_within_zero_and_one([tmp_path / "void.tif"], Reading())
    assert not all_within_zero_and_one([save(tmp_path / "stack.npy", np.stack([MASK] * 2))], Reading())
    assert not all_within_zero_and_one([save(tmp_path / "question" / "1.png", MASK).parent], Reading())
    assert not read_prediction(tmp_path / "void.tif", MASK.shape, Reading(logits=True))[0].any()


def test_an_accumulator_takes_blank_pairs_and_keeps_volumes_whole():
    running = explorer.Accumulator("medical", measures="dice").update(0 * MASK, 0 * MASK)
    assert running.update([MASK, 0 * MASK], [MASK, 0 * MASK]).compute() == {"dice": 1}
    gt = np.stack([LABELS] * 6)
    pred = np.concatenate([gt[:3], 0 * gt[3:]])
    running = explorer.Accumulator("medical", measures="dice").update(pred, gt)
    assert (running.n, running.compute()["dice"]) == (1, pytest.approx(2 / 3))


def test_a_damaged_compressed_volume_is_never_read(tmp_path):
    path, volume = tmp_path / "a.nii.gz", np.random.default_rng(0).integers(3, size=(20, 20, 20), dtype=np.uint8)
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), path)
    whole = path.read_bytes()
    assert np.array_equal(read_labels(path, "GT", Reading()).values, volume)
    for at in range(len(whole) // 2, len(whole) - 20, 29):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(UnreadableFileError):
            read_labels(path, "GT", Reading())


def test_a_cmyk_tiff_is_refused(tmp_path):
    with pytest.raises(InputError, match="CMYK"):
        explorer.score(save(tmp_path / "a.tif", Image.fromarray(MASK).convert("CMYK")), MASK)


def test_a_workbook_that_understates_its_size_is_read_whole(tmp_path):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for cell in ("image", "a", "b"):
        book.active.append([cell])
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target:
        assert b'"A1:A3"' in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"A1:A3"', b'"A1:A2"'))
    assert len(read_table(tmp_path / "a.xlsx", {"image": ()})) == 2


@pytest.mark.parametrize("heading", ["img", "path"])
def test_boxes_of_different_images_do_not_match(tmp_path, heading):
    (tmp_path / "gt.csv").write_text(f"{heading},x1,y1,x2,y2\na,0,0,9,9\nb,20,20,29,29\n")
    (tmp_path / "p.csv").write_text(f"{heading},x1,y1,x2,y2,score\nb,0,0,9,9,0.9\na,20,20,29,29,0.8\n")
    assert explorer.evaluate(tmp_path / "gt.csv", tmp_path / "p.csv", "coco").summary.box_ap[0] == 0


def test_a_resized_photo_is_not_answered_from_the_cache(tmp_path):
    (tmp_path / "gt.csv").write_text("image,x1,y1,x2,y2\na,0,0,10,10\n")
    areas = []
    for side in (20, 40):
        photos = save(tmp_path / "images" / "a.png", np.zeros((side, side), np.uint8)).parent
        areas += [explorer.evaluate(tmp_path / "gt.csv", tmp_path / "gt.csv", "coco", images=photos).per_image.area[0]]
    assert areas == pytest.approx([1 / 4, 1 / 16])


@pytest.mark.parametrize("path", ["~no_such_user/gt", "~no_such_user/gt.csv", "**.png"])
def test_a_mistyped_path_is_refused(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    for protocol in ("saliency", "coco", "muse", "classification"):
        for arguments in ((path,), (path, path)):
            with pytest.raises(InputError):
                explorer.evaluate(*arguments, protocol=protocol)
    with pytest.raises(InputError):
        explorer.score(path, path)
    with pytest.raises(InputError):
        explorer.load_result(path)


def test_groups_must_be_a_table():
    with pytest.raises(InputError, match="A list of groups needs a list or stack"):
        explorer.evaluate(explorer.samples(), groups=["a"])


def test_every_job_can_go_to_another_process(tmp_path, monkeypatch):
    for protocol in named_protocols():
        if protocol.family != "classes":  # Its tables are read at once, without workers.
            job = Job.of(protocol.override(measures=[each for each in measures(protocol.family) if each.builtin]))
            assert pickle.loads(pickle.dumps(job)).protocol == job.protocol

    monkeypatch.chdir(make_root(tmp_path, 2))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.chdir, [tmp_path / "gt"]) as executor:
        assert explorer.evaluate(Path(), measures="mae", executor=executor).summary.n.tolist() == [2, 2]


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}, {"imagej": True}])
@pytest.mark.parametrize("shape", [(32, 32), (6, 32, 32)])
def test_a_tiff_that_is_cut_anywhere_is_never_read_wrongly(tmp_path, options, shape):
    labels, path = np.random.default_rng(0).integers(3, size=shape, dtype=np.uint8), tmp_path / "a.tif"
    tifffile.imwrite(path, labels, **options)
    whole, refused = path.read_bytes(), 0
    for end in range(8, len(whole), len(whole) // 25):
        path.write_bytes(whole[:end])
        try:
            assert explorer.score(path, labels, "semantic")["accuracy"] == 1  # Only trailing tags were lost.
        except explorer.InputError:
            refused += 1
    assert refused > 15


def test_a_tiff_in_ycbcr_is_read_only_where_jpeg_converts_it(tmp_path):
    image = Image.fromarray(MASK).convert("YCbCr")
    with pytest.raises(InputError, match="YCbCr"):
        explorer.score(save(tmp_path / "a.tif", image), MASK)
    assert explorer.score(save(tmp_path / "b.tif", image, compression="jpeg", quality=95), MASK)["mae"] < 0.02


@pytest.mark.parametrize("numbers", [(0, 1, 2), (0, 15, 15), (0, 7, 26), (0, 12, 150), (3, 40, 91), (0, 85, 170)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int64])
def test_class_numbers_are_never_scored_as_greys_in_silence(numbers, dtype):
    labels = np.array(numbers, dtype)[LABELS]
    for pred in (labels, labels[::2, ::2]):
        with pytest.warns(ExplorerWarning) as caught:
            explorer.score(pred, MASK, measures="mae")
        assert sum("--protocol semantic" in str(each.message) for each in caught) == 1


def test_a_folder_of_class_numbers_is_told_from_dim_maps_and_grey_masks(tmp_path):
    grey, gt = blobs(0)
    methods = {"gaps": 9 * (grey // 64), "no gaps": grey // 14, "dim": grey // 3, "mask": gt * np.uint8(128)}
    methods |= {"second index": with_palette(gt * np.uint8(2)), "first index": with_palette(gt * np.uint8(1))}
    methods |= {"coarse": grey // 32 * 34}
    save(tmp_path / "gt/a.png", gt)
    for name, pixels in methods.items():
        save(tmp_path / "pred" / name / "a.png", pixels)
    with pytest.warns(ExplorerWarning, match="--protocol semantic") as caught:
        explorer.evaluate(tmp_path, measures="mae")
    assert sorted(str(each.message).partition(",")[0] for each in caught) == ["gaps", "no gaps", "second index"]
