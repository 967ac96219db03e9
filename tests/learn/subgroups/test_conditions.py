"""Raw columns become conditions that a person would write."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import fcars

N = 2000
rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "customer_id": np.arange(N),
        "email": [f"p{i}@example.org" for i in range(N)],
        "rooms": rng.integers(0, 6, N),
        "income": np.where(rng.random(N) < 0.1, np.nan, rng.lognormal(10, 1, N)),
        "job": rng.choice(["clerk", "cook", "nurse", None], N),
        "size": pd.Categorical(rng.choice(["S", "M", "L"], N), ["S", "M", "L"], ordered=True),
        "member": rng.random(N) < 0.4,
        "joined": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3652, N), "D"),
    }
)


@pytest.mark.parametrize(
    ("rows", "condition"),
    [
        (PEOPLE.rooms > 0, "rooms>=1"),
        (PEOPLE.rooms < 2, "rooms<2"),
        (PEOPLE.job == "cook", "job=cook"),
        (PEOPLE.job.isin(["cook", "nurse"]), "job!=clerk"),
        (PEOPLE.income.isna(), "income is missing"),
        (PEOPLE.job.notna(), "job is not missing"),
        (PEOPLE["size"] != "S", "size>=M"),
        (PEOPLE.member, "member"),
        (~PEOPLE.member, "not member"),
        (PEOPLE.income >= 65_000, "income>=65000"),
        (PEOPLE.joined >= "2020-01-01", "joined>=2020-01-01"),
    ],
)
def test_conditions_read_well(rows, condition):
    found = fcars.subgroups(PEOPLE, rows)
    assert len(found) == 1
    assert found[0][:3] == ((condition,), rows.sum(), 1)
    assert np.array_equal(found.encode(PEOPLE)[:, 0], rows)


def test_thresholds_reach_into_the_tails():
    rich = PEOPLE.income > PEOPLE.income.quantile(0.98)
    best = fcars.subgroups(PEOPLE, rich, max_conditions=1)[0]
    assert best.mean > 0.75
    assert best.support > 0.75 * rich.sum()


@pytest.mark.filterwarnings("error")
def test_ids_give_no_conditions():
    found = fcars.subgroups(PEOPLE[["customer_id", "email"]], np.arange(N) < 500)
    assert len(found) == 0
    assert [*found.left_out] == ["customer_id", "email"]
    assert "customer_id (an identifier)" in repr(found)


def test_cells_that_the_search_never_saw_are_in_no_subgroup():
    new = pd.DataFrame({"job": ["pilot", "cook", None], "rooms": [np.nan, 3, np.nan]})
    for rows in (PEOPLE.job.isin(["cook", "nurse"]), PEOPLE.rooms > 0):
        assert fcars.subgroups(PEOPLE, rows).encode(new)[:, 0].tolist() == [False, True, False]


def test_a_polars_column_named_like_a_pattern():
    table = pl.DataFrame({"*": [1.5, 2.5, 9.5] * 20, "^x.*$": [1, 2, 3] * 20})
    assert fcars.subgroups(table, "*")[0].conditions == ("^x.*$>=3",)
    assert table.width == 2


@pytest.mark.parametrize("search", ["exact", "beam"])
def test_the_search_and_encode_agree_on_every_kind_of_condition(search):
    y = np.random.default_rng(1).normal(size=N)
    options = {"k": 300, "max_conditions": 2, "max_overlap": 1, "alpha": None}
    found = fcars.subgroups(PEOPLE, y, search=search, **options)
    members = found.encode(PEOPLE)
    assert members.sum(axis=0).tolist() == [each.support for each in found]
    assert [y[rows].mean() for rows in members.T] == pytest.approx([each.mean for each in found])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_frames_give_the_same(convert):
    table = PEOPLE.drop(columns="size").assign(y=np.random.default_rng(2).normal(size=N))
    ours, theirs = (fcars.subgroups(each, "y", alpha=None) for each in (table, convert(table)))
    assert list(ours) == list(theirs) != []


def test_sparse_numbers_give_what_dense_ones_do():
    rng = np.random.default_rng(3)
    dense = rng.normal(size=(500, 6)).round(1) * (rng.random((500, 6)) < 0.3)
    dense[:20, 0] = np.nan
    y = (dense[:, 1] < 0) + 2.0 * np.isnan(dense[:, 0]) + rng.normal(size=500)
    found = fcars.subgroups(scipy.sparse.csr_array(dense), y, k=30)
    assert list(found) == list(fcars.subgroups(dense, y, k=30))
    assert np.array_equal(found.encode(scipy.sparse.csc_array(dense)), found.encode(dense))
