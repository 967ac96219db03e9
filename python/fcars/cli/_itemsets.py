"""`fcars itemsets`."""

import sys
from collections.abc import Iterable
from typing import Any

import click
import numpy as np

from fcars._native.records import ConceptArrays
from fcars._native.sets import as_sets, concatenate, take
from fcars.baskets._itemsets import COLUMNS, KINDS, itemset_arrays
from fcars.cli._folders import file_or_folder, folder_options
from fcars.cli._options import (
    context_input,
    jsonl_option,
    n_jobs_option,
    progress_option,
    required_support_option,
    top_option,
)
from fcars.cli._output import check_table_out, write_columns
from fcars.fca._context import Context


@click.command("itemsets")
@context_input
@required_support_option
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="frequent",
    help="Which sets to list. The default is all frequent ones.",
)
@click.option("--max-size", type=click.IntRange(min=0), help="The most attributes in a set.")
@click.option("--count", is_flag=True, help="Print the number of itemsets alone.")
@click.option(
    "--sort", type=click.Choice(["support", "size"]), help="List the highest of this first."
)
@top_option
@folder_options
@jsonl_option
@n_jobs_option
@progress_option
def command(
    context: Context,
    count: bool,
    sort: str | None,
    top: int | None,
    out: str | None,
    jsonl: bool,
    scheduler: str | None,
    **search: Any,
) -> None:
    """List, count or save frequent sets of attributes.

    Itemsets are written as they are found, in bounded memory, unless all are to be sorted. --top
    alone sorts by support. A run into a folder can be killed: the same command resumes it.

    \b
    Examples:
      fcars itemsets retail.dat.gz --min-support 0.01 --top 20
      fcars itemsets retail.dat.gz --min-support 100 --kind maximal --sort size
      fcars itemsets mushroom.dat --min-support 400 --count
      fcars itemsets mushroom.dat --min-support 400 --out results
    """
    file, folder = file_or_folder(out, jsonl, scheduler)
    is_sorted = sort is not None or top is not None
    if count and (out or is_sorted):
        raise click.UsageError("--count prints the number alone; leave out --out, --sort and --top")
    if is_sorted and folder is not None:
        raise click.UsageError("a folder is not sorted; with --sort or --top, name a .csv file")

    if count:
        click.echo(context.count_itemsets(**search))
        return
    if folder is not None:
        from fcars.batch import write_itemsets

        n_itemsets = write_itemsets(context, folder, scheduler=scheduler, **search)
        click.echo(f"{n_itemsets:,} itemsets are in {folder}", err=True)
        return
    check_table_out(file)
    # A bar would be torn apart by rows on the same screen.
    search["progress"] &= out is not None or is_sorted or not sys.stdout.isatty()
    is_whole = is_sorted and top is None
    found = [context.itemsets(**search)] if is_whole else context.iter_itemsets(**search)
    batches: Iterable[ConceptArrays] = map(itemset_arrays, found)
    if is_sorted:
        batches = [_best(batches, sort or "support", top)]
    write_columns(COLUMNS, context.attributes, batches, file, jsonl)


def _best(batches: Iterable[ConceptArrays], by: str, k: int | None) -> ConceptArrays:
    sets, supports = as_sets([0], []), np.zeros(0, np.int64)
    for more_sets, more_supports in batches:
        sets, supports = concatenate(sets, more_sets), np.concatenate((supports, more_supports))
        keys = -np.diff(sets[0]), -supports
        order = np.lexsort(keys if by == "support" else keys[::-1])[:k]
        sets, supports = take(sets, order), supports[order]
    return sets, supports
