import shlex
import subprocess
import sys

from click.testing import CliRunner

import fcars
from fcars.cli import main

STATE = "zoo.csv.exploration.json"


def explore(answers, flags=""):
    result = CliRunner().invoke(main, shlex.split(f"explore zoo.csv {flags}"), input=answers)
    assert result.exit_code == 0, result.stderr
    return result


def test_a_whole_exploration(folder):
    answers = ["Y", "u", "what", "n", "otter", "swims", "yes", ""]
    result = explore("\n".join(answers), "--context-out all.cxt")
    assert result.stderr.count("\nhas legs → flies") == 3
    assert result.stdout.splitlines() == ["premise,conclusion", '"flies","has legs"']
    assert fcars.read_context(folder / "all.cxt").intent("otter") == ("has legs", "swims")


def test_the_final_answer_can_be_taken_back(folder, refusal):
    assert "no answer to undo" in refusal("explore zoo.csv --undo")
    assert "Done, with 2 accepted" in explore("y\ny\n").stderr
    assert "Stopped" in explore("q\n", "--undo").stderr
    assert str(fcars.Exploration.load(STATE).question) == "flies → has legs"


def test_a_refused_counterexample_brings_the_question_again(folder):
    result = explore("n\notter\nswim\nn\nbat\n\nu\nq\n")
    assert result.stderr.count("has legs → flies") == 4
    for cause in ("did you mean 'swims'", "named 'bat' already", "no answer to undo", "Stopped"):
        assert cause in result.stderr
    assert result.stdout == ""


def test_a_killed_run_loses_no_answer(folder):
    command = [sys.executable, "-m", "fcars", "explore", "zoo.csv"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write("y\n")
        process.stdin.flush()
        next(line for line in process.stderr if line.startswith("flies"))
        process.kill()
    assert list(map(str, fcars.Exploration.load(STATE).implications)) == ["has legs → flies"]
    assert "Done, with 2 accepted" in explore("y\n").stderr


def test_the_rules_of_a_file_serve_as_background(fcars_cli):
    fcars_cli("rules zoo.csv --bases --min-support 0 --out known.jsonl")
    assert "Done, with 0 accepted" in explore("", "--background known.jsonl").stderr


def test_what_would_lose_answers_is_refused(folder, refusal):
    explore("y\n")
    assert "two results" in refusal(f"explore zoo.csv --context-out {STATE}")
    assert "is the input file" in refusal("explore zoo.csv --state zoo.csv")
    assert "not a saved exploration" in refusal("explore zoo.csv --state survey.csv")
    assert "line 1: expected JSON" in refusal("explore zoo.csv --background survey.csv")
    (folder / "zoo.csv").write_text(",flies\nbat,X\n")
    assert "began with another context" in refusal("explore zoo.csv")
