import csv
import json

import pytest

import fcars
from tests.support import contranominal


def test_the_table_lists_concepts_with_their_lower_neighbours(fcars_cli):
    lattice = fcars.read_context("zoo.csv").lattice()
    lines = fcars_cli("lattice zoo.csv --stability --jsonl").stdout.splitlines()
    assert list(map(json.loads, lines)) == [
        {
            "concept": index,
            "intent": list(concept.intent),
            "support": concept.support,
            "lower": lattice.lower(index).tolist(),
            "stability": lattice.stability()[index],
        }
        for index, concept in enumerate(lattice)
    ]


@pytest.mark.parametrize("suffix", ["svg", "dot", "html"])
def test_a_diagram_is_that_of_the_library(fcars_cli, folder, suffix):
    fcars_cli(f"lattice zoo.csv --min-support 2 --labels full --color support --out a.{suffix}")
    lattice = fcars.read_context("zoo.csv").lattice(2)
    expected = getattr(lattice, f"to_{suffix}")(labels="full", color="support")
    assert (folder / f"a.{suffix}").read_text(encoding="utf-8") == expected


def test_a_vast_lattice_is_refused_with_a_support_that_fits(refusal, folder):
    fcars.Context(contranominal(40)).write("vast.cxt")
    assert "--min-support 38 leaves 821" in refusal("lattice vast.cxt --out a.png")
    assert not (folder / "a.png").exists()


@pytest.mark.parametrize("command", ["concepts", "lattice", "rules"])
@pytest.mark.parametrize(
    ("out", "cause"), [("a.xlsx", "CSV or JSON Lines"), ("absent/a.csv", "no folder absent")]
)
def test_a_bad_out_is_refused_before_an_endless_search(refusal, command, out, cause):
    fcars.Context(contranominal(40)).write("vast.cxt")
    assert cause in refusal(f"{command} vast.cxt --out {out}")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out a.bmp", "must end in one of .svg"),
        ("--color support", "for a diagram"),
        ("--stability --out a.svg", "try --color stability"),
    ],
)
def test_options_that_do_not_go_together(refusal, options, cause):
    assert cause in refusal(f"lattice zoo.csv {options}")


def test_implications_come_first_and_then_association_rules(fcars_cli, folder):
    def rules(options):
        lines = fcars_cli(f"rules zoo.csv --bases --jsonl {options}").stdout.splitlines()
        return [tuple(rule.values())[:5] for rule in map(json.loads, lines)]

    implications = [(["flies"], ["has legs"], 2, 1, 1.5), (["has legs"], ["flies"], 2, 1, 1.5)]
    assert rules("") == implications
    assert rules("--min-support 2 --min-confidence 0.6")[:2] == implications
    added = sorted(rule[:4] for rule in rules("--min-confidence 0.6")[2:])
    assert added == [([], ["flies", "has legs"], 2, 2 / 3), ([], ["swims"], 2, 2 / 3)]


def test_no_rules_make_a_table_with_the_usual_columns(fcars_cli, folder):
    fcars.Context.from_sets(["a", "b"]).write("two.cxt")
    fcars_cli("rules two.cxt --bases --min-support 1 --min-confidence 0.9 --out rules.csv")
    rows = csv.reader((folder / "rules.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row[:5] for row in rows] == [["premise", "conclusion", "support", "confidence", "lift"]]


def test_rules_with_no_example_must_be_asked_for_and_are_valid_json(fcars_cli):
    fcars.Context.from_sets(["a", "b", "c"]).write("three.cxt")
    assert fcars_cli("rules three.cxt --bases --jsonl").stdout == ""
    lines = fcars_cli("rules three.cxt --bases --min-support 0 --jsonl").stdout.splitlines()
    assert [json.loads(line)["lift"] for line in lines] == [None] * 3


def test_a_diagram_takes_a_layout_or_positions(fcars_cli, refusal, folder):
    lattice = fcars.read_context("zoo.csv").lattice()
    pos = 2 * lattice.layout()
    (folder / "pos.json").write_text(str(pos.tolist()))
    fcars_cli("lattice zoo.csv --pos pos.json --out a.svg")
    assert (folder / "a.svg").read_text() == lattice.to_svg(pos=pos)
    fcars_cli("lattice zoo.csv --layout layered --out a.tex")
    assert lattice.to_tikz(pos="layered").strip() in (folder / "a.tex").read_text()
    assert "expected JSON" in refusal("lattice zoo.csv --pos survey.csv --out a.svg")
