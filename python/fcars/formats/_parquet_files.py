"""One Parquet file, or the parts of a folder, as one table that is read a few columns at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from fcars._native.names import quoted
from fcars._native.running import count_threads
from fcars.formats import _limits
from fcars.formats._names import distinct_titles
from fcars.formats._source import Source
from fcars.formats._storage import damaged
from fcars.tables.arrow import is_text, value_type
from fcars.tables.long import BATCH_LINES

T = TypeVar("T")

# Each holds a batch, and more of them gain little.
_MAX_READERS = 8


class _Part(NamedTuple):
    name: str | None
    metadata: Any
    types: dict[str, Any]
    #: Where each column that is not nested stands among the file's leaves.
    leaves: dict[str, int]
    partition: dict[str, str | None]

    @property
    def groups(self) -> list[Any]:
        return [self.metadata.row_group(i) for i in range(self.metadata.num_row_groups)]


class ParquetFiles:
    def __init__(self, source: Source) -> None:
        self.source, self.path = source, source.path
        names: Sequence[str | None] = source.location.parts or [None]
        with ThreadPoolExecutor(_MAX_READERS) as pool:
            self._parts = [*(pool.map if source.location.is_remote else map)(self._part, names)]
        with damaged(self.path, "Parquet"):
            schema = self._parts[0].metadata.schema.to_arrow_schema()
            #: What pandas has noted of the frame's index.
            self.index: list[Any] = [*(schema.pandas_metadata or {}).get("index_columns", [])]
        self.titles = [
            *dict.fromkeys(t for part in self._parts for t in (*part.types, *part.partition))
        ]
        #: The titles before the repeated ones were numbered.
        self.header = [*schema.names, *self.titles[len(schema.names) :]]
        self.n_rows: int = sum(group.num_rows for part in self._parts for group in part.groups)

    def _part(self, name: str | None) -> _Part:
        place = self.path if name is None else f"{self.path}, file {quoted(name[-55:])}"
        with damaged(place, "Parquet"), self._open(name) as stream:
            file = pq.ParquetFile(stream)
            schema = file.schema_arrow
            columns = enumerate(map(file.schema.column, range(len(file.schema))))
            leaves = [(at, column.name) for at, column in columns if column.name == column.path]
            titles = distinct_titles([title for _, title in leaves])
            return _Part(
                name,
                file.metadata,
                dict(zip(distinct_titles(schema.names), schema.types, strict=True)),
                dict(zip(titles, (at for at, _ in leaves), strict=True)),
                self.source.location.partition(name) if name else {},
            )

    def _open(self, name: str | None) -> Any:
        if name is None and self.source.is_held:
            return pa.BufferReader(self.source.data)
        location = self.source.location
        return location.open(name) if location.is_remote else pa.OSFile(name or self.path)

    def type_of(self, title: str) -> Any:
        """The type that holds the column's values in every part."""
        kinds = []
        for part in self._parts:
            if title not in part.types and title not in part.partition:
                raise ValueError(f"{self.path}: {part.name} has no column {quoted(title)}")
            kinds.append(part.types.get(title, pa.string()))
        if pa.types.is_nested(kinds[0]):
            raise ValueError(
                f"{self.path}, column {quoted(title)}: cells must be single values, not "
                f"{quoted(kinds[0])}; explode the column, or leave it out with --drop (drop=)"
            )
        if len(set(kinds)) == 1:
            return kinds[0]
        schemas = [pa.schema([(title, value_type(kind))]) for kind in dict.fromkeys(kinds)]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            found = " and ".join(dict.fromkeys(map(str, kinds)))
            raise ValueError(
                f"{self.path}, column {quoted(title)}: it is {found}; write all files alike"
            ) from None

    def check_unpacked(self) -> None:
        """For a table that is read whole."""
        source = self.source
        sizes = (source.location.size(part.name) for part in self._parts)
        packed = len(source.data) if source.is_held else sum(sizes)
        groups = (group for part in self._parts for group in part.groups)
        _limits.check_unpacked(self.path, packed, sum(group.total_byte_size for group in groups))

    def columns(self, titles: Sequence[str]) -> list[list[Any]]:
        """Each column whole, as a list of arrays. Text may come as dictionaries."""
        batches = [*self.batches(titles, list, n_threads=1)]
        return [[batch[index] for batch in batches] for index in range(len(titles))]

    def batches(
        self,
        titles: Sequence[str],
        prepare: Callable[[Iterable[Any]], T],
        n_threads: int | None = None,
        n_lines: int | None = None,
    ) -> Generator[T, None, None]:
        """Each batch's arrays, in order, after `prepare` has run on the thread that read them."""
        types = {title: value_type(self.type_of(title)) for title in titles}
        n_threads = min(n_threads or count_threads(self.source.n_jobs), _MAX_READERS)
        # Threads take whole row groups where the table is so large that those weigh little.
        share = self.n_rows // (32 * n_threads) if n_threads > 1 else 0
        n_lines = n_lines or min(max(BATCH_LINES, share), 4 * BATCH_LINES)
        with damaged(self.path, "Parquet"):
            plain = self._seldom_repeated(types) if self.n_rows > BATCH_LINES else set()
            stretches = (
                map(prepare, self._read(part, groups, types, plain, n_lines))
                for part in self._parts
                for groups in _stretches(part, n_lines)
            )
            if n_threads > 1 and self.n_rows > n_lines:
                with closing(_ahead(stretches, n_threads)) as batches:
                    yield from batches
            else:
                for stretch in stretches:
                    yield from stretch
        pa.default_memory_pool().release_unused()

    def _seldom_repeated(self, types: dict[str, Any]) -> set[str]:
        """The columns of short text whose first values hardly repeat.

        Other text is read as a dictionary, so that a long text in a million rows is held once.
        The file's statistics would tell too, but pyarrow aborts on damaged ones.
        """
        part = next(part for part in self._parts if part.groups)
        texts = {title: kind for title, kind in types.items() if is_text(kind)}
        with closing(self._read(part, [0], texts, set(), 8192)) as batches:
            arrays = next(batches, []) if texts else []
        return {
            title
            for title, array in zip(texts, arrays, strict=False)
            if pa.types.is_dictionary(array.type)
            and len(set(array.indices.to_pylist())) > 0.97 * len(array)
            and array.dictionary.nbytes < 256 * len(array.dictionary)
        }

    def _read(
        self, part: _Part, groups: list[int], types: dict[str, Any], plain: set[str], n_lines: int
    ) -> Generator[list[Any], None, None]:
        leaves = {title: part.leaves[title] for title in types if title in part.types}
        repetitive = [at for title, at in leaves.items() if title not in plain]
        with self._open(part.name) as stream:
            file = pq.ParquetFile(
                stream,
                metadata=part.metadata,
                read_dictionary=repetitive,
                buffer_size=2**23 if self.source.location.is_remote else 2**18,
                pre_buffer=False,
            )
            # By position, because the file's own methods take a dot in a name for a step into a
            # nested column.
            for batch in file.reader.iter_batches(
                n_lines, groups, column_indices=[*leaves.values()], use_threads=False
            ):
                arrays = dict(zip(leaves, batch.columns, strict=True))
                for title in types.keys() - leaves.keys():
                    arrays[title] = pa.repeat(
                        pa.scalar(part.partition[title], pa.string()), len(batch)
                    )
                yield [_as_type(arrays[title], kind) for title, kind in types.items()]
        # The pool would keep several times the memory that a batch of text needs.
        if any(map(is_text, types.values())):
            pa.default_memory_pool().release_unused()


def _as_type(array: Any, kind: Any) -> Any:
    own = value_type(array.type)
    return (
        array
        if own == kind or (is_text(own) and is_text(kind) and own != pa.null())
        else array.cast(kind)
    )


def _stretches(part: _Part, n_lines: int) -> Iterator[list[int]]:
    """Runs of row groups that make a batch, or one group that makes several."""
    stretch: list[int] = []
    size = 0
    for index, group in enumerate(part.groups):
        if stretch and size + group.num_rows > n_lines:
            yield stretch
            stretch, size = [], 0
        stretch.append(index)
        size += group.num_rows
    if stretch:
        yield stretch


def _ahead(stretches: Iterator[Iterator[T]], n_threads: int) -> Generator[T, None, None]:
    """The items of all stretches in order, while threads fetch the next item of the first few."""
    with ThreadPoolExecutor(n_threads) as pool:

        def fetch(stretch: Iterator[T]) -> tuple[Iterator[T], Any]:
            return stretch, pool.submit(next, stretch, None)

        waiting = deque(map(fetch, islice(stretches, n_threads)))
        while waiting:
            stretch, future = waiting.popleft()
            if (item := future.result()) is None:
                waiting.extend(map(fetch, islice(stretches, 1)))
            else:
                waiting.appendleft(fetch(stretch))
                yield item
