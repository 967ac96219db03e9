"""`fcars concepts`."""

import sys
from typing import Any

import click

from fcars.cli._folders import file_or_folder, folder_options
from fcars.cli._options import (
    context_input,
    extents_option,
    jsonl_option,
    min_support_option,
    n_jobs_option,
    progress_option,
)
from fcars.cli._output import write_concept_rows
from fcars.fca._context import Context


@click.command("concepts")
@context_input
@min_support_option
@click.option(
    "--max-intent-size", type=click.IntRange(min=0), help="The most attributes in a concept."
)
@click.option("--count", is_flag=True, help="Print the number of concepts alone.")
@extents_option
@folder_options
@jsonl_option
@n_jobs_option
@progress_option
def command(
    context: Context,
    count: bool,
    extents: bool,
    out: str | None,
    jsonl: bool,
    scheduler: str | None,
    **search: Any,
) -> None:
    """List, count or save a context's concepts.

    Concepts are written as they are found, in bounded memory. A run into a folder can be
    killed at any time: the same command resumes it.

    \b
    Examples:
      fcars concepts animals.cxt --extents
      fcars concepts retail.dat.gz --min-support 100 --count
      fcars concepts retail.dat.gz --min-support 0.001 --jsonl | head
      fcars concepts chess.dat --min-support 600 --out results
      fcars concepts chess.dat --out s3://bucket/results --scheduler tcp://127.0.0.1:8786
    """
    file, folder = file_or_folder(out, jsonl, scheduler)
    if count and (out or extents):
        raise click.UsageError("--count prints the number alone; leave out --out and --extents")

    if count:
        click.echo(context.count_concepts(**search))
    elif folder is not None:
        from fcars.batch import write_concepts

        n_concepts = write_concepts(context, folder, extents=extents, scheduler=scheduler, **search)
        click.echo(f"{n_concepts:,} concepts are in {folder}", err=True)
    else:
        # A bar would be torn apart by rows on the same screen.
        search["progress"] &= out is not None or not sys.stdout.isatty()
        write_concept_rows(context, context.iter_concepts(**search), file, jsonl, extents=extents)
