"""What a finished folder holds, for fcars and for other readers."""

import datetime
import decimal
import enum
import shutil
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import fcars
from fcars.batch import _names
from fcars.batch._input import Input
from tests.batch.support import assert_holds, parts, snapshot
from tests.support import FIXTURES, THREADS, contranominal, random_table, skewed_table


def as_tuples(rows):
    return [tuple(tuple(cell) if np.ndim(cell) else cell for cell in row) for row in rows]


def assert_other_tools_read(folder, concepts, *, extents):
    rows = [(c.intent, c.support, c.extent) if extents else (c.intent, c.support) for c in concepts]
    frame = pd.read_parquet(folder)
    assert list(frame.columns) == ["intent", "support", "extent"][: 2 + extents]
    assert as_tuples(frame.itertuples(index=False)) == rows
    assert as_tuples(pl.read_parquet(folder).rows()) == rows
    assert as_tuples(duckdb.read_parquet(str(folder / "*.parquet")).fetchall()) == rows


def test_parts_depend_on_the_job_alone(context, expected, tmp_path):
    contents = []
    for n_jobs in THREADS:
        folder = tmp_path / str(n_jobs)
        assert fcars.write_concepts(context, folder, n_jobs=n_jobs) == len(expected)
        contents.append([part.read_bytes() for part in parts(folder)])
    assert_holds(folder, expected)
    assert len(contents[0]) > 10
    assert contents[0] == contents[1] == contents[2]


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal", "generators"])
def test_parts_of_short_baskets_do_not_depend_on_the_processor(kind, repeats, tmp_path):
    # Some levels count such rows as bits, and the others as lists.
    table = random_table(4, 7000, 700, density=0.013)
    context = fcars.Context(np.vstack([table, *[table[::2]] * (repeats - 1)]))
    runtime, contents = fcars._core.runtime, []
    # The last level is the fastest, which is also the one to leave in force.
    for level in runtime.vector_levels():
        runtime.force_vector_level(level)
        fcars.write_itemsets(context, tmp_path / level, 1 + repeats, kind=kind, max_size=4)
        contents.append([part.read_bytes() for part in parts(tmp_path / level)])
    assert len(contents[0]) > 5
    assert all(content == contents[0] for content in contents)


@pytest.mark.parametrize("extents", [False, True])
@pytest.mark.parametrize(
    ("context", "options"),
    [
        (fcars.Context.from_sets({"R&D <1>": ["größe", "=1"], "NA": ["007", "=1"], "": []}), {}),
        (fcars.Context(skewed_table(1, 700, 400)), {"min_support": 3, "max_intent_size": 3}),
        (fcars.Context(contranominal(4)), {"min_support": 5}),
        (fcars.Context(np.zeros((3, 2))), {"min_support": 0.5}),
        (fcars.Context(np.zeros((0, 2))), {}),
        (fcars.Context(np.zeros((2, 0))), {}),
    ],
    ids=["odd names", "bounds", "no concept", "an empty intent", "no object", "no attribute"],
)
def test_every_reader_finds_the_concepts(context, options, extents, folder):
    fcars.write_concepts(context, folder, extents=extents, **options)
    assert_holds(folder, context.concepts(**options))
    assert_other_tools_read(folder, context.concepts(**options), extents=extents)


@pytest.mark.parametrize("n_names", [256, 257, 65_536, 65_537])
def test_dictionaries_on_both_sides_of_each_code_width(n_names, folder):
    context = fcars.Context(sparse.csr_array(np.arange(n_names) >= np.array([[0], [9]])))
    fcars.write_concepts(context, folder)
    assert_other_tools_read(folder, context.concepts(), extents=False)


def test_supports_of_many_values(folder):
    context = fcars.Context(random_table(3, 30_000, 12, density=0.7))
    fcars.write_concepts(context, folder)
    assert max(pd.read_parquet(part)["support"].nunique() for part in parts(folder)) > 256
    assert_other_tools_read(folder, context.concepts(), extents=False)


def test_long_extents_fill_several_row_groups(folder):
    context = fcars.Context(random_table(2, 9000, 9, density=0.8).repeat(3, axis=0))
    fcars.write_concepts(context, folder, extents=True)
    assert max(pq.read_metadata(part).num_row_groups for part in parts(folder)) > 1
    extents = pl.read_parquet(folder)["extent"]
    expected = context.concepts().extents
    assert np.array_equal(extents.list.len(), np.diff(expected.indptr))
    assert np.array_equal(np.concatenate(extents.to_numpy()), expected.indices)


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


TYPED_NAMES = [
    *(("size", np.int64(1)), 2.5, None, 2**70, b"\xff", frozenset("ab"), Colour.RED),
    *(datetime.date(2001, 2, 3), datetime.datetime(2001, 2, 3, 4), datetime.time(5, 6)),
    *(datetime.timedelta(1, 2, 3), decimal.Decimal("1.10"), uuid.UUID(int=7), pd.NaT),
    ("sold", pd.Timestamp("2024-10-27 02:30:00.000000001+01:00").tz_convert("Europe/Paris")),
    *(pd.Interval(0.5, 2.0), pd.Period("2024Q1"), pd.Timedelta(5), np.datetime64("2020-01")),
]


def test_names_come_back_as_they_were(folder):
    context = fcars.Context(np.eye(len(TYPED_NAMES)), TYPED_NAMES, TYPED_NAMES)
    fcars.write_concepts(context, folder, extents=True)
    concepts = fcars.read_concepts(folder)
    assert concepts == context.concepts()
    assert concepts[0].extent == concepts[-1].intent == tuple(TYPED_NAMES)
    assert str(concepts[-1].intent[14][1].tz) == "Europe/Paris"
    shown = pd.read_parquet(folder)["intent"].iloc[-1]
    assert list(shown[[0, 1, 6, 7]]) == ["('size', 1)", "2.5", "red", "2001-02-03"]


@pytest.mark.parametrize(
    ("context", "options", "error", "message"),
    [
        (fcars.Context([[1, 0]], attributes=[1, "1"]), {}, ValueError, "as text.*'1'"),
        (fcars.Context([[1]], [("a", object())]), {}, ValueError, "give back the object name"),
        (fcars.Context([[1]], attributes=["\ud800"]), {}, ValueError, "surrogate"),
        (fcars.Context([[1]]), {"min_support": 1.5}, ValueError, "min_support"),
        (fcars.Context([[1]]), {"n_jobs": 0}, ValueError, "n_jobs"),
        (fcars.Context([[1]]), {"scheduler": ""}, TypeError, "address or a Dask Client"),
        ([[1]], {}, TypeError, "must be a Context"),
    ],
)
def test_a_bad_job_leaves_no_folder(context, options, error, message, folder):
    with pytest.raises(error, match=message):
        fcars.write_concepts(context, folder, **options)
    assert not folder.exists()


def test_a_result_that_will_not_fit_is_refused(finished, monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "1MB")
    with pytest.raises(MemoryError, match=r"concepts of .*results"):
        fcars.read_concepts(finished)


def stored_context():
    """The input of the stored folder. It comes from a formula, so that it can never change."""
    rows, columns = np.indices((150, 19))
    table = (rows * rows * (columns + 3) + rows * 7 + columns**3) % 151 < 70
    return fcars.Context(table, attributes=[f"a{index}" for index in range(19)])


def test_a_folder_of_version_1_opens():
    assert_holds(FIXTURES / "folder-v1", stored_context().concepts())


def test_an_unfinished_folder_of_version_1_resumes(folder):
    shutil.copytree(FIXTURES / "folder-v1", folder)
    for lost in (slice(0, None, 2), slice(1, None, 2)):
        for part in parts(folder)[lost]:
            part.unlink()
        kept = snapshot(folder)
        fcars.write_concepts(stored_context(), folder)
        assert all(snapshot(folder)[name] == kept[name] for name in kept.keys() - {"_lock"})
        assert_holds(folder, stored_context().concepts())
    assert len(parts(folder)) > 2


def test_an_old_folder_with_dates_as_names_resumes_with_them_as_text(folder):
    shutil.copytree(FIXTURES / "folder-v2" / "dates", folder)
    days = [datetime.date(2001, 2, day) for day in (1, 2, 3)]
    parts(folder)[0].unlink()
    assert fcars.write_concepts(fcars.Context(contranominal(3), days, days), folder) == 8
    assert fcars.read_concepts(folder)[-1].intent == tuple(map(str, days))


def test_a_folder_of_version_3_opens_and_resumes(folder):
    shutil.copytree(FIXTURES / "folder-v3", folder)
    context = fcars.Context(stored_context(), attributes=TYPED_NAMES)
    assert_holds(folder, context.concepts(3))
    parts(folder)[-1].unlink()
    fcars.write_concepts(context, folder, min_support=3)
    assert_holds(folder, context.concepts(3))


@pytest.mark.parametrize(
    "keys",
    [
        {"order": range(7)},
        {"order": [0, 1, 2, 3, 4, 5, 9]},
        {"order": list('abcdéf"')},
        {"member": range(7), "day": [datetime.date(2001, 2, 3)] * 7},
    ],
)
def test_a_long_table_is_the_same_input_as_its_context(keys, folder, monkeypatch):
    frame = pd.DataFrame({**keys, "item": list("xyxyxyz")})
    key = [*keys] if len(keys) > 1 else "order"
    context = fcars.Context.from_pairs(frame, object=key, attribute="item")
    plain = fcars.Context(context.to_sparse(), list(context.objects), list(context.attributes))
    fcars.write_concepts(plain, folder)
    monkeypatch.setattr(_names, "_BLOCK", 3)
    fcars.write_concepts(context, folder)
    assert fcars.read_concepts(folder)[0].extent == context.objects


def test_the_identity_of_an_input_is_frozen():
    """Stored folders name their input by these hashes, of a dense form and a sparse one."""
    dense = fcars.Context([[1, 0], [1, 1]], ["a", ("b", 2)], [0, 1])
    assert (
        Input.of(dense).sha256 == "9d7db8e7ea1dc10a61cdb810133ce91c2fa134fe41607928d97555b14d92ce5c"
    )
    thin = fcars.Context(np.eye(9), None, list("abcdefghé"))
    assert (
        Input.of(thin).sha256 == "b6fea8a30d6f6768121649f3c37372180f71f158020e8f111b08b945c5754cda"
    )
