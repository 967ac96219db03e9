"""The two usual forms of shopping data, and their relatives SPMF and Matrix Market."""

import csv
import gzip
import io
import random
import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

import fcars
from fcars.formats import _source
from tests.formats.test_tables import workbook

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*rows above the table")

BASKETS = "tea,jam,rye\ntea\njam,rye\n"
SAME_BASKETS = {
    "ragged": BASKETS,
    "trailing commas": BASKETS.replace("\n", ",\n"),
    "padded": "tea,jam,rye\ntea,,\njam,rye,\n",
    "blank rows": BASKETS.replace("\n", "\n\n,,\n\xa0\n"),
    "repeats and gaps": "tea,,jam,rye,tea\ntea,\xa0\njam,rye",
    "quotes": '"tea", "jam","rye"\n"tea"\njam,rye\n',
    "workbook": workbook(a=BASKETS),
    "code fence": f"```csv\n{BASKETS}```\n",
    "gzip": gzip.compress(BASKETS.encode()),
    **{repr(end): BASKETS.replace("\n", end) for end in ("\r", "\r\n")},
    **{repr(gap): BASKETS.replace(",", gap) for gap in (";", "\t", "|", " ", ", ")},
}
LONG = "order,item,qty\n1,tea,2\n1,jam,1\n2,tea,1\n"
ORDERS = fcars.Context([[1, 1], [1, 0]], ["1", "2"], ["tea", "jam"])
SAME_ORDERS = {
    "clean": LONG,
    "semicolons and CR": LONG.replace(",", ";").replace("\n", "\r"),
    "titles": "Sales export,,\nshop,north,\n\n" + LONG,
    "other order and case": "Qty,Item,Order\n2,tea,1\n1,jam,1\n1,tea,2\n",
    "index": ",order,item\n0,1,tea\n1,1,jam\n2,2,tea\n",
    "line break in a note": LONG.replace("tea,2", 'tea,"two,\nplease"'),
    "no-break spaces": LONG.replace("2,tea", "2\xa0,tea\xa0"),
    "workbook": workbook(a=LONG),
    "parquet": pd.read_csv(io.StringIO(LONG)).to_parquet(),
    "parquet with lists and floats": pd.DataFrame(
        {
            "tags": [[{"a": 1, "b": 2}]] * 4,
            "order": [1, 1, 2, 2.0],
            "item": ["tea", "jam"] + ["tea"] * 2,
        }
    ).to_parquet(),
}
MATRIX = "%%MatrixMarket matrix coordinate pattern general\n2 2 3\n1 1\n2 1\n2 2\n"


@pytest.mark.parametrize("content", SAME_BASKETS.values(), ids=SAME_BASKETS)
def test_forms_of_baskets_agree(read, content):
    expected = fcars.Context([[1, 1, 1], [1, 0, 0], [0, 1, 1]], attributes=["tea", "jam", "rye"])
    assert read("a.csv", content, "baskets") == expected


@pytest.mark.parametrize("text", [BASKETS, "tea,jam,rye\ntea,,\njam,rye,\ntea,jam,\n"])
def test_baskets_read_as_a_table_are_told_so(read, text):
    with pytest.raises(ValueError, match="--format baskets") as refusal:
        read("a.csv", text)
    assert "--scale" not in str(refusal.value)


def test_numbered_items_are_in_numeric_order(read):
    assert read("a.csv", "10,9\n9\n", "baskets") == read("a.dat", "10 9\n9\n")


@pytest.mark.parametrize(
    ("text", "flag", "options"),
    [
        ("Item 1,Item 2,Item 3\n" + BASKETS, "--skip-row 1", {"skip_rows": [1]}),
        ("0,1,2\n" + BASKETS, "--skip-row 1", {"skip_rows": [1]}),
        ("T1,tea,jam,rye\nT2,tea\nT3,jam,rye\n", '--drop "1"', {"drop": 1}),
        ("3,tea,jam,rye\n1,tea\n1,jam,rye\n", '--drop "1"', {"drop": 1}),
    ],
)
def test_labels_of_baskets_are_refused_with_their_cure(read, text, flag, options):
    with pytest.raises(ValueError, match=flag):
        read("a.csv", text, "baskets")
    assert read("a.csv", text, "baskets", **options) == read("a.csv", BASKETS, "baskets")


def test_the_user_says_what_a_doubtful_row_or_column_of_baskets_is(read):
    text = "ann,tea,jam\nbo,tea\ncy,jam\n"
    expected = fcars.Context([[1, 1], [1, 0], [0, 1]], ["ann", "bo", "cy"], ["tea", "jam"])
    assert read("a.csv", text, "baskets", names=True) == expected
    assert read("a.xlsx", workbook(a=text), "baskets", names=True) == expected
    assert read("a.csv", text, "baskets", names=False).shape == (3, 5)
    assert read("a.csv", "figs\n" + BASKETS, "baskets", header=False).shape == (4, 4)


def test_marks_for_missing_cells_are_no_items(read):
    text = "tea,jam,rye\ntea,NA,NA\njam,rye,NULL\n"
    with pytest.warns(UserWarning, match="count as empty: 3"):
        assert read("a.csv", text, "baskets") == read("a.csv", BASKETS, "baskets")
    assert read("a.csv", text, "baskets", missing=[]).shape == (3, 5)
    assert "NA" in read("a.csv", "NA,EU\nEU,ZA\n", "baskets").attributes


def test_items_that_differ_in_case_are_pointed_out(read):
    with pytest.warns(UserWarning, match='line 4: "Tea" and "tea" count as different'):
        read("a.csv", BASKETS + "rye,Tea\n", "baskets")


@pytest.mark.parametrize("format", [None, "pairs"])
@pytest.mark.parametrize("content", SAME_ORDERS.values(), ids=SAME_ORDERS)
def test_forms_of_a_long_table_agree(read, content, format):
    assert read("a.csv", content, format, columns=("order", "item")) == ORDERS


@pytest.mark.parametrize(
    ("form", "format"),
    [("clean", None), ("clean", "pairs"), ("parquet", "pairs"), ("workbook", "pairs")],
)
def test_a_long_table_without_columns_lists_them(read, form, format):
    with pytest.raises(ValueError, match='"order", "item", "qty"') as refusal:
        read("a.csv", SAME_ORDERS[form], format)
    assert "--columns" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        (LONG, ("order", "items"), 'named "items"; did you mean "item"'),
        (LONG, ("order", "ORDER"), "two different columns"),
        (LONG, "order,item", "columns must be two names"),
        (LONG.replace("qty", "item"), ("order", "item"), 'several columns are named "item"'),
        (
            LONG + "3,tea, green,1\n",
            ("order", "item"),
            "line 5: a row has 3 cells, but this one has 4",
        ),
        (LONG + "3,1\n", ("order", "item"), "line 5: a row has 3 cells, but this one has 2"),
        (LONG + '3,"tea,1\n4,jam,1\n', ("order", "item"), "line 5: unexpected end of data"),
    ],
)
def test_a_wrong_long_table_is_refused(read, text, columns, message):
    with pytest.raises(ValueError, match=message):
        read("a.csv", text, columns=columns)


@pytest.mark.parametrize("text", ["1 7\n2 7\n2 8\n", "   1    7 \n   2    7\n   2    8"])
def test_pairs_with_spaces_between(read, text):
    assert read("a.txt", text, "pairs") == fcars.Context([[1, 0], [1, 1]], "12", "78")


@pytest.mark.parametrize("title", ["Sales export,\n", "Sales export\n\n", ""])
def test_neither_a_title_nor_a_header_is_a_pair(read, title):
    expected = fcars.Context([[1], [1]], ["ann", "bob"], ["tea"])
    assert read("a.csv", title + "user,item\nann,tea\nbob,tea\n", "pairs") == expected
    assert read("a.csv", title + "user,item\n", "pairs").shape == (0, 0)


def test_a_header_may_put_the_attribute_first(read):
    assert read("a.csv", "Attribute,Object\ntea,ann\n", "pairs").objects == ("ann",)


def as_file(text, kind):
    if kind == "parquet":
        return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).to_parquet()
    return workbook(a=text) if kind == "xlsx" else text


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (",tea,1\n,jam,1", '2 with no "order"'),
        ("NaN,tea,1", '1 with no "order"; "NaN" counts as an empty cell'),
        ("2,NULL,1\n1,,1", '2 with no "item"'),
        ("Total,,4", 'totals .* left out: 1, named "Total"'),
        ("1 Total,,3\nGrand Total,3 items,4", "totals .* left out: 2"),
        ("order,item,qty", "copies of the header are left out"),
    ],
)
def test_lines_that_are_no_purchase_are_left_out_aloud(read, kind, line, message):
    with pytest.warns(UserWarning, match="left out") as caught:
        assert read("a", as_file(f"{LONG}{line}\n", kind), columns=("order", "item")) == ORDERS
    assert any(re.search(message, str(each.message)) for each in caught)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("word", ["Totaal", "Source: our shop", "(3 rows)"])
def test_a_lone_word_below_numbered_orders_is_refused_with_its_cure(read, kind, word):
    content = as_file(f"{LONG}2,NULL,1\n{word},,4\n", kind)
    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(ValueError, match=re.escape(f'--missing "{word}" --missing "NULL"')):
            read("a", content, columns=("order", "item"))
        assert read("a", content, columns=("order", "item"), missing=[word, "NULL"]) == ORDERS


def test_a_guest_who_buys_what_others_do_is_an_object(read):
    assert read("a.csv", LONG + "guest,tea,1\n", columns=("order", "item")).shape == (3, 2)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_orders_that_are_named_on_their_first_line_alone(read, kind):
    content = as_file(LONG.replace("1,jam", ",jam"), kind)
    with pytest.raises(ValueError, match="--fill-down"):
        read("a", content, columns=("order", "item"))
    assert read("a", content, columns=("order", "item"), fill_down=True) == ORDERS
    with pytest.warns(UserWarning, match='1 with no "order"'):
        assert read("a", content, columns=("order", "item"), missing=[]).to_sparse().nnz == 2


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_basket_in_one_cell_is_a_list(read, kind):
    content = as_file('"tea, jam,rye"\ntea\n"jam,rye"\n', kind)
    assert read("a", content, "baskets") == read("b", BASKETS, "baskets")


@pytest.mark.parametrize("more", ["Sales,2024\norder,item\n2,tea", "0,tea\n1,jam"])
def test_a_later_sheet_with_a_title_or_no_header_is_not_passed_over(read, more):
    with pytest.raises(ValueError, match="--sheet"):
        read("a.xlsx", workbook(a="order,item\n1,tea", b=more), columns=("order", "item"))


@pytest.mark.parametrize("titles", ["StockCode,InvoiceNo", "item,TID", "movie,user", "dish,order"])
def test_swapped_sides_are_refused_in_files_and_frames(read, titles):
    text = f"{titles}\ntea,1\njam,1\ntea,2\n"
    with pytest.raises(ValueError, match="the objects come first"):
        read("a.csv", text, "pairs")
    with pytest.raises(ValueError, match="the objects come first"):
        fcars.Context.from_pairs(pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize("container", [list, pd.DataFrame, pa.Table.from_pandas])
def test_an_empty_text_joins_no_lines(container):
    pairs = [("1", "tea"), ("", "tea"), ("1", "jam"), ("", "jam"), ("2", "tea"), ("2", "")]
    source = pairs if container is list else container(pd.DataFrame(pairs))
    with pytest.warns(UserWarning, match="2 with no .*, 1 with no"):
        assert fcars.Context.from_pairs(source) == ORDERS


def test_the_user_says_which_names_are_missing(read):
    text, columns = LONG + "2,NULL,1\n-1,tea,1\n", ("order", "item")
    assert read("a.csv", text, columns=columns, missing=[]).shape == (3, 3)
    with pytest.warns(UserWarning, match='1 with no "order"$'):
        assert read("a.csv", text, columns=columns, missing=[-1]).shape == (2, 3)


def test_words_that_could_label_totals_are_objects_among_other_words(read):
    text = "word,sense\nall,every\nsum,amount\ntea,drink\ncup,vessel\n"
    assert read("a.csv", text, columns=("word", "sense")).shape == (4, 4)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("text", "flag", "options"),
    [
        (LONG.replace("qty\n", "qty\nno.,name,pieces\n"), "--skip-row 2", {"skip_rows": [2]}),
        (LONG + "1,Total,3\n2,Total,1\n", '--missing "Total"', {"missing": "Total"}),
    ],
)
def test_units_and_subtotals_are_refused_with_their_cure(read, kind, text, flag, options):
    with pytest.raises(ValueError, match=flag):
        read("a", as_file(text, kind), columns=("order", "item"))
    with warnings.catch_warnings(action="ignore"):
        assert read("a", as_file(text, kind), columns=("order", "item"), **options) == ORDERS


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_items_before_orders_are_not_swapped(read, kind):
    content = as_file("Product,Order ID\ntea,1\njam,1\ntea,2\n", kind)
    with pytest.raises(ValueError, match='--columns "Order ID,Product"'):
        read("a", content, "pairs")
    assert read("a", content, columns=("Order ID", "Product")) == ORDERS


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_several_columns_name_a_basket(read, kind):
    text = "member,day,item\n1,5,tea\n1,9,tea\n,5,rye\n1,NULL,rye\n1,5,jam\n"
    with pytest.warns(UserWarning, match='2 with no "member" or "day"'):
        context = read("a", as_file(text, kind), columns=(["member", "day"], "item"))
    assert context.objects == (("1", "5"), ("1", "9"))
    assert [context.intent([name]) for name in context.objects] == [("tea", "jam"), ("tea",)]


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    lines = pd.read_csv(io.StringIO(LONG)).set_index(["order", "item"])
    lines.to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert fcars.read_context(tmp_path / "a.xlsx", columns=("order", "item")) == ORDERS
    assert fcars.read_table(tmp_path / "a.xlsx")["order"].tolist() == [1, 1, 2]


def test_either_of_two_columns_of_one_title_can_be_named(read):
    text = LONG.replace("qty", "item")
    assert read("a.csv", text, columns=("order", "item.0")) == ORDERS
    assert read("a.csv", text, columns=("order", "item.1")).attributes == ("2", "1")


def test_names_of_pairs_that_differ_in_case_are_pointed_out(read):
    with pytest.warns(UserWarning, match='"CYD" and "cyd" count as different'):
        assert read("a.csv", "cyd,tea\nCYD,jam\n", "pairs").objects == ("cyd", "CYD")


@pytest.mark.parametrize("seed", range(10))
def test_long_tables_agree_with_the_csv_module(read, monkeypatch, seed):
    monkeypatch.setattr(_source, "_CHUNK", 200)
    rng = random.Random(seed)
    names = ["7", "07", "12345678", "x", "größe", "a,b", 'say "hi"', "two\nlines", "c;d"]
    names += [str(rng.randrange(10 ** rng.randint(1, 9))) for _ in range(30)]
    rows = [rng.choices(names, k=3) for _ in range(300)]
    writer = csv.writer(
        text := io.StringIO(), quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    )
    writer.writerows([["a", "b", "c"], *rows])
    context = read("a.csv", text.getvalue(), columns=("c", "a"))
    assert context.objects == tuple(dict.fromkeys(row[2] for row in rows))
    crosses = {(name, other) for name in context.objects for other in context.intent([name])}
    assert crosses == {(row[2], row[0]) for row in rows}


@pytest.mark.parametrize("text", ["1 2\n%3 4\n#note\n1\n", "# exported\r1 2\r%\r1\r"])
def test_spmf_comments_are_no_baskets(read, text):
    with pytest.warns(UserWarning, match="comments are left out: 2"):
        assert read("a.dat", text) == read("a.dat", "1 2\n1\n")


def test_hashtags_are_no_comments(read):
    assert read("a.dat", "#ai #ml\n#ai\n").attributes == ("#ai", "#ml")


@pytest.mark.parametrize("first", ["@CONVERTED_FROM_TEXT", '@FILETYPE="Transaction database"'])
def test_spmf_items_have_their_names(read, first):
    text = f"{first}\n@ITEM=1=tea\n@ITEM=2=jam\n@ITEM=-1=|\n1 2\n1\n"
    assert read("a.dat", text) == fcars.Context([[1, 1], [1, 0]], attributes=["tea", "jam"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2:9:4 5\n", "SPMF file with utilities"),
        ("1 2:9:4 5:1\n", "SPMF file with utilities"),
        ("1 2|7\n", "SPMF file with utilities or times"),
        ("1 2 #SUP: 3\n", "SPMF file of results"),
        ("1 -1 2 3 -1 -2\n", "SPMF file of sequences"),
        (MATRIX, "--format mtx"),
        (BASKETS, "--format baskets"),
    ],
)
@pytest.mark.parametrize("format", [None, "dat"])
def test_relatives_of_fimi_are_named(read, text, message, format):
    with pytest.raises(ValueError, match=message):
        read("a.dat", text, format)


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        MATRIX.replace("\n", "\r"),
        MATRIX.replace(" ", "\xa0"),
        MATRIX.replace("2 2 3", "% note\n\n2 2 4") + "1 1",
    ],
)
def test_matrix_market(read, text):
    assert read("a.mtx", text) == fcars.Context([[1, 0], [1, 1]])


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.coo_array])
def test_matrix_market_agrees_with_scipy_both_ways(tmp_path, kind):
    cells = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]])
    scipy.io.mmwrite(path := tmp_path / "a.mtx", kind(cells))
    assert fcars.read_context(path) == fcars.Context(cells)
    fcars.Context(cells[:2]).write(path)
    np.testing.assert_array_equal(fcars.read_context(path).to_numpy(), cells[:2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MATRIX.replace("2 2 3", "2 2 9999999999"), "too short for the 9,999,999,999 entries"),
        (MATRIX.replace("2 2 3", "9999999999 2 3"), "objects are past the limit"),
        (MATRIX.replace("2 1\n", "3 1\n"), "cannot be read as Matrix Market"),
        ("%%MatrixMarket matrix array real symmetric\n1 3\n1\n1\n1\n1\n", "must be square"),
        ("%%MatrixMarket matrix array real skew-symmetric\n1 1\n1\n1\n1\n", "no table of 0 and 1"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2.5\n", "is 2.5"),
        ("%%MatrixMarket matrix array real general\n1 1\n0,5\n", 'line 3: "0,5" should hold'),
        ("%%MatrixMarket matrix array real general\n1 1\n1.0D-01\n", "a number such as 1.0"),
        ("%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 1.5\n", "and an integer"),
        (MATRIX.replace("2 1\n", "2 1 0\n"), "line 4: .* only a row and a column"),
        ("\n" + MATRIX.replace("2 1\n", "2 1.9\n"), "line 5: .* only a row and a column"),
    ],
)
def test_a_wrong_matrix_market_file_is_refused(read, text, message):
    with pytest.raises(ValueError, match=f"a.mtx.*{message}"):
        read("a.mtx", text)


def test_an_empty_matrix_market_array(read):
    assert read("a.mtx", "%%MatrixMarket matrix array real general\n0 2\n").shape == (0, 2)


@pytest.mark.parametrize("line", ["1.23457E+12,tea", "7,5.01235E+12"])
def test_a_number_that_a_spreadsheet_rounded_is_no_name(line, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"order,item\n1,jam\n{line}\n")
    with pytest.raises(ValueError, match="spreadsheet has rounded"):
        fcars.read_context(path, columns=("order", "item"))
    assert fcars.read_context(path, columns=("order", "item"), missing=[]).shape == (2, 2)
