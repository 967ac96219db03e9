"""`fcars rules`."""

from itertools import chain
from operator import attrgetter
from pathlib import Path

import click

from fcars.cli._options import (
    context_input,
    jsonl_option,
    min_support_option,
    n_jobs_option,
    out_option,
    progress_option,
)
from fcars.cli._output import check_table_out, write_rows
from fcars.fca._context import Context
from fcars.fca._rules import COLUMNS


@click.command("rules")
@context_input
@min_support_option
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="The least confidence. The default, 1, gives only the implications.",
)
@out_option()
@jsonl_option
@n_jobs_option
@progress_option
def command(
    context: Context,
    min_support: float,
    min_confidence: float,
    out: Path | None,
    jsonl: bool,
    n_jobs: int,
    progress: bool,
) -> None:
    """List the rules from which all others follow.

    First come the implications, which hold without exception (the Duquenne-Guigues basis). With
    --min-confidence below 1, the association rules follow (the Luxenburger basis).

    \b
    Examples:
      fcars rules animals.cxt --min-support 1
      fcars rules retail.dat.gz --min-support 100 --min-confidence 0.8 --out rules.csv
    """
    check_table_out(out)
    bases = [context.implications(min_support, n_jobs=n_jobs, progress=progress)]
    if min_confidence != 1:
        lattice = context.lattice(min_support, n_jobs=n_jobs, progress=progress)
        bases.append(lattice.rules(min_confidence))
    write_rows(COLUMNS, map(attrgetter(*COLUMNS), chain(*bases)), out, jsonl)
