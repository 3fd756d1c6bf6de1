"""The manual's recipes for Lightning and torchmetrics, run where those are installed."""

import numpy as np
import pytest

import explorer
from tests.support import blobs
from tests.test_docs import ROOT, examples, needs_torch

torch, lightning, torchmetrics = map(pytest.importorskip, ("torch", "lightning", "torchmetrics"))


@pytest.fixture(scope="module")
def recipes():
    names = {"explorer": explorer}
    for code in filter(needs_torch, (code for _, code in examples(ROOT / "docs/training.md"))):
        exec(code, names)
    return names


@pytest.fixture(scope="module")
def batch():
    preds, gts = (torch.tensor(np.stack(side))[:, None] for side in zip(*map(blobs, range(5)), strict=True))
    return preds / 25 - 5, gts


@pytest.mark.filterwarnings("ignore")
def test_lightning(recipes, batch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loader = torch.utils.data.DataLoader(list(zip(*batch, range(5), strict=True)), batch_size=2)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    for _ in range(2):
        (logged,) = trainer.validate(recipes["Segmenter"](torch.nn.Identity()), loader, verbose=False)
    assert logged == pytest.approx(explorer.Accumulator(logits=True).update(*batch).compute(), abs=1e-6)
    assert explorer.load_result("epoch0.zip").per_image["image"].tolist() == list("01234")


def test_torchmetrics(recipes, batch):
    collection = torchmetrics.MetricCollection([recipes["ExplorerScores"](logits=True)])
    collection.update(-batch[0], batch[1])
    collection.reset()
    for part in (slice(0, 2), slice(2, 5)):
        collection(batch[0][part], batch[1][part])
    scores = {name: float(value) for name, value in collection.compute().items()}
    assert scores == pytest.approx(explorer.Accumulator(logits=True).update(*batch).compute(), abs=1e-6)
