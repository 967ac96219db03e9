"""The manual's Python and console blocks, and the examples, run as they are written.

An `sh` block needs large files, a cluster or an installation, so it is only checked for commands,
flags, scripts and make targets that do not exist.
"""

import doctest
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from fcars.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|pycon|console|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PUBLIC_TABLES = {"production.md": ["credit-g.arff"]}
# A line that each example must print.
PRINTED = {
    "rmcs_lattice.py": r"5 neighbours: right on 5\d\d of 600 rows",
    "travel_lattice.py": r"timetable.*engine",
}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def run_command(line):
    """What a line of a console block shows."""
    program, *words = shlex.split(line, comments=True)
    if program == "cat":
        return Path(*words).read_text(encoding="utf-8")
    assert program == "fcars", f"put this in an sh block: {line}"
    words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.stderr}"
    if target is None:
        return result.stdout + result.stderr
    Path(target).write_bytes(result.stdout_bytes)
    return result.stderr


def run_console(block):
    assert block.startswith("$ ")
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        line, _, expected = step.partition("\n")
        shown = run_command(line)
        is_right = doctest.OutputChecker().check_output(expected, shown, LOOSELY)
        assert is_right or not expected.strip(), f"{line}\n{shown}"


def check_shell(block):
    for script in re.findall(r"\b(?:benchmarks|examples)/\w+\.py", block):
        assert (ROOT / script).exists()
    for line in block.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "make":
            targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
            assert {word for word in words if not re.search("^-|=", word)} <= set(targets)
        elif program == "fcars":
            context = click.Context(main)
            command = main.get_command(context, words[0])
            assert command is not None, line
            flags = {f for p in command.get_params(context) for f in p.opts + p.secondary_opts}
            assert {word.split("=")[0] for word in words if word.startswith("--")} <= flags, line


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FCARS_DATA", raising=False)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_code_blocks(page, request, monkeypatch):
    # Public tables stay outside the project.
    for name in PUBLIC_TABLES.get(page.name, ()):
        shutil.copy(request.getfixturevalue("data") / "tables" / name, name)
    if "psycopg" in page.read_text(encoding="utf-8"):
        for name, value in request.getfixturevalue("postgres").items():
            monkeypatch.setenv("PG" + name.replace("dbname", "database").upper(), str(value))
    names = {"__name__": "__main__"}
    runner = doctest.DocTestRunner(optionflags=LOOSELY)
    for language, block in blocks(page):
        if language == "console":
            run_console(block)
        elif language == "sh":
            check_shell(block)
        elif block.startswith(">>>"):
            # To doctest, a blank line would end an output.
            marked = re.sub(r"\n\n(?!>>>)", "\n<BLANKLINE>\n", block)
            session = doctest.DocTestParser().get_doctest(marked, names, page.name, str(page), 0)
            assert runner.run(session, clear_globs=False).failed == 0
            names = session.globs
        else:
            exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize(
    ("check", "block"),
    [
        (run_console, "$ fcars --version\nfcars 0.0\n"),
        (run_console, "$ fcars info absent.cxt\n"),
        (check_shell, "fcars info a.cxt --absent\n"),
        (check_shell, "fcars absent\n"),
        (check_shell, "make absent\n"),
        (check_shell, "python benchmarks/absent.py\n"),
    ],
)
def test_a_wrong_block_is_noticed(check, block):
    with pytest.raises(AssertionError):
        check(block)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_examples(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(PRINTED[script.name], capsys.readouterr().out)
    for name in re.findall(r'"(\w+\.(?:svg|html))"', script.read_text(encoding="utf-8")):
        assert "<circle" in (tmp_path / name).read_text(encoding="utf-8")
