"""`fcars factorize`."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import click

from fcars.cli._options import (
    context_input,
    extents_option,
    jsonl_option,
    n_jobs_option,
    out_option,
    progress_option,
)
from fcars.cli._output import check_table_out, write_rows
from fcars.factors._factorization import Factorization, factor_record
from fcars.factors._factorize import METHODS, factorize
from fcars.fca._context import Context

_Rows = Iterator[tuple[Hashable, ...]]
_FILE = click.Path(path_type=Path)


@click.command("factorize")
@context_input
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="grecond",
    show_default=True,
    help="The published algorithm, a longer search for fewer factors, or one that forgives noise.",
)
@click.option(
    "--coverage", type=float, default=1.0, help="Stop once this share of the crosses is covered."
)
@click.option("--max-factors", type=int, help="Stop at this many factors.")
@click.option(
    "--extra-cost",
    type=float,
    default=1.0,
    help="For --method tolerant: how many missed crosses are as bad as one extra.",
)
@click.option("--max-attributes", type=int, help="The most attributes of a factor.")
@click.option("--max-factors-per-object", type=int, help="The most factors of an object.")
@click.option("--fewest-assignments", is_flag=True, help="Give each object as few as cover it.")
@click.option("--object-factors", type=_FILE, help="Write the pairs of object and factor here.")
@click.option("--factor-attributes", type=_FILE, help="Write those of factor and attribute here.")
@click.option("--wrong-cells", type=_FILE, help="Write the missed and the extra cells here.")
@extents_option
@out_option()
@jsonl_option
@n_jobs_option
@progress_option
def command(context: Context, extents: bool, out: Path | None, jsonl: bool, **search: Any) -> None:
    """Find few factors that together cover the crosses.

    Each row is a factor, and the first is number 0. Its gain is the number of crosses that no
    earlier factor covers, and its coverage the share of all crosses covered so far.

    \b
    Examples:
      fcars factorize mushroom.dat.gz --coverage 0.95
      fcars factorize permissions.csv --format pairs --method compact --extents
      fcars factorize grants.csv --format pairs --method tolerant --wrong-cells suspect.csv
      fcars factorize survey.xlsx --scale --max-factors 10 --out factors.csv
    """
    tables = {name: path for name in _TABLES if (path := search.pop(name))}
    for path in (out, *tables.values()):
        check_table_out(path)
    factors = factorize(context, **search)
    for name, path in tables.items():
        header, rows_of = _TABLES[name]
        write_rows(header, rows_of(context, factors), path, jsonl=False)
    rows = (
        (factor.intent, factor.support, gain, coverage, *([factor.extent] if extents else []))
        for factor, gain, coverage in zip(
            factors, factor_record(factors).gains, factors.coverage, strict=True
        )
    )
    columns = ["intent", "support", "gain", "coverage", *(["extent"] if extents else [])]
    write_rows(columns, rows, out, jsonl)
    if factors.lower_bound is not None:
        click.echo(f"No exact cover has fewer than {factors.lower_bound:,} factors.", err=True)
    if search["method"] == "tolerant":
        wrong = f"missed crosses: {factors.missed.nnz:,}; extra cells: {factors.extra.nnz:,}"
        click.echo(f"Factors: {len(factors):,}; {wrong}.", err=True)


def _object_factors(context: Context, factors: Factorization) -> _Rows:
    pairs = zip(*factors.extents.T.tocsr().nonzero(), strict=True)
    return ((context.objects[row], factor) for row, factor in pairs)


def _factor_attributes(context: Context, factors: Factorization) -> _Rows:
    return ((number, name) for number, factor in enumerate(factors) for name in factor.intent)


def _wrong_cells(context: Context, factors: Factorization) -> _Rows:
    for kind, cells in (("missed", factors.missed), ("extra", factors.extra)):
        for row, column in zip(*cells.nonzero(), strict=True):
            yield context.objects[row], context.attributes[column], kind


_TABLES = {
    "object_factors": (["object", "factor"], _object_factors),
    "factor_attributes": (["factor", "attribute"], _factor_attributes),
    "wrong_cells": (["object", "attribute", "kind"], _wrong_cells),
}
