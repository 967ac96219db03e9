"""What role mining needs: limits, few assignments, new users, and a part of the roles."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fcars
from tests.oracles import factors as oracle
from tests.support import random_table

GRANTS = fcars.Context.from_sets(
    {"ann": ["read", "write"], "bo": ["read", "write", "admin"], "cy": ["read"]}
)


@pytest.mark.parametrize("method", ["grecond", "compact"])
@pytest.mark.parametrize(("width", "most"), [(1, None), (3, None), (None, 1), (None, 3), (4, 3)])
def test_a_limited_cover_is_exact(method, width, most):
    for seed in range(5):
        table = np.tile(random_table(seed, 25, 12, 0.5), (2, 1))
        limits = {"max_attributes": width, "max_factors_per_object": most}
        factors = fcars.factorize(table, method=method, **limits)
        np.testing.assert_array_equal(factors.A @ factors.B, table)
        np.testing.assert_array_equal(factors.decode(factors.encode(table)), table)
        assert factors.B.sum(axis=1).max() <= (width or math.inf)
        assert factors.A.sum(axis=1).max() <= (most or math.inf)
        assert factors.A.any(axis=0).all()
        assert factors.coverage[-1] == 1
        if most is None:
            assert len(factors) <= table.shape[1]
        if width is None:
            assert len(factors) <= len(np.unique(table, axis=0))


def test_limits_that_cannot_be_met_are_refused():
    limits = {"max_attributes": 1, "max_factors_per_object": 2}
    with pytest.raises(ValueError, match="cannot be met: object 'bo' has 3 attributes"):
        fcars.factorize(GRANTS, **limits)
    assert fcars.factorize(GRANTS, coverage=0.8, **limits).missed.nnz == 1


@pytest.mark.parametrize("limit", [{"max_attributes": 2}, {"max_factors_per_object": 2}])
def test_a_limited_cover_stops_where_it_is_told_to(limit):
    table = random_table(0, 40, 12)
    assert len(fcars.factorize(table, max_factors=3, **limit)) == 3
    factors = fcars.factorize(table, coverage=0.7, **limit)
    assert factors.coverage[-2] < 0.7 <= factors.coverage[-1]
    assert factors.coverage[-1] == (factors.A @ factors.B).sum() / table.sum()


@pytest.mark.parametrize("coverage", [0.8, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_fewest_assignments_cover_the_same_cells(seed, coverage):
    table = random_table(seed, 15, 7, 0.6)
    plain = fcars.factorize(table, coverage=coverage)
    fewest = fcars.factorize(table, coverage=coverage, fewest_assignments=True)
    np.testing.assert_array_equal(fewest.B, plain.B)
    np.testing.assert_array_equal(fewest.A @ fewest.B, plain.A @ plain.B)
    np.testing.assert_array_equal(fewest.encode(table), fewest.A)
    least = [min(oracle.fits(row, plain.B, extra_cost=100))[1] for row in table]
    assert fewest.A.sum(axis=1).tolist() == least


def test_the_fewest_assignments_on_americas(data):
    context = fcars.read_context(data / "large/americas_small.dat.gz")
    roles = fcars.factorize(context, method="compact", fewest_assignments=True)
    assert (len(roles), roles.missed.nnz, roles.extra.nnz) == (178, 0, 0)
    assert roles.A.sum() <= 4156


@pytest.fixture(params=[{}, {"fewest_assignments": True}, {"method": "tolerant", "max_factors": 3}])
def roles(request):
    return fcars.factorize(GRANTS, **request.param)


@pytest.mark.parametrize(
    "rows",
    [
        [["write", "read"], []],
        [{"read", "write"}, set()],
        {"dee": ("read", "write"), "ed": ()},
        fcars.Context([[1, 1, 1], [0, 1, 0]], None, ["write", "print", "read"]),
    ],
)
def test_encode_takes_names(roles, rows):
    assert roles.decode(roles.encode(rows)).tolist() == [[False, True, True], [False] * 3]


def test_unknown_names_are_noticed(roles):
    with pytest.warns(UserWarning, match="the attribute 'Write', which") as caught:
        assert roles.encode([["read", "Write"]]).tolist() == roles.encode([["read"]]).tolist()
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="and none that it has"):
        roles.encode(fcars.Context.from_sets([["READ"]]))
    with pytest.raises(TypeError, match="a list of names"):
        roles.encode(["read", "write"])


def test_names_that_are_numbers_come_in_sets():
    roles = fcars.factorize(fcars.Context.from_sets([{10, 20}, {30}]))
    assert roles.encode([{30}]).tolist() == roles.encode([[0, 0, 1]]).tolist() == [[False, True]]
    unnamed = fcars.factorize([[1, 1, 0], [0, 0, 1]])
    assert unnamed.encode([{2}]).tolist() == [[False, True]]


def test_a_frame_gives_a_frame(roles):
    frame = GRANTS.to_frame().rename_axis("user")
    codes = roles.encode(frame, as_frame=True)
    pd.testing.assert_frame_equal(
        codes, pd.DataFrame(roles.A, frame.index, list(range(len(roles))))
    )
    pd.testing.assert_frame_equal(roles.decode(codes, as_frame=True), frame)
    assert roles.encode({"dee": ["read"]}, as_frame=True).index.tolist() == ["dee"]
    from_polars = roles.encode(pl.DataFrame(frame.to_dict("list")), as_frame=True)
    assert isinstance(from_polars, pl.DataFrame)
    np.testing.assert_array_equal(from_polars.to_numpy(), roles.A)
    assert isinstance(roles.encode(frame), pd.DataFrame)


@pytest.mark.parametrize("options", [{}, {"max_factors_per_object": 3}, {"method": "tolerant"}])
@pytest.mark.parametrize("key", [slice(3), slice(None, None, -2), [4, 1], slice(0)])
def test_a_part_of_the_factors_is_a_factorization(options, key):
    table = random_table(0, 30, 10)
    factors = fcars.factorize(table, max_factors=6, **options)
    part = factors[key]
    assert type(part) is type(factors)
    assert list(part) == [factors[index] for index in np.arange(6)[key]]
    np.testing.assert_array_equal(part.A, factors.A[:, key])
    np.testing.assert_array_equal(part.B, factors.B[key])
    covered = [(part.A[:, : k + 1] @ part.B[: k + 1] & table).sum() for k in range(len(part))]
    np.testing.assert_allclose(part.coverage * table.sum(), covered)
    np.testing.assert_array_equal(part.missed.toarray(), table & ~(part.A @ part.B))


def test_the_bound_says_what_it_bounds():
    partial = fcars.factorize(GRANTS, method="compact", max_factors=1)
    assert repr(partial).endswith("lower bound 3 for an exact cover>")
