"""The arguments and flags that several commands share."""

import csv
import functools
import sys
import warnings
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import click

from fcars._native.names import quoted
from fcars.cli._target import cleaned_labels
from fcars.fca._context import Context
from fcars.formats import FORMATS, Source, read, read_frame

Command = Callable[..., None]


class _Support(click.ParamType):  # type: ignore[type-arg]  # generic only in newer click
    """Keeps 1 and 1.0 apart: one object, and all of them."""

    name = "count|share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            if str(value).isdecimal():
                return int(value)
            if 0 <= float(value) <= 1:
                return float(value)
        except ValueError:
            pass
        self.fail(f"{value!r} is neither a number of objects nor a share from 0 to 1", param, ctx)


def _checked_n_jobs(ctx: click.Context, param: click.Parameter, n_jobs: int) -> int:
    if n_jobs == 0:
        raise click.BadParameter("n_jobs must be a number of threads, or -1 for all cores")
    return n_jobs


file_argument = click.argument("file", type=click.Path())
format_option = click.option(
    "--format",
    metavar="NAME",
    help=f"The file's format, if its name does not tell it: {', '.join(FORMATS)}.",
)
min_support_option = click.option(
    "--min-support",
    type=_Support(),
    default=0,
    help="The fewest objects to keep: a number such as 100, or a share such as 0.05.",
)
required_support_option = click.option(
    "--min-support",
    type=_Support(),
    required=True,
    help="The fewest objects to keep: a number such as 100, or a share such as 0.05.",
)
top_option = click.option(
    "--top", type=click.IntRange(min=0), metavar="K", help="List only the first K in sorted order."
)
n_jobs_option = click.option(
    "--n-jobs",
    type=int,
    default=-1,
    callback=_checked_n_jobs,
    help="Threads to use. The default, -1, is all cores.",
)
progress_option = click.option(
    "--progress/--no-progress",
    default=lambda: sys.stderr.isatty(),
    help="Show a bar on standard error. The default is to show it in a terminal.",
)
extents_option = click.option("--extents", is_flag=True, help="List each concept's objects too.")
jsonl_option = click.option("--jsonl", is_flag=True, help="Write JSON Lines.")


def out_option(help: str = "A .csv or .jsonl file to write.") -> Callable[[Command], Command]:
    """Add `--out`, as a `Path` or None."""
    return click.option("--out", type=click.Path(path_type=Path), help=help)


def _column_names(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str]:
    names = [] if text is None else next(csv.reader([text], skipinitialspace=True), [])
    if text is not None and len(names) < 2:
        raise click.BadParameter("give two names with a comma between, as in order,product")
    return names


def source_options(command: Command) -> Command:
    """Add FILE, `--format` and the flags that say what the file means, all as one `source`."""

    @file_argument
    @format_option
    @click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16, if not UTF-8.")
    @click.option(
        "--no-header", is_flag=True, help="The first row is data. Columns are named 1, 2, ..."
    )
    @click.option("--drop", metavar="COLUMN", multiple=True, help="Leave a column out. Repeatable.")
    @click.option(
        "--nominal", metavar="COLUMN", multiple=True, help="Read as categories. Repeatable."
    )
    @click.option("--sheet", metavar="NAME", help="The sheet to read, if several hold a table.")
    @click.option(
        "--day-first/--month-first", default=None, help="How to read dates such as 01/02/2024."
    )
    @click.option(
        "--last-year", type=int, metavar="YEAR", help="The latest that two digits can mean."
    )
    @click.option(
        "--skip-row",
        "skip_rows",
        type=int,
        metavar="N",
        multiple=True,
        help="Leave out line N. Repeatable.",
    )
    @functools.wraps(command)
    def with_source(file: str, **options: Any) -> None:
        said = {
            field.name: options[field.name] for field in fields(Source) if field.name in options
        }
        # Those two are the command's too.
        for name in said.keys() - {"n_jobs", "progress"}:
            del options[name]
        said["missing"] = said.get("missing") or None
        command(source=Source(file, **said), **options)

    return with_source


def context_input(command: Command) -> Command:
    """Add FILE and the flags for reading it, and pass the command the `context` that they give."""

    @source_options
    @click.option(
        "--columns",
        metavar="OBJECT,ATTRIBUTE",
        callback=_column_names,
        help="Read these columns of a long table as pairs. Several may name the object.",
    )
    @click.option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        help="In baskets and long tables, a cell that stands for no name. Repeatable.",
    )
    @click.option(
        "--names/--no-names", default=None, help="Whether baskets begin with their names."
    )
    @click.option(
        "--fill-down", is_flag=True, help="A line with no object belongs to the one above it."
    )
    @click.option("--scale", is_flag=True, help="Scale a many-valued table into a context.")
    @functools.wraps(command)
    def with_context(source: Source, format: str | None, scale: bool, **options: Any) -> None:
        context = _scaled(source, format) if scale else Context(read(source, format))
        source.release()
        say_notes(source)
        command(context=context, **options)

    return with_context


class Labelled(NamedTuple):
    """A many-valued table, as pandas' frame of features and series of targets."""

    X: Any
    y: Any
    #: The file and the target's column, for messages.
    place: str
    source: Source
    #: With the target, and with a column that is dropped but that `--by` names.
    table: Any

    def column(self, name: str) -> Any:
        """The column that an option names, in any letter case."""
        return self.table.iloc[:, self.source.find(name, [*map(str, self.table.columns)])]


def labelled_input(command: Command) -> Command:
    """Add FILE, `--target` and the flags for reading, and pass the command its `data`."""

    @source_options
    @click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
    @functools.wraps(command)
    def with_data(source: Source, format: str | None, target: str, **options: Any) -> None:
        source.needs, by = [target], options.get("by")
        aside = [name for name in source.drop if name == by]
        source.drop = [name for name in source.drop if name != by]
        table = _read_many_valued(source, format)
        say_notes(source)
        name = table.columns[source.find(target, [*map(str, table.columns)])]
        if table.shape[1] == 1:
            raise ValueError(
                f"{source.path}: the table has no column to predict {quoted(name)} from"
            )
        if str(name).casefold() not in map(str.casefold, source.nominal):
            table[name] = cleaned_labels(table[name])
        if n_missing := int(table[name].isna().sum()):
            warnings.warn(f"rows with no {quoted(name)} are left out: {n_missing:,}", stacklevel=1)
            table = table[table[name].notna()]
        place = f"{source.path}, column {quoted(name)}"
        data = Labelled(table, table[name], place, source, table)
        X = table.drop(columns=[name, *(data.column(each).name for each in aside)])
        command(data=data._replace(X=X), **options)

    return with_data


def _scaled(source: Source, format: str | None) -> Context:
    table = with_calendar_numbers(_read_many_valued(source, format))

    from fcars.learn.scaling import ConceptualScaler

    scaler = ConceptualScaler()
    try:
        scaled = scaler.fit_transform(table)
    except TypeError as error:
        raise ValueError(f"{source.path}: {error}") from None
    return Context(
        scaled, table.index if table.index.is_unique else None, scaler.get_feature_names_out()
    )


def _read_many_valued(source: Source, format: str | None) -> Any:
    """Read a table, and say which column, if any, was taken for the objects' names."""
    table = read_frame(source, format)
    if 0 in table.shape:
        lacking = "columns" if len(table) else "rows"
        raise ValueError(f"{source.path}: the table has no {lacking} of data")
    if table.index.name:
        source.notes.append(f"Column {quoted(table.index.name)} names the objects.")
    return table


def say_notes(source: Source) -> None:
    for note in source.notes:
        click.echo(note, err=True)


def with_calendar_numbers(table: Any) -> Any:
    """A pandas frame with its dates as numbers, for models that would take them for categories."""
    from fcars.tables.dates import as_calendar_numbers

    table = table.copy(deep=False)
    for name, column in table.items():
        if column.dtype.kind == "M":
            table[name] = as_calendar_numbers(column)
    return table
