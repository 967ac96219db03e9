"""From the batches of a file to those of a model's predictions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fcars._native.names import quoted
from fcars._native.running import count_threads
from fcars.formats import Source, holds_text, read_batches
from fcars.learn.rules import RuleClassifier, RuleRegressor
from fcars.learn.rules._details import detail_codes, detail_words
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._scoring import Batch, Scorer
from fcars.results.display import aligned
from fcars.tables.categories import written
from fcars.tables.columns import MISSING, NEW, Column, read_columns
from fcars.tables.fields import Field
from fcars.tables.notation import MISSING_NUMBER, Notation, find_notation

_PLAIN = Notation("number")


class Part(NamedTuple):
    batch: Batch
    #: The columns to copy, by their titles.
    ids: dict[str, Any]
    exposure: Floats | None


class FileReader:
    """A file's rows as a model reads them. It counts the cells that are missing or new."""

    def __init__(
        self,
        scorer: Scorer,
        source: Source,
        format: str | None,
        ids: Sequence[str],
        exposure: str | None,
    ) -> None:
        self._scorer, self._source, self._format = scorer, source, format
        self._ids, self._exposure = ids, exposure
        self._fields: dict[int | str, Field] = {at: scorer.schema.fields[at] for at in scorer.used}
        if exposure:
            self._fields["exposure"] = Field(exposure, exposure, "number")
        #: The file's title for each of those fields.
        self._titles: dict[int | str, str] = {}
        self._n_rows = 0
        self._n_missing: Counter[int] = Counter()
        self._n_new: Counter[int] = Counter()

    def __iter__(self) -> Iterator[Part]:
        source, step = self._source, self._scorer.batch_rows
        if self._scorer.schema.has_labels:
            source.needs = [field.name for field in self._fields.values()]
        # Scoring is serial, so more threads would only hold more batches in memory.
        source.n_jobs = min(count_threads(-1), 2)
        self._is_text = holds_text(source, self._format)
        for table in read_batches(source, self._format, self._choose):
            for start in range(0, max(table.num_rows, 1), step):
                try:
                    yield self._part(table.slice(start, step), min(step, table.num_rows - start))
                except (TypeError, ValueError) as error:
                    raise ValueError(f"{source.path}, {error}") from None

    def _choose(self, titles: list[str]) -> list[int]:
        def title_of(name: str) -> str:
            return titles[self._source.find(name, titles)]

        schema = self._scorer.schema
        self._ids = [*map(title_of, self._ids)]
        if self._exposure:
            self._titles["exposure"] = title_of(self._exposure)
        names = [field.name for field in schema.fields]
        if not schema.has_labels and not {names[at] for at in self._scorer.used} <= {*titles}:
            others = [each for each in titles if each not in (*self._ids, *self._titles.values())]
            names = titles if len(titles) == len(names) else others
            if len(names) != len(schema.fields):
                raise ValueError(
                    f"{self._source.path}: the model knows its {len(schema.fields)} columns only "
                    f"by position, but the file has {len(names)}; --drop the others"
                )
        self._titles |= {at: title_of(names[at]) for at in self._scorer.used}
        return sorted({titles.index(title) for title in (*self._titles.values(), *self._ids)})

    def _part(self, table: Any, n_rows: int) -> Part:
        columns: dict[Any, Column] = {
            key: self._read(key, table.column(title)) for key, title in self._titles.items()
        }
        exposure = self._spans(columns.pop("exposure")) if self._exposure else None
        for position, column in columns.items():
            self._n_missing[position] += int(np.count_nonzero(column.missing()))
            if column.kind == "category":
                self._n_new[position] += int(np.count_nonzero(column.values == NEW))
        self._n_rows += n_rows
        ids = {title: _decoded(table.column(title)) for title in self._ids}
        return Part(Batch(columns, n_rows), ids, exposure)

    def _read(self, key: int | str, cells: Any) -> Column:
        field = self._fields[key]
        if self._is_text and field.kind != "category" and field.notation in (None, _PLAIN):
            cells = _as_floats(cells)
        column = next(read_columns(pa.table([cells], [self._titles[key]])))
        column = replace(column, first_row=self._n_rows + 1)
        if column.kind != "category":
            return field.read(column)
        if field.kind == "category":
            return field.read(_without_marks(column, field) if self._is_text else column)
        # The first rows may show that this file has a spelling of its own. It then holds for all.
        is_told = field.kind == "date" and self._source.day_first is not None
        if self._n_rows or not is_told:
            try:
                return field.read(column)
            except ValueError:
                if self._n_rows:
                    raise
        self._fields[key] = replace(field, notation=self._own_notation(column, field))
        return self._fields[key].read(column)

    def _own_notation(self, column: Column, field: Field) -> Notation | None:
        """That of the file's cells if it is sure and means the same, or else that of the fit."""

        def refusal(cell: str, problem: str) -> ValueError:
            return ValueError(f"column {column.label!r}: {quoted(cell)} {problem}")

        fitted, source = field.notation or _PLAIN, self._source
        cells = Counter(str(cell).strip() for cell in column.categories)
        last_year = source.last_year or (fitted.last_year if "%y" in fitted.date_format else None)
        try:
            found = find_notation(cells, refusal, source.day_first, last_year)
        except ValueError:
            # A date's refusal names the flag that settles it, and a number's the row.
            if field.kind == "date":
                raise
            return field.notation
        if found is None or found.kind != field.kind:
            return field.notation
        # 5% may be 5 or 0.05 to a model that never saw the sign.
        is_same_unit = found.unit in ("", fitted.unit) or (not fitted.unit and found.unit != "%")
        return found if is_same_unit else field.notation

    def _spans(self, column: Column) -> Floats:
        spans = column.values.astype(float)
        if (is_bad := column.missing() | ~((spans >= 0) & (spans < np.inf))).any():
            row = self._n_rows + 1 + is_bad.argmax()
            raise ValueError(f"column {column.label!r}, row {row}: an exposure is from 0 up")
        return spans

    def summary(self) -> list[str]:
        rows = [
            [self._titles[at], f"{self._n_missing[at]:,}", f"{self._n_new[at]:,}"]
            for at in self._scorer.used
            if self._n_missing[at] or self._n_new[at]
        ]
        done = f"Scored {self._n_rows:,} row{'s' * (self._n_rows != 1)}."
        if not rows:
            return [f"{done} No cell that the model uses was missing or new."]
        table = aligned([["column", "missing", "new"], *rows], "<>>")
        return [f"{done} These cells were missing, or held a new category:", *table]


def _decoded(cells: Any) -> Any:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def _as_floats(cells: Any) -> Any:
    """Plain numerals are converted at once. Any other cells stay text, to be read one by one."""
    with suppress(pa.ArrowInvalid):
        numbers = _decoded(cells).cast(pa.float64())
        if (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53:
            return numbers
    return cells


def _without_marks(column: Column, field: Field) -> Column:
    """In a text file, the likes of "NA" are missing cells, unless the fit saw such a category."""
    known = {written(value).casefold() for value in field.categories}
    is_mark = [
        bool(MISSING_NUMBER.fullmatch(text)) and text not in known
        for text in (str(cell).casefold() for cell in column.categories)
    ]
    if field.notation or not any(is_mark):
        return column
    codes = np.where(np.array([*is_mark, True])[column.values], MISSING, column.values)
    return replace(column, values=codes)


def predictions(model: RuleClassifier | RuleRegressor, part: Part, n_reasons: int) -> Any:
    """The ids, what the model says of each row, and why, as an Arrow table."""
    scorer, batch = model._scorer(), part.batch
    scores = scorer.scores(batch)
    if isinstance(model, RuleClassifier):
        columns = _of_classes(model, scores)
    else:
        columns = {"prediction": model._predicted(scores[:, 0], part.exposure)}
    if n_reasons:
        places, _ = scorer.reasons(batch, model._reason_weights(batch, None), n_reasons)
        names = pa.array([scorer.schema.fields[at].name for at in scorer.used], pa.string())
        details: Any = (
            detail_codes(scorer, batch, places),
            pa.array(detail_words(scorer), pa.string()),
        )
        for rank in range(n_reasons):
            for title, (codes, words) in [("reason", (places, names)), ("detail", details)]:
                own = codes[:, rank] if rank < codes.shape[1] else np.full(batch.n_rows, -1)
                columns[f"{title}_{rank + 1}"] = _coded(own, words)
    for title in part.ids.keys() & columns.keys():
        raise ValueError(f"--id {quoted(title)}: the output has its own column of that name")
    return pa.table(part.ids | columns)


def _of_classes(model: RuleClassifier, totals: Floats) -> dict[str, Any]:
    scores = model._scale.log_odds(totals) if model._scale else totals
    labels, chosen = pa.array(model.classes_), model._likeliest(scores)
    is_text = labels.type == pa.string()
    columns = {"prediction": _coded(chosen, labels) if is_text else labels.take(chosen)}
    positions: Sequence[int] = range(len(labels))
    if len(labels) == 2:
        positions = [model._position(None)]
        is_card = model._scale is not None
        columns |= {"points": totals[:, 0].astype(np.int64)} if is_card else {"score": scores[:, 0]}
    chances = model._probabilities(scores)
    return columns | {f"probability_{model.classes_[at]}": chances[:, at] for at in positions}


def _coded(codes: Any, values: Any) -> Any:
    return pa.DictionaryArray.from_arrays(pa.array(codes.astype(np.int32), mask=codes < 0), values)
