from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fcars import ConceptualScaler, Context

CELLS = {
    "colour": ["red", "blue", None, "red"],
    "age": [20, 40, 60, None],
    "smoker": [True, None, False, True],
}
SCALED = {
    "colour=blue": [0, 1, 0, 0],
    "colour=red": [1, 0, 0, 1],
    "age>=30": [0, 1, 1, 0],
    "age>=50": [0, 0, 1, 0],
    "age<30": [1, 0, 0, 0],
    "age<50": [1, 1, 0, 0],
    "smoker": [1, 0, 0, 1],
}
ROWS = list(zip(*CELLS.values(), strict=True))


def scale(X, scales=None, *, new=None, names=None, **options):
    scaler = ConceptualScaler(scales, **options).fit(X)
    table = scaler.transform(X if new is None else new)
    assert table.dtype == bool
    table = table.toarray() if sparse.issparse(table) else table
    return dict(zip(scaler.get_feature_names_out(names), table.T.astype(int).tolist(), strict=True))


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(CELLS),
        pd.DataFrame(CELLS, dtype=object),
        pd.DataFrame(CELLS, index=[7, 7, 1, 0]),
        pd.DataFrame(CELLS).convert_dtypes(),
        pd.DataFrame(CELLS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(CELLS).convert_dtypes().to_numpy(),
        pd.DataFrame(CELLS).astype({"colour": "category", "age": "Sparse[float]"}),
        pd.DataFrame(ROWS),
        pl.DataFrame(CELLS),
        pl.DataFrame(CELLS).to_arrow(),
        pl.DataFrame(CELLS).cast({"colour": pl.Categorical, "age": pl.Decimal(5, 1)}),
        pl.DataFrame(CELLS | {"age": [20.0, 40.0, 60.0, float("nan")]}),
        ROWS,
        np.array(ROWS, dtype=object),
    ],
)
def test_every_container_gives_the_same_table(X):
    assert scale(X, names=list(CELLS)) == SCALED


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(library):
    frame = ConceptualScaler().set_output(transform=library).fit_transform(pd.DataFrame(CELLS))
    assert type(frame).__module__.startswith(library)
    assert {name: list(frame[name]) for name in frame.columns} == SCALED


def test_a_model_fitted_on_pandas_takes_polars():
    assert scale(pd.DataFrame(CELLS), new=pl.DataFrame(CELLS)) == SCALED


def test_unseen_categories_and_wholly_missing_columns_get_no_cross():
    new = pd.DataFrame({"colour": ["green"], "age": [None], "smoker": [np.nan]})
    assert scale(pd.DataFrame(CELLS), new=new) == {name: [0] for name in SCALED}


def test_masked_cells_are_missing():
    X = np.ma.array([[1], [1], [0]], mask=[[0], [1], [0]])
    assert scale(X) == {"x0": [1, 0, 0]}


def test_constant_and_empty_columns_have_no_attributes():
    assert scale([[5, None, 1], [5, None, 0]], new=[[6, "a", 1]]) == {"x2": [1]}


@pytest.mark.parametrize("container", [list, np.array, pd.DataFrame, sparse.csr_array])
def test_a_count_that_was_0_or_1_in_training_may_be_larger_later(container):
    new = container([[0], [1], [3], [np.nan], [-1]])
    assert scale([[0], [1]], new=new) == {"x0": [0, 1, 1, 0, 0]}


@pytest.mark.parametrize("value", [1, 4])
def test_sparse_output_has_the_indices_that_trees_take(value):
    X = sparse.csr_array(([value], np.array([1], np.int64), np.array([0, 1, 1], np.int64)))
    assert ConceptualScaler().fit_transform(X).indices.dtype == np.int32


def test_ordinal_scaling_of_two_numbers_gives_two_concepts():
    table = ConceptualScaler({0: "ordinal"}).fit_transform([[0.2], [0.9]])
    assert table.tolist() == [[False], [True]]
    assert len(Context(table).top_concepts()) == 2


@pytest.mark.parametrize(
    ("values", "wanted", "expected"),
    [
        ([3, 40], "nominal", {"x0=3": [1, 0], "x0=40": [0, 1]}),
        ([1, "a"], "nominal", {"x0=1": [1, 0], "x0=a": [0, 1]}),
        ([2**60, 2**60 + 1], "nominal", {f"x0={2**60}": [1, 0], f"x0={2**60 + 1}": [0, 1]}),
        ([True, True], "dichotomic", {"x0=False": [0, 0], "x0=True": [1, 1]}),
        ([0, 1], "interordinal", {"x0>=1": [0, 1], "x0<1": [1, 0]}),
        ([Decimal(17), Decimal(18)], [18, 18], {"x0>=18": [0, 1], "x0<18": [1, 0]}),
        ([-np.inf, 2, np.inf], "ordinal", {"x0>=0": [0, 1, 1], "x0>=inf": [0, 0, 1]}),
    ],
)
def test_named_scales(values, wanted, expected):
    assert scale([[value] for value in values], {0: wanted}) == expected


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_number_means_the_same_at_every_precision(dtype):
    exact = [[0.1], [0.7]]
    short, nominal = np.array(exact, dtype), {"x0=0.1": [1, 0], "x0=0.7": [0, 1]}
    assert scale(short, {0: [0.1, 0.7]}) == scale(exact, {0: [0.1, 0.7]})
    assert scale(short, {0: "nominal"}, new=exact) == nominal
    assert scale(exact, {0: "nominal"}, new=short) == nominal


def test_a_column_of_mostly_zeros_keeps_thresholds_for_the_rest():
    amounts = np.r_[np.zeros(960), 1:41][:, None]
    assert list(scale(amounts, {0: "ordinal"})) == ["x0>=1", "x0>=10", "x0>=20", "x0>=30"]


def test_bytes_are_text():
    assert scale([[b"no"], [b"yes"]], new=[["yes"]]) == {"x0=no": [0], "x0=yes": [1]}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("magnitude", [1e-20, 1, 1e20])
def test_names_are_exact_and_bins_are_even(dtype, magnitude):
    values = (np.random.default_rng(0).normal(size=400) * magnitude).astype(dtype)
    scaled = scale(values[:, None], {0: "ordinal"}, n_bins=4)
    assert [sum(column) for column in scaled.values()] == pytest.approx([300, 200, 100], abs=13)
    for name, column in scaled.items():
        assert (values >= dtype(name.removeprefix("x0>="))).tolist() == column


def test_neighbouring_floats_are_told_apart():
    X = np.array([[1.5], [np.nextafter(1.5, 2)]])
    assert list(scale(X).values()) == [[0, 1], [1, 0]]


def test_declared_categories_keep_their_order_and_unused_values():
    X = pd.DataFrame({"a": pd.Categorical([9, 1], categories=[9, 5, 1])})
    assert list(scale(X).items()) == [("a=9", [1, 0]), ("a=5", [0, 0]), ("a=1", [0, 1])]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"s": pd.Categorical(["L", "S", None], ["S", "M", "L"], ordered=True)}),
        pl.DataFrame({"s": ["L", "S", None]}, schema={"s": pl.Enum(["S", "M", "L"])}),
    ],
)
def test_ordered_categories_get_thresholds(X):
    assert scale(X) == {"s>=M": [1, 0, 0], "s>=L": [1, 0, 0], "s<M": [0, 1, 0], "s<L": [0, 1, 0]}


def test_intervals_from_pandas_cut_are_categories():
    X = pd.DataFrame({"a": pd.cut([1, 7], [0, 5, 10])})
    assert scale(X) == {"a=(0, 5]": [1, 0], "a=(5, 10]": [0, 1]}


def test_names_never_repeat():
    assert list(scale(pd.DataFrame({"a": ["b"], "a=b": [True]}))) == ["a=b", "a=b (2)"]


@pytest.mark.parametrize("wanted", ["nominal", "ordinal", "interordinal", [0, 2]])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_is_scaled_like_dense(wanted, container):
    X = np.random.default_rng(0).choice([0, 0, 0, 0, -2, 1, 2, 5, np.nan], (60, 3))
    scales = dict.fromkeys(range(3), wanted)
    assert scale(container(X), scales, n_bins=3) == scale(X, scales, n_bins=3)


def test_sparse_counts_stay_sparse():
    scaled = ConceptualScaler().fit_transform(sparse.csr_array(np.eye(50) * 4))
    assert isinstance(scaled, sparse.csr_array)
    assert scaled.nnz == 50


@pytest.mark.parametrize(
    ("X", "scales", "error", "message"),
    [
        (pd.DataFrame(CELLS), {"color": "nominal"}, ValueError, "did you mean 'colour'"),
        (pd.DataFrame(CELLS), {"age": "nominal", 1: "ordinal"}, ValueError, "'age' twice"),
        (pd.DataFrame(CELLS), {"age": "linear"}, ValueError, "'age' has the unknown scale"),
        (pd.DataFrame(CELLS), {"age": [np.nan]}, ValueError, "finite numbers"),
        (pd.DataFrame(CELLS), {"age": 30}, ValueError, "must be a list"),
        (pd.DataFrame(CELLS), {"age": "dichotomic"}, ValueError, "'age' has 3 values"),
        (pd.DataFrame(CELLS), {"colour": "ordinal"}, ValueError, "needs ordered categories"),
        (pd.DataFrame(CELLS), "nominal", TypeError, "must map columns"),
        (pd.DataFrame(CELLS).iloc[:0], None, ValueError, "needs a row"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, ValueError, "unique"),
        (pd.DataFrame({"d": [date(2020, 1, 1)]}), {"d": [7]}, ValueError, "or more dates"),
        (pl.DataFrame({"l": [[1]]}), None, TypeError, "single value"),
        (pd.DataFrame({"l": [None, [1]]}), None, TypeError, "'l' holds a list in row 1"),
        (Context([[1]]), None, TypeError, "to_frame"),
        ([{"a", "b"}, {"b"}], None, TypeError, "from_sets"),
        (CELLS, None, TypeError, "DataFrame"),
        ([{"age": 20}], None, TypeError, "DataFrame"),
        (pl.LazyFrame(CELLS), None, TypeError, "collect"),
        ([[1.5], ["soon"]], None, ValueError, 'row 1: "soon"'),
        ([[1, 2], [3]], None, ValueError, "row 1 has 1 cells"),
    ],
)
def test_bad_input_names_its_cause(X, scales, error, message):
    with pytest.raises(error, match=message):
        ConceptualScaler(scales).fit(X)


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        ([["a"], ["b"]], [[7]], "holds 7 in row 0, but it was fitted on text"),
        ([[7], [8]], [["a"]], 'row 0: "a" is no number'),
        ([[7], [8]], [[7, 8]], "X has 2 features"),
    ],
)
def test_transform_refuses_columns_that_changed(fitted, given, message):
    with pytest.raises(ValueError, match=message):
        ConceptualScaler().fit(fitted).transform(given)


def test_dates_get_thresholds():
    X = pd.DataFrame({"d": [date(2019, 12, 5), date(2020, 3, 1)]})
    assert scale(X) == {"d>=2020-01-01": [0, 1], "d<2020-01-01": [1, 0]}
    assert scale(X, {"d": ("ordinal", ["2020-03-01"])}) == {"d>=2020-03-01": [0, 1]}


def test_too_many_attributes_are_refused_before_memory_runs_out(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "2MB")
    X = pd.DataFrame({"id": [f"p{i}" for i in range(2000)]})
    with pytest.raises(MemoryError, match="drop column 'id', which has 2,000 attributes"):
        ConceptualScaler({"id": "nominal"}).fit_transform(X)
