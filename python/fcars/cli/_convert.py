"""`fcars convert`."""

import shutil
import sys
import tempfile
from pathlib import Path

import click

from fcars.cli._options import context_input, n_jobs_option, out_option
from fcars.fca._context import Context


@click.command("convert")
@context_input
@click.argument(
    "target", required=False, type=click.Path(dir_okay=False, writable=True, path_type=Path)
)
@out_option("The file to write: another way to give TARGET.")
@click.option("--to", metavar="NAME", help="The format to write, if the name does not tell it.")
@click.option("--bare", is_flag=True, help="In dat and mtx, leave out the notes that hold names.")
@n_jobs_option
def command(
    context: Context, target: Path | None, out: Path | None, to: str | None, bare: bool, n_jobs: int
) -> None:
    """Save a context in another format.

    With no TARGET it goes to standard output, as CSV unless --to says otherwise.

    \b
    Examples:
      fcars convert animals.cex animals.xlsx
      fcars convert survey.csv survey.cxt --scale
      fcars convert retail.dat.gz retail.csv.gz --to pairs
    """
    if target and out:
        raise click.UsageError("give the file to write once, as TARGET or as --out")
    if path := target or out:
        context.write(path, to, names=not bare)
        return
    with tempfile.TemporaryDirectory() as folder:
        context.write(path := Path(folder, "output"), to or "csv", names=not bare)
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    sys.stdout.flush()
