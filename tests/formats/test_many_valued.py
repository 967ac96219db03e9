"""Tables of numbers, dates and categories, and the typed formats ARFF and Parquet."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fcars

SURVEY = "".join(f"{100 + row},{'YN'[row % 2]}es,No\n" for row in range(8))
ARFF = """% A comment
@RELATION 'a zoo'
@attribute name string
@attribute\t'body mass'\tREAL
@attribute legs INTEGER [0,9]
@attribute größe { small, 'very, big', "it's odd", never seen}
@attribute born date "yyyy-MM-dd"
@data
bat,1.5,2,small,2020-01-02
% Another comment
'sea cow',?,0,'very, big',?
{0 eel, 1 3, 4 2021-03-04}
"""


@pytest.fixture
def column(saved):
    """Read some cells as the second column of a semicolon file."""

    def read(*cells):
        text = "name;x\n" + "".join(f"o{row};{cell}\n" for row, cell in enumerate(cells))
        return fcars.read_table(saved("a.csv", text))["x"]

    return read


@pytest.mark.parametrize(
    "cells",
    [
        ("1.5", "1200.25", "-3"),
        ("1.5E+00", "1.20025e3", "-3.0"),
        ("1,5", "1200,25", "-3"),
        ("1.5", "1,200.25", "−3"),
        ("1,5", "1.200,25", "-3"),
        ("1,5", "1\xa0200,25", "-３"),
        ("1.5 %", "1200.25%", "-3%"),
    ],
)
def test_notations_of_numbers_agree(column, cells):
    assert column(*cells).tolist() == [1.5, 1200.25, -3]


@pytest.mark.parametrize("number", [2**53, -(2**63), 2**64 - 2])
def test_long_integers_stay_apart(column, number):
    read = column(number, "NA", number + 1)
    assert read.dropna().tolist() == [number, number + 1]
    names = fcars.ConceptualScaler().fit(read.to_frame()).get_feature_names_out()
    assert names.tolist() == [f"x>={number + 1}", f"x<{number + 1}"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ((10**400, 1), "is too large"),
        (("-1e999", 1), "is too large"),
        ((2**64, 2**64 + 1), "more digits than a float"),
        ((2**53, 2**53 + 1, 0.5), "more digits than a float"),
    ],
)
def test_numbers_that_a_float_would_change_are_refused(column, cells, message):
    with pytest.raises(ValueError, match=f'line 2, column "x": .*{message}.*--nominal "x"'):
        column(*cells)


@pytest.mark.parametrize("missing", ["", "?", "NA", "n/a", "NaN", "#DIV/0!"])
def test_a_missing_number_is_nan(column, missing):
    np.testing.assert_array_equal(column("1", missing, "2.5"), [1, np.nan, 2.5])


@pytest.mark.parametrize(
    "cells",
    [("NA", "EU", "NA"), ("007", "12", "13"), ("1", "2", "3", "more", "more"), ("yes", "no")],
)
def test_categories_stay_as_typed(column, cells):
    assert tuple(column(*cells)) == cells


def test_truth_values_are_boolean_in_any_letter_case(column):
    assert column("TRUE", "false", "True").to_numpy().dtype == bool
    assert column("TRUE", "false", "True").tolist() == [True, False, True]
    assert column("TRUE", "", "false", "?").tolist() == [True, pd.NA, False, pd.NA]


def test_crosses_are_boolean_and_iso_dates_are_dates(column):
    assert column("X", "", "x").tolist() == [True, False, True]
    assert column("2020-01-02", "", "2021-03-04 12:00")["o2"] == pd.Timestamp(2021, 3, 4, 12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("1.5", "about 2", "3"), '"about 2" stands in a column of numbers'),
        (("12", "1,234"), '"1,234" .* could mark thousands or decimals'),
        (("850", "1.200"), '"1.200" .* could mark thousands or decimals'),
        (("1.5", "2,5"), '"2,5" .* could mark thousands or decimals'),
        (("$5", "€5"), '"€5" has another unit'),
        (("2020-01-02", "01/02/2020"), '"01/02/2020" is no date of the form 2024-01-31'),
        (("13/01/2020", "01/13/2020"), '"01/13/2020" is no date'),
        (("01/01/2020", "01/02/2020"), '"01/02/2020" could be 02 January 2020 or 01 February 2020'),
        (("01/01/01", "21/03/14"), '"21/03/14" could be .*write dates as 2024-01-31'),
        (("2020-01-02", "today", "2020-01-03"), '"today" is no date.*--nominal "x"'),
        (("2020-01-02", "2020-13-45"), '"2020-13-45" is no date'),
    ],
)
def test_an_ambiguous_cell_is_refused(column, cells, message):
    with pytest.raises(ValueError, match=f'line 3, column "x": {message}'):
        column(*cells)


def test_near_duplicates_are_pointed_out(column):
    with pytest.warns(UserWarning, match='line 4, column "x": "Red." and "red" count as different'):
        assert column("red", "blue", "Red.").nunique() == 3


@pytest.mark.parametrize(
    ("text", "objects", "columns"),
    [
        ("beast,x\nbat,5\neel,6\n", ["bat", "eel"], ["x"]),
        ("id,body mass\n7,5\n8,6\n", ["7", "8"], ["body mass"]),
        ("x,name\n5,bat\n6,eel\n", ["bat", "eel"], ["x"]),
        ("day,x\n2024-01-02,5\n2024-01-03,6\n", [0, 1], ["day", "x"]),
        ("a,x,x,x.1\n1,2,3,4\n", [0], ["a", "x", "x.2", "x.1"]),
        ("job,pay\nceo,9\n" + "clerk,2\n" * 9, [*range(10)], ["job", "pay"]),
        ("age,x\n7,5\n8,6\n", [0, 1], ["age", "x"]),
        ("colour,x\nred,5\nred,6\n", [0, 1], ["colour", "x"]),
        ("land,2023,2024\nFiji,5,6\n", ["Fiji"], ["2023", "2024"]),
    ],
)
def test_which_column_names_the_objects(saved, text, objects, columns):
    table = fcars.read_table(saved("a.csv", text))
    assert (list(table.index), list(table.columns)) == (objects, columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "line 1: this looks like a row of data"),
        ("name,x\n,-\nbat,1\neel,2\n", "line 2: this looks like a row of units"),
        ("age,mass\nyears,kg\n22,70\n38,65\n", "line 2: this looks like a row of units"),
        ("hue,mass\n,[kg]\nred,70\nred,65\n", "line 2: this looks like a row of units"),
        ("red,small\nred,big\nblue,small\nred,small\n", "line 1: .* again below; pass --no-header"),
        ("tea,jam,rye\ntea,,\njam,rye,\ntea,jam,\n", "line 1: .*--format baskets"),
        ("name,x\nbat,1.5\neel,2\nTotal,3.5\n", "line 4: .* a row of totals"),
        ("name,x\nTotal,3.5\nbat,1.5\neel,2\n", "line 2: .* a row of totals"),
        ("x;hue\n1.200,5;red\n2,5;red\n1.203,0;Total\n", "totals.*--skip-row 4"),
        ("hue,x,y\nred,2,3\nred,4,5\n,6,8\n", "line 4: .* a row of totals"),
        ("a,x\np,2\np,3\np Total,5\nq,4\nq,4\nq Total,8\n", "--skip-row 4 --skip-row 7"),
        ("Who,,Size,\nname,age,mass,hue\nann,2,3,red\n", "has no name.*--skip-row 1"),
        ("No,Q1,Q2\n,Response,Response\n" + SURVEY, "second header.*--skip-row 2"),
        ("Start,Q1\nStart Date,Why?\n{id},{q}\n2020-01-02 10:00,Yes\n", "--skip-row 2"),
    ],
)
def test_a_row_that_is_no_object_is_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        fcars.read_table(saved("a.csv", text))


def test_arff_keeps_its_declared_types(saved):
    table = fcars.read_table(saved("a.arff", ARFF))
    assert list(table.index) == ["bat", "sea cow", "eel"]
    np.testing.assert_array_equal(table[["body mass", "legs"]], [[1.5, 2], [np.nan, 0], [3, 0]])
    assert table["größe"].tolist() == ["small", "very, big", "small"]
    assert list(table["größe"].cat.categories) == ["small", "very, big", "it's odd", "never seen"]
    assert table["born"]["eel"] == pd.Timestamp(2021, 3, 4)


def test_boolean_arff_is_a_context(read):
    text = "@relation r\n@attribute x {0,1}\n@attribute y {false,true}\n@data\n1,false\n{1 true}\n"
    assert read("a.arff", text) == fcars.Context(np.eye(2), attributes="xy")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2,small", "2,tiny", "line 9: .* has a category that the header does not declare"),
        ("1.5,2", "heavy,2", "line 9: .* has text where the header declares a number"),
        ("1.5,2", "1.5", "line 9: .* does not hold 5 values"),
        ("never seen}", "a,b," * 40, "line 6: .* should give a name and then"),
        ("legs", "name", 'line 5: duplicate attribute name "name"'),
        ("@data", "", "has a line @data"),
    ],
)
def test_damaged_arff_is_refused(saved, old, new, message):
    with pytest.raises(ValueError, match=message):
        fcars.read_table(saved("a.arff", ARFF.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "shape"), [("zoo", (101, 18)), ("credit-g", (1000, 21)), ("mushroom", (8124, 23))]
)
def test_public_arff_tables(data, name, shape):
    assert fcars.read_table(data / "tables" / f"{name}.arff").shape == shape


@pytest.mark.parametrize("kind", [bool, int, float, "boolean", str, "category"])
def test_parquet_from_pandas_with_its_index(tmp_path, animals, kind):
    frame = animals.to_frame()
    (frame.astype(str) if kind == "category" else frame).astype(kind).to_parquet(
        tmp_path / "a.parquet"
    )
    assert fcars.read_context(tmp_path / "a.parquet") == animals


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([True, None, False], 'row 2, column "x": a missing value'),
        ([0, 1, 0.5], 'row 3, column "x": "0.5" is neither true nor false.*--scale'),
        ([[1], [0], []], 'column "x": cells must be single values'),
    ],
)
def test_a_parquet_cell_that_is_not_boolean_is_named(tmp_path, cells, message):
    pd.DataFrame({"x": cells}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match=message):
        fcars.read_context(tmp_path / "a.parquet")


@pytest.mark.parametrize("save", ["to_csv", "to_excel", "to_parquet"])
def test_every_table_format_gives_the_same_values_and_points_to_scale(tmp_path, save):
    frame = pd.DataFrame({"mass": [1.5, np.nan, 3], "hue": ["red", "red", None]}, ["a", "b", "c"])
    path = tmp_path / f"a.{save.removeprefix('to_').replace('excel', 'xlsx')}"
    getattr(frame, save)(path)
    assert fcars.read_table(path).rename_axis(None).to_csv() == frame.to_csv()
    with pytest.raises(ValueError, match="--scale"):
        fcars.read_context(path)


@pytest.mark.parametrize(
    "cells",
    [
        ("2021/03/14", "2016/05/01"),
        ("14-03-2021", "01-05-2016"),
        ("14.3.2021", "1.5.2016"),
        ("3/14/2021", "5/1/2016"),
        ("3/14/21", "5/1/16"),
        ("3/14/21 0:00", "5/1/16 0:00"),
        ("14.03.21", "01.05.16"),
        ("14 Mar 21", "1 May 16"),
        ("2021-03-14T00:00+09:00", "2016-05-01T00:00-08:00"),
        ("14 Mar 2021", "1 May 2016"),
        ("March 14, 2021", "May 1, 2016"),
        ("14-Mar-21", "01-May-16"),
        ("14/03/2021 00:00", "01/05/2016 00:00"),
    ],
)
def test_forms_of_dates_agree(column, cells):
    dates = [pd.Timestamp(2021, 3, 14), pd.Timestamp(2016, 5, 1)]
    assert column(*cells).tolist() == dates
    assert column(*cells[::-1]).tolist() == dates[::-1]


@pytest.mark.parametrize(
    "cells", [("1.2.10", "1.3.11"), ("March", "April"), ("2021-03", "2021-04")]
)
def test_what_is_no_whole_date_is_a_category(column, cells):
    assert tuple(column(*cells)) == cells


@pytest.mark.parametrize("cells", [("1601", "PC 175", "3734"), ("10115", "SW1A 1AA", "75001")])
def test_codes_among_whole_numbers_make_categories(column, cells):
    assert tuple(column(*cells)) == cells


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("5.1,3.5,a\n4.9,3.0,b\n", [[5.1, 3.5, "a"], [4.9, 3.0, "b"]]),
        ("red,small\nred,big\nblue,small\n", [["red", "small"], ["red", "big"], ["blue", "small"]]),
    ],
)
def test_without_a_header_every_row_is_data(saved, text, rows):
    table = fcars.read_table(saved("a.csv", text), header=False)
    assert table.to_numpy().tolist() == rows
    assert list(table.columns) == ["1", "2", "3"][: len(rows[0])]


def test_a_header_that_is_partly_like_the_rows_is_refused(saved):
    with pytest.raises(ValueError, match=r"line 1: .*--no-header"):
        fcars.read_table(saved("a.csv", "ann,red,big\nbo,red,small\ncy,blue,big\n"))


def test_a_survey_may_tick_a_box_with_its_title(saved):
    table = fcars.read_table(saved("a.csv", "tea,jam,rye\ntea,,rye\n,jam,\ntea,jam,\n"))
    assert table.notna().sum().to_dict() == {"tea": 2, "jam": 2, "rye": 1}


@pytest.mark.parametrize("footer", ["Total,,", "Total,,3", ",Source: our survey,"])
def test_a_footer_is_no_object(saved, footer):
    path = saved("a.csv", f"name,town,left\nann,Oslo,yes\nbo,Rome,no\ncy,Oslo,no\n{footer}\n")
    with pytest.raises(ValueError, match="--skip-row 5"):
        fcars.read_table(path)
    assert fcars.read_table(path, skip_rows=[5]).shape == (3, 2)


def test_titles_are_counted_aloud(saved):
    with pytest.warns(UserWarning, match="rows above the table are left out: 2"):
        assert len(fcars.read_table(saved("a.csv", "Staff\n2024\nage,town\n31,Oslo\n"))) == 1


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("3/15/2024 1:05:00 PM", pd.Timestamp("2024-03-15 13:05")),
        ("2024-03-15 12:05 am", pd.Timestamp("2024-03-15 00:05")),
        ("15MAR2024", pd.Timestamp("2024-03-15")),
        ("-$4.50", -4.5),
    ],
)
def test_cells_as_american_programs_export_them(saved, cell, value):
    assert fcars.read_table(saved("a.csv", f"n,v\n1,{cell}\n"))["v"].tolist() == [value]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "arff"])
def test_columns_are_dropped_and_made_nominal(tmp_path, suffix):
    frame = pd.DataFrame({"zip": [10115, 75001, None], "Note": [1, 2, 3], "mass": [1.5, 2, 2]})
    path = tmp_path / f"a.{suffix}"
    if suffix == "arff":
        head = "".join(f"@attribute {name} real\n" for name in frame)
        path.write_text(f"@relation r\n{head}@data\n10115,1,1.5\n75001,2,2\n?,3,2\n")
    else:
        frame = frame.astype({"zip": "Int64"})
        getattr(frame, f"to_{suffix}".replace("xlsx", "excel"))(path, index=False)
    table = fcars.read_table(path, drop=["note"], nominal=["zip"])
    assert list(table.columns) == ["zip", "mass"]
    assert list(table["zip"].cat.categories) == ["10115", "75001"]
    assert table["zip"].isna().tolist() == [False, False, True]
    with pytest.raises(ValueError, match='named "mas"; did you mean "mass"'):
        fcars.read_table(path, drop=["mas"])


def test_a_column_that_is_dropped_or_nominal_is_not_refused(saved):
    path = saved("a.csv", "x,day,size\n1,01/02/2020,1.5\n2,03/04/2020,big\n")
    table = fcars.read_table(path, drop=["size"], nominal=["day"])
    assert table.to_numpy().tolist() == [[1, "01/02/2020"], [2, "03/04/2020"]]


@pytest.mark.parametrize(
    "row", ["1,0 % note", "1,0,", "1\t0", "1 0", "'1' , 0,% a, b", "{0 1} % c"]
)
@pytest.mark.parametrize("categories", ["{0,1}", "{0 1}", "{'0'\t1}"])
def test_arff_is_read_as_weka_reads_it(read, row, categories):
    text = f"@relation r\n@attribute 'a\\tb' {categories}\n@attribute c real\n@data\n{row}\n"
    assert read("a.arff", text) == fcars.Context([[1, 0]], attributes=["a\tb", "c"])


@pytest.mark.parametrize(
    ("index", "objects"), [(range(2001, 2004), ("2001", "2002", "2003")), (range(3), (0, 1, 2))]
)
def test_a_parquet_index_that_lives_in_the_metadata(tmp_path, index, objects):
    pd.DataFrame({"x": [True, False, True]}, index).to_parquet(tmp_path / "a.parquet")
    assert fcars.read_context(tmp_path / "a.parquet").objects == objects


@pytest.mark.parametrize("kept", [[0, 1, 3], [1, 2, 3]])
@pytest.mark.parametrize("index", [None, False])
def test_a_filtered_frame_with_categorical_names(tmp_path, kept, index):
    frame = pd.DataFrame({"beast": pd.Categorical(list("dcba")), "x": [True] * 4}).loc[kept]
    frame.to_parquet(tmp_path / "a.parquet", index=index)
    assert fcars.read_context(tmp_path / "a.parquet").objects == tuple(frame["beast"])


@pytest.mark.parametrize(("day_first", "month"), [(True, 2), (False, 1)])
@pytest.mark.parametrize("cell", ["01/02/2024", "1/2/24", "01-02-24", "1/2/2024 0:00"])
def test_the_user_says_whether_the_day_comes_first(saved, cell, day_first, month):
    path = saved("a.csv", f"n,day\n1,{cell}\n")
    with pytest.raises(ValueError, match="--day-first"):
        fcars.read_table(path)
    assert fcars.read_table(path, day_first=day_first)["day"][0] == pd.Timestamp(
        2024, month, 3 - month
    )


@pytest.mark.parametrize(
    "ahead", [range(-76, -36), range(-96, -5), range(-70, -55), range(-3, 0), range(-28, 6)]
)
def test_two_digits_are_a_year_of_the_past_or_of_the_near_future(column, ahead):
    years = [pd.Timestamp.now().year + n for n in ahead]
    assert column(*(f"3/15/{year % 100:02}" for year in years)).dt.year.tolist() == years


def test_the_user_settles_a_doubtful_century(saved):
    year = pd.Timestamp.now().year + 25
    path = saved("a.csv", f"n,day\n1,3/15/{year % 100:02}\n")
    with pytest.raises(ValueError, match="--last-year"):
        fcars.read_table(path)
    assert fcars.read_table(path, last_year=year)["day"][0].year == year
    assert fcars.read_table(path, last_year=year - 1)["day"][0].year == year - 100


def test_a_repeated_title_is_dropped_whole_or_by_its_number(saved):
    path = saved("a.csv", "a,x,x\n1,2,3\n")
    assert fcars.read_table(path, drop="x").to_dict("list") == {"a": [1]}
    assert fcars.read_table(path, drop="x.1").to_dict("list") == {"a": [1], "x": [2]}


def test_parquet_columns_keep_their_meaning(tmp_path):
    sizes = pd.Categorical(["S", "L", "S"], ["S", "M", "L"], ordered=True)
    index = pd.MultiIndex.from_arrays([[0, 0, 1], [0, 1, 0]])
    table = pa.Table.from_pandas(pd.DataFrame({"size": sizes, "tags": [[1]] * 3}, index))
    more = {
        "key": pa.array([bytes([n]) * 16 for n in (0, 0, 1)], pa.uuid()),
        "raw": [b"tea", None, b"tea"],
        "price": [Decimal("0.10"), Decimal("2.50"), None],
        "big": [2**60 + 1, None, 0],
        "day": ["2024-01-02"] * 3,
    }
    for title, cells in more.items():
        table = table.append_column(title, pa.array(cells))
    pq.write_table(table, tmp_path / "a.parquet")
    frame = fcars.read_table(tmp_path / "a.parquet", drop="tags")
    assert list(frame) == ["size", *more]
    assert frame["size"].dtype == sizes.dtype
    first = ["S", str(uuid.UUID(int=0)), "tea", 0.1, 2**60 + 1, "2024-01-02"]
    assert [column.iloc[0] for _, column in frame.items()] == first
    # A categorical would tell the learners that these are no dates.
    assert frame["day"].dtype != "category"


@pytest.mark.parametrize(
    ("name", "header"),
    [("a.csv", "until\n"), ("a.arff", "@relation r\n@attribute until date yyyy-MM-dd\n@data\n")],
)
def test_a_date_that_means_never_is_read(name, header, tmp_path):
    (tmp_path / name).write_text(header + "2020-01-01\n9999-12-31\n")
    assert fcars.read_table(tmp_path / name).until.dt.year.tolist() == [2020, 9999]


def test_a_subtotal_between_the_rows_is_refused(tmp_path):
    lines = "shop,sales,staff\na,10,2\nb,30,5\nNorth Total,{},{}\nc,20,4\nd,15,3\n"
    (path := tmp_path / "a.csv").write_text(lines.format(40, 7))
    with pytest.raises(ValueError, match="--skip-row 4"):
        fcars.read_table(path)
    path.write_text(lines.format(33, 9))
    assert len(fcars.read_table(path)) == 5
