"""A file with known outcomes: its features as `predict` reads them, and the rest as `fit` does."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fcars._native.names import quoted
from fcars.cli._scoring import FileReader
from fcars.cli._target import is_no_label
from fcars.formats import Source
from fcars.learn.rules._scoring import Batch
from fcars.tables.columns import Column
from fcars.tables.fields import category_key
from fcars.tables.notation import Notation, boolean_notation, find_notation, read_cells


class Outcomes(NamedTuple):
    batch: Batch
    y: Any
    #: A pandas series for each option that names a column.
    columns: dict[str, Any]
    #: Lines that count the missing and new cells.
    summary: list[str]


def read_outcomes(
    model: Any, source: Source, format: str | None, target: str, named: Mapping[str, str | None]
) -> Outcomes:
    """Rows with no outcome are left out, with a warning."""
    names = {option: name for option, name in named.items() if name}
    source.drop = [name for name in source.drop if name != names.get("by")]
    reader = FileReader(model._scorer(), source, format, [target, *names.values()], None)
    parts = list(reader)
    titles = [*parts[0].ids]

    def cells(name: str) -> Any:
        title = titles[source.find(name, titles)]
        table = pa.concat_tables(pa.table([part.ids[title]], [title]) for part in parts)
        return table.column(0).to_pandas().rename(title)

    y = cells(target)
    if hasattr(model, "classes_"):
        y = _classes(y, model.classes_, source)
    elif (y := _typed(y, source)).dtype.kind not in "biuf" and y.notna().any():
        raise ValueError(f"{_place(y, source)}: it must hold numbers, as the model predicts one")
    rows = np.flatnonzero(y.notna())
    if not len(rows):
        raise ValueError(f"{_place(y, source)}: no row has an outcome")
    if n_missing := len(y) - len(rows):
        warnings.warn(f"rows with no {quoted(y.name)} are left out: {n_missing:,}", stacklevel=1)
    features = {
        at: _joined([part.batch.columns[at] for part in parts]) for at in parts[0].batch.columns
    }
    return Outcomes(
        Batch(features, len(y)).take(rows),
        y.iloc[rows].to_numpy(model.classes_.dtype if hasattr(model, "classes_") else float),
        {option: _typed(cells(name), source).iloc[rows] for option, name in names.items()},
        reader.summary(),
    )


def _place(column: Any, source: Source) -> str:
    return f"{source.path}, column {quoted(column.name)}"


def _joined(parts: Sequence[Column]) -> Column:
    values = np.concatenate([part.values for part in parts])
    missing, mask = np.concatenate([part.missing() for part in parts]), None
    if values.dtype.kind == "f":
        values[missing] = np.nan
    elif parts[0].kind == "number" and missing.any():
        mask = missing
    return replace(parts[0], values=values, n_rows=len(values), mask=mask, utc=None)


def _typed(column: Any, source: Source) -> Any:
    """Text as the numbers, dates or flags that it spells."""
    if pd.api.types.infer_dtype(column) != "string":
        return column

    def refusal(cell: str, problem: str) -> ValueError:
        return ValueError(f"{_place(column, source)}: {quoted(cell)} {problem}")

    cells = column.fillna("").str.strip()
    counts = Counter(cells.value_counts().to_dict())
    found = None
    if column.name.casefold() not in map(str.casefold, source.nominal):
        found = boolean_notation(counts) or find_notation(
            counts, refusal, source.day_first, source.last_year
        )
    values: list[Any] = [*read_cells(counts, found or Notation("category"), refusal)]
    if found and found.kind == "date":
        values = [at and at.replace(tzinfo=None) for at in values]
    distinct = pd.Series(values, [*counts], name=column.name).convert_dtypes()
    return distinct.reindex(cells).reset_index(drop=True)


def _classes(column: Any, classes: Any, source: Source) -> Any:
    """Each cell as the model's class that it spells, or None."""
    known = classes.tolist()
    if not any(isinstance(label, str) for label in known):
        column = _typed(column, source)

    def class_of(cell: Any) -> Any:
        cell = cell.strip() if isinstance(cell, str) and cell not in known else cell
        if cell in known:
            return known[known.index(cell)]
        if len(near := [each for each in known if category_key(each) == category_key(cell)]) == 1:
            return near[0]
        if isinstance(cell, str) and is_no_label(cell):
            return None
        raise ValueError(
            f"{_place(column, source)}: {cell!r} is none of the model's classes {known}"
        )

    codes, distinct = column.factorize()
    labels = np.array([*map(class_of, distinct.tolist()), None], object)
    return pd.Series(labels[codes], name=column.name, dtype=object)
