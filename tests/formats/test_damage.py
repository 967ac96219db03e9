"""Whatever is done to a file, reading gives a table or one line that names the file."""

import csv
import io
import os
import random
import warnings
import zipfile

import pandas as pd
import pytest

from fcars.formats import FORMATS, Source, read_batches
from tests.support import FIXTURES

N_ROUNDS = int(os.environ.get("FCARS_FUZZ_ROUNDS", 60))
PATH = "damaged"
SAMPLES = {
    **{path.suffix[1:]: path.read_bytes() for path in sorted((FIXTURES / "formats").iterdir())},
    "dat": b"10 9\n\n9 x 007\n-3 4\n",
    "baskets": b'tea,jam,"rye, dark"\r\ntea,,\n\n7,jam\n',
    "mtx": b"%%MatrixMarket matrix coordinate pattern general\n% a\n2 2 3\n1 1\n2 1\n2 2\n",
    "arff": b"@relation r\n@attribute 'a b' real\n@attribute c {0,'1'}\n@data\n1,0\n{1 1}\n",
}
MANY_VALUED = b"id;mass;born;hue\nann;1.234,5;2020-01-02;red\nbo;?;2021-03-04 10:00;blue\n"
SURVEY = b"no,a,a,b\n1,2,x,3/14/50\n2,3,x,3/1/89\nno,a,a,b\n3,4,y,\n4,1,Total,\n"
LONG = b"k,day,item\n1,5,tea\n1,,jam\nk,day,item\n2,5,NULL\n2\xc2\xa0,5,'=a\nTotal,5,\n"
ORDERS = pd.DataFrame({"k": [1, 1, None], "day": pd.Timestamp(0), "item": ["tea", "jam", "tea"]})


def merged(frame):
    frame.set_index(["k", "day"]).to_excel(buffer := io.BytesIO())
    return buffer.getvalue()


READERS = [
    *(pytest.param(format, "read", data, id=format) for format, data in SAMPLES.items()),
    pytest.param("csv", "read_frame", MANY_VALUED, id="csv-table"),
    pytest.param("dat", "read", b"@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n1 2\n1\n", id="spmf"),
    pytest.param("csv", "read_frame", b"x,y\n14 Mar 2021,3/14/21\n1 May 2016,1/2/16", id="dates"),
    pytest.param("arff", "read_frame", SAMPLES["arff"], id="arff-table"),
    pytest.param("csv", "read_frame", SURVEY, id="survey"),
    pytest.param("csv", "batches", SURVEY, id="csv-batches"),
    pytest.param("parquet", "batches", ORDERS.to_parquet(), id="parquet-batches"),
    pytest.param("dat", "read", b"@ITEM=1=a\n@ITEM=3=b\n@OBJECT=o\n#c\n1 2\n", id="notes"),
    pytest.param("pairs", "read", LONG, id="long"),
    pytest.param("pairs", "read", ORDERS.to_parquet(), id="long-parquet"),
    pytest.param("pairs", "read", merged(ORDERS), id="long-xlsx"),
    pytest.param("parquet", "read_frame", ORDERS.to_parquet(), id="parquet-table"),
]


def outcome(format, reader, data, columns=(), **options):
    """What is read, or None after a proper refusal."""
    source = Source(PATH, columns=columns, **options)
    source.data = data
    try:
        with warnings.catch_warnings(action="ignore"):
            if reader == "batches":
                return [*read_batches(source, format, lambda titles: [*range(len(titles))])]
            return getattr(FORMATS[format], reader)(source)
    except MemoryError:
        return None
    except ValueError as error:
        message = str(error)
    assert message.startswith(str(PATH)), (message, data)
    assert message.isprintable(), (message, data)
    return None


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.8:
        # Damage to the archive hardly ever reaches its sheet.
        with (
            zipfile.ZipFile(io.BytesIO(data)) as old,
            zipfile.ZipFile(out := io.BytesIO(), "w") as new,
        ):
            for name in old.namelist():
                new.writestr(
                    name, mutated(old.read(name), rng) if "sheet1" in name else old.read(name)
                )
        return out.getvalue()
    for _ in range(rng.randint(1, 3)):
        start, source = (rng.randrange(len(data) + 1) for _ in range(2))
        piece = rng.choice([b"", rng.randbytes(1), data[source : source + rng.randint(1, 9)]])
        data = data[:start] + piece + data[start + rng.choice([0, 1, len(piece), 20]) :]
    return data


@pytest.mark.parametrize(("format", "reader", "data"), READERS)
def test_a_damaged_file_is_read_or_refused_in_one_line(format, reader, data):
    is_long = format == "pairs" and data != SAMPLES["pairs"]
    columns = ("k", "day", "item") if is_long else ()
    assert outcome(format, reader, data, columns) is not None
    rng = random.Random(0)
    n_refused = sum(
        outcome(format, reader, mutated(data, rng), columns) is None for _ in range(N_ROUNDS)
    )
    assert n_refused > 0


CELLS = [
    *["", "", "1", "1", "0", "2", "x", "a", "a", "b", "k", "id", "item", "order", "object"],
    *["attribute", "Total", "1 Total", "NULL", "NA", "-", "?", "1,5", "a,b", ",", "5%", "-$1"],
    *["inf", "1e999", "9" * 20, "1/2/64", "2024-01-31", "3/15/24 1:05 PM", "```", "a: b", "\xa0"],
]
OPTIONS = {
    "no_header": [True],
    "drop": [["a"], ["1"], ["1", "2"]],
    "skip_rows": [[1], [2], [1, 2, 3]],
    "missing": [[], ["a"]],
    "names": [True, False],
    "fill_down": [True],
    "columns": [("k", "item"), ("1", "2"), ("k", "a", "item")],
}


@pytest.mark.parametrize(
    ("format", "reader"),
    [
        *(("csv", r) for r in ("read", "read_frame", "batches")),
        ("pairs", "read"),
        ("baskets", "read"),
    ],
)
def test_any_layout_with_any_options_is_read_or_refused_in_one_line(format, reader):
    rng, n_read = random.Random(0), 0
    for _ in range(3 * N_ROUNDS):
        width, cells = rng.randint(1, 4), rng.sample(CELLS, rng.randint(2, 8))
        widths = (rng.choice([width] * 6 + [1, 3]) for _ in range(rng.randint(1, 7)))
        rows = [rng.choices(cells, k=each) for each in widths]
        rows[0] = rng.choice([rows[0], ["k", "item", "a", "b"][:width]])
        csv.writer(text := io.StringIO()).writerows(rows)
        names = [name for name in FORMATS[format].options if rng.random() < 0.25]
        options = {name: rng.choice(OPTIONS[name]) for name in names}
        n_read += outcome(format, reader, text.getvalue().encode(), **options) is not None
    assert 0 < n_read < 3 * N_ROUNDS


@pytest.mark.parametrize(
    ("format", "data"),
    [("csv", b'a\tb\n"c"d\te\n'), ("mtx", b"%%MatrixMarket matrix \xef\xbb\xbfarray real\n")],
)
def test_what_fuzzing_found_is_refused_in_one_line(format, data):
    assert outcome(format, "read", data) is None
