"""Every choice on which implementations of the grey-map measures differ."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from explorer._options import Choice, Number, Numbers, Options, option
from explorer.errors import InputError

Weighting = Literal["area", "foreground"]
Rounding = Literal["half-up", "half-even"]
Denominator = Literal["n-1", "n"]
EmptyRule = Literal["zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"]
ApRule = Literal["11-point", "step"]
Threshold = float | Literal["adaptive", "mean+sd"]


@dataclass(frozen=True, kw_only=True)
class Conventions(Options):
    """Options of the grey-map measures. The defaults follow the authors' released code.

    Protocols, `explorer.score` and the measures that are called by name take these as keywords.

    Parameters
    ----------
    thresholds : int, default 256
        How many thresholds a sweep has, evenly from 0 to 1.
    threshold : float, "adaptive" or "mean+sd", default 0.5
        Where single-threshold measures cut. "adaptive" is twice the map's mean.
    compare : {">=", ">"}
        Whether a pixel on the threshold passes it.
    empty : {"zero", "one", "skip", "pranet", "salmetric", "kvasir", "anet"}
        What a ratio scores when a mask is empty.

        - "zero": 0 whenever TP = 0.
        - "one" and "skip": the same, but two empty masks score 1, or are undefined.
        - "pranet": as "zero", specificity included.
        - "salmetric": an empty prediction's precision is 1, as is an empty GT's recall.
        - "kvasir": a zero denominator gives 1 for precision and F2.
        - "anet": for an empty GT the background is scored, and a prediction that selects nothing selects all.
          This holds for precision, recall, F, Dice and IoU alone.
    alpha : float, default 0.5
        The S-measure's weight on its object term.
    lam : float, default 0.5
        The S-measure's penalty on dispersion.
    weighting : {"area", "foreground"}
        Whether the S-measure's blocks count by area, as in its code, or by foreground, as in its paper.
    rounding : {"half-up", "half-even"}
        Whether the S-measure's centroid rounds as in MATLAB or as in PySODMetrics.
    denominator : {"n-1", "n"}
        What divides the E-measure's sum over n pixels.
    beta_squared : float, default 0.3
        β² of the F-measure.
    ap : {"11-point", "step"}
        Whether pixel AP is interpolated, or summed as in scikit-learn.
    f2 : {"true", "released"}
        The true F2, or that of Kvasir-SEG's code, which uses β = 1.
    tolerance : float, default 2
        NSD's tolerance.
    spacing : (float, float), optional
        A pixel's height and width in mm, for distances. Without it they are in pixels.

    Examples
    --------
    >>> from explorer.metrics import Conventions
    >>> Conventions(thresholds=5).sweep.tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """

    thresholds: int = option(
        256, Number(2, 65536, whole=True), "How many thresholds a sweep has", key="sweep", stated=True
    )
    threshold: Threshold = option(
        0.5, Number(0, 1, words=("adaptive", "mean+sd")), "Where single-threshold measures cut", key="cut", stated=True
    )
    compare: Literal[">=", ">"] = option(">=", Choice(ge=">=", gt=">"), "Whether a pixel on the threshold passes it")
    empty: EmptyRule = option(
        "zero",
        Choice(*get_args(EmptyRule)),
        "What a ratio scores when a mask is empty",
        stated=lambda _, read: "threshold" in read,
    )
    alpha: float = option(0.5, Number(0, 1), "S-measure's weight on its object term")
    lam: float = option(0.5, Number(0, 100), "S-measure's penalty on dispersion", key="lambda")
    weighting: Weighting = option(
        "area",
        Choice(*get_args(Weighting)),
        "S-measure's blocks count by area (code) or foreground (paper)",
        key="blocks",
    )
    rounding: Rounding = option(
        "half-up", Choice(*get_args(Rounding)), "The centroid rounds as in MATLAB or PySODMetrics", key="centroid"
    )
    denominator: Denominator = option("n-1", Choice(*get_args(Denominator)), "What divides E-measure's sum", key="e")
    beta_squared: float = option(0.3, Number(1e-6, 1e6), "β² of the F-measure", key="beta2")
    ap: ApRule = option("11-point", Choice(*get_args(ApRule)), "Pixel AP, interpolated or as scikit-learn sums it")
    f2: Literal["true", "released"] = option(
        "true", Choice("true", "released"), "The true F2, or Kvasir-SEG's code, which uses β = 1", stated=True
    )
    tolerance: float = option(2.0, Number(), "NSD's tolerance, in pixels or else in mm", stated=True)
    spacing: tuple[float, ...] = option((), Numbers(Number(1e-9)), "A pixel's height and width in mm, for distances")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.spacing) not in (0, 2):
            raise InputError(f"spacing is {self.spacing}. Give a pixel's height and width, or use --protocol medical.")

    @property
    def sweep(self) -> np.ndarray:
        """The sweep's thresholds, rising."""
        return np.arange(self.thresholds) / (self.thresholds - 1)


DEFAULTS = Conventions()
