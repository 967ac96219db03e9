"""Opening a result folder."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars._native.records import ConceptArrays
from fcars._native.sets import Indices, as_sets
from fcars.baskets._itemsets import Itemsets, Kind
from fcars.batch._folder import Folder
from fcars.batch._input import labels
from fcars.fca._concepts import Concepts
from fcars.fca._context import Context, table_of

if TYPE_CHECKING:
    import pyarrow as pa


def read_concepts(directory: str | os.PathLike[str], *, allow_partial: bool = False) -> Concepts:
    """Open the folder that `write_concepts` filled. The order is that of `Context.concepts`.

    Parameters
    ----------
    directory : path
    allow_partial : bool, default=False
        Open an unfinished folder too, and give the concepts of the parts that are whole.

    Raises
    ------
    ValueError
        If the folder is unfinished or damaged.
    MemoryError
        If the concepts would not fit. DuckDB and polars can scan such a folder.
    """
    context, _, arrays = _read(Folder(directory), "concepts", allow_partial)
    return Concepts(context, arrays)


def read_itemsets(directory: str | os.PathLike[str], *, allow_partial: bool = False) -> Itemsets:
    """Open the folder that `write_itemsets` filled. All else is as in `read_concepts`."""
    context, kind, arrays = _read(Folder(directory), "itemsets", allow_partial)
    return Itemsets(table_of(context).outline, kind or "closed", arrays)


def _read(
    folder: Folder, noun: str, allow_partial: bool
) -> tuple[Context, Kind | None, ConceptArrays]:
    import pyarrow as pa

    manifest = folder.read_manifest()
    settings = manifest.settings
    if settings.noun != noun:
        raise ValueError(f"{folder.name} holds {settings.noun}; open it with read_{settings.noun}")
    missing = set(folder.missing_parts(manifest))
    if missing and not allow_partial:
        lack = f"{len(missing):,} of its {len(manifest.units):,} parts are missing or damaged"
        raise ValueError(
            f"{folder.name} is unfinished: {lack if manifest.is_planned else 'it has no parts yet'}"
            "; run the same job again to resume it, or pass allow_partial=True"
        )
    context = folder.read_context(settings.input_sha256)
    paths = [folder.part(index) for index in range(len(manifest.units)) if index not in missing]

    n_concepts, most_items = _sizes(paths)
    ensure_memory(4 * most_items + 16 * n_concepts, f"the {n_concepts:,} {noun} of {folder.name}")
    offsets = np.zeros(n_concepts + 1, dtype=np.intp)
    items = np.empty(most_items, dtype=np.int32)
    supports = np.empty(n_concepts, dtype=np.int64)
    attributes = pa.array(labels(table_of(context).attributes) or [0])
    start = 0
    for path in paths:
        sizes, part_items, part_supports = _read_part(path, settings.column, attributes)
        end = start + len(sizes)
        offsets[start + 1 : end + 1] = offsets[start] + np.cumsum(sizes, dtype=np.intp)
        items[offsets[start] : offsets[end]] = part_items
        supports[start:end] = part_supports
        start = end
    return context, settings.kind, (as_sets(offsets, items[: offsets[-1]]), supports)


def _sizes(paths: list[Path]) -> tuple[int, int]:
    """The concepts in some parts, and their intents' entries, where an empty intent has one."""
    import pyarrow.parquet as pq

    n_concepts = n_entries = 0
    for footer in map(pq.read_metadata, paths):
        n_concepts += footer.num_rows
        groups = map(footer.row_group, range(footer.num_row_groups))
        n_entries += sum(group.column(0).num_values for group in groups)
    return n_concepts, n_entries


def _read_part(
    path: Path, column: str, attributes: pa.Array
) -> tuple[Indices, Indices, NDArray[np.int64]]:
    """The sizes of the intents, their attributes' positions end to end, and the supports."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, read_dictionary=[f"{column}.list.element"]) as file:
            table = file.read([column, "support"])
        positions = pc.index_in(pc.list_flatten(table[column]), value_set=attributes)
        if positions.null_count:
            raise ValueError("it has an attribute that the context lacks")
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged ({error}); delete it, and run the same job again"
        ) from error
    sizes = pc.list_value_length(table[column])
    return sizes.to_numpy(), positions.to_numpy(), table["support"].to_numpy()
