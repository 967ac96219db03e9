"""Long tables, in which each line pairs an object with an attribute, coded batch by batch."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fcars._core import formats as core
from fcars._core.runtime import ensure_memory
from fcars._native.names import LazyNames, Names
from fcars._native.records import Buffers, NamedTable
from fcars._native.running import Run
from fcars._native.sets import Indices
from fcars.tables.categories import category_positions
from fcars.tables.containers import is_missing

#: Enough to keep threads busy, and little beside the table that is being built.
BATCH_LINES = 2**18

#: Gives the names of a column's distinct cells, from one position to another.
Decoder = Callable[[core.Texts, int, int], list[Any]]


class Coded(NamedTuple):
    """A column as its distinct names, and each row's position among them or -1 if it has none."""

    names: Sequence[Any]
    codes: Indices

    @classmethod
    def of(cls, values: Sequence[Hashable]) -> Coded:
        names = [
            name for name in dict.fromkeys(values) if type(name) is str or not is_missing(name)
        ]
        return cls(names, category_positions(values, names))

    def sorted(self, key: Callable[[Any], Any]) -> Coded:
        names = sorted(self.names, key=key)
        return Coded(
            names, np.append(category_positions(self.names, names), np.int32(-1))[self.codes]
        )

    def in_order_of_use(self) -> Coded:
        """Without the names that no row has, and with the rest as they first appear."""
        first = np.full(len(self.names) + 1, len(self.codes))
        np.minimum.at(first, self.codes, np.arange(len(self.codes)))
        used = np.argsort(first[:-1])[: np.count_nonzero(first[:-1] < len(self.codes))]
        ranks = np.full(len(first), -1, np.int32)
        ranks[used] = np.arange(len(used))
        return Coded([self.names[code] for code in used.tolist()], ranks[self.codes])


class CodedLines(NamedTuple):
    """What the core makes of a long table. Its last column holds the attributes."""

    texts: list[core.Texts]
    #: Each object's codes in the columns that name it, if those are several.
    keys: core.Texts | None
    crosses: core.Crosses


def code_lines(
    batches: Iterable[list[Buffers]], widths: Sequence[int], n_lines: int | None, run: Run
) -> CodedLines:
    """`widths` has the bytes of each column's values, or 0 where they vary."""
    if n_lines is not None:
        # The budget is half of what the lines take at the peak.
        ensure_memory(5 * n_lines, f"the table of {n_lines:,} lines")
    coder, n_done = None, 0
    for group, size in _grouped(batches):
        # A stream does not tell its length, unless it ends within its first group.
        guess = size if 2 * size < BATCH_LINES else 2**23
        coder = coder or core.Coder(widths, guess if n_lines is None else n_lines)
        coder.extend(group, Run(run.n_threads if size >= 2**16 else 1))
        group.clear()
        if run.on_progress:
            run.on_progress(n_done := n_done + size)
    assert coder is not None
    return CodedLines(*coder.finish())


def _grouped(batches: Iterable[list[Buffers]]) -> Iterator[tuple[list[list[Buffers]], int]]:
    """Small batches are joined, since each call starts its threads anew."""
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch[0].n_lines
        del batch
        if 2 * size >= BATCH_LINES:
            yield group, size
            group, size = [], 0
    yield group, size


@dataclass
class Pairs:
    """The names on both sides, in order of first appearance, and the crosses between them."""

    objects: Sequence[Any]
    attributes: Sequence[Any]
    crosses: core.Crosses
    run: Run

    @classmethod
    def of(cls, objects: Coded, attributes: Coded) -> Pairs:
        crosses = core.Crosses.of(objects.codes, attributes.codes, Run())
        return cls(objects.names, attributes.names, crosses, Run())

    @classmethod
    def named(
        cls,
        lines: CodedLines,
        columns: Sequence[Sequence[Any]],
        changes: Sequence[dict[str, Any]],
        run: Run,
    ) -> Pairs:
        """`columns` has a name for each distinct cell. Several columns name objects by tuples.

        `changes` gives some names of each column a new one, or None.
        """
        *parts, attributes = (
            [new.get(name, name) for name in names] if new else names
            for names, new in zip(columns, changes, strict=True)
        )

        def tuples(keys: core.Texts, start: int, stop: int) -> list[Any]:
            codes = np.frombuffer(keys.joined(start, stop), np.int32).reshape(-1, len(parts))
            sides = zip(parts, codes.T.tolist(), strict=True)
            return [*zip(*(map(names.__getitem__, at) for names, at in sides), strict=True)]

        objects = parts[0] if lines.keys is None else names_of(lines.keys, tuples)
        pairs = cls(objects, attributes, lines.crosses, Run(run.n_threads))
        if len(parts) > 1 and any(changes[:-1]):
            objects = [None if None in key else key for key in objects]
        pairs.rename(objects if any(changes[:-1]) else None, attributes if changes[-1] else None)
        return pairs

    def rename(self, objects: Sequence[Any] | None, attributes: Sequence[Any] | None) -> None:
        """Give a side a new name for each old one. Equal names merge, and None is no name."""
        rows = columns = None
        if objects is not None:
            self.objects, rows = Coded.of(objects)
        if attributes is not None:
            self.attributes, columns = Coded.of(attributes)
        if rows is not None or columns is not None:
            self.crosses.recode(rows, columns, self.run)

    def table(self) -> NamedTable:
        return NamedTable(
            self.crosses.table((len(self.objects), len(self.attributes)), self.run),
            Names.distinct(self.objects, "object"),
            Names.distinct(tuple(self.attributes), "attribute"),
        )

    def left_out(self, titles: Sequence[str]) -> str:
        """Count the lines that gave no cross, if any. The last title is that of the attributes."""
        sides = zip(self.crosses.n_left_out, (" or ".join(titles[:-1]), titles[-1]), strict=True)
        counts = [f"{count:,} with no {title}" for count, title in sides if count]
        return f"incomplete lines are left out: {', '.join(counts)}" if counts else ""


def names_of(texts: core.Texts, decode: Decoder = core.Texts.decoded) -> Sequence[Any]:
    return LazyNames(len(texts), partial(decode, texts))
