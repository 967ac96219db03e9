"""The SQL gives the scores of Python, on real databases."""

import pickle
import sqlite3
from contextlib import closing
from datetime import date
from functools import cache
from io import StringIO
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pymysql
import pytest
import sqlglot
from click.testing import CliRunner

import fcars
from fcars import RuleClassifier, RuleRegressor
from fcars.cli import main
from fcars.learn.rules._dialects import DIALECTS
from fcars.tables.conditions import Condition
from tests.learn.rules.test_outputs import FRESH
from tests.support import FIXTURES

WORDS = [
    "o'); DROP TABLE t; --",
    "back\\slash",
    "end\\",
    "né",
    "ne",
    "Ünï",
    "*/ x /*",
    "100%",
    "a_b",
]
WORDS += ["a", "A", "Oslo", "Київ", "${x}", "two\nlines", '"q"', "😀", "😁", "job"]
RESPELT = [" Oslo ", "OSLO", "oslo\t", "NÉ", "ünï", "КИЇВ", " a", "A\xa0", "new", "Öslo", "", " "]
DAYS = pd.date_range("2023-10-27", periods=240, freq="h")
TYPES = {
    "postgres": {"text": "TEXT COLLATE loose", "real": "REAL", "zoned": "TIMESTAMPTZ"},
    "mysql": {"text": "TEXT COLLATE utf8mb4_general_ci", "real": "FLOAT", "zoned": "TEXT"},
    "sqlite": {"text": "TEXT COLLATE NOCASE", "real": "REAL", "zoned": "TIMESTAMP"},
}


def random_table(seed, n, *, is_later=False):
    """Every type of column. A later table has new spellings, new categories and infinities."""
    rng = np.random.default_rng(seed)

    def some(values, dtype=None, later=()):
        values = [*values, *later * is_later]
        cells = [values[at] for at in rng.integers(len(values), size=n)]
        return pd.Series([None if rng.random() < 0.1 else cell for cell in cells], dtype=dtype)

    return pd.DataFrame(
        {
            'a "b"; -- `c`': some(rng.normal(size=50), float, (np.inf, -np.inf)),
            "*/ [x] \\": some(np.exp(rng.normal(size=50) * 9), float, (0.0, -1.0)),
            2023: some(range(-5, 15), "Int64"),
            "small": some(np.arange(10) / 10, "float32"),
            "long": some([2**60 + step for step in range(6)], "Int64"),
            "select": some([True, False], "boolean"),
            "flag": some([0, 1], float),
            "job": some(WORDS, object, tuple(RESPELT)),
            "código": some(["07", "08", "3+"], object, ("7", "9")),
            "size": some("SML", pd.CategoricalDtype([*"SML"], ordered=True)),
            "grade": some([1, 2, 5], "Int64", (3,)).astype("category"),
            "dose": some([0.1, 0.6, 0.7], "float32").astype("category"),
            "answer": some([True, False], "boolean").astype("category"),
            "time": some(DAYS, "datetime64[us]"),
            "day": some(sorted(set(DAYS.date)), object),
            "iso": some(DAYS.strftime("%Y-%m-%dT%H:%M"), object),
            "zoned": some(DAYS.tz_localize("UTC").tz_convert("Europe/Oslo")),
        }
    )


def random_condition(rng, position, field, cells):
    def pick(values):
        return values[rng.integers(len(values))]

    def value():
        if field.kind == "category":
            return pick(field.categories)
        if field.kind == "date":
            return str(pick(DAYS[24:]).date())
        cell = pick(cells.dropna().to_numpy())
        return int(cell) if field.name == "long" else float(str(cell + 0))

    relations = {"category": ["in", "not in"], "boolean": ["true", "false"]}
    relations = relations.get(field.kind, []) + [">=", "<"] * (
        field.is_ordered or field.kind in ("number", "date")
    )
    if field.kind == "number" and field.name != "long":
        relations += ["trend", "log trend"]
    for relation in [*relations, "missing", "known"]:
        values = (value(),) * (relation in (">=", "<"))
        if relation.endswith("in"):
            values = tuple({value(): 0 for _ in range(len(field.categories) // 2)})
        while relation.endswith("trend") and len(set(values)) < 2:
            values = tuple(abs(value()) + 0.5 if "log" in relation else value() for _ in "ab")
        yield Condition(position, relation, values), value()


@cache
def random_model(seed, *, has_zone):
    """A line for each relation on each column, and some that join them. It searches for none."""
    rng, X = np.random.default_rng(seed), random_table(seed, 400)
    kind = ["number", "count", "two", "points", "three"][seed % 5]
    y = np.arange(len(X)) % (3 if kind == "three" else 2)
    model = RuleRegressor(max_rules=1)
    model = (model if kind in ("number", "count") else RuleClassifier(max_rules=1)).fit(X, y)
    model._is_poisson = kind == "count"
    drawn = [
        [*random_condition(rng, position, field, X[field.label])]
        for position, field in enumerate(model._schema.fields)
    ]
    singles = [each for pairs in drawn[: None if has_zone else -1] for each, _ in pairs]
    tests = [each for each in singles if not each.is_trend]
    lines = [(each,) for each in singles]
    lines += [(each, tests[rng.integers(len(tests))]) for each in singles[::3]]
    weights = rng.uniform(0.1, 0.3, (len(lines) + 1, 3 if kind == "three" else 1))
    weights *= rng.choice([-1, 1], weights.shape)
    fit = model._as_fit()._replace(lines=lines, weights=weights, means=np.zeros(len(lines)))
    schema = model._schema.with_typical(pairs[0][1] for pairs in drawn)
    model._set_fit(schema, fit._replace(supports=[400] * len(weights)))
    return model.to_points() if kind == "points" else model


def scores(model, table):
    method = "points" if model._scale else "decision_function"
    return getattr(model, method, model.predict)(table).reshape(len(table), -1)


def sql_type(column, dialect):
    first = column.dropna().astype(object).iloc[0]
    kinds = {str: "text", bool: "BOOLEAN", int: "BIGINT", date: "DATE", pd.Timestamp: "TIMESTAMP"}
    kind = kinds.get(type(first), "DOUBLE PRECISION")
    if getattr(first, "tzinfo", None):
        kind = "zoned"
    elif "float32" in repr(column.dtype):
        kind = "real"
    return TYPES[dialect].get(kind, kind)


def as_stored(cell, row, dialect):
    """Half of the zoned times are in UTC. MySQL has no infinity."""
    if pd.isna(cell):
        return None
    if isinstance(cell, date):
        is_utc = getattr(cell, "tzinfo", None) and row % 2
        return str(cell.tz_convert("UTC") if is_utc else cell)
    return min(max(cell, -1e308), 1e308) if dialect == "mysql" and type(cell) is float else cell


def run_in(database, dialect, query, table):
    names = (sqlglot.exp.to_identifier(str(name), quoted=True).sql(dialect) for name in table)
    types = [sql_type(table[name], dialect) for name in table]
    rows = [
        [
            np.nan
            if dialect == "postgres"
            and kind in ("REAL", "DOUBLE PRECISION")
            and row % 2
            and pd.isna(cell)
            else as_stored(cell, row, dialect)
            for cell, kind in zip(cells, types, strict=True)
        ]
        for row, cells in enumerate(table.astype(object).to_numpy())
    ]
    marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * len(types))
    with closing(database):
        cursor = database.cursor()
        if dialect == "postgres":
            cursor.execute("SET TimeZone = 'America/New_York'")
            cursor.execute(
                "CREATE COLLATION loose (provider=icu, locale='und-u-ks-level1', deterministic=0)"
            )
        columns = ", ".join(map(" ".join, zip(names, types, strict=True)))
        cursor.execute(f"CREATE TEMPORARY TABLE t ({columns})")
        cursor.executemany(f"INSERT INTO t VALUES ({marks})", rows)
        cursor.execute(f"SELECT {query} FROM t")
        return cursor.fetchall()


def in_duckdb(query, table):
    """Half of the missing floats are NaN."""
    arrow = pa.Table.from_pandas(table.rename(columns=str), preserve_index=False)
    for position, name in enumerate(table):
        if table[name].dtype.kind == "f":
            cells = table[name].to_numpy()
            floats = pa.array(cells, mask=np.isnan(cells) & (np.arange(len(cells)) % 2 == 0))
            arrow = arrow.set_column(position, str(name), floats)
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'America/New_York'; SET default_collation = 'nocase'")
        return database.register("t", arrow).sql(f"SELECT {query} FROM t").fetchall()


def in_sqlite(query, table):
    return run_in(sqlite3.connect(":memory:"), "sqlite", query, table)


class Database:
    def __init__(self, name, request):
        self.name, self.request = name.split()[0], request
        self.dialect = None if "no dialect" in name else self.name

    def run(self, query, table):
        if self.name == "postgres":
            server = psycopg.connect(**self.request.getfixturevalue("postgres"))
        elif self.name == "mysql":
            server = pymysql.connect(**self.request.getfixturevalue("mariadb"))
        else:
            return {"duckdb": in_duckdb, "sqlite": in_sqlite}[self.name](query, table)
        return run_in(server, self.name, query, table)

    def scores(self, model, table):
        return np.array(self.run(model.to_sql(dialect=self.dialect), table), float)


ERRORS = (duckdb.Error, sqlite3.Error, psycopg.Error, pymysql.Error)
NAMES = [
    "duckdb",
    "duckdb with no dialect",
    "sqlite",
    "sqlite with no dialect",
    "postgres",
    "mysql",
]


@pytest.fixture(params=NAMES)
def database(request):
    return Database(request.param, request)


def with_lines(table, *lines):
    """A regressor in which the lines are worth 1, 2, 4 and so on."""
    model = RuleRegressor(max_rules=1).fit(table, np.zeros(len(table)))
    return model.edit(add={line: 2.0**place for place, line in enumerate(lines)})


def from_file(text, folder):
    """The table as fcars reads it, and its cells as they are spelt."""
    header, rows = text.split("\n", 1)
    path = Path(folder, "t.tsv")
    path.write_text(f"{header}\n{rows * 5}")
    return fcars.read_table(path), pd.read_csv(StringIO(path.read_text()), sep="\t", dtype=object)


@pytest.mark.parametrize("seed", range(5))
def test_random_models_score_alike_in_python_and_in_sql(database, seed, tmp_path):
    model = random_model(seed, has_zone=database.name != "mysql")
    table = random_table(seed + 100, 200, is_later=True)
    model.save(tmp_path / "m.json")
    found = database.scores(fcars.load_model(tmp_path / "m.json"), table)
    assert found == pytest.approx(scores(model, table), rel=0, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_they_score_alike_from_their_file_and_in_the_command(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, table = random_model(seed, has_zone=True), random_table(seed + 100, 200, is_later=True)
    model.save("m.json")
    assert np.array_equal(scores(fcars.load_model("m.json"), table), scores(model, table))
    expected = getattr(model, "predict_proba", model.predict)(table).reshape(len(table), -1)
    expected = expected[:, 1:] if expected.shape[1] == 2 else expected
    table.rename(columns=str).to_parquet("t.parquet")
    table.astype({"dose": "float32"}).to_csv("t.csv", index=False)
    for name in ("t.parquet", "t.csv"):
        result = CliRunner().invoke(main, ["predict", "m.json", name, "--out", "s.parquet"])
        assert result.exit_code == 0, result.stderr
        found = pd.read_parquet("s.parquet")
        found = found.filter(like="probability") if found.shape[1] > 1 else found
        assert found.to_numpy() == pytest.approx(expected, abs=1e-6), name


def test_models_of_stored_form_1(database):
    table = FRESH[:100].copy()
    table.loc[:9, table.columns[1]] = ["né ", "NÉ"] * 5
    for model, *_ in pickle.loads((FIXTURES / "rule-models-v1.pickle").read_bytes()):
        assert database.scores(model, table) == pytest.approx(scores(model, table))


def test_columns_as_their_file_spells_them_or_as_it_is_read(database, tmp_path):
    read, spelt = from_file(
        "used\tprice\tcost\tvip\tpaid\tplan\n"
        "50.5%\t$1,200.50\t1.200,5\tX\ttrue\t gold\n"
        "7%\t$80\t850\t\tFALSE\t?\n"
        "\t$1,100\t1.100\tx\t\tbasic\n",
        tmp_path,
    )
    lines = "used>=10", "price>=1150", "cost>=1000", "cost>=1200.25", "vip", "not paid"
    model = with_lines(read, *lines, "plan=gold", "plan is missing")
    expected = scores(model, read)
    assert len(np.unique(expected)) == 3
    assert database.scores(model, spelt) == pytest.approx(expected)
    assert database.scores(model, read) == pytest.approx(expected)


def test_dates_in_another_spelling_are_refused_until_they_are_read(database, tmp_path):
    read, spelt = from_file("n\tjoined\n1\t01/08/2023\n2\t12/31/2022\n", tmp_path)
    with pytest.warns(UserWarning, match='"joined" was read from text'):
        query = with_lines(read, "joined>=2023-01-01").to_sql(dialect=database.dialect)
    assert np.ravel(database.run(query, read)).tolist() == [1, 0] * 5
    with pytest.raises(ERRORS, match="joined must hold dates"):
        database.run(query, spelt)


@pytest.mark.parametrize("name", ["age", 2023])
def test_a_column_that_is_absent_or_holds_words_ends_the_query(database, name):
    table = pd.DataFrame({name: range(20)})
    model = with_lines(table, f"{name}>=10")
    with pytest.raises(ERRORS, match=str(name)):
        database.scores(model, table.rename(columns={name: "other"}))
    for word in ("", "12%", "old"):
        with pytest.raises(ERRORS):
            database.scores(model, pd.DataFrame({name: ["12", word]}))
    assert database.scores(model, pd.DataFrame({name: ["9", "12"]})).tolist() == [[0], [1]]


def test_sql_of_no_dialect_fails_where_quotes_make_strings(request):
    table = pd.DataFrame({"job": ["cook", "clerk"] * 5})
    with pytest.raises(pymysql.ProgrammingError):
        Database("mysql", request).run(with_lines(table, "job=cook").to_sql(), table)


def test_mysql_in_another_mode(mariadb):
    table = pd.DataFrame({"path": ["a\\b", "it's", "c"] * 5})
    query = with_lines(table, "path=a\\b", "path=it's").to_sql(dialect="mysql")
    server = pymysql.connect(**mariadb, sql_mode="ANSI,NO_BACKSLASH_ESCAPES")
    assert np.ravel(run_in(server, "mysql", query, table)).tolist() == [1, 2, 0] * 5


@pytest.mark.parametrize("name", ["duckdb", "sqlite with no dialect", "postgres"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_cut_within_a_day(name, zone, request):
    table = pd.DataFrame({"at": DAYS.tz_localize(zone)})
    model = with_lines(table, "at>=2023-10-28T09:00", "at<2023-10-30")
    assert Database(name, request).scores(model, table) == pytest.approx(scores(model, table))


def test_times_in_a_third_zone_are_refused_as_text():
    table = pd.DataFrame({"at": DAYS.tz_localize("Asia/Tokyo")})
    query = with_lines(table, "at>=2023-10-28").to_sql()
    with pytest.raises(sqlite3.Error, match="must be in Asia/Tokyo or UTC"):
        in_sqlite(query, pd.DataFrame({"at": ["2023-10-27 20:00:00-05:00"]}))


def test_durations(postgres):
    model = with_lines(pd.DataFrame({"wait": pd.to_timedelta(range(9), "h")}), "wait>=7200")
    rows = "(VALUES (INTERVAL '1 hour'), (INTERVAL '2 hours')) AS t (wait)"
    for dialect, server in {
        "duckdb": duckdb.connect(),
        "postgres": psycopg.connect(**postgres),
    }.items():
        with server:
            query = f"SELECT {model.to_sql(dialect=dialect)} FROM {rows}"
            assert server.execute(query).fetchall() == [(0,), (1,)]
    with pytest.raises(ValueError, match="holds durations"):
        model.to_sql()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_as_one_query_on_the_models_columns(dialect):
    model = random_model(3, has_zone=dialect != "mysql")
    (query,) = sqlglot.parse(f"SELECT {model.to_sql(dialect=dialect)} FROM t", dialect)
    named = {column.name for column in query.find_all(sqlglot.exp.Column)} - {"Latin1_General_BIN2"}
    assert named == {model._schema.fields[each.column].name for (each, *_) in model._lines}


def test_several_classes_have_a_column_each_or_a_label():
    table = pd.DataFrame({"x": range(60)})
    model = RuleClassifier().fit(table, np.repeat(["a", "b'", "c"], 20))
    frame = duckdb.query_df(table, "t", f"SELECT {model.to_sql()} FROM t").df()
    assert frame.columns.tolist() == ["score a", "score b'", "score c"]
    assert np.ravel(in_sqlite(model.to_sql("c"), table)) == pytest.approx(frame["score c"])
    assert frame.to_numpy() == pytest.approx(model.decision_function(table))


def test_a_model_without_lines(database):
    table = pd.DataFrame({"a": [1] * 8})
    model = RuleRegressor().fit(table, [2.5] * 8)
    assert database.scores(model, table).tolist() == [[2.5]] * 8


@pytest.mark.parametrize(
    ("columns", "line", "options", "message"),
    [
        ({"t": 1, "T": range(9)}, "T>=3", {}, 'cannot tell the column name "t" from "T"'),
        ({"x" * 64: range(9), "x" * 65: 1}, "x" * 64 + ">=3", {"dialect": "postgres"}, "tell"),
        ({"a": ["x\0y"] * 5 + ["z"] * 9}, "a=x\0y", {}, "null character"),
        ({"${a}": range(9)}, "${a}>=3", {"dialect": "spark"}, "cannot hold the name"),
        ({"a": DAYS.tz_localize("Asia/Tokyo")}, "a>=2024-01-01", {"dialect": "mysql"}, "zone"),
        ({"a": range(9)}, "a>=3", {"dialect": "oracle"}, "dialect must be"),
        ({"a": range(9)}, "a>=3", {"label": "postgres"}, 'dialect="postgres"'),
    ],
)
def test_refusals(columns, line, options, message):
    model = with_lines(pd.DataFrame(columns), line)
    with pytest.raises(ValueError, match=message):
        model.to_sql(**options)


@pytest.mark.parametrize("words", [("yes", "no"), ("T", "F"), ("Y", "n"), ("TRUE", "False")])
def test_a_pair_of_truth_words_may_be_a_boolean_column(database, words):
    (true, false), cells = words, pd.array([True, False, None], "boolean")
    table = pd.DataFrame({"a": pd.Categorical([true, false] * 10)})
    model = with_lines(table, f"a={true}", f"a!={true}", f"a={false}", "a is missing")
    spelt = pd.DataFrame({"a": [true, false, None]})
    expected = scores(model, spelt)
    assert expected[:2, 0].tolist() == [1, 6]
    for later in (spelt, pd.DataFrame({"a": cells})):
        assert database.scores(model, later) == pytest.approx(expected)
        assert scores(model, later) == pytest.approx(expected)
    assert scores(model, pd.DataFrame({"a": ["true", "0", ""]})) == pytest.approx(expected)
    with pytest.raises(ValueError, match="fitted on text"):
        model.predict(pd.DataFrame({"a": [0, 1, 2]}))


def test_duckdb_reads_a_file_of_yes_and_no(tmp_path):
    table, path = pd.DataFrame({"a": ["yes", "no"] * 10}), tmp_path / "t.csv"
    table.to_csv(path, index=False)

    def run(model):
        # Straight from the file, some queries get the cells as text.
        with duckdb.connect() as database:
            database.execute(f"CREATE TABLE t AS FROM '{path}'")
            return database.sql(f"SELECT {model.to_sql(dialect='duckdb')} FROM t").fetchall()

    assert run(with_lines(table, "a=yes")) == [(1,), (0,)] * 10
    with pytest.raises(duckdb.Error, match="not Booleans"):
        run(with_lines(pd.DataFrame({"a": ["yes", "no", "maybe"] * 10}), "a=yes"))


def test_truth_words_beside_other_categories_are_read_as_text(database):
    table = pd.DataFrame({"a": ["yes", "no", "maybe"] * 10})
    later = pd.DataFrame({"a": ["yes", "no", "true", None]})
    model = with_lines(table, "a=yes", "a=no")
    assert database.scores(model, later) == pytest.approx(scores(model, later))
