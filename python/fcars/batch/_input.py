"""The context of a result folder: its stored form and its hash."""

from __future__ import annotations

import hashlib
import io
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.sets import as_sets
from fcars._native.stored import restoring
from fcars.batch._names import from_json, to_json
from fcars.fca._context import Context, table_of

_HEADER = b'{"attributes": %s, "n_attributes": %d, "objects": %s, "version": 1}'


@dataclass
class Input:
    """A JSON header and the cells. Folders know their input by these bytes, so they are frozen."""

    arrays: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, context: Context) -> Input:
        cells, objects, attributes = table_of(context)
        n_objects, n_attributes = cells.shape
        fields = to_json(attributes), n_attributes, to_json(objects)
        header = np.frombuffer(_HEADER % fields, np.uint8)
        if 8 * cells.n_ones > n_objects * n_attributes:
            return cls({"header": header, "bits": np.packbits(cells.to_cells(), axis=1)})
        offsets, items = as_sets(*cells.to_sets())
        return cls({"header": header, "items": items, "offsets": offsets})

    @classmethod
    def load(cls, archive: bytes) -> Input:
        return cls(dict(np.load(io.BytesIO(archive), allow_pickle=False)))

    def dump(self) -> bytes:
        """An .npz archive, which unlike a pickle runs no code when it is opened."""
        archive = io.BytesIO()
        np.savez(archive, **self.arrays)  # type: ignore[arg-type]
        return archive.getvalue()

    @cached_property
    def sha256(self) -> str:
        sha256 = hashlib.sha256()
        for key, array in self.arrays.items():
            sha256.update(f"{key}{array.shape}".encode())
            sha256.update(array.ravel().data)
        return sha256.hexdigest()

    def context(self) -> Context:
        arrays, fields = self.arrays, json.loads(self.arrays["header"].tobytes())
        with restoring(fields, "context", 1):
            width = fields["n_attributes"]
            if "bits" in arrays:
                cells = CoreContext.from_cells(np.unpackbits(arrays["bits"], axis=1, count=width))
            else:
                cells = CoreContext.from_sets(as_sets(arrays["offsets"], arrays["items"]), width)
            return Context(cells, from_json(fields["objects"]), from_json(fields["attributes"]))
