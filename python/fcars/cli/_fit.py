"""`fcars fit`."""

from pathlib import Path
from typing import Any

import click

from fcars._native.names import quoted
from fcars.cli._learning import (
    blaming_the_table,
    checked_amounts,
    checked_target,
    exposure_option,
    max_conditions_option,
    naming_flags,
    plot_option,
    validation_options,
    warn_of_zeros,
    weight_options,
    write_plot,
)
from fcars.cli._model_output import check_model_out, check_report_out, dialect_option, save_model
from fcars.cli._options import Labelled, labelled_input, n_jobs_option, out_option, progress_option
from fcars.cli._output import text_stream
from fcars.cli._target import as_label


def _signs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, int]:
    signs: dict[str, int] = {}
    for text in texts:
        name, _, sign = text.rpartition("=")
        if not name or sign.strip() not in ("1", "+1", "-1", "0"):
            raise click.BadParameter(f"write COLUMN=1 or COLUMN=-1, not {quoted(text)}")
        if signs.setdefault(name, int(sign)) != int(sign):
            raise click.BadParameter(f"{quoted(name)} has two directions")
    return signs


@click.command("fit")
@labelled_input
@click.option("--max-rules", type=int, default=10, show_default=True, help="The most lines.")
@max_conditions_option
@click.option("--trends/--no-trends", default=True, help="Whether a line may rise steadily.")
@click.option(
    "--monotone",
    metavar="COLUMN=SIGN",
    multiple=True,
    callback=_signs,
    help="1 if the score may only rise with the column, -1 if only fall. Repeatable.",
)
@click.option("--points", is_flag=True, help="Make a card of whole points.")
@click.option(
    "--points-scale",
    type=(float, float, float),
    metavar="SCORE ODDS DOUBLE",
    help="The card's scale. The default, 600 50 20, has 600 points at odds of 1 to 50.",
)
@click.option(
    "--positive", metavar="CLASS", help="The class that few points stand for. By default the later."
)
@click.option(
    "--loss", type=click.Choice(["squared_error", "poisson"]), help="poisson is for counts."
)
@exposure_option
@weight_options
@validation_options
@out_option("Save the model as .json or .pkl, its score as .sql, or its lines as .csv or .jsonl.")
@dialect_option
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="An .html file for a report on the cross-validated predictions.",
)
@click.option("--by", metavar="COLUMN", help="Split the report by it. It may be one you --drop.")
@plot_option
@n_jobs_option
@progress_option
def command(
    data: Labelled,
    out: Path | None,
    dialect: str | None,
    report: Path | None,
    by: str | None,
    plot: Path | None,
    cv: int,
    random_state: int,
    **options: Any,
) -> None:
    """Predict a column with a scorecard of a few short lines.

    It prints the model of all rows, and then how well models made in the same way predict rows
    that they have not seen.

    \b
    Examples:
      fcars fit customers.csv --target churn --out churn.json
      fcars fit loans.csv --target default --monotone income=-1 --points --report loans.html
      fcars fit policies.parquet --target claims --exposure years --plot tariff.png
    """
    check_model_out(out, dialect)
    check_report_out(report)
    if by and report is None:
        raise click.UsageError("--by splits a report; pass --report too")

    from fcars.cli._comparison import held_out, print_scores

    groups = data.column(by) if by else None
    job = _Job(data, cv, options)
    with blaming_the_table(data):
        model = job.fitted(slice(None))
        predicted, scores = held_out(job.fitted, model, job.X, job.y, job.rows, cv, random_state)
        if report is not None:
            model.report(job.X, job.y, report, by=groups, held_out=predicted, **job.rows)
    warn_of_zeros(job.amounts)
    if out is not None:
        save_model(model, out, dialect)
    write_plot(model.plot, plot)
    with text_stream(None) as stream:
        print(model, end="\n\n", file=stream)
    print_scores({"cross-validated": scores})


class _Job:
    """The one way in which the model of all rows and those of the folds are made."""

    def __init__(self, data: Labelled, cv: int, options: dict[str, Any]) -> None:
        from fcars.learn.rules import RuleClassifier, RuleRegressor

        task, loss, exposure = (options.pop(name) for name in ("task", "loss", "exposure"))
        loss = loss or ("poisson" if exposure else None)
        if loss and task == "classes":
            raise click.UsageError("--loss and --exposure are for numbers, not for --task classes")
        self.y, is_number = checked_target(data, "number" if loss else task, cv)
        named = {"sample_weight": options.pop("weight"), "exposure": exposure}
        columns = {option: data.column(name) for option, name in named.items() if name}
        #: The arguments of `fit` that have a value for each row.
        self.rows = {
            option: checked_amounts(column, data.source) for option, column in columns.items()
        }
        self.amounts = {columns[option].name: values for option, values in self.rows.items()}
        self.X = data.X.drop(columns=[each.name for each in columns.values()], errors="ignore")
        self._scale = self._scale_of(options, data, is_number)
        signs = {data.column(name).name: sign for name, sign in options.pop("monotone").items()}
        options |= {"monotone": signs or None} | ({"loss": loss} if loss else {})
        self._model = (RuleRegressor if is_number else RuleClassifier)(**options)

    def _scale_of(self, options: dict[str, Any], data: Labelled, is_number: bool) -> Any:
        is_card, scale, positive = map(options.pop, ("points", "points_scale", "positive"))
        if not (is_card or scale):
            if positive:
                raise click.UsageError("--positive is for a points card; pass --points too")
            return None
        if is_number or self.y.nunique() != 2:
            raise ValueError(f"{data.place}: points need a target of two classes")
        label = as_label(positive, self.y)
        if positive and label not in (classes := sorted(self.y.unique().tolist())):
            raise ValueError(f"{data.place}: --positive must be one of {classes}")
        return dict(zip(("score", "odds", "double"), scale or (), strict=False), label=label)

    def fitted(self, rows: Any) -> Any:
        from sklearn.base import clone

        given = {option: values[rows] for option, values in self.rows.items()}
        with naming_flags():
            model = clone(self._model).fit(self.X.iloc[rows], self.y.iloc[rows], **given)
        return model if self._scale is None else model.to_points(**self._scale)
