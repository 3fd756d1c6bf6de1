"""Numbers as the studies' sentences give them."""

import math


def number(value: float) -> str:
    """Three decimals, or as many as it takes not to look like 0."""
    if math.isnan(value):
        return "–"
    if abs(value) >= 10:
        return f"{value:,.1f}"
    return f"{value:z.3f}" if abs(value) >= 5e-4 or abs(value) < 1e-12 else f"{value:.0e}".replace("e-0", "e-")


def apart(first: float, second: float) -> tuple[str, str]:
    """Two scores, with enough decimals to show that they differ."""
    for decimals in range(3, 9):
        texts = f"{first:z.{decimals}f}", f"{second:z.{decimals}f}"
        if texts[0] != texts[1]:
            return texts[0].replace("nan", "no number"), texts[1].replace("nan", "no number")
    return number(first), number(second)
