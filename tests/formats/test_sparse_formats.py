"""FIMI files and object-attribute pairs."""

import gzip
import random

import pytest

import fcars


def intents(context):
    return [set(context.intent([name])) for name in context.objects]


@pytest.mark.parametrize("seed", range(12))
def test_fimi_rows_hold_the_tokens_of_each_line(read, seed):
    rng = random.Random(seed)
    tokens = [str(rng.randrange(10 ** rng.randint(1, 12))) for _ in range(40)] + ["0", "7", "007"]
    tokens += [["-3", "-12", "9" * 30], ["7a", "a7", "größe", "1.5", "3:", "/"]][seed % 2]
    # The longest is parsed in several steps.
    lines = [rng.choices(tokens, k=rng.randrange(12)) for _ in range(9000 if seed < 2 else 200)]
    lines.append(["0"])
    gap, end = rng.choice([" ", "\t", "  "]), rng.choice(["\n", "\r\n", "\r", " \n"])
    context = read("a.dat", end.join(map(gap.join, lines)) + rng.choice(["", end]))

    first_seen = list(dict.fromkeys(token for line in lines for token in line))
    assert list(context.attributes) == (first_seen if seed % 2 else sorted(first_seen, key=int))
    assert intents(context) == [set(line) for line in lines]


def test_a_blank_line_is_an_object(read):
    assert intents(read("a.dat", "\n1\n\n2\n")) == [set(), {"1"}, set(), {"2"}]


@pytest.mark.parametrize("tail", ["\n\n", "\r\n\r\n", "\n  \n"])
def test_blank_lines_at_the_end_count_and_are_pointed_out(read, tail):
    with pytest.warns(UserWarning, match="ends in blank lines"):
        assert intents(read("a.dat", "1" + tail)) == [{"1"}, set()]


def test_an_empty_file_is_pointed_out(read):
    with pytest.warns(UserWarning, match="the file is empty"):
        assert read("a.dat", "").shape == (0, 0)


def test_a_byte_order_mark_is_no_part_of_the_first_token(read):
    assert read("a.dat", "\ufeff10 9\n10\n").attributes == ("9", "10")


def test_every_member_of_a_gzip_file_is_read(read):
    assert intents(read("a.dat.gz", gzip.compress(b"1\n") + gzip.compress(b"2\n"))) == [
        {"1"},
        {"2"},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n1,2,3\n", 'line 2: "1,2,3" is no attribute.*format='),
        ("milk, bread\n", 'line 1: "milk," is no attribute'),
        ("# exported today\ntea jam\n", 'line 1: "#" is no attribute'),
        ("1\xa02\n", r'"1\\xa02" is no attribute'),
        (
            "Baskets\n" + "1 2 3\n" * 5,
            'line 1: "Baskets" stands above lines that hold only numbers',
        ),
        ("0 1 1\n1 0 1\n", "this is a table of 0 and 1"),
        ("1 1 0\n1 0 1\n", "this is a table of 0 and 1"),
        (b"1 2\ngr\xf6\xdfe\n", "line 2: the byte 0xf6 is not UTF-8"),
        ("1 2\n".encode("utf-16-le"), "is no attribute; a FIMI file is UTF-8"),
        (gzip.compress(b"1 2\n" * 99)[:-9], "the gzip data is damaged or cut short"),
    ],
    ids=range(10),
)
def test_other_text_is_not_taken_for_fimi(read, content, message):
    with pytest.raises(ValueError, match=f"a.dat.*{message}"):
        read("a.dat", content)


@pytest.mark.parametrize(
    ("attributes", "text"),
    [
        ([5, 30], "5 30\n\n30\n"),
        (["a", "b=(1,2]"], "a b=(1,2]\n\nb=(1,2]\n"),
        (["a b", "c"], "@CONVERTED_FROM_TEXT\n@ITEM=1=a b\n@ITEM=2=c\n1 2\n\n2\n"),
    ],
)
def test_fimi_is_written_with_notes_only_where_it_needs_them(tmp_path, attributes, text):
    fcars.Context([[1, 1], [0, 0], [0, 1]], attributes=attributes).write(tmp_path / "a.dat")
    assert (tmp_path / "a.dat").read_text() == text


def test_a_fimi_file_for_other_programs_has_no_notes(tmp_path, animals):
    animals.write(tmp_path / "a.dat", names=False)
    assert (tmp_path / "a.dat").read_text() == "0 1\n2\n0 1 2\n"


PAIRS = (
    "bat,flies\nguppy,\nbat,has legs\nduck,flies\n"
    "guppy,swims\nduck,swims\nduck,has legs\nbat,flies\n"
)


@pytest.mark.parametrize("header", ["", "object,attribute\n", "User ID,Permission\n"])
@pytest.mark.parametrize("separator", ",;\t")
def test_pairs_may_repeat_and_have_a_header(read, animals, header, separator):
    assert read("a.csv", (header + PAIRS).replace(",", separator), "pairs") == animals


def test_words_above_numbered_pairs_are_a_header(read):
    assert read("a.csv", "who,what\n1,5\n2,5\n", "pairs").objects == ("1", "2")


def test_a_first_pair_that_may_be_a_header_is_refused(read, animals):
    text = "beast,trait\n" + PAIRS.replace("guppy,\n", "guppy,swims\n")
    with pytest.raises(ValueError, match=r'--columns "beast,trait".*--no-header'):
        read("a.csv", text, "pairs")
    assert read("a.csv", text, "pairs", header=False).shape == (4, 4)
    assert read("a.csv", text, columns=("beast", "trait")).shape == animals.shape


@pytest.mark.parametrize("line", ["bat", "bat,flies,1"])
def test_a_line_that_is_no_pair_is_refused(read, line):
    with pytest.raises(ValueError, match="line 9: a pair has 2 cells"):
        read("a.csv", PAIRS + line, "pairs")
