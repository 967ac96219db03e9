"""Categories as plain values, and as small whole numbers."""

from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcars._native.sets import Indices

#: What a category is stored as, so that a fitted model holds only plain values.
Category = str | bool | int | float

_TRUTH_WORDS = (("yes", "no"), ("y", "n"), ("t", "f"), ("true", "false"))


def category_positions(
    values: Iterable[Hashable], categories: Sequence[Hashable], unknown: int = -1
) -> Indices:
    """The position of each value among the categories, or `unknown`."""
    position_of = {category: position for position, category in enumerate(categories)}
    return np.fromiter(map(position_of.get, values, repeat(unknown)), np.int32)


def as_category(value: object) -> Category:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, np.float16 | np.float32):
        # By way of its shortest decimal, so that 0.7 is one category at every precision.
        return float(str(value))
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def as_categories(values: NDArray[Any]) -> list[Category]:
    """Numbers as they are, and dates as ISO text with no more digits than they need."""
    if values.dtype.kind == "M":
        return list(np.datetime_as_string(values, unit="auto").tolist())
    return [*map(as_category, values)]


def in_order(categories: Iterable[Category]) -> list[Category]:
    return sorted(categories, key=lambda value: (isinstance(value, str), value))


def written(value: Category) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def truth_values(categories: Iterable[Category]) -> dict[Category, bool]:
    """The categories that a reader of files may turn into Booleans, such as yes beside no."""
    words = {each: each.strip().lower() for each in categories if isinstance(each, str)}
    pairs = [pair for pair in _TRUTH_WORDS if {*pair} <= {*words.values()}]
    return {each: word == pair[0] for each, word in words.items() for pair in pairs if word in pair}


def truth_pair(categories: Sequence[Category]) -> dict[Category, bool]:
    """Their `truth_values`, if the categories are just one word for true and one for false."""
    return truth_values(categories) if len(categories) == 2 else {}
