"""All that is known of a file format."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fcars._native.records import NamedTable
from fcars.formats._source import Source

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Format:
    #: For ``format=``. It is also the extension.
    name: str
    read: Callable[[Source], NamedTable]
    write: Callable[[NamedTable, Path], None] | None
    #: Reads a many-valued table, if the format can hold one.
    read_frame: Callable[[Source], pd.DataFrame] | None = None
    #: Leaves out the names, in a format that holds them only as notes.
    write_bare: Callable[[NamedTable, Path], None] | None = None
    aliases: tuple[str, ...] = ()
    #: A pattern for how its files begin. It never overrules the name, but words the error.
    signature: bytes | None = None
    is_compressed: bool = False
    #: The fields of `Source` that `read` heeds, beside the encoding.
    options: tuple[str, ...] = ()

    def begins(self, head: bytes) -> bool:
        return self.signature is not None and re.match(self.signature, head) is not None
