"""What about a cell made its column a reason, such as "low" or its category."""

from __future__ import annotations

from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcars.learn.rules._scoring import Batch, Scorer
from fcars.tables.categories import category_positions, written
from fcars.tables.conditions import Condition, meets
from fcars.tables.fields import Field

_SIDES = {"number": ("low", "high"), "date": ("early", "late"), "boolean": ("false", "true")}


def _words(field: Field) -> list[str]:
    """The last two are those of the codes for a new category and for a missing cell."""
    return [*(_SIDES.get(field.kind) or map(written, field.categories)), "new category", "missing"]


def detail_words(scorer: Scorer) -> list[str]:
    fields = (scorer.schema.fields[position] for position in scorer.used)
    return [*dict.fromkeys(word for field in fields for word in _words(field))]


def detail_codes(scorer: Scorer, batch: Batch, places: NDArray[np.intp]) -> NDArray[np.int32]:
    """For the places that `Scorer.reasons` gave, positions in `detail_words`, or -1."""
    words = detail_words(scorer)
    # The place -1 finds the last row.
    codes = np.full((len(scorer.used) + 1, batch.n_rows), -1, np.int32)
    for place, position in enumerate(scorer.used):
        field, column = scorer.schema.fields[position], batch.columns[position]
        own = column.values
        if field.kind != "category":
            own = np.where(
                column.missing(), -1, meets(_upper_side(scorer, position), field, column)
            )
        codes[place] = column.by_row(category_positions(_words(field), words)[own])
    return codes[places, np.arange(batch.n_rows)[:, np.newaxis]]


def _upper_side(scorer: Scorer, position: int) -> Condition:
    """It starts at the typical value, or with none at the middle one of the lines' thresholds."""
    field = scorer.schema.fields[position]
    own = (each for line in scorer.lines for each in line if each.column == position)
    cuts: list[Any] = [value for condition in own for value in condition.values]
    cuts = cuts if field.typical is None else [field.typical]
    if field.kind == "boolean" or (field.kind == "number" and not cuts):
        return Condition(position, "true")
    return Condition(position, ">=", (median_low(cuts),)) if cuts else Condition(position, "known")
