"""The recommender's rules, and how the items of a basket are matched."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fcars
from tests.support import random_table, skewed_table


def offered(rules, baskets):
    return [[offer.attribute for offer in offers] for offers in rules.recommend(baskets)]


def test_each_item_keeps_its_weightiest_rules():
    table = skewed_table(0, 900, 150) | (random_table(1, 900, 1, 0.1) & random_table(2, 900, 155))
    both, weighted = (table.T * w @ table for w in (1, 1 / np.maximum(table.sum(axis=1), 1)))
    supports = both.diagonal()
    confidences = weighted / (weighted.diagonal() * (1 + 10 / supports))[:, None]
    weights = np.sqrt(confidences / supports**0.25)
    weights[(both < 2) | (both * 900 <= np.outer(supports, supports)) | np.eye(155, dtype=bool)] = 0
    rules = fcars.Context(table).recommender(n_jobs=1)
    assert rules == fcars.Context(table).recommender(n_jobs=3)
    for (item,), found in rules.to_frame().groupby("premise"):
        conclusions = [conclusion for (conclusion,) in found.conclusion]
        np.testing.assert_allclose(found.weight, weights[item, conclusions])
        np.testing.assert_allclose(
            found.weight, np.sort(weights[item][weights[item] > 0])[::-1][:50]
        )
        assert found.support.tolist() == both[item, conclusions].tolist()
    assert 50 * 100 < len(rules) == np.minimum((weights > 0).sum(axis=1), 50).sum()


def test_the_rules_of_a_basket_add_up():
    rules = fcars.Context(skewed_table(0, 300, 20)).recommender()
    frame = rules.to_frame().explode(["premise", "conclusion"]).sort_values("weight")[::-1]
    baskets = [np.flatnonzero(row).tolist() for row in random_table(1, 20, 25, 0.3)]
    for basket, offers in zip(baskets, rules.recommend(baskets, 4), strict=True):
        votes = frame[frame.premise.isin(basket) & ~frame.conclusion.isin(basket)]
        votes = votes.groupby("conclusion").weight
        scores = votes.agg(lambda weights: weights @ 0.6 ** np.arange(len(weights)))
        assert [scores[offer.attribute] for offer in offers] == pytest.approx(
            scores.nlargest(4).tolist()
        )
        weights = frame.set_index(["premise", "conclusion"]).weight
        assert all(weights[*rule.premise, item] == votes.max()[item] for item, rule in offers)


def test_no_offer_rests_on_a_lift_of_one_or_less():
    baskets = [["tea", "coffee"]] * 15 + [["tea"]] * 10 + [["coffee"]] * 70 + [["water"]] * 5
    rules = fcars.Context.from_sets(baskets).association_rules(5)
    assert list(map(str, rules)) == ["tea → coffee"]
    with pytest.warns(UserWarning, match="lift"):
        assert offered(rules, [["tea"]]) == [[]]


@pytest.mark.parametrize("known", ["38", 38, 38.0, "38 "], ids=repr)
@pytest.mark.parametrize(
    "baskets",
    [
        *([[name]] for name in (38, "38", 38.0, np.int16(38), " 38", b"38", Decimal("38.0"))),
        np.array([np.array([38]), None], dtype=object)[:1],
        pa.array([[38]]),
        pa.chunked_array([[["38", None]]]),
        [pa.array([38])],
        pl.Series([[38]]),
        pd.Series([[38]], dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
        pd.DataFrame({38: [True]}),
    ],
    ids=lambda baskets: type(baskets).__name__,
)
def test_an_item_is_known_in_any_type(known, baskets):
    rules = fcars.Context.from_sets([[known, "jam"]] * 2 + [["rye"]]).recommender()
    assert offered(rules, baskets) == [["jam"]]


def test_only_a_number_matches_a_code_with_leading_zeros():
    rules = fcars.Context.from_sets([["007", "jam"], ["8", "tea"], ["08", "rye"]] * 2).recommender()
    found = offered(rules, [[7], ["7"], [8], ["08"], [8, "8", "tea"], None])
    assert found == [["jam"], [], ["tea"], ["rye"], [], []]
    with pytest.warns(UserWarning, match="none of these items, such as 'figs'"):
        rules.recommend([["figs"]])


def test_new_rows_of_a_factorization_are_matched_alike():
    factors = fcars.factorize(fcars.Context.from_sets([["38", "39"], ["40"]]))
    assert factors.encode([{38, 39}]).tolist() == [[True, False]]
