"""A rule model beside what really happened, overall and by period or group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from fcars._core.runtime import ensure_memory
from fcars.learn._labels import encode_labels
from fcars.learn._rows import check_row_order
from fcars.learn._text import distinct_names, spelled
from fcars.learn._weights import Weights, read_weights
from fcars.learn.rules._arguments import given_exposure, given_target, named_column
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._layout import condition_text
from fcars.learn.rules._measures import Results
from fcars.learn.rules._scorecard import Scorecard
from fcars.learn.rules._scoring import Batch
from fcars.learn.rules._stability import Spread, fitted_scorer, spreads
from fcars.tables.columns import as_table

if TYPE_CHECKING:
    import pandas as pd

Rows = NDArray[np.intp]

_MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Evaluation:
    """All that is known of the rows of weight above 0."""

    card: Scorecard
    results: Results
    #: For each row and line, whether the line adds anything.
    met: NDArray[np.bool_]
    #: That of the score, and then that of each column.
    spreads: list[Spread]
    by: pd.Series[Any] | None
    #: Whether the predictions are those of cross-validation.
    is_held_out: bool

    @property
    def line_texts(self) -> list[str]:
        scorer = self.card.scorer
        return [
            spelled(condition_text(each, scorer.schema) for each in line) for line in scorer.lines
        ]

    def favoured(self, index: int) -> int:
        """The class, among several, that a line favours."""
        return int(self.card.scorer.weights[index + 1].argmax())

    def of_line(self, index: int, rows: Any = slice(None), *, is_met: bool = True) -> Results:
        results = self.results
        if results.kind == "classes":
            results = results.of_class(self.favoured(index))
        return results[rows][self.met[rows, index] == is_met]

    def indices(self, rows: Any = slice(None)) -> list[float]:
        """The population stability index of the score, and then of each column."""
        return [spread.index(rows, self.results.counts[rows]) for spread in self.spreads]

    def frame(self, *, has_lines: bool) -> pd.DataFrame:
        import pandas as pd

        everything = pd.Index(["all"]), [np.arange(len(self.met))]
        labels, groups = everything if self.by is None else split(self.by)
        if len(groups) > _MAX_GROUPS:
            raise ValueError(
                f"by has {len(groups):,} values, but the limit is {_MAX_GROUPS:,}; "
                'group them first, as dates.dt.to_period("M") does'
            )
        if has_lines:
            records = [line for rows in groups for line in self._line_records(rows)]
            index = pd.MultiIndex.from_product([labels, range(self.met.shape[1])])
            index = index.set_names([labels.name, "line"])
            columns = ["conditions", "rows", "share", "actual", "predicted"]
            frame = pd.DataFrame(records, index, columns)
            return frame.droplevel(0) if self.by is None else frame
        names = distinct_names(["psi", *(f"psi {s.bands.field.name}" for s in self.spreads[1:])])
        figures = [
            self.results[rows].measures() | dict(zip(names, self.indices(rows), strict=True))
            for rows in groups
        ]
        return pd.DataFrame(figures, labels)

    def _line_records(self, rows: Rows) -> list[tuple[Any, ...]]:
        records, total = [], self.results.weights[rows].sum()
        for index, text in enumerate(self.line_texts):
            part = self.of_line(index, rows)
            means = part.mean(part.actual), part.mean(part.predicted)
            records.append((text, part.n_rows, part.weights.sum() / total, *means))
        return records


def split(by: pd.Series[Any]) -> tuple[pd.Index[Any], list[Rows]]:
    """The values in order, a missing one last, and the rows of each."""
    import pandas as pd

    labels: Any
    codes, labels = by.factorize(sort=True)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(labels), codes)
        labels = pd.Index([*labels, np.nan], dtype=object, tupleize_cols=False)
    ends = np.cumsum(np.bincount(codes))[:-1]
    return labels.rename(by.name), np.split(np.argsort(codes, kind="stable"), ends)


def evaluation(
    model: Any, X: Any, y: Any, by: Any, sample_weight: Any, exposure: Any, held_out: Any = None
) -> Evaluation:
    check_row_order(
        X, y=y, by=by, sample_weight=sample_weight, exposure=exposure, held_out=held_out
    )
    scorer, table = model._scorer(), as_table(X)
    y, exposure = given_target(table, y), given_exposure(table, exposure)
    groups = None if by is None else _groups(table, by)
    batch = Batch(*scorer.schema.read(table, scorer.used, owner=type(model).__name__))
    return batch_evaluation(model, batch, y, groups, sample_weight, exposure, held_out)


def batch_evaluation(
    model: Any,
    batch: Batch,
    y: Any,
    groups: pd.Series[Any] | None,
    sample_weight: Any,
    exposure: Any,
    held_out: Any = None,
) -> Evaluation:
    """That of rows which have been read as the model reads them."""
    card = model._scorecard()
    n_rows, scorer = batch.n_rows, card.scorer
    weights = read_weights(sample_weight, n_rows, model.weight_kind)
    ensure_memory(8 * n_rows * (len(scorer.weights) + 2 * len(scorer.used)), "the evaluation")
    scores = card.scale.log_odds(scorer.scores(batch)) if card.scale else scorer.scores(batch)
    if card.classes is None:
        is_kept, results = _of_numbers(model, scores, y, weights, exposure, held_out)
    elif exposure is not None:
        raise ValueError("exposure is for counts, and this model predicts classes")
    else:
        is_kept, results = _of_classes(model, scores, y, weights, held_out)
    if not is_kept.all():
        batch = batch.take(np.flatnonzero(is_kept))
        groups = None if groups is None else groups[is_kept]

    # Cross-validation is on the training rows, and those cannot differ from themselves.
    reference = model._reference if held_out is None else None
    exact = model._exact_scorer()
    fitted = fitted_scorer(exact, reference, 1 / abs(card.scale.slope) if card.scale else 0)
    found = spreads(exact, fitted, reference, batch, results.counts)
    return Evaluation(card, results, scorer.values(batch) > 0, found, groups, held_out is not None)


def _of_numbers(
    model: Any, scores: Floats, y: Any, weights: Weights, exposure: Any, held_out: Any
) -> tuple[NDArray[np.bool_], Results]:
    model._require_exposure(exposure)
    counts, outcome = model._outcome(y, weights, exposure)
    is_kept, (values, counts) = counts > 0, outcome.weights
    spans = 1 if outcome.offsets is None else np.exp(outcome.offsets)
    if held_out is None:
        predicted = model._predicted(scores[:, 0], None)[is_kept]
    else:
        predicted = _given(held_out, (len(scores),))[is_kept] / spans
    kind: Any = "count" if model._is_poisson else "number"
    return is_kept, Results(kind, outcome.values / spans, predicted, values * spans, counts)


def _of_classes(
    model: Any, scores: Floats, y: Any, weights: Weights, held_out: Any
) -> tuple[NDArray[np.bool_], Results]:
    labels, codes = encode_labels(y, len(scores))
    known = model.classes_.tolist()
    for label in (label for label in labels.tolist() if label not in known):
        raise ValueError(f"y holds {label!r}, which is none of the model's classes {known}")
    positions = np.array([*map(known.index, labels.tolist())])[codes]
    shape = (len(scores), len(known))
    chances = model._probabilities(scores) if held_out is None else _given(held_out, shape)
    if not 0 <= chances.min() <= chances.max() <= 1:
        raise ValueError("held_out must hold probabilities, as predict_proba gives them")
    is_right = (chances.argmax(axis=1) == positions).astype(float)
    results = Results("classes", is_right, chances.max(axis=1), *weights, positions, chances)
    is_kept = weights.counts > 0
    return is_kept, (results.of_class(model._position(None)) if len(known) == 2 else results)[
        is_kept
    ]


def _given(held_out: Any, shape: tuple[int, ...]) -> Floats:
    values: Floats = check_array(held_out, ensure_2d=False, dtype=float, input_name="held_out")
    if values.shape != shape:
        raise ValueError(f"held_out has the shape {values.shape}, but needs {shape}")
    return values


def _groups(table: Any, by: Any) -> pd.Series[Any]:
    """A value for each row, from a column's label or from the values themselves."""
    import pandas as pd

    name = getattr(by, "name", None)
    if np.isscalar(by):
        name, by = by, named_column(table, by, "by")
        if not isinstance(by, pd.Series | np.ndarray):
            by = nw.from_native(by, series_only=True).to_pandas()
    if np.ndim(by) != 1 or len(by) != table.shape[0]:
        raise ValueError(
            f"by must name one column of X, or have a value for each of its {table.shape[0]:,} rows"
        )
    groups: pd.Series[Any] = pd.Series(by, name=name).reset_index(drop=True)
    if groups.dtype == object or isinstance(groups.dtype, pd.StringDtype):
        return groups.map(lambda value: value.strip() or None if isinstance(value, str) else value)
    return groups
