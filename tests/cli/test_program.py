"""What all commands share: help, errors, pipes and a quick start."""

import os
import shlex
import signal
import subprocess
import sys

import click
import pytest

import fcars
from fcars.cli import main
from tests.support import contranominal, run_python

COMMANDS = main.list_commands(click.Context(main))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")
windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows' rules for files")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_flags_exist(fcars_cli, name):
    text = fcars_cli(f"{name} --help").stdout
    assert text.isascii()
    examples = [line for line in text.splitlines() if line.strip().startswith(f"fcars {name}")]
    assert examples
    command = main.get_command(click.Context(main), name)
    for example in examples:
        command.make_context(name, shlex.split(example.split("|")[0].split("#")[0])[2:])


def test_the_programs_help_lists_every_command(fcars_cli):
    assert all(f"\n  {name} " in fcars_cli("--help").stdout for name in COMMANDS)
    assert fcars_cli("--version").stdout == f"fcars {fcars.__version__}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info absent.cxt", "Error: absent.cxt: "),
        ("info .", "cannot be read as Parquet"),
        ("info survey.csv", "pass --scale"),
        ("info zoo.csv --format doc", "unknown format 'doc'"),
        ("info", "Missing argument 'FILE'"),
        ("inf zoo.csv", "No such command 'inf'"),
        ("--nonsense", "No such option"),
        ("concepts zoo.csv --min-support 1.5", "neither a number of objects nor a share"),
        ("concepts zoo.csv --min-support -1", "neither a number of objects nor a share"),
        ("concepts zoo.csv --n-jobs 0", "n_jobs must be"),
        ("concepts zoo.csv --count --out x", "--count prints the number alone"),
        ("concepts zoo.csv --scheduler somewhere", "--scheduler needs a folder"),
        ("concepts zoo.csv --out all.xlsx", "name a .csv or .jsonl file"),
        ("top zoo.csv --out zoo.csv", "is the input file"),
        ("top zoo.csv --out top.xlsx", "name a .csv or .jsonl file"),
        ("factorize zoo.csv --out absent/f.csv", "there is no folder absent"),
        ("factorize zoo.csv --coverage 95", "coverage"),
        ("convert zoo.csv zoo.csv", "is the input file"),
        ("convert zoo.csv zoo.doc", "--to"),
        ("convert zoo.csv a.cxt --out b.cxt", "give the file to write once"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(refusal, folder, line, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in refusal(line)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_warning_is_one_line_on_standard_error(fcars_cli, folder):
    (folder / "a.dat").write_text("1\n\n")
    assert fcars_cli("info a.dat").stderr.startswith("Warning: a.dat: the file ends in blank lines")


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([sys.executable, "-m", "fcars", *arguments], **options)


@pytest.fixture
def endless(folder):
    """A run that has begun to list 2**40 concepts."""
    fcars.Context(contranominal(40)).write("vast.cxt")
    with start("concepts", "vast.cxt") as process:
        try:
            assert process.stdout.readline() == b"intent,support\n"
            yield process
        finally:
            process.kill()


def test_a_closed_pipe_ends_the_run_quietly(endless):
    endless.stdout.close()
    assert endless.wait(60) == 0
    assert endless.stderr.read() == b""


@posix_only
def test_ctrl_c_ends_the_run_in_one_line(endless):
    endless.send_signal(signal.SIGINT)
    assert endless.communicate(timeout=60)[1] == b"Error: interrupted\n"
    assert endless.returncode == 130


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_full_disk_is_an_error_of_one_line(folder):
    with open("/dev/full", "wb") as full, start("top", "zoo.csv", stdout=full) as process:
        message = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 1
    assert message.splitlines() == ["Error: [Errno 28] No space left on device"]


@windows_only
def test_a_file_that_is_open_on_windows_is_left_alone(refusal, folder):
    out = folder / "out.csv"
    out.write_bytes(b"old")
    before = set(folder.iterdir())
    with out.open():
        message = refusal("top zoo.csv --out out.csv")
    assert "out.csv: Permission denied; it may be open in another program, or read-only" in message
    assert (set(folder.iterdir()), out.read_bytes()) == (before, b"old")


def test_a_file_name_is_no_pattern(folder):
    fcars.Context([[1]], attributes=["right"]).write("a[1].cxt")
    fcars.Context([[1]], attributes=["wrong"]).write("a1.cxt")
    with start("top", "a[1].cxt") as process:
        assert b"right" in process.communicate(timeout=60)[0]


def test_output_is_utf8_in_an_ascii_locale(folder):
    fcars.Context([[1]], attributes=["größe"]).write("a.cxt")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with start("top", "a.cxt", env=os.environ | locale) as process:
        assert process.communicate(timeout=60)[0].decode() == 'intent,support\n"größe",1\n'


def test_info_and_help_load_no_heavy_library(folder):
    printed = run_python("""
        import sys
        from fcars.cli import main
        main(["info", "zoo.csv"], standalone_mode=False)
        main(["--help"], standalone_mode=False)
        heavy = {"sklearn", "scipy", "pandas", "pyarrow", "matplotlib", "dask", "joblib", "tqdm"}
        print(sorted(heavy & set(sys.modules)))
    """)
    assert printed.splitlines()[-1] == "[]"
