"""Tables from their crosses: pairs of an object and an attribute, or each object's attributes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from fcars._core import formats as core
from fcars._core.contexts import CoreContext
from fcars._extras import needs_extra
from fcars._native.names import LazyNames
from fcars._native.records import Buffers, NamedTable
from fcars._native.running import Run, running
from fcars._native.sets import as_sets
from fcars.tables.categories import category_positions
from fcars.tables.containers import is_missing
from fcars.tables.long import BATCH_LINES, Coded, CodedLines, Pairs, code_lines, names_of

_SUFFIX = r"s?([ _-]?(id|name|no|nr|num|number|code|key|description))?"
_BASKETS = "tid|transaction|order|invoice|receipt|basket|cart|ticket|bill|session"
_BASKET_TITLE = re.compile(f"({_BASKETS}){_SUFFIX}", re.IGNORECASE)
OBJECT_TITLE = re.compile(
    f"({_BASKETS}|id|object|user|customer|client|member|employee|person|patient|document){_SUFFIX}",
    re.IGNORECASE,
)
ATTRIBUTE_TITLE = re.compile(
    "(attribute|item|product|article|sku|stock|movie|book|song|role|permission|skill|term|tag)"
    + _SUFFIX,
    re.IGNORECASE,
)

#: Gives the positions of the objects' columns and then of the attributes', from all the titles.
_Choice = Callable[[list[Any]], list[int]]


def side_order(first: str, second: str) -> list[int] | None:
    """Which of two columns hold the objects and the attributes, unless the titles leave a doubt."""
    if (first.lower(), second.lower()) == ("attribute", "object"):
        return [1, 0]
    later = OBJECT_TITLE if ATTRIBUTE_TITLE.fullmatch(first) else _BASKET_TITLE
    return None if later.fullmatch(second) and not OBJECT_TITLE.fullmatch(first) else [0, 1]


def pack_pairs(
    source: Any, keys: Any, attribute: Hashable | None, n_jobs: int | None, progress: bool
) -> NamedTable:
    """See `Context.from_pairs`."""
    shown = ["object", "attribute"]

    def choose(titles: list[Any]) -> list[int]:
        chosen = _chosen(titles, keys, attribute)
        shown[:] = (repr(titles[at]) for at in chosen)
        return chosen

    kinds = ("__arrow_c_stream__", "collect_schema", "scanner", "to_reader", "columns")
    if any(hasattr(type(source), name) for name in kinds) and not hasattr(source, "dtype"):
        with running(n_jobs, progress, unit="lines") as run:
            pairs = _frame_pairs(source, choose, run)
    elif (keys, attribute) != (None, None):
        raise TypeError("object and attribute name the columns of a data frame, and this is none")
    else:
        pairs = _listed_pairs(source)
    if left_out := pairs.left_out(shown):
        warnings.warn(left_out, stacklevel=3)
    return pairs.table()


def _chosen(titles: list[Any], keys: Any, attribute: Hashable | None) -> list[int]:
    is_several = isinstance(keys, list) or (isinstance(keys, tuple) and keys not in titles)
    chosen = [*keys, attribute] if is_several else [keys, attribute]
    if chosen == [None, None] and len(titles) == 2:
        if order := side_order(*map(str, titles)):
            return order
        raise ValueError(
            f"the objects come first, but the columns are {titles[0]!r} and {titles[1]!r}; say "
            f"which holds them, as in object={titles[1]!r}"
        )
    if len(titles) == len(chosen):
        others = (title for title in titles if title not in chosen)
        chosen = [next(others, None) if name is None else name for name in chosen]
    counts = [(titles.count(name), chosen.count(name)) for name in chosen]
    if len(chosen) < 2 or set(counts) != {(1, 1)}:
        raise ValueError(
            f"object and attribute must name two different columns, each found once in "
            f"{titles!r:.300}, but they are {keys!r} and {attribute!r}"
        )
    return [*map(titles.index, chosen)]


def _listed_pairs(source: Any) -> Pairs:
    if isinstance(source, Mapping):
        raise TypeError("for a mapping from objects to their attributes, use Context.from_sets")
    objects, attributes = [], []
    for index, pair in enumerate(source.tolist() if isinstance(source, np.ndarray) else source):
        is_ordered = isinstance(pair, Iterable) and not isinstance(
            pair, str | bytes | set | frozenset | Mapping
        )
        if not is_ordered or len(pair := tuple(pair)) != 2:
            raise ValueError(
                f"item {index} is {pair!r:.60}, not a pair (object, attribute); for each object's "
                "attributes use Context.from_sets, and for a file read_context"
            )
        objects.append(pair[0])
        attributes.append(pair[1])
    sides = (_plain(objects), _plain(attributes))
    return Pairs.of(
        *(Coded.of([None if _is_empty(name) else name for name in side]) for side in sides)
    )


def _is_empty(name: object) -> bool:
    return isinstance(name, str) and not name


def _named(lines: CodedLines, columns: list[Sequence[Any]], run: Run) -> Pairs:
    """An empty text is no name: it would join lines that have nothing to do with each other."""

    def has_empty(names: Sequence[Any], texts: core.Texts) -> bool:
        if isinstance(names, LazyNames):
            return bool(names) and isinstance(names[0], str) and "" in texts.words()
        return any(map(_is_empty, names))

    changes = [{"": None} if found else {} for found in map(has_empty, columns, lines.texts)]
    return Pairs.named(lines, columns, changes, run)


def _plain(values: list[Any]) -> list[Any]:
    """Iterating over numpy's or Arrow's arrays gives their scalars, which are not Python's."""
    unwrap: dict[type, Callable[[Any], Any]] = {
        kind: methodcaller("as_py" if hasattr(kind, "as_py") else "item")
        for kind in set(map(type, values))
        if hasattr(kind, "as_py") or issubclass(kind, np.number | np.str_ | np.bool_)
    }
    return [unwrap[type(v)](v) if type(v) in unwrap else v for v in values] if unwrap else values


def _frame_pairs(frame: Any, choose: _Choice, run: Run) -> Pairs:
    if hasattr(frame, "iloc") and not hasattr(type(frame), "compute"):
        sides = [_series_side(frame.iloc[:, at]) for at in choose(list(frame.columns))]
    elif hasattr(frame, "to_series") and not find_spec("pyarrow"):
        lists = (frame.to_series(at).to_list() for at in choose(frame.columns))
        sides = [_coded_side(*Coded.of(values)) for values in lists]
    else:
        return _stream_pairs(frame, choose, run)
    starts = range(0, len(frame), BATCH_LINES)
    batches = ([side.batch(slice(at, at + BATCH_LINES)) for side in sides] for at in starts)
    lines = code_lines(batches, [side.width for side in sides], len(frame), run)
    names = [side.names(texts) for side, texts in zip(sides, lines.texts, strict=True)]
    return _named(lines, names, run)


def _stream_pairs(source: Any, choose: _Choice, run: Run) -> Pairs:
    with needs_extra("io", "reading an Arrow stream"):
        from fcars.tables import arrow

    reader, chosen = arrow.stream(source, choose)
    columns = {at: arrow.Column(reader.schema.names[at], reader.schema.types[at]) for at in chosen}
    batches = (
        [
            column.buffers(batch.column(at).slice(start, BATCH_LINES))
            for at, column in columns.items()
        ]
        for batch in reader
        for start in range(0, batch.num_rows, BATCH_LINES)
    )
    lines = code_lines(batches, [column.width for column in columns.values()], None, run)
    return _named(lines, [*map(arrow.Column.names, columns.values(), lines.texts)], run)


class _Side(NamedTuple):
    """A column of a frame in memory."""

    width: int
    batch: Callable[[slice], Buffers]
    names: Callable[[core.Texts], Sequence[Any]]


def _series_side(series: Any) -> _Side:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu":
        return _integer_side(series.to_numpy())
    if getattr(series.dtype, "storage", None) == "pyarrow":
        from fcars.tables.arrow import Column

        array = series.array.__arrow_array__()
        column = Column(series.name, array.type)
        return _Side(column.width, lambda lines: column.buffers(array[lines]), column.names)
    try:
        codes, names = series.factorize()
    except TypeError:
        raise TypeError(
            f"column {series.name!r} must hold one name in each cell; if it holds lists, explode it"
        ) from None
    return _coded_side(_plain(names.tolist()), codes)


def _coded_side(names: Sequence[Any], codes: Any) -> _Side:
    side = _integer_side(codes)

    def batch(lines: slice) -> Buffers:
        validity = np.packbits(codes[lines] >= 0, bitorder="little")
        return side.batch(lines)._replace(validity=validity)

    return _Side(side.width, batch, lambda texts: [*map(names.__getitem__, side.names(texts))])


def _integer_side(values: Any) -> _Side:
    dtype = values.dtype

    def batch(lines: slice) -> Buffers:
        return Buffers(len(values[lines]), np.ascontiguousarray(values[lines]).view(np.uint8))

    def decode(texts: core.Texts, start: int, stop: int) -> list[Any]:
        return list(np.frombuffer(texts.joined(start, stop), dtype).tolist())

    return _Side(dtype.itemsize, batch, lambda texts: names_of(texts, decode))


def pack_sets(rows: Any) -> NamedTable:
    """See `Context.from_sets`."""
    if hasattr(rows, "columns"):
        raise TypeError(
            "from_sets takes no data frame. For a row to each object and attribute, use "
            "Context.from_pairs; for baskets, a row to each object, pass frame.to_numpy() or "
            'read the file with format="baskets"; for a cross table, use Context(frame)'
        )
    objects = None
    if isinstance(rows, Mapping):
        objects, rows = _plain(list(rows)), rows.values()
    elif hasattr(rows, "index") and hasattr(rows, "iloc") and rows.index.is_unique:
        objects = rows.index
    rows = _plain(rows.to_pylist() if hasattr(rows, "to_pylist") else list(rows))
    _refuse_unsplit_text(rows)
    lists = [[] if is_missing(row) else list(row) for row in rows]
    names = _plain(list(chain.from_iterable(lists)))
    distinct: list[Any] = [name for name in set(names) - {""} if not is_missing(name)]
    try:
        attributes = sorted(distinct)
    except TypeError:
        attributes = sorted(distinct, key=lambda name: (type(name).__name__, repr(name)))
    items = category_positions(names, attributes)
    offsets = np.append(0, np.cumsum(items >= 0))[np.cumsum([0, *map(len, lists)])]
    cells = CoreContext.from_sets(as_sets(offsets, items[items >= 0]), len(attributes))
    return NamedTable.of(cells, objects, attributes)


def _refuse_unsplit_text(rows: list[Any]) -> None:
    """A string is a set of letters, as in "abc", unless it has a separator in it."""
    for row in rows:
        if isinstance(row, str) and (separator := next((s for s in ",;\t| " if s in row), None)):
            raise ValueError(
                f"the row {row!r:.60} is one string; for its words, pass "
                f"[row.split({separator!r}) for row in rows], and for its characters, list(row)"
            )
