"""SalCut against the cuts of Cheng's own program, and its parts against other libraries."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import sparse, stats

import explorer
from explorer.studies.salcut.min_cut import NEIGHBOURS, PixelGraph
from explorer.studies.salcut.mixtures import split_mixture
from explorer.synthetic import disc, gaussian

ORIGINAL = Path(__file__).parents[2] / "cases/salcut"


def iou(a, b):
    return (a & b).sum() / (a | b).sum() if (a | b).any() else 1.0


def test_it_cuts_and_orders_the_methods_as_the_original_does():
    samples, methods = explorer.samples(), sorted(each.name for each in ORIGINAL.iterdir() if each.name != "gt")
    overlaps, correlations = [], []
    for name in sorted(each.name for each in (ORIGINAL / "gt").iterdir()):
        photo = next((samples / "images").glob(f"{Path(name).stem}.*"))
        maps = [samples / "gt" / name, *(samples / "pred" / method / name for method in methods)]
        ours = [explorer.salcut(photo, each) for each in maps]
        theirs = [np.asarray(Image.open(ORIGINAL / folder / name)) > 0 for folder in ("gt", *methods)]
        overlaps += map(iou, ours, theirs)
        orders = ([iou(cut, cuts[0]) for cut in cuts[1:]] for cuts in (ours, theirs))
        correlations.append(stats.spearmanr(*orders)[0])
    assert len(overlaps) == 84
    assert np.mean(correlations) >= 0.93
    assert sum(each < 0.5 for each in overlaps) <= 4
    assert np.median(overlaps) > 0.99


@pytest.mark.parametrize("side", [500, 60])
def test_it_snaps_to_the_object_and_finds_none_in_a_flat_map(side):
    gt = disc((90, 120), radius=0.3) > 0
    photo = (np.random.default_rng(0).integers(0, 40, (90, 120, 3)) + gt[..., None] * [200, 0, 0]).astype(np.uint8)
    assert iou(explorer.salcut(photo, gaussian((45, 60), width=0.17), side=side), gt) > (0.999 if side == 500 else 0.9)
    assert not any(explorer.salcut(photo, np.full(gt.shape, level)).any() for level in (0.0, 0.5, 1.0))


@pytest.mark.parametrize("shape", [(2, 2), (2, 40), (40, 2), (12, 12), (60, 60)])
@pytest.mark.parametrize("is_flat", [True, False])
def test_any_photo_gives_a_mask_of_its_shape(shape, is_flat):
    random = np.random.default_rng(0)
    photo = np.full(shape, 7, np.uint8) if is_flat else random.integers(0, 256, (*shape, 3), np.uint8)
    mask = explorer.salcut(photo, gaussian(shape))
    assert (mask.shape, mask.dtype) == (shape, bool)


@pytest.mark.parametrize("seed", range(10))
def test_each_cut_of_one_graph_costs_what_scipy_s_maximum_flow_says(seed):
    random, (rows, columns) = np.random.default_rng(seed), (7, 9)
    links, edges = np.zeros((rows, columns, 8)), []
    for row, column, step in np.ndindex(rows, columns, 4):
        other = row + NEIGHBOURS[step][0], column + NEIGHBOURS[step][1]
        if other[0] < rows and 0 <= other[1] < columns:
            links[row, column, step] = links[(*other, step ^ 4)] = weight = random.integers(0, 6)
            edges.append((row * columns + column, other[0] * columns + other[1], weight))
    first, second, weights = np.array(edges).T
    kind = random.choice(3, (rows, columns), p=[0.8, 0.1, 0.1])
    free, fixed_object = kind == 0, kind == 1
    graph, source, sink = PixelGraph(links, fixed_object, free), kind.size, kind.size + 1
    for _ in range(4):
        preference = np.where(free, random.integers(-20, 21, kind.shape), np.where(fixed_object, 999, -999))
        chosen = fixed_object.copy()
        chosen[free] = graph.cut(preference[free].astype(float))
        parted = chosen.flat[first] != chosen.flat[second]
        cost = weights[parted].sum() + np.abs(preference[chosen != (preference > 0)]).sum()
        capacity = np.zeros((sink + 1, sink + 1), np.int32)
        capacity[first, second] = capacity[second, first] = weights
        capacity[source, :source], capacity[:source, sink] = preference.ravel().clip(0), (-preference).ravel().clip(0)
        assert cost == sparse.csgraph.maximum_flow(sparse.csr_matrix(capacity), source, sink).flow_value


def test_a_mixture_finds_weighted_clusters_and_costs_as_scipy_s_densities_do():
    random = np.random.default_rng(0)
    clusters = [random.normal(centre, 0.03, (300, 3)).astype(np.float32) for centre in (0.2, 0.8)]
    colours, weights = np.concatenate(clusters).T.copy(), random.random(600).astype(np.float32)
    mixture = split_mixture(colours, weights, 5)
    density = sum(
        share.sum()
        / weights.sum()
        * stats.multivariate_normal(np.average(each, 0, share), np.cov(each.T, aweights=share, ddof=0)).pdf(colours.T)
        for each, share in zip(clusters, np.split(weights, 2), strict=True)
    )
    assert len(mixture.shares) == 2
    assert mixture.cost(colours) == pytest.approx(-np.log(density), abs=1e-3)
