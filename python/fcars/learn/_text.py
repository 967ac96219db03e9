"""Findings as lines of text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


def spelled(conditions: Iterable[str]) -> str:
    return " and ".join(conditions)


def decimals(size: float, digits: int = 3) -> int:
    """The decimals that show `digits` digits of a number of this size."""
    return max(digits - 1 - math.floor(math.log10(size)), 0) if 0 < size < math.inf else 0


def number(value: float) -> str:
    return f"{value:,.{decimals(abs(value))}f}"


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """Figures aligned to the right, and last a text of any length."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    widths[-1] = 0
    return ["  ".join(map(str.rjust, map(str, row), widths)).rstrip() for row in rows]


def distinct_names(names: Iterable[str]) -> NDArray[np.object_]:
    """The names, with a number after any that would repeat, as a column ``a=b`` can cause."""
    distinct: dict[str, None] = {}
    for name in names:
        candidate, copies = name, 1
        while candidate in distinct:
            copies += 1
            candidate = f"{name} ({copies})"
        distinct[candidate] = None
    return np.array(list(distinct), dtype=object)
