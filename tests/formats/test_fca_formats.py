"""Burmeister, Galicia and ConExp files."""

import pytest

CXT = "B\n\n3\n3\n\nbat\nguppy\nduck\nflies\nhas legs\nswims\nXX.\n..X\nXXX\n"
SLF = (
    "[Lattice]\n3\n3\n[Objects]\nbat\nguppy\nduck\n[Attributes]\nflies\nhas legs\nswims\n"
    "[relation]\n1 1 0\n0 0 1\n1 1 1\n"
)


def cex_object(name, *identifiers):
    crosses = "".join(f'<HasAttribute AttributeIdentifier="{i}"/>' for i in identifiers)
    return f"<Object><Name>{name}</Name><Intent>{crosses}</Intent></Object>\n"


CEX_CONTEXT = (
    "<Context><Attributes>\n"
    '<Attribute Identifier="9"><Name>flies</Name></Attribute>\n'
    '<Attribute Identifier="0"><Name>has&#32;legs</Name></Attribute>\n'
    '<Attribute Identifier="4"><Name><![CDATA[swims]]></Name></Attribute>\n'
    f"</Attributes><Objects>\n{cex_object('bat', 0, 9)}{cex_object('guppy', 4)}"
    f"{cex_object('duck', 9, 4, 0, 0)}</Objects></Context>"
)
CEX = f"<ConceptualSystem><Contexts>{CEX_CONTEXT}</Contexts></ConceptualSystem>\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n", "\n\n"])
@pytest.mark.parametrize(("name", "text"), [("a.cxt", CXT), ("a.slf", SLF), ("a.cex", CEX)])
def test_any_line_end_gives_the_same_context(read, animals, name, text, line_end):
    assert read(name, "\ufeff" + text.replace("\n", line_end)) == animals


@pytest.mark.parametrize(
    "head", ["B\nzoo\n3\n3\n\n", "B\n2024\n3\n3\n\n", "B\n3\n3\n", "b\n\n3\n3\n"]
)
def test_a_burmeister_title_is_optional(read, animals, head):
    assert read("a.cxt", CXT.replace("B\n\n3\n3\n\n", head).replace("X", "x")) == animals


def test_of_several_conexp_contexts_the_user_names_one(read, animals):
    others = f"{CEX_CONTEXT}</Contexts><Lattices>{cex_object('ghost', 0)}</Lattices>"
    with pytest.raises(ValueError, match="--sheet"):
        read("a.cex", CEX.replace("</Contexts>", others))
    assert read("a.cex", CEX.replace("</Contexts>", others), sheet=1) == animals


def test_xml_may_declare_its_encoding(read):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + CEX.replace("bat", "größe")
    assert read("a.cex", text.encode("latin-1")).objects[0] == "größe"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.cxt",
            CXT.replace("..X", ".X"),
            'line 13: row "guppy" has 2 cells, but the header declares 3',
        ),
        ("a.cxt", CXT.replace("..X", ".?X"), r'line 13: row "guppy" holds "\?"'),
        ("a.cxt", CXT.replace("duck", "bat"), 'line 8: duplicate object name "bat"'),
        ("a.cxt", CXT.removesuffix("XXX\n"), "take 9 lines of names and rows, but 8 follow"),
        ("a.cxt", CXT + "XXX\n", "but 10 follow"),
        ("a.cxt", CXT.replace("3\n3", "three\n3"), "should give the number of objects"),
        ("a.cxt", "B", "should give the number of objects"),
        ("a.cxt", "1 2 3\n", 'begins with "B", not "1 2 3".*format='),
        ("a.cxt", " \n", "the file is empty"),
        ("a.slf", SLF.replace("3\n3", "2\n3"), r'line 7: expected \[Attributes\], found "duck"'),
        ("a.slf", SLF.removesuffix("1 1 1\n"), r"ends before the 3 lines of \[relation\]"),
        ("a.slf", SLF + "1 1 1\n", "line 16: more rows than the 3 objects"),
        ("a.slf", SLF.replace("0 0 1", "0 2 1"), 'line 14: row "guppy" holds "2"'),
        (
            "a.cex",
            CEX.replace('"4"/>', '"5"/>'),
            'line 7: no attribute above has the identifier "5"',
        ),
        ("a.cex", CEX.replace('"4"><', '"9"><'), "line 4: each attribute needs an Identifier"),
        ("a.cex", CEX[:-30], "cannot be read as XML.*line 9"),
        ("a.cex", "<html/>", "holds no ConExp context"),
        ("a.cex", '<?xml version="1.0" encoding="klingon"?><a/>', "unknown encoding"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_its_cause(read, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, text)


@pytest.mark.parametrize(("format", "text"), [("cxt", CXT), ("slf", SLF), ("cex", CEX)])
@pytest.mark.parametrize("name", ["a.dat", "a.csv", "a.txt", "a"])
def test_a_wrong_name_gets_an_error_that_names_the_format(read, animals, name, format, text):
    with pytest.raises(ValueError, match=f'format="{format}"'):
        read(name, text)
    assert read(name, text, format) == animals


def test_an_unknown_extension_or_format_lists_the_formats(read):
    with pytest.raises(ValueError, match=r"the name does not tell the format; pass format=.*dat"):
        read("a.txt", "1 2\n")
    with pytest.raises(ValueError, match="unknown format 'doc'; choose from cxt, dat"):
        read("a.cxt", CXT, "doc")
