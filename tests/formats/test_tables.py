"""Cross tables in CSV files and workbooks, as people save and type them."""

import csv
import io
import zipfile

import openpyxl
import pytest

import fcars

CLEAN = "animal,flies,has legs,swims\nbat,1,1,0\nguppy,0,0,1\nduck,1,1,1\n"
HEADER, BODY = CLEAN.split("\n", 1)


def marked(cross, blank):
    return CLEAN.translate({ord("1"): cross, ord("0"): blank})


SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no final newline": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "crosses": marked("X", ""),
    "small crosses and dots": marked("x", "."),
    "truth values": marked("TRUE", "False"),
    "answers": marked("Yes", "no"),
    "initials": marked("Y", "N"),
    "initials and blanks": marked("y", ""),
    "floats": marked("1.0", "0.0"),
    "floats with decimal commas": marked("1.0", "0.0").replace(",", ";").replace(".", ","),
    "ones and blanks": marked("1", ""),
    "empty corner": CLEAN.removeprefix("animal"),
    "no corner": CLEAN.removeprefix("animal,"),
    "title": "Zoo report,,,\n,,,\n" + CLEAN,
    "comments": "# exported today\n# by hand\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "spare separators": CLEAN.replace("\n", ",\n"),
    "spare separators below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "offset": "\n," + CLEAN.replace("\n", "\n,"),
    "names last": "flies,has legs,swims,animal\n1,1,0,bat\n0,0,1,guppy\n1,1,1,duck\n",
}

REFUSED = {
    "": "the file is empty",
    CLEAN.replace("guppy,0", "guppy,2"): r'line 3, column "flies": "2" is not a cell .* --scale',
    CLEAN.replace("guppy,0", "guppy,NaN"): 'line 3, column "flies": "NaN" is not a cell',
    CLEAN.replace("guppy,0", "guppy,"): 'line 3, column "flies": the value is missing',
    CLEAN.replace("guppy,0,", "guppy,"): 'line 3: row "guppy" has 3 cells, but the header .* 4',
    CLEAN.replace("guppy", "guppy,0"): 'line 3: row "guppy" has 5 cells',
    CLEAN.replace("duck", "bat"): 'line 4: duplicate object name "bat"',
    CLEAN.replace("swims", "flies"): 'line 1: duplicate attribute name "flies"',
    CLEAN.replace("guppy", ""): "line 3: an object has no name",
    CLEAN.replace("guppy", '"guppy'): "line 3: unexpected end of data; close each quoted cell",
    CLEAN + "Total,2,2,2\n": 'line 5: "Total" is a row of totals',
    ",a,b\no,1,0\np,0,1\nTotal,1,1\n": "a row of totals",
    "Details,Values,,\n" + CLEAN: "line 1: column 3 has no name",
    f"{HEADER}\n,-,-,-\n{BODY}": "line 2.*the value is missing",
    CLEAN.replace("guppy", "gup\0py"): "line 3: the byte 0x00 .*; remove it",
    "id,a,note\no,1,fine\np,0,\n": 'pass --drop "note"',
    "a,b,c\no,X,,\np,,X,\n": "the header is one cell shorter than the rows",
    "bat,1,0\nguppy,0,1\n": "could be the header or the first object",
    "bat,flies\nbat,has legs\nguppy,swims\n": 'format="pairs"',
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
@pytest.mark.filterwarnings("ignore:.*rows above the table")
def test_forms_of_one_table_give_one_context(read, animals, text):
    assert read("zoo.csv", text) == animals


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=REFUSED.values())
def test_a_refusal_names_its_cause(read, text, message):
    with pytest.raises(ValueError, match=f"zoo.csv.*{message}"):
        read("zoo.csv", text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused(read, encoding):
    with pytest.raises(ValueError, match="save the file as UTF-8"):
        read("zoo.csv", CLEAN.replace("bat", "größe").encode(encoding))


def test_semicolons_with_crlf_and_an_empty_corner(read):
    assert read("a.csv", ";a;b\r\nx;1;0\r\n") == fcars.Context([[1, 0]], ["x"], ["a", "b"])


@pytest.mark.parametrize("body", ["", "\n1,1", "\n0,1\n1,0", "\nbat,X\neel,"])
def test_a_space_in_the_header_is_no_separator(read, body):
    assert read("a.csv", "id,body mass" + body).attributes == ("body mass",)


def test_names_stay_text(read):
    context = read("a.csv", ",007,NA\nNA,1,0\n007,0,1\n7,0,1\n")
    assert (context.objects, context.attributes) == (("NA", "007", "7"), ("007", "NA"))


def test_accents_are_composed(read):
    assert read("a.csv", ",e\u0301\no,1\n").attributes == ("é",)


def test_commas_in_the_names_of_a_semicolon_file(read):
    context = read("a.csv", "name;red, ripe\nfig, dried;1\n")
    assert context == fcars.Context([[1]], ["fig, dried"], ["red, ripe"])


@pytest.mark.parametrize("text", ["a,b\n1,0\n0,1\n", "a,b\nX,\n,X\n"])
def test_a_table_without_names_keeps_its_first_column(read, text):
    assert read("a.csv", text) == fcars.Context([[1, 0], [0, 1]], attributes="ab")


def test_a_bare_matrix_keeps_its_first_row(read):
    assert read("a.csv", "1,0,1\n0,1,1\n") == fcars.Context([[1, 0, 1], [0, 1, 1]])


def test_a_header_alone_keeps_its_first_attribute(read):
    assert read("a.csv", ",a,b\n").attributes == ("a", "b")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for row in csv.reader(io.StringIO(text)):
            values = {"0": 0, "1": 1, "1.0": 1.0, "TRUE": True, "False": False, "": None}
            sheet.append([values.get(cell, cell) for cell in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def edited(data, old, new):
    """Change the XML of a workbook's first sheet."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(out := io.BytesIO(), "w") as target,
    ):
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if "sheet1" in name else content)
    return out.getvalue()


@pytest.mark.filterwarnings("ignore:.*rows above the table")
@pytest.mark.parametrize(
    "form", ["clean", "crosses", "truth values", "floats", "title", "blank rows", "offset"]
)
def test_forms_of_one_sheet_give_one_context(read, animals, form):
    assert read("zoo.xlsx", workbook(zoo=SAME_TABLE[form])) == animals


def test_sheets_of_notes_are_passed_over(read, animals):
    with pytest.warns(UserWarning, match='and not "notes"'):
        assert read("zoo.xlsx", workbook(notes="Read me\nfirst", zoo=CLEAN)) == animals


@pytest.mark.parametrize("sheet", ["zoo", 1])
def test_of_several_tables_the_user_names_one(read, animals, sheet):
    data = workbook(more="a,b\n1,0", zoo=CLEAN)
    with pytest.raises(ValueError, match=r'"more", "zoo".*--sheet'):
        read("zoo.xlsx", data)
    assert read("zoo.xlsx", data, sheet=sheet) == animals


def test_the_one_sheet_with_the_columns_is_read_and_named(read):
    data = workbook(about="Variable,Meaning\norder,a number", lines="order,item\n1,tea")
    with pytest.warns(UserWarning, match='sheet "lines" is read, and not "about"'):
        assert read("a.xlsx", data, columns=("order", "item")).shape == (1, 1)
    with pytest.raises(ValueError, match='no sheet is named "line"; there are "about", "lines"'):
        read("a.xlsx", data, sheet="line")


@pytest.mark.filterwarnings("ignore:.*rows above the table")
def test_merged_cells_fill_a_table_but_not_its_title(read, animals):
    text = "Zoo\n" + HEADER + "\nbat,1,,0\nguppy,0,0,1\nduck,1,1,\n"
    book = openpyxl.load_workbook(io.BytesIO(workbook(zoo=text)))
    for cells in ("A1:D1", "B3:C3", "D4:D5"):
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    assert read("zoo.xlsx", buffer.getvalue()) == animals


def test_copies_of_the_header_are_left_out(read, animals):
    with pytest.warns(UserWarning, match="line 4: copies of the header are left out: 1"):
        assert read("zoo.csv", CLEAN.replace("duck", f"{HEADER}\nduck")) == animals


def test_a_wrong_declared_size_cuts_nothing_off(read, animals):
    assert read("zoo.xlsx", edited(workbook(zoo=CLEAN), b'ref="A1:D4"', b'ref="A1:B2"')) == animals


def test_a_formula_gives_its_saved_result(read, animals):
    data = workbook(zoo=CLEAN.replace("bat,1", "bat,=2-1"))
    with pytest.raises(ValueError, match='sheet "zoo", cell B2: the formula has no saved result'):
        read("zoo.xlsx", data)
    assert read("zoo.xlsx", edited(data, b"</f><v", b"</f><v>1</v><x")) == animals


def test_a_sheets_error_names_the_sheet_row_and_column(read):
    with pytest.raises(ValueError, match='sheet "zoo", row 3, column "flies": "#DIV/0!"'):
        read("zoo.xlsx", workbook(zoo=CLEAN.replace("guppy,0", "guppy,#DIV/0!")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'<row r="4"', b'<row r="1000000000"', "past the limit of 1,048,576 rows"),
        (b"</sheetData>", b"", "cannot be read as an xlsx workbook"),
    ],
)
def test_a_damaged_sheet_is_refused(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read("zoo.xlsx", edited(workbook(zoo=CLEAN), old, new))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("format", ["csv", "pairs", "cxt", "slf", "dat"])
def test_the_encoding_that_a_refusal_names_reads_the_file(tmp_path, read, encoding, format):
    fcars.Context([[1, 0], [1, 1]], ["Zoë", "Al"], ["café", "tea"]).write(tmp_path / "a", format)
    data = (tmp_path / "a").read_text("utf-8").encode(encoding)
    with pytest.raises(ValueError, match=rf"--encoding {encoding}\)"):
        read("b", data, format)
    assert read("b", data, format, encoding=encoding) == fcars.read_context(tmp_path / "a", format)


@pytest.mark.parametrize("encoding", ["latin-99", "hex"])
def test_an_unknown_encoding_is_refused(read, encoding):
    with pytest.raises(ValueError, match="unknown encoding"):
        read("zoo.csv", CLEAN, encoding=encoding)


@pytest.mark.parametrize("row", [",y/n,y/n,y/n", "-,-,-,-", "unit,flag,,flag"])
def test_a_row_of_units_is_called_one(read, row):
    with pytest.raises(ValueError, match=r"line 2.*a row of units"):
        read("zoo.csv", f"{HEADER}\n{row}\n{BODY}")


def test_the_escapes_of_a_workbook_are_decoded_and_written(read, tmp_path):
    assert read("a.xlsx", workbook(a="id,one_x000D_,a_x0009_b\no,1,0")).attributes == (
        "one",
        "a\tb",
    )
    context = fcars.Context([[1]], ["a_x0041_"], ["_x005F_x0041_"])
    context.write(tmp_path / "b.xlsx")
    assert fcars.read_context(tmp_path / "b.xlsx") == context
