"""`fcars report`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fcars._extras import needs_extra
from fcars._native.names import visible
from fcars.cli._learning import (
    checked_amounts,
    exposure_option,
    naming_flags,
    warn_of_zeros,
    weight_options,
)
from fcars.cli._model_output import check_report_out
from fcars.cli._options import jsonl_option, say_notes, source_options
from fcars.cli._output import print_aligned, write_rows
from fcars.formats import Source


@click.command("report")
@click.argument("model_file", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@source_options
@click.option("--target", required=True, metavar="COLUMN", help="What really happened.")
@click.option("--by", metavar="COLUMN", help="Split the rows by it. Dates become periods.")
@exposure_option
@weight_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="An .html file for the whole report.",
)
@jsonl_option
def command(
    model_file: Path,
    source: Source,
    format: str | None,
    target: str,
    by: str | None,
    exposure: str | None,
    weight: str | None,
    weight_kind: Any,
    out: Path | None,
    jsonl: bool,
) -> None:
    """Judge a saved model on rows whose outcome is known.

    It prints how well the model predicts, and how far the rows have shifted from those of its fit
    (psi). FILE needs only the columns that the model uses, and those that you name.

    \b
    Examples:
      fcars report churn.json later.csv --target churn --by quarter --out churn.html
      fcars report claims.json policies.parquet --target claims --exposure years
    """
    check_report_out(out)
    with needs_extra("io", "fcars report"):
        from fcars.cli._outcomes import read_outcomes
        from fcars.learn.rules._report_bands import as_periods
    from fcars.learn.rules import load_model
    from fcars.learn.rules._evaluation import batch_evaluation
    from fcars.learn.rules._validation import write_report

    model = load_model(model_file)
    model.weight_kind = weight_kind or model.weight_kind
    if exposure and not model._is_poisson:
        raise ValueError(f"--exposure is for a model of counts, and {model_file} is none")
    named = {"by": by, "weight": weight, "exposure": exposure}
    batch, y, columns, summary = read_outcomes(model, source, format, target, named)
    groups = columns.pop("by", None)
    amounts = {option: checked_amounts(column, source) for option, column in columns.items()}
    with naming_flags():
        found = batch_evaluation(
            model, batch, y, groups, amounts.get("weight"), amounts.get("exposure")
        )
    if out is not None:
        write_report(found, out)
    if found.by is not None:
        found = replace(found, by=as_periods(found.by))
    frame = found.frame(has_lines=False)
    say_notes(source)
    click.echo("\n".join(summary), err=True)
    if model._is_poisson and not exposure:
        click.echo("With no --exposure, each row is taken as one unit of it.", err=True)
    warn_of_zeros({columns[option].name: values for option, values in amounts.items()})
    _print(frame, jsonl)


def _print(frame: Any, jsonl: bool) -> None:
    header = [frame.index.name or "", *frame.columns]
    labels = [
        None if is_missing else str(label)
        for label, is_missing in zip(frame.index, frame.index.isna(), strict=True)
    ]
    rows = list(zip(labels, frame.itertuples(index=False), strict=True))
    if jsonl:
        titles = [header[0] if header[0] not in ("", *header[1:]) else "group", *header[1:]]
        write_rows(titles, ([label, *figures] for label, figures in rows), None, jsonl)
        return
    table = [[visible(label or "(missing)"), *map(_figure, figures)] for label, figures in rows]
    table.insert(0, [*map(visible, header)])
    # A single row is wide, and reads better from top to bottom.
    print_aligned(table if frame.index.name else list(zip(*table, strict=True)))


def _figure(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if math.isnan(value):
        return ""
    return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:,.4f}"
