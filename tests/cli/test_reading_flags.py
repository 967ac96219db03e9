"""The flags that say what a file means, and that the advice to pass one leads to the result."""

import errno
import sys

import pytest

from fcars.cli import _info

LONG = "order,item,qty\n1,tea,2\n1,jam,1\n2,tea,1\n"


@pytest.mark.parametrize(
    ("text", "flags", "advice", "table"),
    [
        (LONG, "--format pairs", '--columns "order,item"', "object,tea,jam\n1,1,1\n2,1,0\n"),
        ("a,b\na\nb,a\n", "", "--format baskets", "object,a,b\n0,1,1\n1,1,0\n2,1,1\n"),
        ("name;café\nZoë;1\n", "", "--encoding cp1252", "object,café\nZoë,1\n"),
        ("id,a\nunit,y/n\no,Y\n", "", "--skip-row 2", "object,a\no,1\n"),
        ("id,a,a\no,1,0\n", "", '--drop "a.1"', "object,a\no,1\n"),
        ("p,a\nq,a\nr,a\n", "--format baskets", "--names", "object,a\np,1\nq,1\nr,1\n"),
        ("bat,1,0\neel,0,1\n", "", "--no-header", "object,0,1\nbat,1,0\neel,0,1\n"),
        (
            "red,big\nred,big\nblue,big\n",
            "--scale",
            "--no-header",
            "object,1=blue,1=red,2=big\n0,0,1,1\n1,0,1,1\n2,1,0,1\n",
        ),
        (
            "id,size\na,1.5\nb,big\n",
            "--scale",
            '--nominal "size"',
            "object,size=1.5,size=big\na,1,0\nb,0,1\n",
        ),
    ],
)
def test_the_flag_that_a_refusal_names_cures_it(
    folder, fcars_cli, refusal, text, flags, advice, table
):
    (folder / "a.csv").write_bytes(text.encode("cp1252"))
    assert advice in refusal(f"convert a.csv {flags}")
    assert fcars_cli(f"convert a.csv {flags} {advice}").stdout == table


def test_columns_are_dropped_from_a_cross_table(fcars_cli):
    table = fcars_cli("convert zoo.csv --drop flies --drop 'Has legs'").stdout
    assert table == "object,swims\nbat,0\nguppy,1\nduck,1\n"


def test_the_columns_of_a_long_table_without_a_header_are_numbered(folder, fcars_cli):
    (folder / "a.csv").write_text(LONG.split("\n", 1)[1])
    table = fcars_cli("convert a.csv --no-header --columns 2,1").stdout
    assert table == "object,1,2\ntea,1,1\njam,1,0\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--columns flies", "give two names"),
        ("--nominal flies", "pass --scale too"),
        ("--format dat --drop flies", "--drop does not apply to the dat format"),
        ("--drop fins", 'no column of data is named "fins"'),
    ],
)
def test_a_flag_that_cannot_be_heeded_is_refused(refusal, flags, message):
    assert message in refusal(f"info zoo.csv {flags}")


def test_a_closed_pipe_on_windows_ends_quietly(fcars_cli, refusal, monkeypatch):
    def fail(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(_info, "print_aligned", fail)
    monkeypatch.setattr(sys, "platform", "linux")
    assert "Invalid argument" in refusal("info zoo.csv")
    monkeypatch.setattr(sys, "platform", "win32")
    assert fcars_cli("info zoo.csv").stderr == ""
