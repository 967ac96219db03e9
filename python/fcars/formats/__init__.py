"""Files to plain tables and back: one private module to a format."""

from fcars.formats._dispatch import (
    FORMATS,
    column_titles,
    holds_text,
    read,
    read_batches,
    read_frame,
    read_table,
    write,
)
from fcars.formats._source import Source

__all__ = [
    "FORMATS",
    "Source",
    "column_titles",
    "holds_text",
    "read",
    "read_batches",
    "read_frame",
    "read_table",
    "write",
]
