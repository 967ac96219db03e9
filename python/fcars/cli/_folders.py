"""The options of the commands that can fill a result folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from fcars.cli._output import names_a_file

Command = TypeVar("Command", bound=Callable[..., Any])


def folder_options(command: Command) -> Command:
    """Add `scheduler`, and `out` as text, since a Path would drop one of a URL's slashes."""
    out = click.option(
        "--out",
        type=click.Path(),
        help="A folder or URL for Parquet parts, or a .csv or .jsonl file.",
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Fill the folder on this Dask cluster."
    )
    return out(scheduler(command))


def file_or_folder(
    out: str | None, jsonl: bool, scheduler: str | None
) -> tuple[Path | None, str | None]:
    """What `--out` names. The other of the two is None."""
    if out is not None and not jsonl and not names_a_file(Path(out)):
        return None, out
    if out is not None and "://" in out:
        raise click.UsageError("a URL can only be a folder of Parquet parts")
    if scheduler is not None:
        raise click.UsageError("--scheduler needs a folder to fill; add --out FOLDER")
    return None if out is None else Path(out), None
