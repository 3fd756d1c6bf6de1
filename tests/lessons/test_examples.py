"""Each search finds the strongest of the examples that were planted, and says so when there is none."""

import numpy as np
import pytest

import explorer
from explorer import metrics, synthetic
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.running.workers import Workers
from explorer.lessons import examples
from explorer.lessons.course import LESSONS, screens_of

GT = synthetic.digit()
SEARCHES = {address: screen.search for address, screen in screens_of(*LESSONS).items() if screen.search}


def find(search, gts, preds, protocol="saliency"):
    protocol = explorer.get_protocol(protocol)
    return search.find(open_inputs(gts, preds, protocol=protocol)[0], protocol, Workers(jobs=1))


def test_twins_are_two_fair_predictions():
    legless = {
        "mild": synthetic.remove_bottom(GT, 300),
        "strong": synthetic.remove_bottom(GT, 900),
        "failed": synthetic.remove_bottom(GT, 2400),
    }
    specks = {name: synthetic.remove_specks(GT, int((GT & ~pred).sum())) for name, pred in legless.items()}
    found = find(examples.twins("dice", "weighted_f"), dict.fromkeys(legless, GT), {"A": legless, "B": specks})
    assert found.place == {"image": "strong", "method": "B", "versus": "A", "measure": "weighted_f"}
    assert f"{metrics.weighted_f(legless['strong'], GT):.3f}" in found.text


def test_a_cliff_costs_what_wiping_the_block_would_gain():
    gt = synthetic.blob(64, radius=0.14, centre=(0.27, 0.24)) | synthetic.blob(64, radius=0.14, centre=(0.73, 0.73))
    one, two = gt.astype(float), gt.astype(float)
    one[14, 48] = two[14, 48] = two[48, 14] = 0.01
    found = find(examples.CLIFF, {"one": gt, "two": gt}, {"A": {"one": one, "two": two}})
    assert found.place["image"] == "two"
    assert found.strength == pytest.approx(1 - metrics.s_measure(two, gt), abs=1e-3)


def test_a_reversal_is_real_at_the_two_cuts_that_it_names():
    dim, hazy = 0.35 * GT, np.maximum(GT, 0.35)
    dim[48, 55], hazy[0, 0] = 1, 0  # So that no stretch changes them.
    found = find(examples.REVERSAL, {"a": GT}, {"hazy": {"a": hazy}, "dim": {"a": dim}})
    assert (found.place["method"], found.place["versus"]) == ("dim", "hazy")
    cut = float(found.place["threshold"])
    assert found.strength == pytest.approx(metrics.dice(dim >= cut, GT) - metrics.dice(hazy >= cut, GT))


def test_one_error_ruins_the_smallest_object_most():
    gts = {name: synthetic.blob(radius=radius) for name, radius in {"large": 0.3, "small": 0.06, "tiny": 0.03}.items()}
    error = synthetic.blob(radius=0.04, centre=(0.1, 0.1))
    found = find(examples.RUINED_OBJECT, gts, {"A": {name: gt | error for name, gt in gts.items()}})
    assert found.place["image"] == "tiny"
    assert found.strength == pytest.approx(1 - metrics.dice(gts["tiny"] | error, gts["tiny"]))


@pytest.mark.parametrize("address", SEARCHES)
def test_perfect_predictions_hold_no_example(address):
    with pytest.raises(explorer.InputError, match="There is no example"):
        find(
            SEARCHES[address],
            {"a": GT},
            {"A": {"a": GT}, "B": {"a": GT}},
            "parcels" if address == "ridge" else "saliency",
        )


def test_data_that_cannot_hold_an_example_is_told_why():
    with pytest.raises(explorer.InputError, match="only one"):
        find(examples.REVERSAL, {"a": GT}, {"A": {"a": GT}})
    for search, why in ((examples.CLIFF, "grey maps"), (SEARCHES["counts"], "needs S-measure.*Open grey maps")):
        with pytest.raises(explorer.InputError, match=why):
            find(search, {"a": 2 * GT}, {"A": {"a": 2 * GT}}, "semantic")
