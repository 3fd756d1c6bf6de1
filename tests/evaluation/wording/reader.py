"""A reader of the methods paragraph. It knows the measures' textbook formulas, and takes all else from the text."""

import re

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree


class Reader:
    def __init__(self, paragraph):
        self.text = paragraph.partition("We used Segmentation Explorer")[0]  # The signature would give it all away.

    def says(self, words):
        return words in self.text

    def find(self, pattern):
        found = re.search(pattern, self.text)
        return found and found[1]

    def number(self, pattern):
        return float(self.find(pattern.replace("#", r"(\d+(?:\.\d+)?)")))

    def about(self, label, words):
        """The one sentence with these words that speaks of a measure."""
        sentences = [each for each in re.split(r"(?<=\.) (?=[A-Zm])", self.text) if words in each]
        (found,) = [each for each in sentences if re.search(rf"^Each measure|\b{label}\b", each)]
        return found


def surface_distances(pred, gt, spacing):
    ours, true = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) * spacing for mask in (pred, gt))
    return KDTree(true).query(ours)[0], KDTree(ours).query(true)[0]


def label_score(paragraph, label, cases):
    """From (prediction, GT, the GT's spacing, group) for each case."""
    read, rows = Reader(paragraph), []
    classes = [
        list(map(int, each.split("+"))) for each in re.findall(r"labels? ([\d+]+)", read.find("(The class.*?);"))
    ]
    for case, (pred, gt, spacing, group) in enumerate(cases):
        if pred.ndim > gt.ndim:
            assert read.says("argmax over channels")
            pred = pred.argmax(axis=-1)
        if shift := read.find(r"Predicted labels were shifted by (\S\d)"):
            pred = pred.astype(int) + int(shift)
        for old, new in re.findall(r"(\d+) to (\d+)", read.find(r"Ground-truth labels were mapped: (.*?)\.") or ""):
            gt = np.where(gt == int(old), int(new), gt)
        shape, box = gt.shape, _round_labels(pred, gt)
        pred, gt = pred[box], gt[box]
        kept = gt != int(read.find(r"ground-truth value (\d+) were ignored") or -1)
        if given := read.find(r"voxel spacing of (.*?) mm"):
            spacing = [float(each) for each in given.split(" × ")]
        elif not read.says("ground truth's own voxel spacing"):
            spacing = (1, 1, 1)
        for number, members in enumerate(classes):
            ours, true = np.isin(pred, members) & kept, np.isin(gt, members) & kept
            counts = {"both": (ours & true).sum(), "ours": ours.sum(), "true": true.sum()}
            rows.append({"case": case, "class": number, "group": group, **counts})
            rows[-1]["value"] = _one_class(read, label, ours, true, np.array(spacing), shape)
    table, order = pd.DataFrame(rows), read.about(label, " computed per ")
    if "summed over all cases, and then averaged over classes" in order:
        sums = table.groupby("class").sum(numeric_only=True)
        return (2 * sums["both"] / (sums["ours"] + sums["true"])).mean()
    if "averaged over cases for each class, and then averaged over classes" in order:
        return table.groupby("class")["value"].mean().mean()
    if "each group's cases for each class, then over classes, and then over groups" in order:
        return table.groupby(["group", "class"])["value"].mean().groupby("group").mean().mean()
    assert "averaged over the classes of each case" in order
    each = table.groupby(["group", "case"])["value"].mean()
    return each.groupby("group").mean().mean() if "within and then over groups" in order else each.mean()


def _round_labels(pred, gt):
    """A scan is mostly background, which would only cost time."""
    used = (pred != 0) | (gt != 0)
    spans = (np.flatnonzero(used.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
    return tuple(slice(span[0], span[-1] + 1) for span in spans)


def _one_class(read, label, ours, true, spacing, shape):
    if not (ours.any() and true.any()):
        return _empty(read, label, ours.any(), true.any(), np.linalg.norm(spacing * shape))
    if label == "Dice":
        return 2 * (ours & true).sum() / (ours.sum() + true.sum())
    assert read.says("boundary voxels (those with a face neighbour outside the mask)")
    there, back = surface_distances(ours, true, spacing)
    if label == "NSD":
        return (np.concatenate([there, back]) <= read.number("tolerance of #")).mean()
    if read.says("HD95 is the larger of the two directed 95th percentiles"):
        return max(np.percentile(there, 95), np.percentile(back, 95))
    assert read.says("HD95 is the 95th percentile of both directions' distances pooled")
    return np.percentile(np.concatenate([there, back]), 95)


def _empty(read, label, predicted, true, diagonal):
    clauses = read.find(r"In (?:each case|the data set), (a class .*?)\. ").split("; ")
    holds = {
        "in only one of": predicted != true,
        "absent from both": not predicted and not true,
        "absent from the prediction": not predicted,
        "only in the prediction": predicted and not true,
        "absent from the ground truth": not true,
        "was missed": true and not predicted,
    }
    (clause,) = [each for each in clauses for words, applies in holds.items() if applies and words in each]
    if "left out" in clause:
        return np.nan
    clause = clauses[0] if "scored the same" in clause else clause
    (value,) = [value for value, names in re.findall(r"(\d|diagonal) on (.*?)(?=, and |$)", clause) if label in names]
    return diagonal if value == "diagonal" else float(value)


def map_score(paragraph, label, pairs):
    """From an 8-bit map and a mask for each image."""
    read = Reader(paragraph)
    maps = [pred / 255 for pred, _ in pairs]
    if read.says("min-max normalised"):
        maps = [(pred - float(pred.min())) / np.ptp(pred) if np.ptp(pred) else pred / 255 for pred, _ in pairs]
    if label == "MAE":
        assert "per image" in read.about(label, " computed ")
        return np.mean([np.abs(pred - gt).mean() for pred, (_, gt) in zip(maps, pairs, strict=True)])
    passes = np.greater_equal if read.says("foreground at or above the") else np.greater
    (rule,) = [
        each
        for each in read.find(r"which was (.*?)\. [A-Z]").split("; and ")
        if label in re.split(" for |, | and ", each)
    ]
    counts = []
    for pred, (_, gt) in zip(maps, pairs, strict=True):
        if count := re.match(r"each of (\d+) evenly spaced thresholds from 0 to 1", rule):
            cuts = np.arange(int(count[1])) / (int(count[1]) - 1)
        elif "standard deviation" in rule:
            cuts = [pred.mean() + pred.std()]
        else:
            cuts = [min(2 * pred.mean(), 1) if "twice the map's mean" in rule else float(rule.split()[0])]
        masks = [passes(pred, cut) for cut in cuts]
        counts.append([[(mask & gt).sum(), mask.sum(), gt.sum()] for mask in masks])
    counts = np.array(counts, float)
    if "pixels of all images pooled" in read.about(label, " computed "):
        counts = counts.sum(axis=0, keepdims=True)
    both, ours, true = np.moveaxis(counts, -1, 0)
    weight = read.number("used β² = #")
    curves = (1 + weight) * both / np.maximum(weight * true + ours, 1e-9)
    empty = read.about(label, "without a true positive")
    curves[ours + true == 0] = 1 if "but 1 if both" in empty else np.nan if "left out" in empty else 0
    curves = pd.DataFrame(curves)
    if label == "Max F" and read.says("each image's own best threshold"):
        return curves.max(axis=1).mean()
    return curves.mean().max() if label == "Max F" else curves.mean().mean()


def panoptic_quality(paragraph, pairs):
    read, counts = Reader(paragraph), []
    least = read.number("required a mask IoU above #")
    for pred, gt in pairs:
        if read.says("connected component (diagonal neighbours included)"):
            pred, gt = (ndimage.label(each, np.ones((3, 3)))[0] for each in (pred, gt))
        ours, true = ([each == number for number in np.unique(each[each > 0])] for each in (pred, gt))
        matches = [iou for a in ours for b in true if (iou := (a & b).sum() / (a | b).sum()) > least]
        counts.append([sum(matches), (len(ours) + len(true)) / 2])
    matched, objects = np.array(counts).T
    return matched.sum() / objects.sum() if "pooled" in read.about("PQ", " computed ") else (matched / objects).mean()


def parcel_iou(paragraph, pairs):
    read = Reader(paragraph)
    cut = read.number("binarised at or above #")
    both, either = np.array([[((pred >= cut) & gt).sum(), ((pred >= cut) | gt).sum()] for pred, gt in pairs]).T
    return both.sum() / either.sum() if read.says("summed over all tiles") else (both / either).mean()


def ridge_ods(paragraph, pairs):
    read = Reader(paragraph)
    assert read.says("at or above the thresholds 0, 0.01, …, 0.99") and read.says("summed over all images")
    assert read.says("erosion with a 3 × 3 cross; the image's border made none")
    cross = ndimage.generate_binary_structure(2, 1)
    width = int(read.number("outermost # pixel"))
    true = np.array([gt & ~ndimage.binary_erosion(gt, cross, width, border_value=1) for _, gt in pairs])
    masks = (np.array([pred for pred, _ in pairs]) >= cut / 100 for cut in range(100))
    return max(2 * (mask & true).sum() / (mask.sum() + true.sum()) for mask in masks)


def referring_scores(paragraph, pairs):
    read = Reader(paragraph)
    cut = read.number("binarised above #")
    both, either = np.array([[((pred > cut) & gt).sum(), ((pred > cut) | gt).sum()] for pred, gt in pairs]).T
    assert read.says("IoU averaged over all pairs") and read.says("sum of all intersections over the sum of all unions")
    return [(both / either).mean(), both.sum() / either.sum()]


def sensitivity(paragraph, probabilities, true):
    read = Reader(paragraph)
    called = probabilities.argmax(axis=1)
    if read.says("called positive at a risk of"):
        called = probabilities[:, 1] >= read.number("at a risk of #")
    if "for the positive class" in read.about("Sensitivity", " computed for "):
        classes = [int(read.number("positive class was #"))]
    else:
        assert read.says("against the rest, and macro-averaged")
        classes = np.unique(true)
    return np.mean([(called[true == each] == each).mean() for each in classes])
