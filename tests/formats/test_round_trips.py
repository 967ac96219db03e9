"""What fcars writes, it reads back."""

import csv
import gzip
import os
import random
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse

import fcars
from tests.support import FIXTURES, random_table

pytestmark = pytest.mark.filterwarnings("ignore:.*count as different values")

TEXT = ["cxt", "csv", "tsv", "pairs", "cex", "slf", "dat", "mtx"]
NAMED = [*TEXT, "xlsx", "parquet"]
SPELLED = [format for format in NAMED if format not in ("dat", "mtx")]
FORMULAS = ["=1+1", "+high", "-low", "@SUM(A1)", "'=guarded", "''-twice", "-1"]
AWKWARD = [
    *FORMULAS,
    *["R&D <1>", "größe", "侩饵 👩‍🎨", "a,b", "a;b", "a\tb", "a|b", 'say "hi"', "it's", "'quoted'"],
    *["NA", "007", "1e3", "1", "0", "x", "X", "true", "#N/A", "object", "attribute", "B", "a.b"],
    *["[Objects]", "[relation]", "]]>", "sep=;", "a\u2028b", "```", "Total", "NULL"],
    *["#a", "%b", "@ITEM=1=c", "1 -1 -2", "1 #SUP: 2", "a.1", "Unnamed: 1", "2024-01-31", "y"],
]


def named(table):
    n_objects, n_attributes = table.shape
    return fcars.Context(
        table, [f"o{i}" for i in range(n_objects)], [f"a{j}" for j in range(n_attributes)]
    )


def round_trip(context, path, format=None):
    context.write(path, format)
    return fcars.read_context(path, format)


@pytest.mark.parametrize("format", NAMED)
@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 3), (3, 0), (1, 1), (1, 5), (5, 1), (2, 2), (70, 65)]
)
def test_any_shape_comes_back(tmp_path, format, shape):
    for density in (0, 0.1, 0.5, 1):
        context = named(random_table(0, *shape, density))
        assert round_trip(context, tmp_path / "file", format) == context


@pytest.mark.parametrize("format", NAMED)
def test_awkward_names_come_back(tmp_path, format):
    context = fcars.Context(random_table(1, len(AWKWARD), len(AWKWARD)), AWKWARD, AWKWARD[::-1])
    assert round_trip(context, tmp_path / "file", format) == context


@pytest.mark.parametrize("format", TEXT)
def test_each_awkward_name_comes_back_alone(tmp_path, format):
    for name in AWKWARD:
        for context in (
            fcars.Context([[1]], [name], [name]),
            fcars.Context(np.zeros((0, 1)), [], [name]),
            fcars.Context(np.zeros((1, 0)), [name], []),
        ):
            assert round_trip(context, tmp_path / "file", format) == context


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
def test_an_object_that_looks_like_a_row_of_totals_comes_back(tmp_path, format):
    context = fcars.Context([[1, 0], [0, 0], [1, 0]], ["add", "cut", "sum"], ["maths", "verb"])
    with pytest.warns(UserWarning, match='"sum" is read as an object'):
        assert round_trip(context, tmp_path / "file", format) == context


@pytest.mark.parametrize("format", SPELLED)
def test_default_names_come_back_as_text(tmp_path, format):
    context = round_trip(fcars.Context(np.eye(2)), tmp_path / "file", format)
    assert context == fcars.Context(np.eye(2), ["0", "1"], ["0", "1"])


@pytest.mark.parametrize("format", [*TEXT, "xlsx"])
@pytest.mark.parametrize("name", ["a\xa0b", "tea ", "e\u0301"])
def test_a_name_that_would_come_back_changed_is_refused(tmp_path, format, name):
    context = fcars.Context([[1]], ["a"], [name])
    with pytest.raises(ValueError, match="would come back as"):
        context.write(tmp_path / "file", format)
    assert not list(tmp_path.iterdir())
    assert round_trip(context, tmp_path / "file", "parquet") == context


@pytest.mark.filterwarnings("ignore:.*is read as an object")
@pytest.mark.parametrize("format", NAMED)
def test_small_tables_of_awkward_names_come_back(tmp_path, format):
    rng = random.Random(0)
    for seed in range(int(os.environ.get("FCARS_FUZZ_ROUNDS", 8 if format == "xlsx" else 40))):
        objects, attributes = (rng.sample(AWKWARD, rng.randint(1, 4)) for _ in range(2))
        table = random_table(seed, len(objects), len(attributes), rng.random())
        context = fcars.Context(table, objects, attributes)
        assert round_trip(context, tmp_path / "file", format) == context


@pytest.mark.parametrize("format", TEXT)
def test_gzip_holds_the_same_text(tmp_path, animals, format):
    animals.write(tmp_path / "plain", format)
    assert round_trip(animals, tmp_path / "packed.gz", format) == animals
    packed = (tmp_path / "packed.gz").read_bytes()
    assert gzip.decompress(packed) == (tmp_path / "plain").read_bytes()


@pytest.mark.parametrize("name", ["a.CXT", "a.ctx", "a.cxt.GZ", "a.b.tsv", "a.xlsx", "a.parquet"])
def test_the_extension_chooses_the_format(tmp_path, animals, name):
    assert round_trip(animals, tmp_path / name) == animals


@pytest.mark.parametrize("format", SPELLED)
def test_files_of_the_first_release_open(format):
    expected = fcars.Context(
        [[1, 0, 0], [0, 0, 0], [0, 0, 1]], ["R&D <1>", "-x", "7"], ["a", "größe", "=b"]
    )
    assert fcars.read_context(FIXTURES / "formats" / f"context.{format}", format) == expected


def test_a_fimi_file_of_the_first_release_opens():
    expected = fcars.Context([[1, 0], [0, 0], [0, 1]], attributes=["a", "=b"])
    assert fcars.read_context(FIXTURES / "formats" / "context.dat") == expected


@pytest.mark.parametrize(("format", "separator"), [("csv", ","), ("tsv", "\t"), ("pairs", ",")])
def test_no_separated_value_is_a_formula(tmp_path, format, separator):
    fcars.Context(np.eye(len(FORMULAS)), FORMULAS, FORMULAS).write(tmp_path / "file", format)
    with (tmp_path / "file").open(newline="") as file:
        cells = {cell for row in csv.reader(file, delimiter=separator) for cell in row}
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_names_in_a_workbook_are_text_cells(tmp_path):
    fcars.Context(np.eye(len(FORMULAS)), FORMULAS, FORMULAS).write(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    for cells in (sheet[1][1:], sheet["A"][1:]):
        assert [(cell.value, cell.data_type) for cell in cells] == [(f, "s") for f in FORMULAS]


@pytest.mark.parametrize(
    ("name", "load"),
    [("a.csv", pd.read_csv), ("a.xlsx", pd.read_excel), ("a.parquet", pd.read_parquet)],
)
def test_pandas_opens_a_written_table(tmp_path, animals, name, load):
    animals.write(tmp_path / name)
    assert fcars.Context(load(tmp_path / name).set_index("object")) == animals


@pytest.mark.parametrize(
    ("format", "objects", "message"),
    [
        ("cxt", ["a\nb", "c"], r'cannot hold a character in the object name "a\\nb"'),
        ("cex", ["a\x1b", "c"], "cannot hold a character"),
        ("xlsx", ["a\x01", "c"], "cannot hold a character"),
        ("xlsx", ["a" * 40_000, "c"], "longer than a cell"),
        ("csv", ["é," * 400_000, "c"], "past the limit of 1 MiB"),
        ("csv", [1, "1"], 'duplicate object name "1"'),
        ("slf", ["a", " "], "object 2: an object has no name"),
        ("arff", ["a", "b"], "ARFF is read but not written"),
    ],
)
def test_a_refused_write_keeps_the_old_file(saved, format, objects, message):
    path = saved("file", "old")
    with pytest.raises(ValueError, match=message):
        fcars.Context(np.eye(2), objects).write(path, format)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("format", ["dat", "pairs", "cex"])
def test_a_sparse_context_never_costs_its_dense_size(tmp_path, format):
    size = 12_000
    context = fcars.Context(scipy.sparse.identity(size, dtype=bool, format="csr"))
    tracemalloc.start()
    try:
        again = round_trip(context, tmp_path / "file", format)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (again.to_sparse() != context.to_sparse()).nnz == 0
    assert peak < size * size / 10
