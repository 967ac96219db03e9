"""`fcars subgroups`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from fcars.cli._learning import (
    blaming_the_table,
    max_conditions_option,
    naming_flags,
    plot_option,
    warn_of_zeros,
    weight_options,
    write_plot,
)
from fcars.cli._options import (
    Labelled,
    jsonl_option,
    labelled_input,
    min_support_option,
    n_jobs_option,
    out_option,
    progress_option,
)
from fcars.cli._output import check_table_out, text_stream, write_rows
from fcars.cli._target import as_label


def _quality(ctx: click.Context, param: click.Parameter, text: str) -> str | float:
    """A number if it is one. `subgroups` checks the names."""
    try:
        return float(text)
    except ValueError:
        return text


def _alpha(ctx: click.Context, param: click.Parameter, text: str) -> float | None:
    return None if text.lower() == "none" else click.FLOAT(text, param, ctx)


@click.command("subgroups")
@labelled_input
@click.option(
    "--positive", metavar="CLASS", help="The class to seek. Of two, the later by default."
)
@click.option(
    "--direction",
    type=click.Choice(["higher", "lower"]),
    help="The side of the overall mean to seek. By default higher, or either with a treatment.",
)
@click.option(
    "--treatment",
    metavar="COLUMN",
    help="A column of two values. Find where its effect on the target differs.",
)
@click.option(
    "--alpha",
    default="0.05",
    show_default=True,
    callback=_alpha,
    metavar="P",
    help="The greatest chance that noise gives any subgroup. With none, list the best untested.",
)
@weight_options
@click.option(
    "--top", "k", type=int, default=10, show_default=True, metavar="K", help="The most to list."
)
@max_conditions_option
@min_support_option
@click.option(
    "--quality",
    default="binomial",
    show_default=True,
    callback=_quality,
    help="binomial, wracc, or the exponent of a subgroup's share.",
)
@click.option(
    "--max-overlap",
    type=float,
    default=0.5,
    show_default=True,
    help="The largest Jaccard overlap with a better subgroup.",
)
@click.option(
    "--search",
    type=click.Choice(["auto", "exact", "beam"]),
    default="auto",
    show_default=True,
    help="A beam is quick, but can miss the best. auto is exact unless that is slow.",
)
@click.option(
    "--permutations",
    type=click.IntRange(min=1),
    metavar="N",
    help="Give p-values from N shuffles of the target with a fixed seed.",
)
@out_option()
@jsonl_option
@plot_option
@n_jobs_option
@progress_option
def command(
    data: Labelled,
    positive: str | None,
    treatment: str | None,
    weight: str | None,
    permutations: int | None,
    out: Path | None,
    jsonl: bool,
    plot: Path | None,
    **search: Any,
) -> None:
    """Find the groups of rows in which a column is unusual.

    Each subgroup is described by a few conditions on the other columns. For a class, the mean is
    its share. Only what chance does not explain is listed, and by default no group of under 5 rows.

    \b
    Examples:
      fcars subgroups customers.csv --target churn
      fcars subgroups experiment.csv --target bought --treatment arm
      fcars subgroups houses.xlsx --target price --direction lower --plot cheap.png
    """
    from fcars.learn.subgroups import subgroups
    from fcars.tables.schema import column_position

    check_table_out(out)
    if click.get_current_context().get_parameter_source("min_support") is ParameterSource.DEFAULT:
        del search["min_support"]
    X, labels = data.X, [*data.X.columns]
    for option, name in {"treatment": treatment, "sample_weight": weight}.items():
        if name is not None:
            label = labels[column_position(labels, name, option)]
            X, search[option] = X.drop(columns=label), X[label]
            labels.remove(label)
    with naming_flags(), blaming_the_table(data):
        found = subgroups(X, data.y, positive=as_label(positive, data.y), **search)
    if weight is not None:
        warn_of_zeros({search["sample_weight"].name: search["sample_weight"]})
    frame, p_values = found.to_frame(), None
    if permutations:
        running = {name: search[name] for name in ("n_jobs", "progress")}
        frame["p_value"] = p_values = found.p_values(permutations, 0, **running)
    write_plot(found.plot, plot)
    if out or jsonl:
        write_rows([*frame], frame.itertuples(index=False), out, jsonl)
        # The caption and the notes, which a table has no place for.
        click.echo(found.to_text(0).replace("\n…", ""), err=True)
    else:
        with text_stream(None) as stream:
            print(found.to_text(p_values=p_values), file=stream)
