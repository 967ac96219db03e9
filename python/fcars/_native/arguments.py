"""Checks of the arguments that several calls share."""

import math
from collections.abc import Collection
from fractions import Fraction
from numbers import Integral, Real
from operator import ge, gt, le, lt

import numpy as np

# Larger than any count, and small enough for the core's integers.
NO_LIMIT = 2**62


def whole_number(value: object, name: str, *, least: int = 0, most: int | None = None) -> int:
    """`value` as an int, refusing anything but a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value}")
    return min(int(value), NO_LIMIT)


def real_number(
    value: object,
    name: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> float:
    """`value` as a float, refusing anything but a number within the bounds. NaN is in none."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    bounds = {"at least": (least, ge), "above": (above, gt), "at most": (most, le)}
    bounds["below"] = below, lt
    given = [(words, bound, holds) for words, (bound, holds) in bounds.items() if bound is not None]
    if not all(holds(value, bound) for _, bound, holds in given):
        wanted = " and ".join(f"{words} {bound:g}" for words, bound, _ in given)
        raise ValueError(f"{name} must be {wanted.replace('below inf', 'finite')}, not {value}")
    return float(value)


def one_of(value: object, name: str, choices: Collection[str]) -> None:
    """Refuse anything but one of some words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def support_threshold(min_support: object, n_objects: int) -> int:
    """`min_support` as a number of objects: an int is one already, and a float is a share."""
    if isinstance(min_support, bool) or not isinstance(min_support, Real):
        raise TypeError(f"min_support must be an int or a float, not {min_support!r}")
    if isinstance(min_support, Integral):
        return whole_number(min_support, "min_support")
    if not 0 <= float(min_support) <= 1:
        raise ValueError(
            f"min_support={min_support} is a float, so it is a share and must be from 0 to 1; "
            "give a number of objects as an int"
        )
    return share_of(min_support, n_objects)


def share_of(share: Real | float, total: int) -> int:
    """A share of a count, rounded up. A share that stands for k / total gives k.

    In floating point, 0.07 * 100 is just above 7, and the decimal of 5 / 6 just above five sixths.
    """
    exact = Fraction(str(share)) * total
    precision = float(np.finfo(share.dtype if isinstance(share, np.floating) else float).eps)
    is_whole = math.isclose(exact, round(exact), rel_tol=2 * precision)
    return round(exact) if is_whole else math.ceil(exact)
