"""Arrow's columns as the core reads them, and the sources that give them in batches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fcars._core import formats as core
from fcars._native.records import Buffers
from fcars.tables.long import names_of

_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


def is_text(kind: Any) -> bool:
    return kind in _TEXT


def is_binary(kind: Any) -> bool:
    return kind in _BINARY


def value_type(kind: Any) -> Any:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


class Column:
    """A column of names. The core tells its values apart by their bytes."""

    def __init__(self, title: Hashable, kind: Any) -> None:
        self.type = value_type(kind)
        stored = getattr(self.type, "storage_type", self.type)
        if pa.types.is_nested(stored):
            raise TypeError(
                f"column {title!r} must hold one name in each cell; if it holds lists, explode it"
            )
        self._is_text = is_text(stored)
        self._stored = {pa.bool_(): pa.uint8(), pa.float16(): pa.float32()}.get(stored, stored)
        #: The bytes of a value, or 0 if they vary.
        self.width: int = 0 if self._is_text or is_binary(stored) else self._stored.byte_width

    def buffers(self, array: Any) -> Buffers:
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            if self.width or array.dictionary.null_count:
                return self.buffers(array.dictionary.take(array.indices))
            values, indices = self.buffers(array.dictionary), _cast(array.indices, pa.int32())
            positions = _view(indices, 1, np.int32)[indices.offset :][: len(indices)]
            return Buffers(len(array), values.values, values.offsets, positions, *_bits(indices))
        array = getattr(array, "storage", array)
        if self.width:
            array = _cast(array, self._stored)
            if pa.types.is_floating(self._stored):
                array = _canonical(array)
            values = _view(array, 1, np.uint8)[array.offset * self.width :]
            return Buffers(len(array), values[: len(array) * self.width], None, None, *_bits(array))
        is_narrow = array.type in (pa.string(), pa.binary())
        if not is_narrow:
            array = _cast(array, pa.large_string() if self._is_text else pa.large_binary())
        ends = _view(array, 1, np.int32 if is_narrow else np.int64)[array.offset :]
        offsets = np.require(ends[: len(array) + 1] if len(array) else [0], np.int64, "A")
        return Buffers(len(array), _view(array, 2, np.uint8), offsets, None, *_bits(array))

    def names(self, texts: core.Texts, spell: Callable[[Any], str] | None = None) -> Sequence[Any]:
        """The distinct values as Python's, or with `spell` as text."""
        if self._is_text:
            if not texts.is_utf8():
                raise ValueError("a column of text holds bytes that are not UTF-8")
            return names_of(texts)
        if spell and pa.types.is_integer(self.type):
            # An integer has one spelling, and a folder asks for those of millions.
            spell = str

        def decode(texts: core.Texts, start: int, stop: int) -> list[Any]:
            values = self._values(texts, start, stop)
            return [*map(spell, values)] if spell else values

        # A date that Python cannot hold is refused now, and not on first use.
        names = names_of(texts, decode)
        return tuple(names) if pa.types.is_temporal(self.type) else names

    def _values(self, texts: core.Texts, start: int, stop: int) -> list[Any]:
        if not self.width:
            return texts.raw(start, stop)
        data = pa.py_buffer(texts.joined(start, stop))
        if pa.types.is_integer(self.type):
            # The usual keys, of which numpy makes Python's ten times as fast as pyarrow.
            sign = "i" if pa.types.is_signed_integer(self.type) else "u"
            return list(np.frombuffer(data, f"{sign}{self.width}").tolist())
        array = pa.Array.from_buffers(self._stored, len(data) // self.width, [None, data])
        wrap = getattr(self.type, "wrap_array", lambda stored: _cast(stored, self.type))
        return list(wrap(array).to_pylist())


def _cast(array: Any, kind: Any) -> Any:
    return array if array.type == kind else array.cast(kind)


def _view(array: Any, index: int, dtype: type[np.generic]) -> Any:
    """pyarrow's own `to_numpy` would import pandas."""
    data, size = array.buffers()[index] or b"", np.dtype(dtype).itemsize
    return np.require(np.frombuffer(data, dtype, len(data) // size), requirements="A")


def _bits(array: Any) -> tuple[Any, int]:
    return _view(array, 0, np.uint8) if array.null_count else None, array.offset


def _canonical(floats: Any) -> Any:
    """NaN is no name, and zero has no sign."""
    import pyarrow.compute as pc

    none, zero = pa.scalar(None, floats.type), pa.scalar(0, floats.type)
    return pc.if_else(pc.is_nan(floats), none, pc.add(floats, zero))


def stream(source: Any, choose: Callable[[list[Any]], list[int]]) -> tuple[Any, list[int]]:
    """A reader of record batches, and the positions in them of the columns that `choose` picks.

    A source that can leave out the other columns is asked to. Columns are picked by position,
    since a name may be a pattern to polars and an expression to DuckDB.
    """
    library = type(source).__module__.partition(".")[0].lstrip("_")
    if library == "polars":
        chosen = choose(source.collect_schema().names())
        source = source.select(*map(sys.modules["polars"].nth, chosen))
        if hasattr(source, "collect"):
            source = getattr(source, "collect_batches", source.collect)()
    elif library == "duckdb":
        chosen = choose(source.columns)
        source = source.project(", ".join(f"#{at + 1} AS c{at}" for at in chosen))
    elif hasattr(source, "scanner"):
        import pyarrow.compute as pc

        titles = source.schema.names
        chosen = choose(titles)
        source = source.scanner({f"c{at}": pc.field(titles[at]) for at in chosen}).to_reader()
    else:
        is_scanner = hasattr(source, "projected_schema")
        reader = source.to_reader() if is_scanner else pa.RecordBatchReader.from_stream(source)
        return reader, choose(reader.schema.names)
    return pa.RecordBatchReader.from_stream(source), [*range(len(chosen))]
