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

_INKED = 4  # a pixel of the digits runs from 0 to 16
_MIN_IMAGES = 100
_SIDE = 8
_N_PICTURES = 6
# What scikit-learn's description of the diabetes table says that its columns hold.
_PATIENT_COLUMNS = "age sex bmi pressure cholesterol ldl hdl cholesterol/hdl triglycerides glucose"


@click.command("demo")
@n_jobs_option
def command(n_jobs: int) -> None:
    """See every part at work, with nothing to download.

    It fits a scorecard, finds subgroups, mines concepts and factors, and compares the
    classifiers, on tables that come with scikit-learn.
    Every figure is computed as you watch.

    \b
    Examples:
      fcars demo
      fcars demo --n-jobs 1
    """
    from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits

    click.echo(f"Threads: {count_threads(n_jobs)}. Vector instructions: {vector_level()}.")
    patients, tumours = load_diabetes(scaled=False), load_breast_cancer()
    tumours.target = tumours.target_names[tumours.target]
    digits = Context(load_digits().data >= _INKED)
    _show_scorecard(tumours)
    _show_subgroups(patients, n_jobs)
    _show_concepts(digits, n_jobs)
    _show_factors(digits, n_jobs)
    _show_classifiers(tumours)


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


def _with_names(text: str, columns: Sequence[str], target: str) -> str:
    """The demo uses arrays, whose columns have no names, because pandas is optional."""
    names = {"y": target} | {f"x{place}": name for place, name in enumerate(columns)}
    return re.sub(r"\b(x\d+|y)\b", lambda found: names[found[0]], text)


def _show_scorecard(tumours: Any) -> None:
    from fcars.learn.rules import RuleClassifier

    _heading(f"1. A scorecard: which of {len(tumours.data)} tumours are malignant?")
    scorecard = RuleClassifier().fit(tumours.data, tumours.target).to_text()
    click.echo(_with_names(scorecard, tumours.feature_names, "tumour"))


def _show_subgroups(patients: Any, n_jobs: int) -> None:
    from fcars.learn.subgroups import subgroups

    _heading(f"2. Findings: which of {len(patients.data)} diabetes patients get worse in a year?")
    found = subgroups(patients.data, patients.target, k=3, n_jobs=n_jobs)
    click.echo(_with_names(str(found), _PATIENT_COLUMNS.split(), "progress"))


def _show_concepts(digits: Context, n_jobs: int) -> None:
    _heading(f"3. The miner: which sets of pixels do {digits.shape[0]:,} handwritten digits share?")
    start = time.perf_counter()
    count = digits.count_concepts(min_support=_MIN_IMAGES, n_jobs=n_jobs)
    seconds = time.perf_counter() - start
    click.echo(
        f"{count:,} concepts hold {_MIN_IMAGES} images or more. Finding them all took "
        f"{seconds:.1f} s."
    )


def _show_factors(digits: Context, n_jobs: int) -> None:
    _heading("4. Boolean factors of the same digits")
    factors = factorize(digits, n_jobs=n_jobs)
    half = int(np.searchsorted(factors.coverage, 0.5)) + 1
    click.echo(
        f"{half} factors cover half of the ink, and {len(factors)} all of it. The first are:\n"
    )
    pictures = np.where(factors.B[:_N_PICTURES], "#", ".").reshape(-1, _SIDE, _SIDE)
    for line in pictures.swapaxes(0, 1):
        click.echo("    ".join("".join(row) for row in line))


def _show_classifiers(tumours: Any) -> None:
    from fcars.cli._comparison import compare, gradient_boosting, print_scores
    from fcars.learn.factors import FactorClassifier
    from fcars.learn.rmcs import RMCSClassifier
    from fcars.learn.rules import RuleClassifier

    _heading("5. Each classifier with its defaults, on tumours that it has not seen")
    ours = RuleClassifier(), FactorClassifier(), RMCSClassifier(random_state=0)
    models = {type(model).__name__: model for model in ours}
    models["gradient boosting"] = gradient_boosting(is_number=False)
    scores = compare(models, tumours.data, tumours.target, cv=3)
    print_scores({name: scores[name] for name in models})
    click.echo(
        "\nOne easy table ranks nothing. The manual's measurements have dozens, with the losses."
    )
