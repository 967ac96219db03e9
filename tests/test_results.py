"""What all lists of results share."""

import datetime
import doctest

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fcars
from fcars.results.display import aligned
from tests.support import random_table

DAYS = [datetime.date(2024, 1, day) for day in range(1, 7)]


@pytest.mark.parametrize("names", [None, [*"abcdef"], [9, 8, 7, 3, 2, 1], DAYS])
@pytest.mark.parametrize(
    "search",
    [
        lambda context: context.concepts(),
        lambda context: context.lattice(3),
        lambda context: context.itemsets(2),
        lambda context: context.association_rules(2),
        lambda context: context.recommender().recommend(context),
        lambda context: fcars.Implications(context.implications()),
    ],
)
def test_arrow_and_frame_hold_the_same(search, names):
    result = search(fcars.Context(random_table(0, 15, 6), attributes=names))
    rows = (
        result.to_frame().map(lambda c: list(c) if isinstance(c, tuple) else c).to_dict("records")
    )
    assert result.to_arrow().to_pylist() == rows != []
    assert result[:0].to_arrow().column_names == list(result[:0].to_frame()) == list(rows[0])


def test_other_tools_read_the_table(tmp_path):
    concepts = fcars.Context.from_sets({"duck": ["flies", "swims"], "eel": ["swims"]}).concepts()
    table = concepts.to_arrow(extents=True)
    table.validate(full=True)
    rows = [(["swims"], 2, ["duck", "eel"]), (["flies", "swims"], 1, ["duck"])]
    assert pl.from_arrow(table).rows() == duckdb.from_arrow(table).fetchall() == rows
    assert table["intent"].cast(pa.list_(pa.string())).to_pylist() == [row[0] for row in rows]
    table.to_pandas().to_parquet(tmp_path / "a.parquet")
    assert list(pd.read_parquet(tmp_path / "a.parquet").extent[0]) == ["duck", "eel"]


@pytest.mark.parametrize("names", [[1, "a"], [("a", 1), ("b", 2)], [2**70, 1]])
def test_names_with_no_common_type_become_text(names):
    table = fcars.Context([[1, 1]], attributes=names).concepts().to_arrow()
    assert table["intent"].to_pylist() == [list(map(str, names))]


def test_names_that_text_would_merge_are_refused():
    with pytest.raises(ValueError, match="once written as text"):
        fcars.Context([[1, 1]], attributes=[1, "1"]).concepts().to_arrow()


def test_wide_letters_are_aligned():
    assert aligned([["茶", 1], ["tea", 20]], "<>") == ["茶    1", "tea  20"]


def test_the_examples_of_classes_that_pickle_under_the_top_package_run():
    # pytest looks for examples only in the module that a class names.
    classes = [getattr(fcars, name) for name in fcars.__all__]
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    for cls in (cls for cls in classes if cls.__module__ == "fcars" and not hasattr(cls, "fit")):
        for example in finder.find(cls, module=False):
            runner.run(example)
    assert runner.failures == 0 < runner.tries
