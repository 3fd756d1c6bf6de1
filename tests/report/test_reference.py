from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

import explorer
from explorer.metrics import measures
from explorer.metrics.labels import shape, soft
from explorer.report.reference import reference_html, reference_markdown
from tests.support import blobs


def test_the_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "measures.md"
    assert page.read_text(encoding="utf-8") == reference_markdown(), "Run python -m explorer.report.reference"


@pytest.mark.parametrize("family", explorer.metrics.catalogue.FAMILIES)
def test_every_entry_is_described(family):
    entries = [entry for entry in measures(family) if entry.builtin]
    assert [
        each.name for each in entries if not (each.formula and each.empty_case and each.source and each.pitfalls)
    ] == []


def test_a_search_spans_the_families():
    found = reference_html("map", "  MCC ")
    assert "Image-level classes" in found and "Grey maps" in found and "s_measure" not in found
    assert "No measure matches" in reference_html("map", "<b>")


def test_mask_measures_of_a_grey_map():
    pred, gt = blobs(3)
    cut, flat = pred >= 0.4 * 255, (gt.ravel(), pred.ravel() >= 0.4 * 255)
    expected = {
        "ber": 1 - sk.balanced_accuracy_score(*flat),
        "macc": sk.balanced_accuracy_score(*flat),
        "kappa": sk.cohen_kappa_score(*flat),
        "mcc": sk.matthews_corrcoef(*flat),
        "miou": sk.jaccard_score(*flat, average="macro"),
        "soft_iou": soft.soft_iou(pred, gt),
        "soft_dice": soft.soft_dice(pred, gt),
        "cldice": shape.cldice(cut, gt),
        "boundary_iou": shape.boundary_iou(cut, gt),
    }
    assert explorer.score(pred, gt, measures=list(expected), threshold=0.4) == pytest.approx(expected)
    missed = explorer.score(np.zeros_like(pred), gt, measures="cldice,boundary_iou")
    assert list(missed.values()) == [0, 0]
    assert "|cut:0.5|" in missed.signature
