"""Models whose lines are set by hand, so that no test hangs on what a search finds."""

import numpy as np
import pandas as pd

from fcars import RuleClassifier, RuleRegressor

NAMES = ["not x", "a and b", 'q"=<1', "log", "x", "<i>$1$</i>", "né, ñ", "x from 1 to 2", "*"]
WORDS = ["a", "a, b", "b", "b and x", "=1+1", "(b)", "né", "it's", 'say "no"', "07", "x>=1"]


def customers(n=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 81, n),
            "income": rng.lognormal(8, 0.7, n).round(),
            "job": rng.choice(["clerk", "cook", "nurse"], n, p=[0.6, 0.2, 0.2]),
            "smoker": rng.random(n) < 0.3,
            "customer_id": np.arange(n),
        }
    )
    score = (X.age - 50) / 15 - np.log(X.income / 3000) + X.smoker + (X.job == "cook") - 1
    return X, pd.Series(score + rng.logistic(size=n) > 0, name="late")


def with_lines(model, lines, intercept=None):
    """Only these lines: a list, or a mapping to their weights."""
    model = model.edit(drop=range(len(model.rules_)), add=lines)
    if intercept is not None:
        model.intercept_ = model.intercept_ * 0 + intercept
    return model


def any_table(seed, n=160):
    """Every kind of column, with gaps and awkward names."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 9000, n), "h")
    sizes = ["S", "M", "L", "XL"]
    columns = [
        rng.lognormal(size=n).round(2) + 0.01,
        pd.array(rng.integers(1, 50, n), "Int64"),
        (rng.integers(1, 10, n) / 10).astype(np.float32),
        pd.array(rng.random(n) < 0.5, "boolean"),
        rng.choice(rng.choice(WORDS, 5, replace=False), n).astype(object),
        pd.Categorical(rng.choice(sizes, n), sizes, ordered=True),
        pd.Categorical(rng.choice([1, 20, 300], n)),
        days,
        days.tz_localize("UTC").tz_convert("America/New_York"),
    ]
    X = pd.DataFrame(dict(zip(rng.permutation(NAMES).tolist(), columns, strict=True)))
    return X.mask(rng.random(X.shape) < 0.1)


def any_line(rng, schema):
    """A line as a list of conditions, with at most one trend."""
    from fcars.tables.conditions import Condition

    line = []
    for position in rng.choice(len(schema.fields), rng.integers(1, 4), replace=False).tolist():
        field, side = schema.fields[position], [">=", "<"][rng.integers(2)]
        some = [field.categories[at] for at in rng.permutation(len(field.categories))]
        if rng.random() < 0.1:
            parts = [["missing", "known"][rng.integers(2)]]
        elif field.kind == "boolean":
            parts = [["true", "false"][rng.integers(2)]]
        elif field.kind == "date":
            parts = side, (f"2020-{rng.integers(2, 12):02}-15",)
        elif field.is_ordered:
            parts = side, (some[0],)
        elif field.kind == "category":
            parts = ["in", "not in"][rng.integers(2)], tuple(some[: rng.integers(1, 3)])
        elif line or rng.random() < 0.4:
            parts = side, ([0.7, 1, 20][rng.integers(3)],)
        else:
            ends = rng.choice([0.2, 0.75, 3, 40], 2, replace=False).tolist()
            parts = ["trend", "log trend"][rng.integers(2)], tuple(ends)
        line.append(Condition(position, *parts))
    return tuple(line)


KINDS = ("number", "count", "two", "card", "three")


def any_model(seed, kind):
    """A model of random lines and weights on `any_table`."""
    rng, X = np.random.default_rng(seed), any_table(seed)
    y = np.arange(len(X)) % (3 if kind == "three" else 2)
    model = RuleClassifier(max_rules=1, max_conditions=1)
    if kind in ("number", "count"):
        model = RuleRegressor(max_rules=1, loss="poisson" if kind == "count" else "squared_error")
    model.fit(X, np.array(["=a", "b, c", "d"])[y] if kind == "three" else y)
    lines = {
        frozenset(map(repr, each)): each for each in map(any_line, [rng] * 8, [model._schema] * 8)
    }
    texts = {tuple(sorted(each.text(model._schema) for each in line)) for line in lines.values()}
    model = with_lines(model, sorted(texts))
    model.weights_ = rng.normal(size=model.weights_.shape)
    return model.to_points(label=seed % 2) if kind == "card" else model


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)
