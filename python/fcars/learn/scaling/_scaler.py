"""Conceptual scaling as a scikit-learn transformer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._core.runtime import ensure_memory
from fcars._native.arguments import whole_number
from fcars._native.running import Run
from fcars.learn._stored import TableEstimator
from fcars.learn._text import distinct_names
from fcars.learn._upgrades import columns_v1, with_whole_unit
from fcars.learn.scaling import _scales
from fcars.tables import conditions
from fcars.tables.bins import BinnedTable
from fcars.tables.columns import as_table, column_labels, read_columns
from fcars.tables.conditions import Condition
from fcars.tables.fields import MIN_ROWS
from fcars.tables.schema import Schema, column_position, fit_schema


class ConceptualScaler(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Turn a many-valued table into a Boolean one.

    It takes arrays, nested lists, sparse matrices, and pandas and polars frames. A missing cell
    and a category that `fit` did not see get no cross. The output is Boolean, and sparse if the
    input is.

    Parameters
    ----------
    scales : mapping, optional
        Maps a column's name or position to its scale:

        - ``"nominal"``: ``x=v`` for each value;
        - ``"dichotomic"``: the same for a column of two values, so that "no" is an attribute too;
        - ``"contranominal"``: ``x!=v`` for each value;
        - ``"ordinal"``: ``x>=t`` for each threshold;
        - ``"dual-ordinal"``: ``x<t`` for each threshold;
        - ``"interordinal"``: ``x>=t`` and ``x<t``, so that a concept can mean an interval;
        - ``"biordinal"``: ``x<t`` for the lower half of the thresholds, ``x>=t`` for the upper;
        - a list of thresholds, or of categories in rising order: interordinal with these;
        - a name with such a list, as in ``("ordinal", [18, 65])``;
        - a `Context` whose objects are the values: ``x:m`` for each of its attributes.

        Of the columns not named, those of Booleans or of 0 and 1 pass through. Text and
        categoricals are nominal. Numbers, dates and ordered categoricals are interordinal, except
        that numbers in a sparse matrix are ordinal. Identifiers are left out.
    n_bins : int, default=8
        Thresholds cut a numeric column into at most this many parts of about equal size.

    Attributes
    ----------
    left_out_ : dict
        The columns that were left out, such as identifiers, each with the reason.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the columns have names.

    Examples
    --------
    >>> from fcars import ConceptualScaler
    >>> scaler = ConceptualScaler(n_bins=2).fit([["red", 20], ["blue", 40]])
    >>> scaler.get_feature_names_out(["colour", "age"]).tolist()
    ['colour=blue', 'colour=red', 'age>=30', 'age<30']
    >>> scaler.transform([["red", 35], ["green", None]]).astype(int)
    array([[0, 1, 1, 0],
           [0, 0, 0, 0]])
    """

    __module__ = "fcars"
    _stored_version = 2

    def __init__(self, scales: Mapping[Any, Any] | None = None, *, n_bins: int = 8) -> None:
        self.scales = scales
        self.n_bins = n_bins

    def fit(self, X: Any, y: object = None) -> Self:
        """Choose each column's categories or thresholds. `y` is ignored."""
        return self._fit(X)

    def _fit(self, X: Any, counts: Any = None, *, target: Any = None) -> Self:
        """With a `target`, the attributes are for a classifier.

        A missing cell or a new category then counts as the typical value, a Boolean column has
        ``not x`` too, and a column with enough missing cells has ``x is missing``. The order of
        the columns, and constant ones, have no effect.
        """
        n_bins = whole_number(self.n_bins, "n_bins", least=2)
        table = as_table(X)
        scales = self._scales_by_position(column_labels(table))
        given = zip(scales.items(), read_columns(table, scales), strict=True)
        nominal = {place for (place, scale), column in given if scale.is_nominal(column)}
        schema, columns = fit_schema(table, counts, min_rows=0, nominal=nominal, wanted=scales)
        fields = list(schema.fields)
        for place, column in enumerate(columns):
            if place in scales:
                fields[place] = _scales.fitted_to(scales[place], fields[place], column)
                columns[place] = fields[place].read(column)
            elif not fields[place].left_out:
                scales[place] = _scales.suitable_scale(fields[place], column)
        schema = replace(schema, fields=tuple(fields))
        counts = np.ones(table.shape[0]) if counts is None else counts[counts > 0]
        # Only thresholds and typical values need bins.
        binned = [
            field
            if target is not None or field.kind in ("number", "date")
            else replace(field, left_out="unused")
            for field in fields
        ]
        bins = BinnedTable(
            Schema(tuple(binned), schema.has_labels), columns, counts, Run(), target=target
        )

        def values(place: int, scale: _scales.Scale) -> Any:
            field = fields[place]
            if field.kind == "category":
                return field.categories[scale.kind in _scales.ORDERED :]
            if scale.values is not None:
                return _scales.listed_thresholds(field, scale.values)
            return bins.thresholds(place, n_bins)

        self._conditions: list[Condition] = []
        places = sorted(scales)
        if target is not None and not sparse.issparse(table):
            places = _by_content(bins, places, counts, target)
        for place in places:
            scale = scales[place]
            self._conditions += _scales.attributes(scale, place, values(place, scale))
            if target is not None and (column := columns[place]).rows is None:
                if scale.kind == "boolean":
                    self._conditions.append(Condition(place, "false"))
                if MIN_ROWS <= counts[column.missing()].sum() <= counts.sum() - MIN_ROWS:
                    self._conditions.append(Condition(place, "missing"))
        self._set_schema(schema if target is None else bins.filling_schema())
        return self

    def transform(self, X: Any) -> Any:
        """The Boolean table of `X`, with the columns of `get_feature_names_out`."""
        return self._to_sparse(X) if sparse.issparse(X) else self._to_dense(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The attributes' names, such as ``colour=red`` and ``age>=30``."""
        schema = self._named_schema(input_features)
        return distinct_names(condition.text(schema) for condition in self._conditions)

    def _scales_by_position(self, labels: list[Any]) -> dict[int, _scales.Scale]:
        if self.scales is None:
            return {}
        if not isinstance(self.scales, Mapping):
            raise TypeError(
                f"scales must map columns to scales, as in {{'age': 'ordinal'}}, "
                f"not {self.scales!r}"
            )
        scales: dict[int, _scales.Scale] = {}
        for key, wanted in self.scales.items():
            position = column_position(labels, key, "scales")
            if position in scales:
                raise ValueError(f"scales names column {labels[position]!r} twice; drop one")
            scales[position] = _scales.read_scale(labels[position], wanted)
        return scales

    def _n_attributes(self) -> int:
        return len(self._conditions)

    def _n_thresholds(self) -> int:
        return sum(condition.relation in (">=", "<") for condition in self._conditions)

    def _only(self, attributes: Iterable[int]) -> Self:
        """A scaler that gives some of the attributes, and so reads only their columns."""
        narrower = type(self)()
        narrower.__dict__.update(
            self.__dict__, _conditions=[self._conditions[at] for at in attributes]
        )
        return narrower

    def _stricter_attributes(self) -> NDArray[np.intp]:
        """For each attribute, the next threshold of its column that implies it, or else -1."""
        stricter = np.full(len(self._conditions), -1)
        for place, (first, second) in enumerate(pairwise(self._conditions)):
            if first[:2] == second[:2] and first.relation == ">=":
                stricter[place] = place + 1
            elif first[:2] == second[:2] and first.relation == "<":
                stricter[place + 1] = place
        return stricter

    def _to_smaller(self, X: Any) -> Any:
        """The scaled table in whichever form is smaller, whatever `set_output` says."""
        # A column of identifiers has as many attributes as rows, and one cross in each row.
        is_thin = self._n_attributes() > 64 * self.n_features_in_
        return self._to_sparse(X) if is_thin or sparse.issparse(X) else self._to_dense(X)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return as_table(X)

    def _passes_through(self, table: Any) -> bool:
        """Whether the table is a matrix of Boolean columns, which needs no loop over them."""
        is_matrix = isinstance(table, np.ndarray) or sparse.issparse(table)
        return (
            is_matrix
            and table.dtype.kind in "biuf"
            and table.shape[1] == self.n_features_in_ == len(self._conditions)
            and all(each[:2] == (place, "true") for place, each in enumerate(self._conditions))
            and (table.dtype.kind != "f" or self._schema.fields[0].typical is None)
        )

    def _attribute_extents(self, table: Any) -> Iterator[NDArray[np.integer]]:
        used = (condition.column for condition in self._conditions)
        columns, _ = self._schema.read(table, used, owner=type(self).__name__)
        for place, some in groupby(self._conditions, key=lambda condition: condition.column):
            yield from conditions.extents([*some], self._schema.fields[place], columns[place])

    def _to_dense(self, X: Any) -> NDArray[np.bool_]:
        table = self._checked(X)
        shape = table.shape[0], self._n_attributes()
        try:
            ensure_memory(shape[0] * shape[1], f"a scaled table of {shape[0]:,} × {shape[1]:,}")
        except MemoryError as error:
            ((place, size),) = Counter(each.column for each in self._conditions).most_common(1)
            widest = self._schema.fields[place].label
            raise MemoryError(
                f"{error}; scale fewer rows at a time, or drop column {widest!r}, "
                f"which has {size:,} attributes"
            ) from None
        if self._passes_through(table):
            return np.asarray(table > 0)
        scaled = np.zeros(shape, dtype=bool, order="F")
        for column, rows in zip(scaled.T, self._attribute_extents(table), strict=True):
            column[rows] = True
        return scaled

    def _to_sparse(self, X: Any) -> Any:
        table = self._checked(X)
        crosses = table > 0 if self._passes_through(table) else self._sparse_crosses(table)
        # A matrix first, because it narrows the indices to the 32 bits that trees require.
        scaled = sparse.csc_matrix(
            (crosses.data, crosses.indices, crosses.indptr), shape=crosses.shape
        ).tocsr()
        return sparse.csr_array(scaled) if isinstance(X, sparse.sparray) else scaled

    def _sparse_crosses(self, table: Any) -> Any:
        extents = [np.empty(0, np.int32)]
        n_crosses = 0
        for rows in self._attribute_extents(table):
            n_crosses += len(rows)
            # An index and a value for each cross: in pieces, by columns and by rows.
            ensure_memory(15 * n_crosses, "the scaled table")
            extents.append(rows.astype(np.int32))
        offsets = np.cumsum([len(rows) for rows in extents])
        return sparse.csc_matrix(
            (np.ones(n_crosses, dtype=bool), np.concatenate(extents), offsets),
            shape=(table.shape[0], len(extents) - 1),
        )

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_conditions" in state:
            (state["_conditions"],) = conditions.stored([self._conditions])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_fitted_scales" in state:
            self._upgrade(self.__dict__.pop("_fitted_scales"))
        elif "_conditions" in state:
            self._conditions = [*conditions.restored([state["_conditions"]])[0]]

    def _upgrade(self, scales: list[dict[str, Any]]) -> None:
        """Stored form 1 had a dictionary for each column."""
        schema = columns_v1(vars(self))
        fields = []
        self._conditions = []
        for place, (field, old) in enumerate(zip(schema.fields, scales, strict=True)):
            scale = _scales.Scale(old["kind"], extents=old.get("extents", ()))
            values = categories = tuple(old["categories"])
            is_ordered = scale.kind in _scales.ORDERED
            if is_ordered:
                values = tuple(
                    categories[int(at)] if categories else at for at in old["thresholds"]
                )
            kind: Any = "boolean" if scale.kind == "boolean" else "category"
            kind = "number" if is_ordered and not categories else kind
            fields.append(
                replace(
                    field,
                    kind=kind,
                    categories=tuple(map(with_whole_unit, categories)),
                    is_ordered=is_ordered and bool(categories),
                )
            )
            for condition in _scales.attributes(scale, place, values):
                whole = tuple(map(with_whole_unit, condition.values))
                if whole != condition.values:
                    wording = condition.text(schema).removeprefix(field.name)
                    condition = condition._replace(values=whole, wording=wording)
                self._conditions.append(condition)
        self._schema = replace(schema, fields=tuple(fields))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


def _by_content(bins: BinnedTable, places: list[int], counts: Any, target: Any) -> list[int]:
    """The columns that vary, in an order that follows from their cells, since order breaks ties."""
    keys = {}
    for place in places:
        codes = bins.core.codes(place).astype(np.float64)
        if np.ptp(codes):
            keys[place] = (counts * target) @ codes, counts @ codes**2
    return sorted(keys, key=keys.__getitem__)
