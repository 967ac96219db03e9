"""Scales that the user describes, and values that are easy to confuse."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone

from fcars import ConceptualScaler, Context
from tests.support import FIXTURES

SIZES = ["S", "M", "L", "XL"]
COLOURS = Context([[1, 1], [0, 1], [1, 0]], ["red", "blue", "orange"], ["warm", "primary"])


def extents(values, scale=None, then=None):
    """For each attribute, the rows that have it."""
    scaler = clone(ConceptualScaler(None if scale is None else {"x": scale}))
    scaler.fit(pd.DataFrame({"x": values}))
    table = scaler.transform(pd.DataFrame({"x": values if then is None else then}))
    names = scaler.get_feature_names_out()
    return {
        name: np.flatnonzero(cells).tolist() for name, cells in zip(names, table.T, strict=True)
    }


CASES = [
    (["M", "S", None], ["S", "M", "L"], {"x>=M": [0], "x>=L": [], "x<M": [1], "x<L": [0, 1]}),
    (SIZES, ("ordinal", SIZES), {"x>=M": [1, 2, 3], "x>=L": [2, 3], "x>=XL": [3]}),
    (SIZES, ("biordinal", SIZES), {"x>=L": [2, 3], "x>=XL": [3], "x<M": [0], "x<L": [0, 1]}),
    ([1, 2, 3, 4, 5], "biordinal", {"x>=4": [3, 4], "x>=5": [4], "x<2": [0], "x<3": [0, 1]}),
    ([10, 18, 70], ("ordinal", [18, 65]), {"x>=18": [1, 2], "x>=65": [2]}),
    ([10, 18, 70], ("dual-ordinal", [18, 65]), {"x<18": [0], "x<65": [0, 1]}),
    (["a", "b", None, "c"], "contranominal", {"x!=a": [1, 3], "x!=b": [0, 3], "x!=c": [0, 1]}),
    (["b"], ("nominal", ["b", "a"]), {"x=b": [0], "x=a": []}),
    (["blue", "red", None, "orange"], COLOURS, {"x:warm": [1, 3], "x:primary": [0, 1]}),
    ([2**53, 2**53 + 1], None, {f"x>={2**53 + 1}": [1], f"x<{2**53 + 1}": [0]}),
    ([2**64 - 2, 2**64 - 1], "ordinal", {f"x>={2**64 - 1}": [1]}),
    ([-(2**62) - 1, -(2**62)], "ordinal", {f"x>={-(2**62)}": [1]}),
    ([2**53, 2**53 + 1], ("ordinal", [2**53 + 1]), {f"x>={2**53 + 1}": [1]}),
    ([2.0**53, 2.0**53 + 2], ("ordinal", [2**53 + 1]), {f"x>={2**53 + 1}": [1]}),
    ([10**18, 3 * 10**18], "ordinal", {f"x>={3 * 10**18}": [1]}),
]


@pytest.mark.parametrize(("values", "scale", "expected"), CASES)
def test_each_scale_gives_its_attributes(values, scale, expected):
    assert list(extents(values, scale).items()) == list(expected.items())


@pytest.mark.parametrize(("values", "scale", "expected"), CASES)
def test_a_stricter_attribute_has_fewer_rows(values, scale, expected):
    stricter = (
        ConceptualScaler({0: scale}).fit([[value] for value in values])._stricter_attributes()
    )
    rows = [*map(set, expected.values())]
    assert len(stricter) == len(rows)
    assert all(rows[other] <= rows[at] for at, other in enumerate(stricter) if other >= 0)


@pytest.mark.parametrize(
    "scale", ["dual-ordinal", "biordinal", "contranominal", Context(np.tri(3), [0, 1, 2])]
)
def test_the_zeros_of_a_sparse_matrix_are_values(scale):
    X = np.array([[0], [1], [2], [0]])
    scaled = ConceptualScaler({0: scale}).fit_transform(sparse.csr_array(X))
    np.testing.assert_array_equal(scaled.toarray(), ConceptualScaler({0: scale}).fit_transform(X))


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        (["S", "XS"], SIZES, "holds 'XS', which its scale does not list"),
        (["green"], COLOURS, "holds 'green', which its scale does not list"),
        (["S"], ["S", "M", "S"], "each category once"),
        ([1], ("odrinal", [1]), "unknown scale 'odrinal'"),
        ([1], [10**400], "finite numbers"),
        (pd.Series([1, 10**400], dtype=object), None, "row 1 that is too large"),
        (pd.Series([2**70, 2**70 + 1], dtype=object), None, "more digits"),
        (pd.Series([2**53, 2**53 + 1, 0.5], dtype=object), None, "more digits"),
    ],
)
def test_a_refusal_names_the_column(values, scale, message):
    with pytest.raises(ValueError, match=f"column 'x'.*{message}"):
        extents(values, scale)


@pytest.mark.parametrize(
    "table", [pd.DataFrame([[1, 2]], columns=["a", "a"]), pa.table([[1], [2]], names=["a", "a"])]
)
def test_two_columns_of_one_name_are_refused(table):
    with pytest.raises(ValueError, match="2 columns are named 'a'"):
        ConceptualScaler().fit(table)


MOMENTS = pd.Series([dt.datetime(2021, 3, 14), dt.datetime(2021, 3, 14, 9, 30, 0, 500_000)])
DURATIONS = pd.Series([dt.timedelta(days=-2, hours=3), dt.timedelta(seconds=1.5)])


@pytest.mark.parametrize("values", [MOMENTS, DURATIONS, MOMENTS.dt.tz_localize("Asia/Tokyo")])
def test_a_time_is_one_category_at_every_precision(values):
    forms = [values.dt.as_unit(unit) for unit in ("ms", "us", "ns")]
    if values.dtype.kind == "m" or values.dt.tz is None:
        forms += [values.astype(object), values.astype("category")]
    for fitted in forms:
        for then in forms:
            assert sorted(extents(fitted, "nominal", then).values()) == [[0], [1]]


def test_a_date_is_its_midnight():
    scaler = ConceptualScaler({"x": "nominal"}).fit(pl.DataFrame({"x": [dt.date(2021, 3, 14)]}))
    assert scaler.transform(pd.DataFrame({"x": MOMENTS})).tolist() == [[True], [False]]


@pytest.mark.parametrize("ordered", [False, True])
def test_an_arrow_categorical_is_like_any_other(ordered, tmp_path):
    values = pd.Categorical(["L", None, "S", "M"], SIZES, ordered=ordered)
    pd.DataFrame({"x": values}).to_parquet(tmp_path / "a.parquet")
    read = pd.read_parquet(tmp_path / "a.parquet", dtype_backend="pyarrow")["x"]
    assert isinstance(read.dtype, pd.ArrowDtype)
    assert extents(read) == extents(values)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_identifiers_are_left_out_unless_they_are_given_a_scale(dtype):
    ids = pd.DataFrame({"id": [f"user{i}" for i in range(400)]}, dtype=dtype)
    assert ConceptualScaler().fit(ids).left_out_ == {"id": "an identifier"}
    assert ConceptualScaler({"id": "nominal"}).fit_transform(ids).shape == (400, 400)
    assert ConceptualScaler().fit(pd.concat([ids] * 5)).left_out_ == {}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_scales_open():
    scaler = pickle.loads((FIXTURES / "scaler-kinds-v1.pickle").read_bytes())
    row = scaler.transform([["XL", 10, "a", "blue"]])[0]
    assert scaler.get_feature_names_out()[row].tolist() == [
        *["x0>=L", "x0>=XL", "x1<18", "x2!=b", "x3:primary"]
    ]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_2_opens():
    scaler = pickle.loads((FIXTURES / "scaler-v2.pickle").read_bytes())
    # In Tokyo, where it was fitted, this is already the fourth.
    new = {"day": pd.Timestamp("2024-01-03 20:00", tz="UTC"), "price": "$1,500", 2024: 0}
    new |= {"wait": pd.Timedelta(hours=1), "size": "L", "town": " oslo", "colour": "orange"}
    row = scaler.transform(pd.DataFrame([new]))[0]
    assert scaler.get_feature_names_out()[row].tolist() == [
        *["day>=2024-01-04", "price>=40", "wait<300000", "size>=M", "size>=L"],
        *["town!=Lima", "colour:warm"],
    ]
    assert scaler.left_out_ == {"id": "an identifier"}


def test_dates_held_as_text_take_listed_thresholds():
    days = ["2024-01-31", "2024-02-02"]
    expected = {"x>=2024-02-01": [1], "x<2024-02-01": [0]}
    assert (
        extents(days, ["2024-02-01"]) == extents(pd.to_datetime(days), ["2024-02-01"]) == expected
    )
    assert extents(days, ("ordinal", days)) == {"x>=2024-02-02": [1]}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_durations_keep_their_crosses_and_names():
    scaler, names, crosses = pickle.loads((FIXTURES / "scaler-durations-v1.pickle").read_bytes())
    waits = pd.to_timedelta(["0s", "1.5s", "1D", "-30D", "400D", "40000D"])
    X = pd.DataFrame(dict.fromkeys(scaler.feature_names_in_, waits))
    assert scaler.transform(X).tolist() == crosses
    assert scaler.get_feature_names_out().tolist() == names
