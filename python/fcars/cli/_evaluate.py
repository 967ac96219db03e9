"""`fcars evaluate`."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from fcars.cli._learning import blaming_the_table, checked_target, validation_options
from fcars.cli._options import (
    Labelled,
    jsonl_option,
    labelled_input,
    n_jobs_option,
    out_option,
    progress_option,
)
from fcars.cli._output import check_table_out, write_rows


class _Command(click.Command):
    """Tells those who expect a model's `evaluate` where it is, before any other complaint."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for before, word in pairwise(["", *args]):
            if word.lower().endswith(".json") and not f"{before} {word}".startswith(("-", " -")):
                raise ValueError(
                    "evaluate compares new models on a table; to judge a saved one, run "
                    f"'fcars report {word} FILE --target COLUMN'"
                )
        return super().parse_args(ctx, args)


@click.command("evaluate", cls=_Command)
@labelled_input
@validation_options
@out_option()
@jsonl_option
@n_jobs_option
@progress_option
def command(
    data: Labelled, task: str | None, out: Path | None, jsonl: bool, **validation: Any
) -> None:
    """Cross-validate rules, factors and RMCS beside other models.

    The table may hold numbers, text and missing values. All models see the same folds, and all
    that they learn, scaling included, is learnt inside the training fold. Each figure is a mean
    and a standard deviation over the folds. Factors and RMCS predict only classes.

    \b
    Examples:
      fcars evaluate credit-g.arff --target class
      fcars evaluate patients.xlsx --target outcome --cv 10 --out scores.csv
    """
    check_table_out(out)
    y, is_number = checked_target(data, task, validation["cv"])

    from fcars.cli._comparison import as_rows, compare, print_scores

    models = _models(is_number, validation["random_state"])
    with blaming_the_table(data):
        scores = compare(models, data.X, y.to_numpy(), **validation)
    if out or jsonl:
        write_rows(*as_rows(scores), out, jsonl)
    else:
        print_scores(scores)


def _models(is_number: bool, random_state: int) -> dict[str, Any]:
    from sklearn.dummy import DummyClassifier, DummyRegressor
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline

    from fcars.cli._comparison import gradient_boosting
    from fcars.learn.factors import FactorClassifier
    from fcars.learn.rmcs import RMCSClassifier
    from fcars.learn.rmcs._encoding import TableEncoder
    from fcars.learn.rules import RuleClassifier, RuleRegressor

    boosting = gradient_boosting(is_number=is_number, random_state=random_state)
    if is_number:
        return {
            "overall mean": DummyRegressor(),
            "linear model": make_pipeline(TableEncoder(), RidgeCV()),
            "RuleRegressor": RuleRegressor(),
            "gradient boosting": boosting,
        }
    return {
        "majority class": DummyClassifier(),
        "FactorClassifier": FactorClassifier(),
        "RMCSClassifier": RMCSClassifier(random_state=random_state),
        "RuleClassifier": RuleClassifier(),
        "gradient boosting": boosting,
    }
