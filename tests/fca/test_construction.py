"""Contexts from pairs, sets and unusual frames, and shares of their objects."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fcars import Context, factorize
from fcars._native.arguments import support_threshold

COLUMNS = {"qty": [2, 1, 1, 5], "product": ["tea", "jam", "tea", "tea"], "order": [9, 9, 4, 9]}
ORDERS = Context([[1, 1], [1, 0]], [9, 4], ["tea", "jam"])
FRAMES = [
    pd.DataFrame,
    pl.DataFrame,
    pa.table,
    lambda columns: pd.DataFrame(columns).astype("category"),
    lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
]


@pytest.mark.parametrize("frame", FRAMES)
def test_pairs_from_two_columns_of_a_frame(frame):
    assert Context.from_pairs(frame(COLUMNS), object="order", attribute="product") == ORDERS
    two = frame({name: COLUMNS[name] for name in ("product", "order")})
    with pytest.raises(ValueError, match="object='order'"):
        Context.from_pairs(two)
    titled = frame({"attribute": COLUMNS["product"], "object": COLUMNS["order"]})
    assert Context.from_pairs(titled) == ORDERS
    assert Context.from_pairs(two, object="order") == ORDERS


@pytest.mark.parametrize("kind", [iter, list, lambda pairs: np.array([*pairs], dtype=object)])
def test_pairs_from_an_iterable(kind):
    assert (
        Context.from_pairs(kind(zip(COLUMNS["order"], COLUMNS["product"], strict=True))) == ORDERS
    )
    assert Context.from_pairs(kind([])).shape == (0, 0)


@pytest.mark.parametrize("frame", [*FRAMES, lambda columns: zip(*columns.values(), strict=True)])
def test_half_a_pair_declares_its_name(frame):
    pairs = frame({"a": ["ann", "bo", None], "b": ["tea", None, "jam"]})
    with pytest.warns(
        UserWarning, match="incomplete lines are left out: 1 with no .*, 1 with no"
    ) as caught:
        context = Context.from_pairs(pairs)
    assert context == Context([[1, 0], [0, 0]], ["ann", "bo"], ["tea", "jam"])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("pairs", "names", "message"),
    [
        (pd.DataFrame(COLUMNS), {}, r"two different columns.*\['qty', 'product', 'order'\]"),
        (pd.DataFrame(COLUMNS), {"object": "id", "attribute": "qty"}, "they are 'id' and 'qty'"),
        (pd.DataFrame({"a": [1], "b": [["tea"]]}), {}, "column 'b' .* explode it"),
        (["ab", "cd"], {}, "item 0 is 'ab', not a pair"),
        ([(1, 2), (1, 2, 3)], {}, r"item 1 is \(1, 2, 3\), not a pair"),
        ({(1, 2): 3}, {}, "from_sets"),
        ([(1, 2)], {"object": "a"}, "columns of a data frame"),
    ],
)
def test_what_holds_no_pairs_is_refused(pairs, names, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Context.from_pairs(pairs, **names)


@pytest.mark.parametrize("padding", [None, float("nan"), pd.NA, ""])
def test_padding_is_no_attribute(padding):
    context = Context.from_sets([["tea", padding], [padding, "jam"], [padding], padding])
    assert context == Context([[0, 1], [1, 0], [0, 0], [0, 0]], attributes=["jam", "tea"])


def test_unsplit_text_is_refused():
    with pytest.raises(ValueError, match=r"row.split\(','\)"):
        Context.from_sets(["tea,jam", "tea"])


@pytest.mark.parametrize("kind", [pa.array, pl.Series, lambda rows: [*pa.array(rows)]])
def test_arrow_lists_give_plain_names(kind):
    rows = [["tea", "jam"], None, ["tea", None]]
    assert Context.from_sets(kind(rows)) == Context.from_sets(rows)


@pytest.mark.parametrize("frame", FRAMES[:3])
def test_from_sets_points_a_frame_elsewhere(frame):
    with pytest.raises(TypeError, match=r"from_pairs.*baskets"):
        Context.from_sets(frame(COLUMNS))


def test_the_index_of_a_series_names_the_objects():
    lists = pd.DataFrame(COLUMNS).groupby("order")["product"].agg(list)
    assert Context.from_sets(lists) == Context([[0, 1], [1, 1]], [4, 9], ["jam", "tea"])


def test_decimals_and_mixed_sparse_columns_are_crosses():
    assert Context([[Decimal(1), Decimal("0.0")]]) == Context([[1, 0]])
    sparse = pd.arrays.SparseArray
    frame = pd.DataFrame({"a": sparse([True, False]), "b": sparse([0, 1]), "c": sparse([1, 1])})
    assert Context(frame) == Context([[1, 0, 1], [0, 1, 1]], attributes="abc")


@pytest.mark.parametrize("power", [400, 5000])
def test_a_huge_cell_is_named(power):
    with pytest.raises(ValueError, match=rf"attribute 'b' is 1.00e\+{power}, but"):
        Context([[1, 10**power]], attributes="ab")


def test_two_columns_of_one_name_are_named():
    with pytest.raises(ValueError, match="name 'a' is at positions 0 and 1"):
        Context(pd.DataFrame([[1, 0]], columns=["a", "a"]))


@pytest.mark.parametrize("kind", [float, np.float32, Fraction])
def test_the_share_k_of_n_is_k_objects(kind):
    for n in range(1, 101):
        assert [support_threshold(kind(k) / kind(n), n) for k in range(n + 1)] == [*range(n + 1)]


@pytest.mark.parametrize(
    ("share", "n", "k"), [(0.07, 100, 7), (0.1 * 3, 10, 3), (0.8334, 6, 6), (1e-300, 5, 1)]
)
def test_other_shares_are_rounded_up(share, n, k):
    assert support_threshold(share, n) == k


def test_shares_reach_mining_and_factorization():
    context = Context.from_sets([["a"]] * 5 + [["c"]])
    assert [concept.intent for concept in context.concepts(5 / 6)] == [(), ("a",)]
    assert len(factorize(context, coverage=5 / 6)) == 1


@pytest.mark.parametrize(
    ("cells", "cure"), [(["ann", "bo"], "Context.from_pairs"), (["x", ""], "frame.isin")]
)
def test_a_frame_of_text_is_refused_with_its_cure(cells, cure):
    with pytest.raises(ValueError, match=cure):
        Context(pd.DataFrame({"a": cells}))
