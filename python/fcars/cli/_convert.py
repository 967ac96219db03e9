"""`fcars convert`."""

import functools
import shutil
import sys
import tempfile
from collections.abc import Container
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from fcars.cli._model_output import check_model_out, dialect_option, save_model
from fcars.cli._options import Command, context_input, n_jobs_option, out_option
from fcars.fca._context import Context


def _or_model(convert: Command) -> Command:
    """Take a .json FILE for a saved model, before it is read as a context."""

    @functools.wraps(convert)
    def either(dialect: str | None, target: Path | None, out: Path | None, **options: Any) -> None:
        if target and out:
            raise click.UsageError("give the file to write once, as TARGET or as --out")
        if options["file"].lower().endswith(".json"):
            _convert_model(options.pop("file"), target or out, dialect, options)
        elif dialect:
            raise click.UsageError("--dialect is for a model that was saved as .json")
        else:
            convert(target=target or out, **options)

    return either


def _convert_model(
    file: str, out: Path | None, dialect: str | None, others: Container[str]
) -> None:
    ctx = click.get_current_context()
    for param in ctx.command.params:
        name = param.name or ""
        if name in others and ctx.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"{param.opts[0]} is for a context, and {file} is a model")
    if out is None:
        raise click.UsageError("name the file to write the model to, such as score.sql")
    check_model_out(out, dialect)

    from fcars.learn.rules import load_model

    save_model(load_model(file), out, dialect)


@click.command("convert")
@_or_model
@context_input
@click.argument(
    "target", required=False, type=click.Path(dir_okay=False, writable=True, path_type=Path)
)
@out_option("The file to write: another way to give TARGET.")
@click.option("--to", metavar="NAME", help="The format to write, if the name does not tell it.")
@click.option("--bare", is_flag=True, help="In dat and mtx, leave out the notes that hold names.")
@dialect_option
@n_jobs_option
def command(context: Context, target: Path | None, to: str | None, bare: bool, n_jobs: int) -> None:
    """Save a context or a model in another format.

    With no TARGET a context goes to standard output, as CSV unless --to says otherwise. A model's
    .json file becomes any file that `fit --out` writes.

    \b
    Examples:
      fcars convert animals.cex animals.xlsx
      fcars convert survey.csv survey.cxt --scale
      fcars convert retail.dat.gz retail.csv.gz --to pairs
      fcars convert churn.json churn.sql --dialect postgres
    """
    if target:
        context.write(target, to, names=not bare)
        return
    with tempfile.TemporaryDirectory() as folder:
        context.write(path := Path(folder, "output"), to or "csv", names=not bare)
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    sys.stdout.flush()
