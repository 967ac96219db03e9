"""Long tables in batches: from Arrow streams, and from Parquet files, folders and URLs."""

import datetime
import pickle
import random
import uuid
from decimal import Decimal

import duckdb
import fsspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import fcars
from fcars.cli import main
from fcars.formats import Source, _delimited, _parquet_files, _source, read_batches
from fcars.tables import long, pairs

pytestmark = pytest.mark.filterwarnings("ignore:.*incomplete lines")

LINES = pa.table({"order": [1, 1, 2, 3], "item": ["tea", "jam", "tea", "rye"], "day": [5, 5, 5, 9]})
ORDERS = fcars.Context([[1, 1, 0], [1, 0, 0], [0, 0, 1]], "123", ["tea", "jam", "rye"])
SIDES = ("order", "item")
KINDS = [
    (pa.int64(), lambda n: (n - 3) * 10**12),
    (pa.int32(), int),
    (pa.uint8(), int),
    (pa.float64(), lambda n: n / 2),
    (pa.bool_(), lambda n: n % 2 == 0),
    (pa.string(), lambda n: "größe " * (n % 5) + str(n)),
    (pa.large_string(), str),
    (pa.binary(), lambda n: bytes([n, 255])),
    (pa.date32(), lambda n: datetime.date(2024, 1, 1 + n)),
    (pa.decimal128(9, 2), lambda n: Decimal(n) / 4),
    (pa.dictionary(pa.int8(), pa.string()), lambda n: f"item {n}"),
]
SOURCES = {
    "table": lambda table: table,
    "slices": lambda table: pa.concat_tables([table.slice(0, 3), table.slice(3)]),
    "reader": lambda table: table.to_reader(7),
    "data set": ds.dataset,
    "scanner": lambda table: ds.dataset(table).scanner(),
    "polars": pl.from_arrow,
    "lazy polars": lambda table: pl.from_arrow(table).lazy(),
    "duckdb": duckdb.connect(config={"threads": 1}).from_arrow,
    "pandas": lambda table: table.to_pandas(integer_object_nulls=True),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (long, pairs, _parquet_files):
        monkeypatch.setattr(module, "BATCH_LINES", 16)


def by_definition(objects, attributes):
    rows, columns = (
        [*dict.fromkeys(n for n in side if n is not None)] for side in (objects, attributes)
    )
    crosses = set(zip(objects, attributes, strict=True))
    cells = np.array([[(row, column) in crosses for column in columns] for row in rows])
    return fcars.Context(cells.reshape(len(rows), len(columns)), rows, columns)


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_every_source_and_type_gives_the_pairs_that_it_holds(source):
    rng = random.Random(0)
    for turn in range(len(KINDS)):
        kinds = dict(zip(["*", 'a "b".c', "item"], (KINDS * 2)[turn:], strict=False))
        columns = {
            title: [None if rng.random() < 0.1 else make(rng.randrange(9)) for _ in range(60)]
            for title, (_, make) in kinds.items()
        }
        table = pa.table(columns, pa.schema({title: kind for title, (kind, _) in kinds.items()}))
        *keys, items = columns.values()
        if turn % 2:
            chosen, objects = (
                [*kinds][:2],
                [None if None in k else k for k in zip(*keys, strict=True)],
            )
        else:
            chosen, objects = "*", keys[0]
        context = fcars.Context.from_pairs(source(table), object=chosen, attribute="item")
        assert context == by_definition(objects, items), kinds


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_large_table_is_the_same_from_every_source_on_any_threads(
    tmp_path, monkeypatch, is_sorted
):
    for module in (long, pairs, _parquet_files):
        monkeypatch.setattr(module, "BATCH_LINES", 70_000)
    rng = np.random.default_rng(0)
    orders, items = rng.integers(40_000, size=150_000) * 1000, rng.integers(500, size=150_000)
    frame = pd.DataFrame({"order": np.sort(orders) if is_sorted else orders, "item": items})
    (rows, objects), (columns, _) = (pd.factorize(frame[side]) for side in SIDES)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=30_000 if is_sorted else 100_000)
    pl.from_pandas(frame).write_csv(tmp_path / "a.csv")
    for context in (
        fcars.Context.from_pairs(frame, n_jobs=1),
        fcars.Context.from_pairs(frame, n_jobs=3),
        fcars.read_context(tmp_path / "a.parquet", columns=SIDES, n_jobs=3),
        fcars.read_context(tmp_path / "a.csv", columns=SIDES, n_jobs=3),
    ):
        table = context.to_sparse().tocoo()
        assert np.array_equal(table.row * 500 + table.col, np.unique(rows * 500 + columns))
        assert [*map(int, context.objects)] == objects.tolist()


def test_text_that_hardly_repeats_is_read_beside_text_that_does(tmp_path):
    columns = {"order": [f"o{n % 99}" for n in range(100)], "item": ["tea", "jam"] * 50}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    context = fcars.read_context(tmp_path / "a.parquet", columns=SIDES)
    assert context == by_definition(*columns.values())


def test_names_that_are_made_on_demand_behave_as_any():
    context = fcars.Context.from_pairs(pa.table({"a": range(3000), "b": [0, 1] * 1500}))
    assert context.extent([1])[-2:] == (2997, 2999)
    assert pickle.loads(pickle.dumps(context)) == context == context.T.T


@pytest.mark.parametrize("wrap", [pa.array, lambda v: pd.arrays.ArrowExtensionArray(pa.array(v))])
def test_nan_is_no_name_and_zero_has_no_sign(wrap):
    columns = {"a": wrap([0.0, -0.0, np.nan]), "b": [1, 2, 3]}
    frame = pa.table(columns) if wrap is pa.array else pd.DataFrame(columns)
    assert fcars.Context.from_pairs(frame).shape == (1, 3)


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (pa.array([bytes(16)], pa.uuid()), str(uuid.UUID(int=0))),
        (pa.array([b"tea"]), "tea"),
        (pa.array([Decimal(0)], pa.decimal128(38, 10)), "0"),
        (pa.array([Decimal(100)], pa.decimal128(38, 10)), "100"),
        (pa.array([7.0]), "7"),
    ],
)
def test_parquet_names_are_plain_text(tmp_path, column, name):
    pq.write_table(pa.table({"id": column, "x": [True]}), path := tmp_path / "a.parquet")
    assert fcars.read_context(path, columns=("id", "x")).objects == (name,)
    assert fcars.read_context(path).objects == (name,)


@pytest.fixture
def folder(tmp_path):
    """As Spark leaves it, but for parts whose types differ."""
    for day, lines in ((5, LINES[:3]), (9, LINES[3:])):
        (place := tmp_path / "orders" / f"day={day}").mkdir(parents=True)
        order = lines["order"].cast("int32" if day == 5 else "float64")
        pq.write_table(pa.table({"item": lines["item"], "order": order}), place / "part-0.parquet")
        (place / ".part-0.parquet.crc").write_text("crc")
    (tmp_path / "orders/_SUCCESS").touch()
    return tmp_path / "orders"


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("tail", ["", "/", "/*", "/*/*.parquet", "/**/part-?.parquet"])
def test_a_folder_or_a_pattern_is_one_table(folder, scheme, tail):
    path = f"{scheme}{folder.as_posix()}{tail}"
    assert fcars.read_context(path, columns=SIDES) == ORDERS
    assert fcars.read_context(path, columns=("day", "item")).objects == ("5", "9")
    assert fcars.read_table(path)["order"].tolist() == [1, 1, 2, 3]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.xlsx"])
def test_a_file_at_a_url(tmp_path, name):
    save = name.replace("a.", "to_").replace("xlsx", "excel")
    getattr(LINES.to_pandas(), save)(tmp_path / name, index=False)
    store, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}/{name}"
    store.pipe(url, (tmp_path / name).read_bytes())
    try:
        assert fcars.read_context(url, columns=SIDES, storage_options={}) == ORDERS
    finally:
        store.rm(url)
    with pytest.raises(FileNotFoundError, match=name):
        fcars.read_context(url, columns=SIDES)


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("b.parquet", None, "b.parquet.*cannot be read as Parquet"),
        ("_delta_log/0.json", None, "earlier versions"),
        ("b.parquet", {"order": [4]}, 'b.parquet has no column "item"'),
        ("b.parquet", {"order": ["x"], "item": ["tea"]}, "write all files alike"),
    ],
)
def test_no_part_of_a_folder_is_passed_over(folder, name, table, message):
    (folder / name).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(table), folder / name) if table else (folder / name).write_text("no")
    with pytest.raises(ValueError, match=message):
        fcars.read_context(folder, columns=SIDES)


def test_a_command_reads_a_folder_and_writes_nothing_into_it(folder):
    def run(path, *flags):
        return CliRunner().invoke(
            main, ["convert", str(path), "--columns", "order,day,item", *flags]
        )

    assert run(folder).stdout.count("\n") == 4
    assert "part of the input" in run(folder, str(folder / "a.parquet")).stderr
    assert "part of the input" in run(folder / "*/*", str(folder / "day=5/a.parquet")).stderr


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "bare.csv"])
def test_batches_hold_the_rows_of_the_whole_table(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_source, "_CHUNK", 50)
    monkeypatch.setattr(_delimited, "_PIECE_BYTES", 100)
    frame = pd.DataFrame({"n": range(60), "hue": ["red", None, 'a,\n"b"\n\nc'] * 20, "x": 1})
    save = name.partition(".")[2].replace("xlsx", "excel")
    is_bare = name == "bare.csv"
    getattr(frame, f"to_{save}")(
        tmp_path / name, index=False, **({"header": False} if is_bare else {})
    )
    source = Source(str(tmp_path / name), no_header=is_bare)
    batches = [*read_batches(source, None, lambda titles: [1, 0])]
    rows = [
        (hue, int(n))
        for table in batches
        for hue, n in zip(*table.to_pydict().values(), strict=True)
    ]
    assert rows == [*zip(["red", None, 'a,\n"b"\n\nc'] * 20, range(60), strict=True)]
    assert len(batches) > 1 or save != "csv"


@pytest.mark.parametrize("line", ["1,2,3", '"1"x,2'])
def test_a_fault_in_a_later_batch_has_its_line(tmp_path, monkeypatch, line):
    monkeypatch.setattr(_source, "_CHUNK", 50)
    monkeypatch.setattr(_delimited, "_PIECE_BYTES", 100)
    (tmp_path / "a.csv").write_text("a,b\n" + "1,2\n" * 98 + f"{line}\n1,2\n")
    with pytest.raises(ValueError, match="line 100: "):
        list(read_batches(Source(str(tmp_path / "a.csv")), None, lambda titles: [0]))
