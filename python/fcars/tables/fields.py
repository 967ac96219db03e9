"""What a fit learns about one column, and how it then reads that column in any table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import MAX_CATEGORIES
from fcars._native.names import quoted
from fcars.tables import dates
from fcars.tables.categories import Category, as_categories, in_order, truth_pair, written
from fcars.tables.columns import MISSING, NEW, Column, from_distinct
from fcars.tables.notation import NUMBER, Notation, Refusal, find_notation, read_cells

#: No line of a scorecard and no subgroup describes fewer rows by default, or leaves out fewer.
MIN_ROWS = 5

# Whole numbers that all differ, or run, could as well be incomes or days, so the name must agree.
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|guid|no\.?|nr\.?|number|ref|#|row(id|names?)?)$"
    r"|^(index|unnamed: 0|id[\W_].*)$)|[a-z](I[dD]|No|Nr|Number)$"
)
# Nearly every value of an identifier is different. A shorter column of text may be a small table.
_DISTINCT_SHARE, _LEAST_NAMES = 0.9, 30
# Enough values to tell most columns of numbers from one of 0 and 1.
_GLIMPSE = 256


@dataclass(frozen=True)
class Field:
    """One column, as a fit saw it. It holds nothing of a single row."""

    label: Hashable
    #: What conditions call it.
    name: str
    kind: Literal["number", "boolean", "date", "category"]
    categories: tuple[Category, ...] = ()
    is_ordered: bool = False
    #: What a missing cell or a new category counts as. With None, a missing cell meets nothing.
    typical: Category | None = None
    #: Why no condition may use the column.
    left_out: str | None = None
    #: How text in it is read.
    notation: Notation | None = None
    zone: str | None = None
    #: See `Column.storage`.
    storage: str = ""
    #: Whether a category must be spelt exactly, as for the models of earlier releases.
    is_verbatim: bool = False

    def read(self, column: Column) -> Column:
        """The column as this field's kind, with its codes. Cells that cannot be so are refused."""
        if self.zone and column.utc is not None and column.zone != self.zone:
            column = replace(column, values=dates.in_zone(column.utc, self.zone), zone=self.zone)
        if self.kind == "category":
            return self._read_categories(column)
        if column.kind == "category":
            return self.read(self._read_text(column))
        if self.notation and self.notation.kind == "crosses":
            return replace(column, values=(column.values > 0) & ~column.missing(), mask=None)
        if (column.kind == "date") == (self.kind == "date"):
            return column
        if column.missing().all():
            blank = dates.as_microseconds([]) if self.kind == "date" else np.zeros(0)
            none = Column(column.label, "date" if self.kind == "date" else "number", blank, 0)
            return none.take(np.full(column.n_rows, MISSING))
        raise self._other_kind(
            column.as_categories(), "dates" if self.kind == "date" else "numbers"
        )

    def _read_text(self, column: Column) -> Column:
        notation = self.notation or Notation(self.kind)
        is_used = np.bincount(column.values - MISSING, minlength=len(column.categories) + 1)[1:] > 0
        cells = [
            cell if used else None for cell, used in zip(column.categories, is_used, strict=True)
        ]
        texts = [cell.strip() for cell in cells if isinstance(cell, str)]
        values = iter(read_cells(texts, notation, _refusal(column)))
        distinct = [next(values) if isinstance(cell, str) else cell for cell in cells]
        read = from_distinct(column.label, distinct, column.values)
        if read.kind == "category" and read.categories:
            raise self._other_kind(column, "dates")
        blank = Column(column.label, "number", np.full(column.n_rows, np.nan), column.n_rows)
        return blank if read.kind == "category" else read

    def _read_categories(self, column: Column) -> Column:
        coded = column.as_categories()
        find = self._finder(_same_moment if column.kind == "date" else category_key, column)
        codes = np.array([*map(find, coded.categories), MISSING], np.int32)
        are_text = {isinstance(value, str) for value in self.categories}
        if (codes[:-1] == NEW).all() and column.kind != "date" and not self.left_out:
            given = {isinstance(value, str) for value in coded.categories}
            # A file spells a new number as text.
            if given == {True} and all(NUMBER.fullmatch(str(each)) for each in coded.categories):
                given.add(False)
            if given and are_text and not given & are_text and not coded.missing().all():
                raise self._other_kind(coded, "text" if True in are_text else "numbers")
        return replace(
            coded,
            values=codes[coded.values],
            categories=self.categories,
            is_ordered=self.is_ordered,
        )

    def _finder(
        self, key: Callable[[Category], Hashable], column: Column
    ) -> Callable[[Category], int]:
        """From a cell to its code: as it stands, without its spaces, or by its only near match."""
        exact = {value: code for code, value in enumerate(self.categories)}
        if self.storage in ("float16", "float32"):
            # A file, or another library, may give such a category with all the digits of a double.
            narrow = np.dtype(self.storage).type
            wide = {narrow(v).item(): code for v, code in exact.items() if isinstance(v, float)}
            exact = {repr(value): code for value, code in wide.items()} | wide | exact
        if column.storage == "duration":
            exact |= {_seconds(value): code for value, code in exact.items()}
        if self.is_verbatim and column.kind != "date":
            return lambda value: exact.get(value, NEW)
        # Some readers of files turn yes and no into Booleans, which some databases hold as 1 and 0.
        truths = truth_pair(self.categories)
        if truths and (
            column.kind == "category" or (column.kind == "number" and _is_boolean(column))
        ):
            for fitted, truth in truths.items():
                spellings: list[Category] = [str(truth), int(truth)]
                exact = dict.fromkeys(spellings, exact[fitted]) | exact
        near: dict[Hashable, int] = {}

        def find(value: Category) -> int:
            if (code := exact.get(value, exact.get(value := self._cleaned(value)))) is not None:
                return code
            if value == "":
                return MISSING
            if not near:
                for fitted, code in exact.items():
                    near[key(fitted)] = code if near.get(key(fitted), code) == code else NEW
            return near.get(key(value), NEW)

        return find

    def _cleaned(self, value: Category) -> Category:
        """A category without the spaces around it, or "" for a missing cell."""
        if not isinstance(value, str):
            return value
        value = value.strip()
        return "" if self.notation and value == "?" else value

    def _other_kind(self, column: Column, fitted: str) -> ValueError:
        place = int(np.argmax(column.values >= 0))
        return ValueError(
            f"column {column.label!r} holds {column.categories[column.values[place]]!r} in row "
            f"{column.first_row + place}, but it was fitted on {fitted}; convert the column"
        )


def category_key(value: Category) -> Hashable:
    """What spellings of one category share. pandas reads "07" as 7, and "true" as True."""
    text = written(value).strip().casefold()
    is_number = NUMBER.fullmatch(re.sub(r"^0+(?=\d)", "", text))
    return float(text) if is_number and len(text) < 16 else text


def _same_moment(value: Category) -> Hashable:
    with suppress(ValueError):
        return np.datetime64(str(value), "us")
    return value


def _seconds(value: Category) -> Category:
    """Earlier releases stored a duration as text."""
    with suppress(ValueError, ImportError):
        import pandas as pd

        return pd.Timedelta(value).total_seconds() if isinstance(value, str) else value
    return value


def _refusal(column: Column) -> Refusal:
    def refusal(cell: str, problem: str) -> ValueError:
        codes = [code for code, value in enumerate(column.categories) if str(value).strip() == cell]
        row = column.first_row + np.isin(column.values, codes).argmax()
        return ValueError(f"column {column.label!r}, row {row}: {quoted(cell)} {problem}")

    return refusal


def fit_field(
    column: Column,
    name: str,
    counts: NDArray[np.float64],
    *,
    min_rows: int,
    notation: Notation | None = None,
    is_nominal: bool = False,
    is_wanted: bool = False,
) -> tuple[Field, Column]:
    """The field of a column whose rows stand for `counts` rows each, and the column as read.

    A category of fewer than `min_rows` rows counts as new. If the column `is_nominal`, each value
    is a category whatever its type. If it `is_wanted`, it is never taken for an identifier.
    """
    label: Any = column.label
    field = Field(
        label, name, "category", notation=notation, zone=column.zone, storage=column.storage
    )
    is_text = column.kind == "category" and not (is_nominal or column.is_declared)
    if is_text and (found := find_notation(_spellings(column), _refusal(column))):
        field = replace(field, kind="date" if found.kind == "date" else "number", notation=found)
        column = field.read(column)
    if is_nominal or column.kind == "category":
        field = _with_categories(field, column.as_categories(), counts, min_rows, is_wanted)
        if field.left_out:
            return field, field.read(column.take(np.full(column.n_rows, MISSING)))
    elif column.kind == "date":
        field = replace(field, kind="date")
    elif not is_wanted and _ID_NAME.search(name) and _are_serial_numbers(column, counts):
        field = replace(field, kind="number", left_out="an identifier")
    else:
        field = replace(field, kind="boolean" if _is_boolean(column) else "number")
    return field, field.read(column)


def _spellings(column: Column) -> Counter[str]:
    sizes = np.bincount(column.values - MISSING, minlength=len(column.categories) + 1)[1:]
    spellings: Counter[str] = Counter()
    for value, size in zip(column.categories, sizes.tolist(), strict=True):
        spellings[str(value).strip()] += size
    return spellings


def _with_categories(
    field: Field, column: Column, counts: NDArray[np.float64], min_rows: int, is_wanted: bool
) -> Field:
    weights = column.value_weights(counts)
    by_code = np.bincount(column.values - MISSING, weights, len(column.categories) + 1)[1:]
    sizes: dict[Category, float] = {}
    for value, size in zip(map(field._cleaned, column.categories), by_code.tolist(), strict=True):
        if value != "" and (size or column.is_declared):
            sizes[value] = sizes.get(value, 0) + size
    if not is_wanted and not any(sizes.values()):
        return replace(field, left_out="empty")
    if not is_wanted and _are_names(field.name, [size for size in sizes.values() if size]):
        return replace(field, left_out="an identifier")
    # With two categories the order says nothing, and nominal names read better.
    is_ordered = column.is_ordered and (len(sizes) > 2 or is_wanted)
    kept = [value for value, size in sizes.items() if is_ordered or size >= min_rows]
    if min_rows and len(kept) > MAX_CATEGORIES:
        if is_ordered:
            raise ValueError(
                f"column {field.label!r} has {len(kept):,} ordered categories, but the limit is "
                f"{MAX_CATEGORIES:,}; convert it to numbers"
            )
        frequent = set(sorted(in_order(kept), key=sizes.__getitem__)[-MAX_CATEGORIES:])
        kept = [value for value in kept if value in frequent]
    if not kept and not is_wanted:
        return replace(field, left_out=f"no category has {min_rows} rows")
    categories = tuple(kept if column.is_declared else in_order(kept))
    return replace(field, categories=categories, is_ordered=is_ordered)


def _are_names(name: str, sizes: Sequence[float]) -> bool:
    if len(sizes) < max(_DISTINCT_SHARE * sum(sizes), MIN_ROWS):
        return False
    return bool(_ID_NAME.search(name)) or (len(sizes) >= _LEAST_NAMES and max(sizes) < MIN_ROWS)


def _are_serial_numbers(column: Column, counts: NDArray[np.float64]) -> bool:
    is_known = ~column.missing()
    distinct = np.unique(column.values[is_known])
    n_rows = column.value_weights(counts)[is_known].sum()
    is_distinct = len(distinct) >= max(_DISTINCT_SHARE * n_rows, MIN_ROWS)
    return bool(is_distinct and np.isfinite(distinct).all() and np.all(distinct % 1 == 0))


def _is_boolean(column: Column) -> bool:
    def holds(values: NDArray[Any]) -> bool:
        return bool(np.all((values == 0) | (values == 1) | (values != values)))

    is_plain = column.storage != "duration"
    return is_plain and holds(column.values[:_GLIMPSE]) and holds(column.values)


def listed_categories(values: Sequence[object]) -> list[Category]:
    """Categories that a user listed, in the form that a column gives its own."""
    column = from_distinct(None, list(values), np.arange(len(values)), is_declared=True)
    cells = column.categories if column.kind == "category" else as_categories(column.values)
    return [cell.strip() if isinstance(cell, str) else cell for cell in cells]
