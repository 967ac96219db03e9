"""Files that ask for far more than their size."""

import gzip
import io
import tracemalloc
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import fcars
from fcars.formats import _limits

ENTITY_BOMB = (
    '<!DOCTYPE a [<!ENTITY e0 "boom">'
    + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    + "]><a>&e12;</a>"
)


@pytest.mark.parametrize(("name", "head"), [("a.cxt", "B\n\n"), ("a.slf", "[Lattice]\n")])
@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ("3000000000\n2", "3,000,000,000 objects are past the limit"),
        ("2\n3000000000", "3,000,000,000 attributes are past the limit"),
        ("1000000\n1000000", "cells are past the limit"),
        ("1000000\n2", "1,000,000 .* header declares|header declares 1,000,000"),
    ],
)
def test_a_header_is_not_believed(read, name, head, counts, message):
    with pytest.raises(ValueError, match=message):
        read(name, f"{head}{counts}\n[Objects]\na\n")


@pytest.mark.parametrize(
    "text", [ENTITY_BOMB, '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>']
)
def test_xml_entities_are_refused(read, text):
    with pytest.raises(ValueError, match="line 1: a DOCTYPE is refused"):
        read("a.cex", text)


def test_a_gzip_bomb_of_ten_gigabytes_is_refused(read):
    with pytest.raises(ValueError, match=r"a.dat.gz: .* past the limit of 64 MiB or 200 times"):
        read("a.dat.gz", gzip.compress(b"1 " * 5_000_000) * 1000)


def test_a_well_packed_file_below_the_limit_is_read(read):
    assert read("a.dat.gz", gzip.compress(b"1 2\n" * 2_000_000)).shape == (2_000_000, 2)


def workbook_with(saved, animals, member, content):
    animals.write(path := saved("a.xlsx", ""))
    with (
        zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        assert member in source.namelist()
        for name in source.namelist():
            target.writestr(name, content if name == member else source.read(name))
    return path


@pytest.mark.parametrize("member", ["xl/worksheets/sheet1.xml", "xl/workbook.xml"])
def test_an_entity_bomb_in_a_workbook_is_refused(saved, animals, member):
    with pytest.raises(ValueError, match=r"amplification|Entities"):
        fcars.read_context(workbook_with(saved, animals, member, ENTITY_BOMB))


def test_a_zip_bomb_is_refused(saved, animals):
    path = workbook_with(saved, animals, "xl/worksheets/sheet1.xml", b" " * 2**26)
    with pytest.raises(ValueError, match=r"would unpack to .* past the limit"):
        fcars.read_context(path)


@pytest.mark.parametrize(
    "read", [fcars.read_table, fcars.read_context, partial(fcars.read_context, format="pairs")]
)
def test_a_small_parquet_file_of_too_many_rows_is_refused(tmp_path, monkeypatch, read):
    pq.write_table(pa.table(dict.fromkeys("ab", pa.nulls(5_000_000))), tmp_path / "a.parquet")
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "20MB")
    with pytest.raises(MemoryError, match="does not fit in memory"):
        read(tmp_path / "a.parquet")


def test_a_matrix_market_header_is_not_believed(read, monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "1GB")
    with pytest.raises(MemoryError, match="does not fit in memory"):
        read("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 2000000000 0\n")


@pytest.mark.parametrize("format", ["cxt", "slf", "csv", "xlsx", "parquet"])
def test_a_huge_sparse_context_is_not_spelled_out(tmp_path, format):
    context = fcars.Context(scipy.sparse.csr_array((500_000, 16_000), dtype=np.bool_))
    with pytest.raises(ValueError, match="use a sparse one"):
        context.write(tmp_path / "file", format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["dat", "csv", "pairs", "cxt"])
def test_a_file_that_would_not_fit_raises_memory_error(tmp_path, monkeypatch, format):
    fcars.Context(np.ones((60_000, 5))).write(tmp_path / "file", format)
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "1MB")
    with pytest.raises(MemoryError, match="does not fit in memory"):
        fcars.read_context(tmp_path / "file", format)


def test_a_long_text_in_every_parquet_row_is_not_spelled_out(tmp_path):
    column = pa.DictionaryArray.from_arrays(np.zeros(1_000_000, np.int32), ["long" * 100_000])
    pq.write_table(
        pa.table({"a": column}), tmp_path / "a.parquet", store_schema=False, write_statistics=False
    )
    with pytest.raises(ValueError, match='row 1, column "a": "longlong'):
        fcars.read_context(tmp_path / "a.parquet")


def test_blank_columns_cost_nothing_in_the_rows_that_lack_them(read):
    text = "name,a" + "," * 20_000 + "\n" + "".join(f"o{row},1\n" for row in range(500))
    tracemalloc.start()
    try:
        assert read("a.csv", text).shape == (500, 1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 200 * len(text)


def test_the_empty_cells_of_a_sheet_count_towards_its_limit(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    for row in (["name", *range(30)], *([f"o{row}"] for row in range(30))):
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(_limits, "MAX_SHEET_CELLS", 100)
    with pytest.raises(ValueError, match="31 by 31 cells are past the limit of 100"):
        fcars.read_context(tmp_path / "a.xlsx")
