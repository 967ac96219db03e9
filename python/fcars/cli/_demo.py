"""`fcars demo`."""

import re
import time
from collections.abc import Sequence
from typing import Any

import click
import numpy as np

from fcars._core.runtime import vector_level
from fcars._native.running import count_threads
from fcars.cli._options import n_jobs_option
from fcars.factors._factorize import factorize
from fcars.fca._context import Context

_HALF_INKED = 8  # a pixel of the digits runs from 0 to 16
_SIDE = 8
_N_PICTURES = 6
# What scikit-learn's description of the diabetes table says that its columns hold.
_PATIENT_COLUMNS = "age sex bmi pressure cholesterol ldl hdl cholesterol/hdl triglycerides glucose"
_RULES_IN_BENCHMARK = """\
Is that typical? For classes, yes: on the benchmark's business and clinical tables, ten rules are
a little ahead of this default boosting and a little behind a tuned one. For numbers, boosting is
usually a few points of R² ahead, so this table flatters the rules."""
_RMCS_IN_BENCHMARK = """\
Is that typical? In part. On the benchmark's tables, RMCS is about a point of AUC above tuned
boosting, and level with the mean of its members. This table is too easy to show a lead."""


@click.command("demo")
@n_jobs_option
def command(n_jobs: int) -> None:
    """See every part at work, with nothing to download.

    It mines concepts, finds factors and subgroups, fits a rule model and runs RMCS, on tables
    that come with scikit-learn. Every figure is computed as you watch.

    \b
    Examples:
      fcars demo
      fcars demo --n-jobs 1
    """
    from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits

    click.echo(f"Threads: {count_threads(n_jobs)}. Vector instructions: {vector_level()}.")
    digits = Context(load_digits().data >= _HALF_INKED)
    _show_concepts(digits, n_jobs)
    _show_factors(digits, n_jobs)
    patients, tumours = load_diabetes(scaled=False), load_breast_cancer()
    tumours.target = tumours.target_names[tumours.target]
    _show_subgroups(patients, n_jobs)
    _show_rule_models(tumours, patients)
    _show_rmcs(tumours)


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


def _with_names(text: str, columns: Sequence[str], target: str) -> str:
    """The demo uses arrays, whose columns have no names, because pandas is optional."""
    names = {"y": target} | {f"x{place}": name for place, name in enumerate(columns)}
    return re.sub(r"\b(x\d+|y)\b", lambda found: names[found[0]], text)


def _show_concepts(digits: Context, n_jobs: int) -> None:
    n_images, n_pixels = digits.shape
    _heading(f"1. Concepts of {n_images:,} handwritten digits by {n_pixels} inked pixels")
    for min_support in (0.2, 0.05, 0.01):
        start = time.perf_counter()
        count = digits.count_concepts(min_support=min_support, n_jobs=n_jobs)
        seconds = time.perf_counter() - start
        click.echo(f"{count:>11,} hold at least {min_support:3.0%} of the images ({seconds:.2f} s)")


def _show_factors(digits: Context, n_jobs: int) -> None:
    _heading("2. Boolean factors of the same table")
    factors = factorize(digits, n_jobs=n_jobs)
    needed = [int(np.searchsorted(factors.coverage, share)) + 1 for share in (0.5, 0.9)]
    click.echo(
        f"GreConD covers half of the ink with {needed[0]} factors, 90% with {needed[1]}, and all "
        f"with {len(factors)}.\nThe first {_N_PICTURES} are strokes:\n"
    )
    pictures = np.where(factors.B[:_N_PICTURES], "#", ".").reshape(-1, _SIDE, _SIDE)
    for line in pictures.swapaxes(0, 1):
        click.echo("    ".join("".join(row) for row in line))


def _show_subgroups(patients: Any, n_jobs: int) -> None:
    from fcars.learn.subgroups import subgroups

    _heading(f"3. Subgroups: which of {len(patients.data)} diabetes patients get worse in a year?")
    found = subgroups(patients.data, patients.target, k=3, n_jobs=n_jobs)
    click.echo(_with_names(str(found), _PATIENT_COLUMNS.split(), "progress"))


def _show_rule_models(tumours: Any, patients: Any) -> None:
    from fcars.cli._comparison import compare, gradient_boosting, print_scores
    from fcars.learn.rules import RuleClassifier, RuleRegressor

    _heading(f"4. A rule model: which of {len(tumours.data)} tumours are malignant?")
    scorecard = RuleClassifier().fit(tumours.data, tumours.target).to_text()
    click.echo(_with_names(scorecard, tumours.feature_names, "tumour"))
    for title, table, model in [
        ("On tumours that the model has not seen:", tumours, RuleClassifier()),
        ("The same for a number, the patients' progress:", patients, RuleRegressor()),
    ]:
        click.echo(f"\n{title}\n")
        peer = gradient_boosting(is_number=table is patients)
        models = {type(model).__name__: model, "gradient boosting": peer}
        print_scores(compare(models, table.data, table.target))
    click.echo(f"\n{_RULES_IN_BENCHMARK}")


def _show_rmcs(tumours: Any) -> None:
    from fcars.cli._comparison import compare, print_scores
    from fcars.learn.rmcs import RMCSClassifier

    _heading("5. RMCS: for each tumour, which of several classifiers should be trusted?")
    model = RMCSClassifier("strong", random_state=0)
    print_scores(compare({"RMCSClassifier": model}, tumours.data, tumours.target, cv=3))
    click.echo(f"\n{_RMCS_IN_BENCHMARK}")
