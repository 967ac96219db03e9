"""`fcars rules`."""

import sys
from collections.abc import Hashable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from fcars._native.names import Names
from fcars.baskets._rules import COLUMNS, MEASURES, Rules, joined, rule_sides
from fcars.cli._options import (
    context_input,
    jsonl_option,
    min_support_option,
    n_jobs_option,
    out_option,
    progress_option,
    top_option,
)
from fcars.cli._output import check_table_out, write_columns
from fcars.fca._context import Context


@click.command("rules")
@context_input
@click.option("--all", "is_all", is_flag=True, help="List every association rule, not the bases.")
@min_support_option
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="The least confidence. The default is 1, for implications only, or with --all 0.5.",
)
@click.option("--min-lift", type=click.FloatRange(min=0), help="With --all: the least lift.")
@click.option(
    "--max-size", type=click.IntRange(min=0), help="With --all: the most attributes in a rule."
)
@click.option(
    "--max-conclusion-size",
    type=click.IntRange(min=1),
    default=1,
    help="With --all: the most attributes in a conclusion. The default is 1.",
)
@click.option(
    "--premise",
    metavar="NAME",
    multiple=True,
    help="With --all: allow only this attribute in premises. Repeat it for more.",
)
@click.option(
    "--conclusion",
    metavar="NAME",
    multiple=True,
    help="With --all: allow only this attribute in conclusions. Repeat it for more.",
)
@click.option(
    "--drop-redundant",
    is_flag=True,
    help="With --all: drop a rule that a shorter one matches in confidence.",
)
@click.option("--sort", type=click.Choice(list(MEASURES)), help="List the best by this first.")
@top_option
@out_option()
@jsonl_option
@n_jobs_option
@progress_option
def command(
    context: Context,
    is_all: bool,
    min_support: float,
    min_confidence: float,
    sort: str | None,
    top: int | None,
    out: Path | None,
    jsonl: bool,
    n_jobs: int,
    progress: bool,
    **limits: Any,
) -> None:
    """List association rules: all, or those from which all follow.

    --all lists every rule with enough support and confidence. --top alone sorts by lift.

    Without --all, the rules that follow from others are left out. First come the implications,
    which hold without exception (the Duquenne-Guigues basis). With --min-confidence below 1, the
    rules between neighbouring concepts follow (the Luxenburger basis).

    \b
    Examples:
      fcars rules retail.dat.gz --all --min-support 100 --sort lift --top 20
      fcars rules retail.dat.gz --all --min-support 100 --conclusion 38
      fcars rules animals.cxt --min-support 1
      fcars rules retail.dat.gz --min-support 100 --min-confidence 0.8 --out rules.csv
    """
    check_table_out(out)
    is_sorted = sort is not None or top is not None
    batches: Iterable[Rules]
    if is_all:
        if not min_support:
            raise click.UsageError("--all needs --min-support, such as 100 or 0.01")
        if _is_given("min_confidence"):
            limits["min_confidence"] = min_confidence
        for side in ("premise", "conclusion"):
            limits[side] = _attributes(context, limits[side]) if limits[side] else None
        # A bar would be torn apart by rows on the same screen.
        progress &= out is not None or is_sorted or not sys.stdout.isatty()
        limits |= {"n_jobs": n_jobs, "progress": progress}
        if is_sorted and top is None:
            batches = [context.association_rules(min_support, **limits)]
        else:
            batches = context.iter_association_rules(min_support, **limits)
    else:
        if name := next(filter(_is_given, limits), None):
            raise click.UsageError(f"--{name.replace('_', '-')} needs --all")
        bases = [context.implications(min_support, n_jobs=n_jobs, progress=progress)]
        if min_confidence != 1:
            lattice = context.lattice(min_support, n_jobs=n_jobs, progress=progress)
            bases.append(lattice.rules(min_confidence))
            if sys.stderr.isatty():
                click.echo("Rules that follow from these are left out; --all lists them.", err=True)
        batches = [reduce(joined, bases)]
    if is_sorted:
        batches = _best(batches, sort or "lift", top)
    measures = list(MEASURES) if is_all else COLUMNS[2:]
    columns = (
        (*rule_sides(rules), *(getattr(rules, MEASURES[name]) for name in measures))
        for rules in batches
    )
    write_columns([*COLUMNS[:2], *measures], context.attributes, columns, out, jsonl)


def _is_given(parameter: str) -> bool:
    source = click.get_current_context().get_parameter_source(parameter)
    return source is not ParameterSource.DEFAULT


def _attributes(context: Context, typed: Iterable[str]) -> list[Hashable]:
    """The attributes that are spelled so. Those of a file can be numbers."""
    spellings = Names(map(str, context.attributes), context.shape[1], "attribute")
    try:
        return [context.attributes[position] for position in spellings.find(typed)]
    except KeyError as error:
        raise ValueError(error.args[0]) from None


def _best(batches: Iterable[Rules], by: str, k: int | None) -> list[Rules]:
    """One batch with the best of all, if there are any."""
    best: list[Rules] = []
    for batch in batches:
        best = [reduce(joined, [*best, batch]).best(k, by=by)]
    return best
