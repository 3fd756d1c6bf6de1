"""The S-measure paper's own results, for reference."""

import pandas as pd

PAPER_MEASURES = ("s_measure", "weighted_f", "pixel_ap", "auc")
PAPER_SOURCE = "The paper's figures, on its own data and models: Table 1 of the S-measure paper (IJCV 2021)"

PAPER_PREFERENCES = {"weighted_f": 63.69, "pixel_ap": 72.11, "auc": 73.56}
"""MM5: the percentage of its 45 viewers' votes that went to S-measure's map, against each other measure's."""

_DATASETS = ("PASCAL-S", "ECSSD", "SOD", "HKU-IS")
_TABLE = {
    "s_measure": ((0.320, 4.59, 0.34), (0.312, 3.30, 0.47), (0.349, 9.67, 0.60), (0.424, 0.34, 0.08)),
    "weighted_f": ((0.365, 7.06, 1.05), (0.401, 3.00, 0.84), (0.384, 16.3, 0.73), (0.498, 0.36, 0.26)),
    "pixel_ap": ((0.452, 12.1, 5.50), (0.449, 9.70, 3.32), (0.504, 9.67, 7.69), (0.518, 3.76, 1.25)),
    "auc": ((0.449, 15.8, 8.21), (0.436, 12.1, 4.18), (0.547, 14.0, 8.27), (0.519, 7.02, 2.12)),
}


def paper_table() -> pd.DataFrame:
    """Table 1 of the S-measure paper, in the layout of `MetaStudy.table`. MM2 and MM3 are in percent.

    It used ten other models and settings that it does not state, so a study here will not reproduce it.

    Returns
    -------
    pandas.DataFrame
        A row per data set and measure, with the columns mm1, mm2, mm3 and `source`.

    Examples
    --------
    >>> from explorer import MetaStudy
    >>> MetaStudy.paper_table().iloc[0, :5].astype(str).tolist()
    ['PASCAL-S (paper)', 's_measure', '0.32', '4.59', '0.34']
    """
    rows = [
        (f"{dataset} (paper)", measure, *values[index], PAPER_SOURCE)
        for index, dataset in enumerate(_DATASETS)
        for measure, values in _TABLE.items()
    ]
    return pd.DataFrame(rows, columns=["dataset", "measure", "mm1", "mm2", "mm3", "source"])
