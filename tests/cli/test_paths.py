"""No command writes over what it reads, or two results to one place."""

import itertools
import os

import click
import pytest

from fcars.cli import main

KNOWN = '{"premise": ["flies"], "conclusion": ["has legs"]}\n'


def pairs_of_paths():
    for name in main.list_commands(None):
        params = main.get_command(None, name).params
        paths = [param for param in params if isinstance(param.type, click.Path)]
        for pair in itertools.combinations(paths, 2):
            if any(isinstance(param, click.Option) and not param.type.exists for param in pair):
                yield pytest.param(name, params, pair, id=f"{name}-{pair[0].name}-{pair[1].name}")


@pytest.mark.parametrize(("name", "params", "pair"), list(pairs_of_paths()))
def test_no_output_of_any_command_is_another_of_its_paths(folder, refusal, name, params, pair):
    (folder / "same.svg").write_text("kept")
    words = [name]
    for param in params:
        flag = param.opts[:1] if isinstance(param, click.Option) else []
        if param in pair:
            words += [*flag, "same.svg" if param is pair[0] else "./same.svg"]
        elif param.required:
            words += [*flag, "1" if flag else "zoo.csv"]
    message = refusal(" ".join(words))
    assert "is the input file" in message or "two results" in message
    assert (folder / "same.svg").read_text() == "kept"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_input_is_the_input(folder, refusal, link):
    link(folder / "zoo.csv", folder / "other.csv")
    assert "is the input file" in refusal("convert zoo.csv other.csv")


def test_explore_keeps_its_background(folder, refusal):
    (folder / "known.jsonl").write_text(KNOWN)
    assert "input" in refusal("explore zoo.csv --background known.jsonl --out known.jsonl")
    assert (folder / "known.jsonl").read_text() == KNOWN


@pytest.mark.parametrize("name", ["a.unknown", "a.arff", "nowhere/a.csv"])
def test_explore_refuses_a_result_that_it_cannot_write_before_it_asks(refusal, name):
    assert name in refusal(f"explore zoo.csv --context-out {name}")
