"""The supervised criteria against their definitions."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse

from fcars import Context, FactorTransformer, factorize
from fcars._core import supervised
from fcars._native.running import Run
from tests.oracles import supervised as oracle
from tests.support import BOUNDARY_SIZES, THREADS, assert_interruptible, random_table

SUPERVISED = ["entropy", "residual"]
SIDES = (np.greater_equal, np.less)


def labelled(seed, n_objects, n_attributes, n_classes=3, density=0.5):
    """A random table whose classes depend on a few attributes, with noise."""
    table = random_table(seed, n_objects, n_attributes, density)
    rng = np.random.default_rng(seed)
    signal = table[:, :2].all(axis=1) + 2 * table[:, -1] + (rng.random(n_objects) < 0.2)
    return table, (signal + rng.integers(max(n_classes - 3, 1), size=n_objects)) % n_classes


def intents(table, labels, criterion, **options):
    fitted = FactorTransformer(criterion, scaler=None, **options).fit(table, labels)
    return [np.flatnonzero(row).tolist() for row in fitted.factorization_.B]


@pytest.mark.parametrize("weight", [0, 0.25, 0.5, 1])
def test_entropy_equals_the_oracle(weight):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = rng.integers(1, 18), rng.integers(1, 9)
        table, labels = labelled(seed, *shape, rng.integers(1, 5), rng.uniform(0.2, 0.9))
        found = intents(table, labels, "entropy", cover_weight=weight)
        assert found == oracle.entropy_factors(table, labels, weight), seed


@pytest.mark.parametrize("n_classes", [1, 2, 3, 5, 8, 9, 13])
def test_residual_factors_are_concepts_that_split_the_objects_in_new_ways(n_classes):
    table, labels = labelled(n_classes, 250, 12, n_classes)
    found = intents(table, labels, "residual", max_factors=15)
    extents, closures = zip(*(oracle.concept_of(table, each) for each in found), strict=True)
    assert [np.flatnonzero(closure).tolist() for closure in closures] == found
    splits = {(extent == extent[0]).tobytes() for extent in [*extents, np.ones(250, bool)]}
    assert len(splits) - 1 == len(found) >= n_classes - 1


def test_residual_finds_a_box_among_nested_attributes():
    rng = np.random.default_rng(0)
    numbers = rng.random((600, 3))
    # Thresholds in any order, with repeats and with extents that are empty or full.
    cuts = np.array([0.8, 0.2, 0.4, 0.4, 0, 1, 0.6])
    table = np.hstack([side(x[:, None], cuts) for x in numbers.T for side in SIDES])
    labels = (numbers[:, 0] >= 0.2) & (numbers[:, 0] < 0.8) & (numbers[:, 2] < 0.6)
    [intent] = intents(table, labels, "residual")
    assert np.array_equal(table[:, intent].all(axis=1), labels)


@cache
def boundary_case(size, is_tall):
    table, labels = labelled(size, *((size, 8) if is_tall else (10, size)))
    most = 3 if is_tall else 1
    return table, labels, most, oracle.entropy_factors(table, labels, 0.25, most)


@pytest.mark.parametrize("is_tall", [True, False])
def test_sizes_around_words_and_vectors(is_tall, vector_level):
    for size in BOUNDARY_SIZES:
        table, labels, most, right = boundary_case(size, is_tall)
        assert intents(table, labels, "entropy", max_factors=most) == right, size


def test_a_table_held_as_lists_equals_the_oracle():
    table, labels = labelled(0, 300, 200, density=0.004)
    table[:, 0] = labels == 1
    found = intents(sparse.csr_array(table), labels, "entropy", max_factors=3)
    assert found == oracle.entropy_factors(table, labels, 0.25, 3)
    assert intents(sparse.csr_array(table), labels == 1, "residual") == [[0]]


@pytest.mark.parametrize("criterion", SUPERVISED)
def test_threads_do_not_change_the_factors(criterion):
    table, labels = labelled(0, 9000, 130)
    found = [intents(table, labels, criterion, max_factors=6, n_jobs=n) for n in THREADS]
    assert found[0] == found[1] == found[2]


def test_entropy_with_all_weight_on_cover_is_grecond():
    table, labels = labelled(1, 150, 20)
    fitted = FactorTransformer("entropy", cover_weight=1).fit(table, labels)
    assert np.array_equal(fitted.factorization_.B, factorize(table).B)


def test_entropy_covers_the_table_even_if_no_attribute_tells_anything():
    table = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], bool)
    assert intents(table, [0, 1, 0, 1], "entropy", cover_weight=0) == [[0], [1]]


@pytest.mark.parametrize("criterion", SUPERVISED)
def test_the_search_stops_at_the_coverage(criterion):
    fitted = FactorTransformer(criterion, coverage=0.2).fit(*labelled(0, 500, 12))
    covered = [0, *fitted.factorization_.coverage]
    assert covered[-2] < 0.2 <= covered[-1]


def test_residual_finds_planted_conjunctions_and_then_stops():
    table = random_table(0, 2000, 60, 0.5)
    labels = table[:, [3, 7]].all(axis=1) | table[:, [10, 20, 30]].all(axis=1)
    assert intents(table, labels, "residual") == [[3, 7], [10, 20, 30]]


def test_residual_finds_little_in_a_wide_table_of_noise():
    table, labels = random_table(0, 4000, 300, 0.5), np.random.default_rng(1).integers(2, size=4000)
    assert len(intents(table, labels, "residual")) < 60


@pytest.mark.parametrize("criterion", SUPERVISED)
def test_ctrl_c_stops_the_search(criterion):
    table = random_table(0, 20_000, 400, 0.5)
    labels = np.random.default_rng(0).integers(20, size=len(table))
    assert_interruptible(lambda: intents(table, labels, criterion, max_factors=10**6))


@pytest.mark.parametrize(
    ("classes", "message"),
    [([0], "1 labels for 2 objects"), ([0, -1], "out of range"), ([0, 9], "out of range")],
)
def test_the_native_module_refuses_wrong_labels(classes, message):
    table, classes = Context([[1], [0]])._table, np.array(classes, np.int32)
    with pytest.raises(ValueError, match=message):
        supervised.entropy(table, classes, 0.5, (1, 1), Run())
    with pytest.raises(ValueError, match=message):
        supervised.residual(table, classes, np.ones(2), (1, 1), Run())
    with pytest.raises(ValueError, match=message):
        supervised.collisions(table, classes, np.ones(2))
