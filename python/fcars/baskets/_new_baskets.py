"""Other baskets than those that gave the rules, in terms of the rules' attributes."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from fcars._core.contexts import CoreContext
from fcars._native.names import Names
from fcars._native.records import NamedTable
from fcars._native.sets import Indices, as_sets
from fcars.tables.boolean import pack_table
from fcars.tables.containers import is_missing
from fcars.tables.context import BaseContext, table_of
from fcars.tables.pairs import pack_sets

# Longer runs of digits are no product numbers, and Python refuses to convert very long ones.
_MAX_DIGITS = 40


class BasketReader:
    """Finds items by name. A file gives "38" where pandas gives 38, or 38.0 beside a blank."""

    def __init__(self, attributes: Names) -> None:
        self._attributes = attributes
        self._by_name = {name: place for place, name in enumerate(attributes.sequence)}

    def read(self, baskets: Any) -> NamedTable:
        """The baskets with just the known attributes, in their order."""
        table = self._as_table(baskets)
        places = self.places(table.attributes)
        if len(places) and self._by_name and places.max() < 0:
            warnings.warn(
                f"the rules know none of these items, such as {table.attributes.sequence[0]!r}; "
                f"theirs are like {self._attributes.sequence[0]!r}",
                stacklevel=3,
            )
        return self.renumbered(table, places)

    def places(self, names: Names) -> Indices:
        """The position of each name among the known attributes, or -1."""
        return np.array([self._place(name) for name in names.sequence], np.int32)

    def renumbered(self, table: NamedTable, places: Indices) -> NamedTable:
        offsets, items = table.cells.to_sets()
        items = places[items]
        if not (is_known := items >= 0).all():
            offsets, items = np.append(0, np.cumsum(is_known))[offsets], items[is_known]
        cells = CoreContext.from_sets(as_sets(offsets, items), len(self._by_name))
        return NamedTable(cells, table.objects, self._attributes)

    def _as_table(self, baskets: Any) -> NamedTable:
        if isinstance(baskets, BaseContext):
            return table_of(baskets)
        if len(getattr(baskets, "shape", ())) == 2:
            has_names = hasattr(baskets, "columns")
            return pack_table(baskets, None, None if has_names else self._attributes.sequence)
        if hasattr(baskets, "to_pylist"):
            baskets = baskets.to_pylist()
        elif not isinstance(baskets, Mapping) and not hasattr(baskets, "shape"):
            baskets = list(baskets)
        for basket in baskets.values() if isinstance(baskets, Mapping) else baskets:
            is_collection = hasattr(basket, "__iter__") and not isinstance(basket, str | bytes)
            if not (is_collection or is_missing(basket)):
                raise TypeError(
                    f"each basket must be a collection of names, not {basket!r}; "
                    "for one basket, pass [basket]"
                )
        return pack_sets(baskets)

    def _place(self, name: Any) -> int:
        if name in self._by_name:
            return self._by_name[name]
        text = _text(name)
        # Only a number can have lost its leading zeros: the texts "7" and "007" are two items.
        by_number = self._by_name if isinstance(name, str | bytes) else self._by_number
        return self._by_text.get(text, by_number.get(_number(text), -1))

    @cached_property
    def _by_text(self) -> dict[Hashable, int]:
        return _unambiguous(map(_text, self._by_name))

    @cached_property
    def _by_number(self) -> dict[Hashable, int]:
        return _unambiguous(_number(_text(name)) for name in self._by_name)


def _text(name: Hashable) -> str:
    if isinstance(name, bytes):
        name = name.decode(errors="surrogateescape")
    is_whole = isinstance(name, Real | Decimal) and not isinstance(name, bool) and name % 1 == 0
    return (f"{int(name)}" if is_whole else str(name)).strip()  # type: ignore[call-overload]


def _number(text: str) -> Hashable:
    """The whole number that the text spells, or else the text."""
    return int(text) if text.isdecimal() and len(text) <= _MAX_DIGITS else text


def _unambiguous(keys: Iterable[Hashable]) -> dict[Hashable, int]:
    keys = list(keys)
    counts = Counter(keys)
    return {key: place for place, key in enumerate(keys) if counts[key] == 1}
