"""Which names stand at which node, and how wide they are."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from fcars._native.names import Names, visible
from fcars._native.records import LatticeRecord
from fcars._native.sets import Indices

# Shares of the font size, at least as wide as in DejaVu Sans, the widest font that is likely.
_WIDTHS = {
    **dict.fromkeys("IJijl.,:;'|/\\ ", 0.34),
    **dict.fromkeys("frt!()[]-", 0.42),
    **dict.fromkeys("#&+<=>^~w", 0.84),
    **dict.fromkeys("%@MWm", 1.0),
}
_WRAP_AT = 24


def own_attributes(lattice: LatticeRecord) -> list[Indices]:
    """For each concept, the attributes that no concept above it has."""
    offsets, items = lattice.intents
    firsts = np.sort(np.unique(items, return_index=True)[1])
    return np.split(items[firsts], firsts.searchsorted(offsets))[1:-1]


def own_objects(lattice: LatticeRecord) -> list[Indices]:
    """For each concept, the objects that have exactly its intent."""
    table = lattice.table.cells
    row_sizes = np.diff(table.to_sets()[0])
    sizes_of_rows = set(np.unique(row_sizes).tolist())

    def of(intent: Indices) -> Indices:
        extent = table.extent(intent) if len(intent) in sizes_of_rows else intent[:0]
        return extent.compress(row_sizes[extent] == len(intent))

    return list(map(of, lattice.intent_list()))


class Named(NamedTuple):
    """The lines of a label, and the positions of the names that they spell out."""

    lines: list[str]
    shown: Indices


def label_lines(names: Names, positions: Indices, max_names: int | None, wrap: bool) -> Named:
    """A name to a line or, with `wrap`, as many as fit."""
    texts = [visible(name) for name in names.at(positions[:max_names])]
    lines = _wrapped(texts) if wrap else texts
    if texts and len(texts) < len(positions):
        lines.append(f"… {len(positions) - len(texts):,} more")
    return Named(lines, positions[:max_names])


def object_lines(names: Names, positions: Indices, max_names: int | None, wrap: bool) -> Named:
    """Like `label_lines`, but too many row numbers are only counted: the first few say nothing."""
    is_cut = max_names and len(positions) > max_names
    if is_cut and all(isinstance(name, Integral) for name in names.at(positions[:max_names])):
        return Named([f"{len(positions):,} objects"], positions[:0])
    return label_lines(names, positions, max_names, wrap)


def _wrapped(texts: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for text in texts:
        if lines and len(lines[-1]) + len(text) <= _WRAP_AT:
            lines[-1] += f", {text}"
        else:
            lines.append(text)
    return lines


def text_width(text: str) -> float:
    """A generous width, as a multiple of the font size, for a font that is not known yet."""
    return sum(_WIDTHS.get(character) or _width(character) for character in text)


def _width(character: str) -> float:
    if character.isascii():
        return 0.79 if character.isupper() else 0.64
    if unicodedata.category(character) == "Ll":
        return 0.9
    return 1.3 if unicodedata.east_asian_width(character) == "W" else 1.1
