import numpy as np
import pytest

import explorer
from explorer import metrics, synthetic

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
FIELDS = synthetic.terraces(96, count=4)
OUTLINE = metrics.boundary_mask(FIELDS)
IDS = np.arange(96)[:, None] // 24 * synthetic.blob(96, radius=0.45)


@pytest.mark.parametrize(
    ("protocol", "names", "pred", "gt"),
    [
        ("edges", "ods ois edge_ap", synthetic.blur(synthetic.shift(OUTLINE, down=1), 0.7), OUTLINE),
        ("parcels", "goc guc gtc", synthetic.paint(synthetic.shift(FIELDS, down=2), [(10, 9), (40, 9)], 2), FIELDS),
        ("panoptic", "pq sq rq", np.roll(IDS, 7, axis=0), IDS),
        ("referring", "giou ciou", synthetic.shift(FIELDS, down=2), FIELDS),
    ],
)
def test_a_function_gives_what_its_protocol_does(protocol, names, pred, gt):
    scores = explorer.score(pred, gt, protocol, measures=names.split())
    assert {name: getattr(metrics, name)(pred, gt) for name in scores} == pytest.approx(scores)
    assert 0 < min(scores.values()) < 1
