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

_OPTIONS = {
    "the best rules": {"alpha", "max_size", "conclusion"},
    "--bases": {"min_support", "min_confidence"},
    "--all": {"min_support", "min_confidence", "min_lift", "max_size", "max_conclusion_size"}
    | {"premise", "conclusion", "drop_redundant"},
}


@click.command("rules")
@context_input
@click.option("--all", "is_all", is_flag=True, help="List every rule within the thresholds.")
@click.option("--bases", is_flag=True, help="List the rules from which all others follow.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The accepted chance that any best rule is only chance. The default is 0.05.",
)
@min_support_option
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="The least confidence. The default is 0.5, or with --bases 1.",
)
@click.option("--min-lift", type=click.FloatRange(min=0), help="With --all: the least lift.")
@click.option(
    "--max-size",
    type=click.IntRange(min=0),
    help="The most attributes in a rule. For the best, 3 by default.",
)
@click.option(
    "--max-conclusion-size",
    type=click.IntRange(min=1),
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
    help="Allow only this attribute in conclusions. Repeat it for more.",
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
    bases: bool,
    sort: str | None,
    top: int | None,
    out: Path | None,
    jsonl: bool,
    n_jobs: int,
    progress: bool,
    **limits: Any,
) -> None:
    """List the association rules that are most worth reading, or all, or their bases.

    With no option, these are up to 20 rules that chance does not explain; --top sets the number.

    --all, or --min-support alone, lists every rule with enough support and confidence,
    untested. There, --top sorts by leverage.

    --bases lists the implications, which hold without exception (the Duquenne-Guigues basis). With
    --min-confidence below 1, the rules between neighbouring concepts follow (the Luxenburger
    basis). --min-support 0 adds the implications that no object is an example of.

    \b
    Examples:
      fcars rules orders.csv --columns order,item --top 20
      fcars rules retail.dat.gz --conclusion 38
      fcars rules retail.dat.gz --all --min-support 100 --sort lift --out rules.csv
      fcars rules animals.cxt --bases
    """
    check_table_out(out)
    limits = {name: value for name, value in limits.items() if _is_given(name)}
    if bases and is_all:
        raise click.UsageError("give either --all or --bases")
    kind = (
        "--bases" if bases else "--all" if is_all or "min_support" in limits else "the best rules"
    )
    for name in limits.keys() - _OPTIONS[kind]:
        others = " or ".join(other for other, names in _OPTIONS.items() if name in names)
        raise click.UsageError(f"--{name.replace('_', '-')} is only for {others}")
    for side in limits.keys() & {"premise", "conclusion"}:
        limits[side] = _attributes(context, limits[side])
    run: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    is_sorted = sort is not None or top is not None
    batches: Iterable[Rules]
    if kind == "--all":
        if not limits.get("min_support"):
            raise click.UsageError("--all needs --min-support, such as 100 or 0.01")
        if not is_all:
            click.echo(
                "With --min-support, all rules above it count, untested. For only those that "
                "chance does not explain, leave it out; for implications, add --bases.",
                err=True,
            )
        # A bar would be torn apart by rows on the same screen.
        run["progress"] &= out is not None or is_sorted or not sys.stdout.isatty()
        if is_sorted and top is None:
            batches = [context.association_rules(**limits, **run)]
        else:
            batches = context.iter_association_rules(**limits, **run)
    elif bases:
        support, confidence = limits.get("min_support", 1), limits.get("min_confidence", 1)
        batches = [context.implications(support, **run)]
        if confidence != 1:
            batches.append(context.lattice(support, **run).rules(confidence))
    else:
        batches = [context.best_rules(20 if top is None else top, **limits, **run)]
        is_sorted = sort is not None
        if top != 0 and not batches[0]:
            click.echo("No rule stands out from chance. --min-support lists them all.", err=True)
    if is_sorted:
        batches = _best(batches, sort or "leverage", top)
    columns = (
        (*rule_sides(rules), *(getattr(rules, values) for values in MEASURES.values()))
        for rules in batches
    )
    write_columns([*COLUMNS[:2], *MEASURES], context.attributes, columns, out, jsonl)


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
