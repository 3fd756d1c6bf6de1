import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import explorer
from explorer import InputError, get_protocol
from explorer.protocols.protocol import named_protocols
from tests import definitions
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
PRED, GT = blobs(4)
NOTHING = np.zeros_like(GT)
OVERRIDES = [
    {},
    {"measures": "dice,mae", "threshold": 0.1 + 0.2, "empty": "skip", "average": "pooled"},
    {"empty": "zero", "compare": ">=", "stretch": True, "interpolation": "bilinear", "threshold": "adaptive"},
    {"alpha": 0.3, "lam": 0.25, "weighting": "foreground", "rounding": "half-even", "denominator": "n", "ap": "step"},
    {"foreground": [2, 1], "ignore": 255, "scale": 1e-5, "missing": "skip", "resize": "always", "thresholds": 11},
]

PROTOCOLS = {each.name: each for each in named_protocols()}


def test_the_default_signature():
    assert explorer.score(PRED, GT).signature == "saliency|stretch:minmax|sweep:256|mean:image|resize:bilinear|v:0.1"


@pytest.mark.parametrize("name", [name for name, protocol in PROTOCOLS.items() if protocol.family == "map"])
@pytest.mark.parametrize("options", OVERRIDES)
def test_a_signature_states_everything(name, options):
    protocol = get_protocol(name, **options)
    assert get_protocol(protocol._settings) == protocol
    signed = get_protocol(protocol.signature).options
    assert {name for name, value in protocol.options.items() if signed[name] != value} <= protocol._unread()


_PARTS = st.tuples(
    st.sampled_from(["sweep", "cut", "measures", "ignore", "size", "scale", "alpha", "mean", "logits", "v", "?"]),
    st.one_of(st.text(max_size=6), st.floats().map(str), st.integers().map(str), st.just("none")),
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(PROTOCOLS)), st.lists(_PARTS, max_size=3))
def test_any_text_is_a_protocol_or_our_own_error(name, parts):
    try:
        protocol = get_protocol("|".join([name, *map(":".join, parts)]))
    except InputError:
        return
    assert get_protocol(protocol._settings) == protocol
    signed = get_protocol(protocol.signature).options
    assert {name for name, value in protocol.options.items() if signed[name] != value} <= protocol._unread()


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean saliency"):
        get_protocol("salency")
    with pytest.raises(InputError, match="release that wrote it"):
        get_protocol("saliency|v:9")
    with pytest.raises(TypeError, match="no option 'strech'"):
        explorer.score(PRED, GT, strech=False)


def test_egnet_compares_strictly_and_gives_an_empty_prediction_full_precision(tmp_path):
    accumulator = explorer.Accumulator("egnet").update([PRED, PRED * 0], [GT, GT])
    chosen = [level < PRED for level in range(256)]
    precision = np.array([((b & GT).sum() / b.sum() if b.any() else 1) + 1 for b in chosen]) / 2
    recall = np.array([(b & GT).sum() / GT.sum() for b in chosen]) / 2
    scores = accumulator.compute()
    assert scores["max_f_of_means"] == pytest.approx((1.3 * precision * recall / (0.3 * precision + recall)).max())
    assert any("precision 1" in notice.text for notice in scores.notices)


def test_anet_cuts_the_raw_map_at_mean_plus_sd():
    p = (PRED // 2 + 20) / 255
    chosen = p >= p.mean() + p.std()
    expected = {
        "f_beta": definitions.f_beta(chosen, GT),
        "iou": (chosen & GT).sum() / (chosen | GT).sum(),
        "mae": np.abs(p - GT).mean(),
    }
    assert explorer.score(PRED // 2 + 20, GT, "anet") == pytest.approx(expected)


def test_options_give_the_numbers_of_anet_s_and_salmetric_s_code():
    b = PRED > 127
    running = explorer.Accumulator("anet-fixed", measures="f_of_means,iou", empty="anet")
    scores = running.update([b, b, NOTHING], [GT, NOTHING, GT]).compute()
    scored = [(b, GT), (~b, ~NOTHING), (~NOTHING, GT)]
    p, r, iou = np.mean([(x & g).sum() / np.array([x.sum(), g.sum(), (x | g).sum()]) for x, g in scored], axis=0)
    assert scores == pytest.approx({"f_of_means": 1.3 * p * r / (0.3 * p + r), "iou": iou})
    assert explorer.score(PRED, NOTHING, "egnet", measures="recall") == {"recall": 1}


def test_empty_case_rules():
    assert explorer.score(NOTHING, NOTHING, "anet-fixed") == {"f_beta": 1, "iou": 1, "mae": 0}
    assert explorer.score(NOTHING, NOTHING, "anet-fixed", empty="zero")["iou"] == 0
    assert np.isnan(explorer.score(NOTHING, NOTHING, "anet-fixed", empty="skip")["iou"])
    assert explorer.score(NOTHING, NOTHING, "polyp")["max_specificity"] == 0
    assert explorer.score(NOTHING, NOTHING, "kvasir") == {
        "iou": 0,
        "dice": 0,
        "recall": 0,
        "precision": 1,
        "accuracy": 1,
        "f2": 1,
    }


def test_a_perfect_mask_averages_below_one_under_polyp():
    everything = 2 * GT.sum() / (GT.sum() + GT.size)
    assert explorer.score(GT, GT, "polyp")["mean_dice"] == pytest.approx((255 + everything) / 256)


def test_kvasir_scores_at_512_with_the_true_f2_or_the_released_slip():
    b, g = (cv2.resize(each, (512, 512)) / 255 > 0.5 for each in (PRED, GT * np.uint8(255)))
    scores = explorer.score(PRED, GT, "kvasir")
    assert (scores["f2"], scores["dice"]) == pytest.approx([definitions.f_beta(b, g, beta) for beta in (4, 1)])
    soft = cv2.blur(GT * np.uint8(255), (2, 1))  # The code resizes the greys, and only then cuts them.
    expected = definitions.f_beta(b, cv2.resize(soft, (512, 512)) / 255 > 0.5, 1)
    assert explorer.score(PRED, soft, "kvasir")["dice"] == pytest.approx(expected)
    released = explorer.score(PRED, GT, "kvasir", f2="released")
    assert released["f2"] == released["dice"]
    assert "f2:released" in released.signature
