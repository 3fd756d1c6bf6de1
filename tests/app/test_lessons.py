"""Each lesson's claim, on the numbers that its page shows."""

import io
import re
import zipfile

import numpy as np
import pytest

import explorer
from explorer import synthetic
from explorer.app.learn import blind, boundary, build, counts, ridge, size, threshold, tip
from explorer.app.learn.drawing import CHALLENGES, as_zip
from explorer.app.learn.page import LESSONS, scenes_of
from explorer.app.learn.sandbox import MEASURES, Sandbox


def column(scores, name):
    return [each[name] for each in scores]


def test_three_horses_share_their_counts_but_not_their_structure():
    scene = counts.Horse()
    scores = [scene.scores(pred) for pred in scene.predictions().values()]
    assert [np.ptp(column(scores, name)) for name in ("dice", "iou", "mae")] == pytest.approx([0] * 3, abs=1e-12)
    assert scores[0]["dice"] == pytest.approx(0.901, abs=5e-4)
    assert column(scores, "s_measure") == pytest.approx([0.87, 0.89, 0.89], abs=0.006)
    assert column(scores, "weighted_f") == pytest.approx([0.90, 0.92, 0.98], abs=0.006)


@pytest.mark.parametrize("side", counts.Hole.param.side.objects)
def test_only_two_measures_see_where_the_hole_is(side):
    ranges = {name: np.ptp(values) for name, values in counts.every_hole(side)[1].items()}
    assert {name for name, span in ranges.items() if span > 1e-12} == {"s_measure", "weighted_f"}
    assert max(ranges.values()) < 0.015


def test_the_ranking_of_tip_and_whole_flips_at_different_strengths():
    leads = tip.Pyramid().leads()
    assert (leads.pop("auc") > 0).all()
    assert all(lead[0] < 0 < lead[-1] for lead in leads.values())
    assert len({int((lead > 0).argmax()) for lead in leads.values()}) == len(leads)


@pytest.mark.parametrize("gamma", [0.4, 0.75, 1.6, 2.5])
def test_ap_and_auc_cannot_see_contrast(gamma):
    before, after = tip.Contrast(gamma=gamma).scores()
    assert {name for name in before if abs(before[name] - after[name]) < 1e-12} == {"auc", "pixel_ap"}


def test_the_steps_shown_add_up_to_the_s_measure():
    pred, gt = build.Steps().pair()
    found = explorer.metrics.s_measure_evidence(pred, gt)
    region = sum(block.weight * block.luminance * block.contrast * block.structure for block in found.blocks)
    objects = sum(term.weight * term.score for term in (found.foreground, found.background))
    assert (region + objects) / 2 == pytest.approx(explorer.metrics.s_measure(pred, gt))


def test_the_weighting_matters_only_off_centre():
    centred, cornered = ([each.score for each in build.Weights(offset=at).evidence().values()] for at in (0, 0.3))
    assert np.ptp(centred) < 0.01
    assert cornered[1] - cornered[0] > 0.05


def test_windowed_ssim_prefers_an_empty_map_to_a_hazy_one():
    empty, hazy = build.Ssim().scores()
    assert empty["ssim"] > 0.85 > hazy["ssim"]
    assert empty["s_measure"] < 0.5 < hazy["s_measure"]


def test_the_s_measure_misses_a_shuffle_and_falls_off_a_cliff():
    before, after = blind.Shuffle().scores()
    assert after["s_measure"] == pytest.approx(before["s_measure"], abs=1e-12)
    assert abs(after["weighted_f"] - before["weighted_f"]) > 0.01
    costs = [np.diff(column(blind.Cliff(aim=aim).scores(), "s_measure"))[0] for aim in ((14, 48), (3, 3))]
    assert costs == pytest.approx([0.13, 0], abs=0.005)


@pytest.mark.parametrize("seed", range(21))
def test_every_measure_but_weighted_f_has_a_blind_spot(seed):
    changes = blind.BlindSpots(seed=seed).changes().values()
    unseen = [{name for name, change in each.items() if abs(change) < 1e-12} for each in changes]
    counting = {"e_measure", "dice", "mae", "auc"}
    assert unseen == [counting | {"s_measure"}, counting | {"s_measure"}, counting, counting - {"mae"}]


def test_one_pixel_costs_a_small_object_more_and_the_conversion_fails_for_means():
    large, small = size.OnePixel().scores()
    assert (large["dice"], small["dice"]) == pytest.approx((0.96, 2 / 3))
    assert large["entropy"] == pytest.approx(small["entropy"])
    assert large["entropy"] == pytest.approx(-(80 * np.log(0.95) + np.log(0.05)) / 81)
    gaps = [each["converted"] - each["dice"] for each in size.Averages().scores()]
    assert gaps[:2] == pytest.approx([0, 0])
    assert gaps[2] > 0.05
    uneven, even = size.Averages().scores()[2], size.Averages(first=22, second=22).scores()[2]
    assert uneven["iou"] > even["iou"]
    assert uneven["dice"] < even["dice"]


def test_the_cut_the_averaging_and_the_empty_rule_all_move_dice():
    scores = threshold.Cut().scores()
    assert np.diff(sorted(scores.values())).min() > 0.02
    assert max(scores, key=scores.get) == "max_dice"
    assert threshold.Cut(brightness=0.45).scores()["dice"] == 0
    one, zero, false = threshold.Pooling(), threshold.Pooling(rule="zero"), threshold.Pooling(false=1)
    assert one.dice("image") - zero.dice("image") == pytest.approx(1 / 3)
    assert false.dice("image") == pytest.approx(zero.dice("image"))
    assert one.dice("pooled") == pytest.approx(explorer.metrics.dice(*one.pairs()["Large"]), abs=0.015)


def test_overlap_and_boundary_disagree():
    island, shifted = boundary.Island().scores()
    assert island["dice"] > 0.99 > shifted["dice"]
    assert island["pooled"] == 0
    assert min(island["directed-max"], island["area-weighted"]) > 30
    assert boundary.Island(radius=1).scores()[0]["directed-max"] == 0
    lost, thick = boundary.Vessel().scores()
    assert [lost[name] > thick[name] for name in ("dice", "cldice", "nsd", "hd95")] == [True, False, False, True]
    for skipped in range(1, 7):
        tries, gives_up = boundary.Leaderboard(skipped=skipped).scores()
        assert gives_up["transunet"] < tries["transunet"]
        assert gives_up["medical"] > tries["medical"]


def test_a_broken_ridge_spares_iou_and_wrecks_guc():
    for gap, ridges in ((1, 1), (20, 3)):
        broken, small = ridge.Ridge(gap=gap, broken=ridges).scores()
        assert broken["iou"] > 0.99 > small["iou"]
        assert broken["guc"] > 0.2
        assert small["guc"] == 0


_SOLUTIONS = [{"noise": 0.12}, {"shift": 30}, {"noise": 0.35}, {"holes": 200}]


@pytest.mark.parametrize(("challenge", "sliders"), list(zip(CHALLENGES, _SOLUTIONS, strict=True)))
def test_every_challenge_can_be_solved_but_not_by_editing_the_gt(challenge, sliders):
    scene = Sandbox(start=challenge.text)
    assert not scene.solved(scene.scores())
    if "shift" in sliders:
        scene.param.update(tool="Erase", radius=30)
        scene.drag("start", [[56, 64]])
    else:
        scene.param.update(sliders)
    assert scene.solved(scene.scores()), scene.scores()
    scene.param.update(side="GT", tool="Paint", radius=1)
    scene.drag("start", [[2, 2]])
    assert not scene.solved(scene.scores())


def test_the_sandbox_undoes_resets_and_downloads_what_it_scores(tmp_path):
    scene = Sandbox(start="05_birds", brush="Soft")
    start = scene.scores()
    for phase, point in (("start", [200, 20]), ("move", [200, 90]), ("end", [230, 90])):
        scene.drag(phase, [point])
    painted = scene.scores()
    assert scene.pair()[0][200, 55] == 255
    zipfile.ZipFile(io.BytesIO(as_zip(*scene.pair()))).extractall(tmp_path)
    again = explorer.evaluate(tmp_path, measures=MEASURES, stretch=False).summary.iloc[0]
    assert again[list(MEASURES)].to_dict() == pytest.approx(painted)
    scene.drawing.reset()
    assert scene.scores() == start != painted
    scene.drawing.undo()
    assert scene.scores() == painted


@pytest.mark.parametrize("address", [address for lesson in LESSONS for address in scenes_of(lesson)])
def test_every_control_can_go_to_its_ends(address):
    scene = scenes_of(address.partition(".")[0])[address]()
    scene.build()
    for name, spec in scene.param.objects().items():
        for value in getattr(spec, "bounds", None) or getattr(spec, "objects", ()):
            setattr(scene, name, value)
            assert re.search(r"\d", text := re.sub("<[^>]*>", " ", scene.view.html))
            assert not re.search(r"\b(nan|inf)\b", text)


def test_perturbations_are_seeded_exact_and_leave_their_input_alone():
    gt = synthetic.digit()
    kept = gt.copy()
    for remove in (synthetic.remove_bottom, synthetic.remove_rim, synthetic.remove_specks):
        assert (gt & ~remove(gt, 100)).sum() == gt.sum() - remove(gt, 100).sum() == 100
    for spoil in (synthetic.add_noise, synthetic.punch_holes, synthetic.remove_specks):
        assert np.array_equal(spoil(gt, 3, seed=1), spoil(gt, 3, seed=1))
        assert not np.array_equal(spoil(gt, 3, seed=1), spoil(gt, 3, seed=2))
    assert synthetic.erode(gt, 2).sum() < gt.sum() < synthetic.dilate(gt, 2).sum()
    assert np.array_equal(synthetic.shift(gt, down=2, right=-1)[2:, :-1], gt[:-2, 1:])
    assert synthetic.paint(np.zeros((9, 9), bool), [(4, 2), (4, 6)], 1).sum() == 17
    assert np.array_equal(gt, kept)
    with pytest.raises(explorer.InputError, match="count"):
        synthetic.remove_rim(gt, 10**6)
