"""One-hot, softmax and logit arrays score as their argmax does, or are refused."""

import nibabel
import numpy as np
import pytest
import tifffile
from scipy.special import log_softmax, softmax
from sklearn.metrics import f1_score

import explorer
from explorer import InputError
from tests.support import cli_table, save

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
CLASSES = 5


def scene(seed, shape=(24, 36)):
    """A GT in blocks, and logits that mostly agree with it, with the classes last."""
    random = np.random.default_rng(seed)
    gt = np.kron(random.integers(0, CLASSES, np.floor_divide(shape, 3)), np.ones((3,) * len(shape), np.uint8))
    return random.normal(size=(*shape, CLASSES)).astype(np.float32) + 2 * one_hot(gt), gt.astype(np.uint8)


def one_hot(labels):
    return np.eye(CLASSES, dtype=np.uint8)[labels]


def dice(labels, gt):
    return f1_score(gt.ravel(), labels.ravel(), average="macro")


FORMS = {
    "logits": lambda logits: logits,
    "softmax": lambda logits: softmax(logits, axis=-1),
    "half precision": lambda logits: softmax(logits, axis=-1).astype(np.float16),
    "log-softmax": lambda logits: log_softmax(logits, axis=-1),
    "8-bit softmax": lambda logits: np.rint(255 * softmax(logits, axis=-1)).astype(np.uint8),
    "one-hot": lambda logits: one_hot(logits.argmax(axis=-1)),
    "boolean": lambda logits: one_hot(logits.argmax(axis=-1)) > 0,
    "0 and 255": lambda logits: 255 * one_hot(logits.argmax(axis=-1)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(24, 36), (6, 9, 12)])
def test_the_class_axis_is_found_wherever_it_lies(form, shape):
    logits, gt = scene(0, shape)
    pred = FORMS[form](logits)
    for axis in range(pred.ndim):
        for truth in (gt, np.moveaxis(one_hot(gt), -1, 0), one_hot(gt).astype(float)):
            scores = explorer.score(np.moveaxis(pred, -1, axis), truth, "semantic", measures="dice")
            assert scores["dice"] == pytest.approx(dice(pred.argmax(axis=-1), gt))
            assert any("argmax" in notice.text for notice in scores.notices)


@pytest.mark.parametrize("axis", [0, -1])
def test_an_all_background_prediction_scores_zero(axis):
    _, gt = scene(1)
    sides = (np.moveaxis(one_hot(labels), -1, axis) for labels in (0 * gt, gt))
    assert explorer.score(*sides, "medical", measures="dice")["dice"] == 0


def test_files_with_a_class_axis(tmp_path):
    logits, gt = scene(2, (6, 9, 12))
    affine = np.diag([0.5, 1, 3, 1])
    for folder in ("gt", "pred/nifti", "pred/flipped", "pred/npz", "pred/tiff", "pred/labels"):
        (tmp_path / folder).mkdir(parents=True)
    nibabel.Nifti1Image(one_hot(gt), affine).to_filename(tmp_path / "gt/a.nii.gz")
    nibabel.Nifti1Image(logits[:, :, :, None], affine).to_filename(tmp_path / "pred/nifti/a.nii")
    flipped = nibabel.Nifti1Image(logits, affine).as_reoriented([[0, -1], [1, 1], [2, 1]])
    flipped.to_filename(tmp_path / "pred/flipped/a.nii")
    nibabel.Nifti1Image(logits.argmax(-1).astype(np.uint8), affine).to_filename(tmp_path / "pred/labels/a.nii")
    np.savez(tmp_path / "pred/npz/a.npz", probabilities=np.moveaxis(softmax(logits, -1), -1, 0))
    tifffile.imwrite(tmp_path / "pred/tiff/a.tif", np.moveaxis(logits, -1, 1), photometric="minisblack")
    table = cli_table("score", tmp_path, "--protocol", "medical").drop(columns="method")
    assert len(table) == 5
    assert len(table.drop_duplicates()) == 1
    assert "unit:mm" in table["signature"][0]


def test_two_and_three_channels_against_a_mask(tmp_path):
    logits, gt = scene(3)
    for count in (2, 3):
        pred, mask = softmax(logits[..., :count], axis=-1), gt == 1
        expected = f1_score(mask.ravel(), pred.argmax(-1).ravel() == 1)
        tifffile.imwrite(tmp_path / "a.tif", pred, photometric="rgb" if count == 3 else "minisblack")
        for given in (pred, np.moveaxis(pred, -1, 0), tmp_path / "a.tif"):
            assert explorer.score(given, mask, "medical", measures="dice", classes="1")["dice"] == pytest.approx(
                expected
            )
    two = logits[..., :2]
    assert explorer.score(two, mask * np.uint8(255), "medical", measures="dice")["dice"] == pytest.approx(
        f1_score(mask.ravel(), two.argmax(-1).ravel())
    )


def test_smaller_logits_are_resized_and_may_be_declared(tmp_path):
    _, gt = scene(4)
    small = save(tmp_path / "a.npy", np.moveaxis(one_hot(gt[::3, ::3]), -1, 0) * 6.0 - 3)
    assert explorer.score(small, gt, "semantic", logits=True)["miou"] == 1


LOGITS, GT = scene(5)
SQUARE = scene(5, (6, 6))[1][:5, :5]
WITH_NAN = LOGITS.copy()
WITH_NAN[3, 4, 2] = np.nan


@pytest.mark.parametrize(
    ("pred", "gt", "says"),
    [
        (LOGITS[:5, :5], SQUARE, "class_axis=first or last"),
        (1 / (1 + np.exp(-LOGITS)), GT, "do not sum to 1"),
        (one_hot(GT)[..., 1:], GT, "numbers the masks from 1"),
        (one_hot(GT)[..., 1:], one_hot(GT)[..., 1:], "class_axis=none"),
        (one_hot(0 * GT), one_hot(GT) | one_hot(0 * GT + 1), "GT, of the same shape, is not one-hot"),
        (WITH_NAN, GT, "NaN"),
    ],
    ids=["three axes alike", "sigmoid", "no background", "none on either side", "overlapping GT", "NaN"],
)
def test_what_is_ambiguous_is_refused(pred, gt, says):
    with pytest.raises(InputError, match=says):
        explorer.score(pred, gt, "semantic")


def test_the_option_settles_it():
    scores = explorer.score(LOGITS[:5, :5], SQUARE, "semantic", class_axis="last")
    assert scores["dice"] == pytest.approx(dice(LOGITS[:5, :5].argmax(-1), SQUARE))
    assert "class_axis:last" in scores.signature
    masks = one_hot(GT)[..., 1:]
    for gt in (GT, masks):
        assert explorer.score(masks, gt, "semantic", class_axis="last")["miou"] == 1
    assert explorer.score(one_hot(0 * GT), one_hot(GT), "medical", class_axis="none")["dice"] == np.mean(GT == 0)
    with pytest.warns(explorer.ExplorerWarning, match="sigmoid"):
        explorer.score(LOGITS[..., 1:] - 5, GT, "semantic")


@pytest.mark.parametrize("size", [1, 3, CLASSES])
@pytest.mark.parametrize("protocol", ["semantic", "medical"])
def test_batches_with_a_class_axis(size, protocol):
    logits, gt = (np.stack(side) for side in zip(*map(scene, range(size)), strict=True))
    expected = explorer.Accumulator(protocol, measures="dice").update(list(logits.argmax(-1)), list(gt)).compute()
    first, hot = np.moveaxis(logits, -1, 1), np.moveaxis(one_hot(gt), -1, 1)
    batches = [(first, hot), (first, gt[:, None]), (list(first), list(gt)), (softmax(first, axis=1), hot)]
    batches += [(first, gt), (softmax(first, axis=1), gt), (logits.argmax(-1), hot)]
    batches += [(logits, one_hot(gt))] if protocol == "semantic" else []
    for batch in batches:
        running = explorer.Accumulator(protocol, measures="dice").update(*batch)
        assert (running.n, running.compute()) == (size, expected)
    summary = explorer.evaluate(gt, {"m": first}, protocol, measures="dice").summary
    assert (summary["n"][0], summary["dice"][0]) == (size, pytest.approx(expected["dice"]))
    for pairs in ((first, hot), (first, gt), (logits, gt), (logits, one_hot(gt)), (logits.argmax(-1), hot)):
        running = explorer.Accumulator(protocol, measures="dice")
        for pair in zip(*pairs, strict=True):
            running.update(*pair)
        assert (running.n, running.compute()) == (size, expected)


def test_a_volume_with_as_many_slices_as_classes_is_no_batch():
    logits, gt = (side[:CLASSES] for side in scene(6, (6, 9, 12)))
    running = explorer.Accumulator("medical", class_axis="first").update(np.moveaxis(logits, -1, 0), gt)
    assert (running.n, running.compute()) == (1, explorer.score(logits.argmax(-1), gt, "medical"))


@pytest.mark.parametrize("seed", range(4))
def test_options_settle_whether_noise_is_a_batch(seed):
    gt, noise = scene(seed, (6, 9, 12))[1][:CLASSES], np.random.default_rng(seed).normal(size=(CLASSES, CLASSES, 9, 12))
    for options, count in (({}, CLASSES), ({"class_axis": "first"}, 1)):
        assert explorer.Accumulator("medical", **options).update(noise, gt).n == count
    assert explorer.Accumulator("medical", spacing=(3, 1, 1)).update(noise[:3], gt[:3]).n == 1


def test_volumes_with_a_class_axis_and_batches_without():
    logits, gt = scene(6, (6, 9, 12))
    expected = explorer.score(logits.argmax(-1), gt, "medical")
    first, hot = np.moveaxis(logits, -1, 0), np.moveaxis(one_hot(gt), -1, 0)
    for pair in ((first, gt), (first, hot), (first, gt[None]), (logits, one_hot(gt)), (first[None], hot[None])):
        running = explorer.Accumulator("medical").update(*pair)
        assert (running.n, running.compute()) == (1, expected)
        summary = explorer.evaluate(pair[1], {"m": pair[0]}, "medical").summary
        assert (summary["n"][0], summary["dice"][0]) == (1, expected["dice"])
    tiles = np.stack([np.ones((8, 9), bool), np.zeros((8, 9), bool)])
    assert explorer.Accumulator("semantic").update(tiles, tiles).n == 2


class OnDevice:
    """What a bfloat16 tensor on a GPU allows."""

    def __init__(self, values, device="cuda", dtype="torch.bfloat16"):
        self._values, self._device, self.dtype, self.shape = values, device, dtype, np.shape(values)

    def detach(self):
        return self

    def cpu(self):
        return OnDevice(self._values, "cpu", self.dtype)

    def float(self):
        return OnDevice(self._values, self._device, "torch.float32")

    def __array__(self, dtype=None, copy=None):
        if self._device != "cpu" or "bfloat16" in self.dtype:
            raise TypeError("NumPy cannot take this tensor")
        return np.asarray(self._values, dtype)


def assert_tensors_score_as_arrays(tensor):
    logits, grey = np.round(LOGITS * 4) / 4, np.rint(softmax(LOGITS, -1)[..., 1] * 64) / 64  # Exact in bfloat16.
    boxes, labels = np.array([[0, 0, 8, 8], [16, 16, 32, 32]], float), np.array([1.0, 2.0])
    scores = np.array([[0.75, 0.25], [0.5, 0.5], [0.125, 0.875]])

    def results(given):
        detections = {"boxes": given(boxes), "labels": given(labels), "scores": given(labels / 4)}
        return [
            explorer.Accumulator("semantic").update(given(logits[None]), given(GT[None])).compute(),
            explorer.score(given(grey), given(GT == 1), measures="mae"),
            explorer.metrics.mae(given(grey), GT == 1),
            explorer.score(detections, given(np.column_stack([boxes, labels])), "coco"),
            explorer.score(given(scores), [0, 1, 1], "classification", measures="brier"),
        ]

    assert results(tensor) == results(lambda values: np.asarray(values, np.float32))


def test_tensors_that_numpy_cannot_take():
    assert_tensors_score_as_arrays(lambda values: OnDevice(np.asarray(values, np.float32)))


def test_real_tensors():
    torch = pytest.importorskip("torch")
    assert_tensors_score_as_arrays(lambda values: torch.tensor(values).bfloat16().requires_grad_())


@pytest.mark.parametrize("axis", [0, -1])
def test_overlapping_masks_on_both_sides_are_no_volume_in_silence(axis, tmp_path):
    def warns(planes, **options):
        stack = np.stack(planes, axis)
        notices = explorer.score(stack, stack, "medical", measures="dice", **options).notices
        return any(each.warning and "--class-files" in each.text for each in notices)

    rows, columns = np.mgrid[:48, :60]
    nested = [np.hypot(rows - 24, columns - 30) < 20 - radius for radius in range(14)]
    scattered = [np.hypot(rows - 24, columns - 17 * place % 60) < 14 for place in range(14)]
    assert warns(nested[:5])
    assert warns(scattered)
    assert warns(scattered, class_axis="first" if axis == 0 else "last")
    assert not warns(nested)
    file, slab = tmp_path / "a.nii", [nested[each] for each in (4, 2, 0, 2, 4)]
    for planes, pixel, step, count in (
        (scattered, 1, 1, 1),
        (scattered, 1, 3, 0),
        (nested[:5], 0.4, 1, 1),
        (slab, 0.4, 1, 0),
    ):
        spacing = np.full(3, float(pixel))
        spacing[axis] = step
        nibabel.save(nibabel.Nifti1Image(np.stack(planes, axis).astype("u1"), np.diag([*spacing, 1])), file)
        assert sum(each.warning for each in explorer.score(file, file, "medical", measures="dice").notices) == count
    assert not warns(scattered, class_axis="none")
    assert not warns(scattered, spacing=(1, 1, 1))
