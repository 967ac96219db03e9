"""The stated limits on files; docs/formats.md lists them."""

from pathlib import Path

# Positions are 32-bit. Below that, only memory limits a sparse table.
MAX_SIDE = 2**31 - 1

# Formats that spell out every cell have a limit on cells, by what a cell costs to read.
MAX_CELLS = 2_000_000_000
MAX_SHEET_CELLS = 20_000_000  # xlsx

# A compressed file may unpack to any size up to the first figure, and beyond
# that to the second figure times its own size.
FREE_UNPACKED_BYTES = 64 * 2**20
MAX_UNPACK_RATIO = 200


def check_shape(
    where: Path | str, n_objects: int, n_attributes: int, *, max_cells: int | None = None
) -> None:
    """Refuse a table that is past a limit, before anything of its size is allocated."""
    for count, noun in ((n_objects, "objects"), (n_attributes, "attributes")):
        if count > MAX_SIDE:
            raise ValueError(f"{where}: {count:,} {noun} are past the limit of {MAX_SIDE:,}")
    if max_cells is not None and n_objects * n_attributes > max_cells:
        raise ValueError(
            f"{where}: {n_objects:,} by {n_attributes:,} cells are past the limit of "
            f"{max_cells:,} for this format; use a sparse one (dat, pairs or cex)"
        )


def check_unpacked(path: str, packed: int, unpacked: int) -> None:
    """Refuse a compressed file that declares a size past the limit."""
    if unpacked > max(FREE_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed):
        raise ValueError(
            f"{path}: {packed:,} bytes would unpack to {unpacked:,}, past the limit of "
            f"{FREE_UNPACKED_BYTES >> 20} MiB or {MAX_UNPACK_RATIO} times the file's size; "
            "if the file is genuine, save the table as CSV"
        )
