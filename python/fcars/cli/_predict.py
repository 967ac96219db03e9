"""`fcars predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from fcars._extras import needs_extra
from fcars.cli._options import out_option, progress_option, say_notes, source_options
from fcars.formats import Source


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@source_options
@click.option(
    "--id", "ids", metavar="COLUMN", multiple=True, help="Copy a column to the output. Repeatable."
)
@click.option(
    "--reasons",
    type=click.IntRange(0, 200),
    default=0,
    metavar="K",
    help="Name the K columns that count most against each row, and what about each did.",
)
@click.option("--exposure", metavar="COLUMN", help="For counts, what to multiply each rate by.")
@out_option("A .csv, .jsonl or .parquet file to write.")
@progress_option
def command(
    model_file: Path,
    source: Source,
    format: str | None,
    ids: tuple[str, ...],
    reasons: int,
    exposure: str | None,
    out: Path | None,
    progress: bool,
) -> None:
    """Score a table with a model that `fit` saved.

    It writes a row for each row of FILE, in the same order. FILE needs only the columns that the
    model uses, and may be larger than memory. At the end it counts the cells that were missing,
    or that held a new category.

    \b
    Examples:
      fcars predict churn.json new.csv --id customer --reasons 3 --out scores.csv
      fcars predict claims.json policies/ --exposure years --out expected.parquet
    """
    with needs_extra("io", "fcars predict"):
        from fcars.cli._batch_output import check_out, write_batches
        from fcars.cli._scoring import FileReader, predictions
    from tqdm import tqdm

    from fcars.learn.rules import load_model

    check_out(out)
    model = load_model(model_file)
    if exposure and not model._is_poisson:
        raise ValueError(f"--exposure is for a model of counts, and {model_file} is none")
    reader = FileReader(model._scorer(), source, format, ids, exposure)

    def scored() -> Iterator[Any]:
        with tqdm(unit=" rows", unit_scale=True, leave=False, disable=not progress) as bar:
            for part in reader:
                yield predictions(model, part, reasons)
                bar.update(part.batch.n_rows)

    write_batches(scored(), out)
    say_notes(source)
    click.echo("\n".join(reader.summary()), err=True)
