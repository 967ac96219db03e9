"""Population stability: how rows are spread over a few bands of the score and of each column."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from fcars._native.running import Run
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._json import Node, plain
from fcars.learn.rules._parsing import value_misfit
from fcars.learn.rules._scoring import Batch, Scorer
from fcars.tables.bins import BinnedTable
from fcars.tables.categories import Category, category_positions
from fcars.tables.columns import NEW, Column, take_rows
from fcars.tables.conditions import Condition, meets
from fcars.tables.fields import MIN_ROWS, Field
from fcars.tables.schema import Schema

Codes = NDArray[np.intp]
#: Plain values, which are part of the model file and of pickles.
Reference = dict[str, Any]

_N_BANDS, _MAX_CATEGORIES = 10, 12
# A sample of this size adds less than 0.001 to an index.
_MAX_ROWS = 10_000
_MAX_CUTS = 1000


class Bands(NamedTuple):
    """The bands between thresholds, or some categories and all others. Missing cells come last."""

    field: Field
    cuts: Sequence[Category]

    def codes(self, column: Column) -> Codes:
        """Each row's band."""
        if self.field.kind == "category":
            found = category_positions(self.field.categories, self.cuts, len(self.cuts))
            codes = np.append(found, [len(self.cuts)] * 2)[column.values]
        else:
            field, codes = replace(self.field, typical=None), np.zeros(len(column.values), np.intp)
            for cut in self.cuts:
                codes += meets(Condition(0, ">=", (cut,)), field, column)
        return column.by_row(np.where(column.missing(), len(self.cuts) + 1, codes))

    def sizes(self, codes: Codes, counts: Floats) -> Floats:
        return np.bincount(codes, counts, len(self.cuts) + 2).astype(float)


@dataclass(frozen=True)
class Spread:
    """The bands of some rows, in the score or in a column, and what to compare them with."""

    bands: Bands
    codes: Codes
    shares: Floats
    #: The number of rows behind `shares`.
    n_rows: float
    #: Whether `shares` are those of the training rows, and not of these rows themselves.
    is_from_training: bool

    def index(self, rows: Any, counts: Floats) -> float:
        """The population stability index of some rows. An empty band counts as half a row."""
        if not self.is_from_training and len(counts) == len(self.codes):
            return np.nan
        now = self.bands.sizes(self.codes[rows], counts) / counts.sum()
        # A band that is empty here, and too rare to be expected, says nothing.
        floor = np.minimum(0.5 / counts.sum(), self.shares)
        now = np.where(now > 0, now, floor)
        before = np.where(self.shares > 0, self.shares, np.minimum(0.5 / self.n_rows, now))
        now, before = now[now > 0], before[now > 0]
        return float(np.sum((now - before) * (np.log(now) - np.log(before))))

    def by_chance(self, n_rows: float) -> float:
        """The index that one sample in a thousand passes with no shift at all."""
        freedom = max(int(np.count_nonzero(self.shares)) - 1, 1)
        return float(chdtri(freedom, 0.001) * (1 / n_rows + 1 / self.n_rows))


def joined(sizes: Floats) -> Codes:
    """A number for each band, which it shares with its neighbours until they have five rows."""
    groups, total = np.zeros(len(sizes), np.intp), 0.0
    for place, size in enumerate(sizes[:-1].tolist()):
        total += size
        is_closed = total == 0 or total >= MIN_ROWS
        groups[place + 1], total = groups[place] + is_closed, 0 if is_closed else total
    if 0 < total + sizes[-1] < MIN_ROWS:
        earlier = groups[(sizes > 0) & (groups < groups[-1])]
        groups = np.minimum(groups, earlier.max(initial=0))
    return groups


def _find_bands(field: Field, column: Column, counts: Floats) -> Bands:
    if field.kind == "category":
        sizes = np.bincount(column.by_row(column.values) - NEW, counts, len(field.categories) - NEW)
        largest = np.argsort(-sizes[-NEW:], kind="stable")[:_MAX_CATEGORIES]
        codes = np.sort(largest[sizes[-NEW:][largest] >= MIN_ROWS])
        return Bands(field, [field.categories[code] for code in codes])
    binned = BinnedTable(Schema((field,), False), [column], counts, Run())
    bands = Bands(field, binned.thresholds(0, _N_BANDS))
    steps = np.diff(joined(bands.sizes(bands.codes(column), counts)[:-1]))
    return Bands(field, [cut for cut, step in zip(bands.cuts, steps, strict=True) if step])


def _score_column(scores: Floats) -> tuple[Field, Column]:
    """Among several classes, the bands of the score are the predicted classes."""
    if scores.shape[1] == 1:
        return Field(None, "score", "number"), Column(None, "number", scores[:, 0], len(scores))
    field = Field(None, "score", "category", tuple(range(scores.shape[1])))
    return field, Column(None, "category", scores.argmax(axis=1), len(scores))


def _checksum(scorer: Scorer) -> int:
    texts = [[each.text(scorer.schema) for each in line] for line in scorer.lines]
    return zlib.crc32(ascii(texts).encode())


def training_shares(scorer: Scorer, table: Any, counts: Floats) -> Reference:
    """What a model keeps of its training rows. A band of under five rows is kept as empty."""
    category_rows = _category_rows(scorer, table, counts)
    if len(counts) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(len(counts), _MAX_ROWS, replace=False))
        table, counts = take_rows(table, rows), counts[rows]
    batch = Batch(*scorer.schema.read(table, scorer.used))

    def described(field: Field, column: Column) -> dict[str, Any]:
        bands = _find_bands(field, column, counts)
        sizes = bands.sizes(bands.codes(column), counts)
        sizes[sizes < MIN_ROWS] = 0
        shares = [float(f"{size / (sizes.sum() or 1):.5g}") for size in sizes.tolist()]
        return {"cuts": [*map(plain, bands.cuts)], "shares": shares}

    fields = scorer.schema.fields
    of_fit = {"checksum": _checksum(scorer), "weights": scorer.weights.ravel().tolist()}
    return {
        "rows": max(round(counts.sum()), 1),
        "score": described(*_score_column(scorer.scores(batch))) | of_fit,
        "columns": {
            fields[at].name: described(fields[at], batch.columns[at]) for at in scorer.used
        },
        "category_rows": category_rows,
    }


def _category_rows(scorer: Scorer, table: Any, counts: Floats) -> dict[str, list[int]]:
    """For the groups on the card. Missing cells count for the typical category."""
    columns, _ = scorer.schema.read(table, filter(scorer.own_sets, scorer.used))
    found = {}
    for position, column in columns.items():
        field, codes = scorer.schema.fields[position], column.by_row(column.values)
        codes = np.where(codes < 0, field.categories.index(field.typical), codes)
        rows = np.bincount(codes, counts, len(field.categories))
        found[field.name] = [*map(round, rows.tolist())]
    return found


def checked_reference(node: Node, schema: Schema) -> Reference:
    """The training shares of a model file."""
    node.with_keys(("rows", "score", "columns", "category_rows")).get("rows").whole(1)
    score, columns = node.get("score"), node.get("columns")
    score.with_keys(("cuts", "shares", "checksum", "weights")).get("checksum").whole()
    for weight in score.get("weights").items():
        weight.number()
    _check_bands(score, Field(None, "score", "number"))
    for field in schema.fields:
        for rows in node.get("category_rows", {}).get(field.name, []).items():
            rows.whole()
        if columns.has(field.name):
            _check_bands(columns.get(field.name).with_keys(("cuts", "shares")), field)
    return dict(node.value)


def _check_bands(node: Node, field: Field) -> None:
    cuts = node.get("cuts").distinct_cells(most=_MAX_CUTS)
    for share in node.get("shares").items(len(cuts) + 2, len(cuts) + 2):
        share.number(0, 1)
    # A category that was struck from the column since is merely an empty band.
    for cut in cuts if field.kind != "category" else ():
        if problem := value_misfit(cut, field):
            node.get("cuts").refuse(f"does not suit its column, which {problem}")


def fitted_scorer(scorer: Scorer, reference: Reference | None, tolerance: float) -> Scorer | None:
    """The scorer whose training shares are known, unless the model has been edited since.

    A points card is within `tolerance` of it. Its rounding would move whole groups of rows over
    the edge of a band, and so look like a shift.
    """
    if reference is None or reference["score"]["checksum"] != _checksum(scorer):
        return None
    weights = np.array(reference["score"]["weights"], float)
    if weights.size != scorer.weights.size:
        return None
    weights = weights.reshape(scorer.weights.shape)
    # The intercept takes up the rounding of all the lines.
    leeway = tolerance * np.append(len(weights), np.ones(len(weights) - 1))[:, np.newaxis]
    is_same = np.all(np.abs(weights - scorer.weights) <= leeway)
    return replace(scorer, weights=weights) if is_same else None


def spreads(
    scorer: Scorer,
    fitted: Scorer | None,
    reference: Reference | None,
    batch: Batch,
    counts: Floats,
) -> list[Spread]:
    """That of the score, and then that of each column that the lines use."""

    def spread(field: Field, column: Column, known: Mapping[str, Any] | None) -> Spread:
        if reference and known and any(known["shares"]):
            bands = Bands(field, [Node(cut, "").cell() for cut in known["cuts"]])
            shares = np.array(known["shares"], float)
            return Spread(bands, bands.codes(column), shares, reference["rows"], True)
        codes = (bands := _find_bands(field, column, counts)).codes(column)
        shares = bands.sizes(codes, counts) / counts.sum()
        return Spread(bands, codes, shares, counts.sum(), False)

    score = _score_column((fitted or scorer).scores(batch))
    fields, known = scorer.schema.fields, reference["columns"] if reference else {}
    return [
        spread(*score, reference["score"] if reference and fitted else None),
        *(spread(fields[at], batch.columns[at], known.get(fields[at].name)) for at in scorer.used),
    ]
