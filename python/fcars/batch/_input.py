"""The context of a result folder: its names in Parquet, its stored form and its hash."""

import hashlib
import io
import json
from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np

from fcars._core.contexts import CoreContext
from fcars._native.names import Names
from fcars._native.sets import as_sets
from fcars._native.stored import restoring
from fcars.fca._context import Context, table_of

_SIDES = ("objects", "attributes")


def _are_integers(names: Sequence[Hashable]) -> bool:
    return all(type(name) is int and -(2**63) <= name < 2**63 for name in names)


def labels(names: Names) -> Sequence[int] | Sequence[str]:
    """Names as a Parquet column holds them: integers if all are, and otherwise text."""
    if _are_integers(names.sequence):
        return cast("Sequence[int]", names.all)
    texts = [str(name) for name in names.sequence]
    _check_distinct(texts, names.kind)
    # Raises for a lone surrogate, which Parquet cannot hold.
    "".join(texts).encode()
    return texts


def _check_distinct(names: Sequence[Hashable], kind: str) -> None:
    try:
        Names(names, len(names), kind)
    except ValueError as error:
        raise ValueError(f"once written as text, {error}") from None


def _plain(name: Hashable) -> Hashable:
    """A name that JSON gives back, though with lists for tuples."""
    if isinstance(name, tuple):
        return tuple(map(_plain, name))
    return name if isinstance(name, str | int | float | None) else str(name)


def _restored(name: Any) -> Hashable:
    return tuple(map(_restored, name)) if isinstance(name, list) else cast("Hashable", name)


def _stored_names(names: Names) -> list[Hashable] | None:
    if isinstance(names.sequence, range) and names.sequence == range(len(names.sequence)):
        return None
    plain = list(map(_plain, names.sequence))
    _check_distinct(plain, names.kind)
    # Equal contexts must hash alike, whether their default names were given or not.
    return None if plain == list(range(len(plain))) and _are_integers(plain) else plain


def _arrays(context: Context) -> dict[str, Any]:
    """A JSON header and the cells. Folders know their input by these bytes, so they are frozen."""
    cells, objects, attributes = table_of(context)
    n_objects, n_attributes = cells.shape
    header = {
        "attributes": _stored_names(attributes),
        "n_attributes": n_attributes,
        "objects": _stored_names(objects),
        "version": 1,
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    if 8 * cells.n_ones > n_objects * n_attributes:
        return arrays | {"bits": np.packbits(cells.to_cells(), axis=1)}
    offsets, items = as_sets(*cells.to_sets())
    return arrays | {"items": items, "offsets": offsets}


def digest(context: Context) -> str:
    """The SHA-256 of the cells and names."""
    sha256 = hashlib.sha256()
    for key, array in _arrays(context).items():
        sha256.update(f"{key}{array.shape}".encode())
        sha256.update(array.ravel())
    return sha256.hexdigest()


def dump(context: Context) -> bytes:
    """An .npz archive, which unlike a pickle runs no code when it is opened."""
    archive = io.BytesIO()
    np.savez(archive, **_arrays(context))
    return archive.getvalue()


def load(archive: bytes) -> Context:
    state = dict(np.load(io.BytesIO(archive), allow_pickle=False))
    state |= json.loads(state.pop("header").tobytes())
    with restoring(state, "context", 1):
        width = state["n_attributes"]
        if "bits" in state:
            cells = CoreContext.from_cells(np.unpackbits(state["bits"], axis=1, count=width))
        else:
            cells = CoreContext.from_sets(as_sets(state["offsets"], state["items"]), width)
        objects, attributes = (state[side] and map(_restored, state[side]) for side in _SIDES)
        return Context(cells, objects, attributes)
