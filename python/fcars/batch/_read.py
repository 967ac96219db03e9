"""Opening a result folder."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars._native.records import ConceptArrays
from fcars._native.running import count_threads
from fcars._native.sets import Indices, as_sets
from fcars.baskets._itemsets import Itemsets, Kind
from fcars.batch._executor import threads
from fcars.batch._folder import Folder, part_name
from fcars.batch._names import labels
from fcars.fca._concepts import Concepts
from fcars.fca._context import Context, table_of

if TYPE_CHECKING:
    import pyarrow as pa

# The sizes of the intents, their attributes' positions end to end, and the supports.
_Part: TypeAlias = tuple[Indices, Indices, NDArray[np.int64]]


def read_concepts(
    directory: str | os.PathLike[str],
    *,
    allow_partial: bool = False,
    storage_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
) -> Concepts:
    """Open the folder that `write_concepts` filled. The order is that of `Context.concepts`.

    Parameters
    ----------
    directory : path or str
        The folder, or its URL.
    allow_partial : bool, default=False
        Open an unfinished folder too, and give the concepts of the parts that are whole.
    storage_options, n_jobs
        As in `write_concepts`.

    Raises
    ------
    ValueError
        If the folder is unfinished or damaged.
    MemoryError
        If the concepts would not fit. DuckDB and polars can scan such a folder.
    """
    context, _, arrays = _read(
        Folder(directory, storage_options), "concepts", allow_partial, n_jobs
    )
    return Concepts(context, arrays)


def read_itemsets(
    directory: str | os.PathLike[str],
    *,
    allow_partial: bool = False,
    storage_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
) -> Itemsets:
    """Open the folder that `write_itemsets` filled. All else is as in `read_concepts`."""
    context, kind, arrays = _read(
        Folder(directory, storage_options), "itemsets", allow_partial, n_jobs
    )
    return Itemsets(table_of(context).outline, kind or "closed", arrays)


def _read(
    folder: Folder, noun: str, allow_partial: bool, n_jobs: int | None
) -> tuple[Context, Kind | None, ConceptArrays]:
    import pyarrow as pa

    manifest = folder.read_manifest()
    settings = manifest.settings
    if settings.noun != noun:
        raise ValueError(f"{folder.name} holds {settings.noun}; open it with read_{settings.noun}")

    def refuse_if_unfinished(n_whole: int) -> None:
        n_parts = len(manifest.units)
        if not allow_partial and not (manifest.is_planned and n_whole == n_parts):
            lack = f"{n_parts - n_whole:,} of its {n_parts:,} parts are missing or damaged"
            raise ValueError(
                f"{folder.name} is unfinished: "
                f"{lack if manifest.is_planned else 'its search has not ended'}; "
                "run the same job again to resume it, or pass allow_partial=True"
            )

    # A killed run has parts that its manifest does not list yet.
    units = dict(enumerate(manifest.units[: manifest.n_settled]))
    indices = sorted(i for i in folder.listed_parts() if i in units or not manifest.is_planned)
    refuse_if_unfinished(len(indices))
    what = f"the {noun} of {folder.name}"
    ensure_memory(16 * sum(units[i].n_concepts or 0 for i in indices if i in units), what)
    context = folder.read_input(settings.input_sha256).context()
    attributes = pa.array(labels(table_of(context).attributes) or [0])

    def read(index: int) -> _Part | None:
        whole = folder.read_part(index, units.get(index), manifest)
        try:
            return None if whole is None else _parse(whole, settings.column, attributes)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"{folder.name}/{part_name(index)} is damaged ({error}); "
                "delete it, and run the same job again"
            ) from error

    # They grow in place, where joining all parts at the end would double the peak.
    offsets, items, supports = np.zeros(1, np.intp), np.zeros(0, np.int32), np.zeros(0, np.int64)
    n_whole, n_threads = 0, count_threads(n_jobs)
    with threads(n_threads) as (pool, _):
        ahead = deque(pool.submit(read, index) for index in indices[: 2 * n_threads])
        for place in range(len(indices)):
            ahead.extend(pool.submit(read, i) for i in indices[place + 2 * n_threads :][:1])
            if part := ahead.popleft().result():
                sizes, part_items, part_supports = part
                n_items, n_results = len(items) + len(part_items), len(supports) + len(sizes)
                ensure_memory(4 * n_items + 16 * n_results, what)
                _extend(offsets, offsets[-1] + np.cumsum(sizes, dtype=np.intp))
                _extend(items, part_items)
                _extend(supports, part_supports)
                n_whole += 1
    refuse_if_unfinished(n_whole)
    return context, settings.kind, (as_sets(offsets, items), supports)


def _extend(array: NDArray[Any], more: NDArray[Any]) -> None:
    start = len(array)
    array.resize(start + len(more), refcheck=False)
    array[start:] = more


def _parse(whole: bytes, column: str, attributes: pa.Array) -> _Part:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(whole), read_dictionary=[f"{column}.list.element"])
    table = file.read([column, "support"], use_threads=False)
    positions = pc.index_in(pc.list_flatten(table[column]), value_set=attributes)
    if positions.null_count:
        raise ValueError("it has an attribute that the context lacks")
    sizes = pc.list_value_length(table[column])
    return sizes.to_numpy(), positions.to_numpy(), table["support"].to_numpy()
