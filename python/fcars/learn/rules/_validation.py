"""`evaluate` and `report`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fcars._atomic import atomic_write
from fcars._extras import needs_extra
from fcars.learn.rules._evaluation import Evaluation, evaluation
from fcars.learn.rules._stability import Reference

if TYPE_CHECKING:
    import pandas as pd


class ValidationMixin:
    """Gives a rule model `evaluate` and `report`."""

    #: The training rows' shares in bands of the score and of each column, if they are known.
    _reference: Reference | None = None

    def evaluate(
        self,
        X: Any,
        y: ArrayLike | str,
        by: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | str | None = None,
        lines: bool = False,
    ) -> pd.DataFrame:
        """How well the model does on rows that it has not seen, and how far they have shifted.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for ``fit``. `y` and `exposure` may each name a column of ``X``.
        by : label or array, optional
            A column of ``X``, or a value for each row, such as its quarter or its region.
        lines : bool, default=False
            Give each line's rows and outcome instead.

        Returns
        -------
        pandas.DataFrame
            One row, or one for each value of `by`. For two classes, its columns are ``rows``,
            ``actual``, ``predicted``, ``auc``, ``ks``, ``log_loss``, ``calibration_error``, and
            the population stability index of the score (``psi``) and of each column.
        """
        with needs_extra("io", "evaluate"):
            import pandas  # noqa: F401

        return evaluation(self, X, y, by, sample_weight, exposure).frame(has_lines=lines)

    def report(
        self,
        X: Any,
        y: ArrayLike | str,
        path: str | os.PathLike[str],
        by: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | str | None = None,
        held_out: ArrayLike | None = None,
    ) -> None:
        """Write the card and what `evaluate` finds as one HTML page with plots, to print or send.

        The page loads nothing else. It holds no row, and no group of under five.

        Parameters
        ----------
        X, y, by, sample_weight, exposure
            As for `evaluate`.
        path : str or path
            It ends in ``.html``.
        held_out : array, optional
            If ``X`` holds the training rows: their cross-validated ``predict_proba``, or for a
            regressor ``predict``, to judge in place of the model's own.
        """
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{os.fspath(path)}: a report's name must end in .html")
        with needs_extra("all", "report"):
            import pandas  # noqa: F401

        write_report(evaluation(self, X, y, by, sample_weight, exposure, held_out), path)


def write_report(found: Evaluation, path: str | os.PathLike[str]) -> None:
    with needs_extra("all", "report"):
        from fcars.learn.rules._report import report_page

    page = report_page(found)
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))
