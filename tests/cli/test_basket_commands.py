import json

import pytest

import fcars


@pytest.fixture(autouse=True)
def orders(folder):
    (folder / "orders.dat").write_text("1 2 3\n1 2\n1 2\n1\n3 4\n3 4\n")


def test_itemsets_are_listed_counted_and_saved(fcars_cli):
    def lines(flags):
        return fcars_cli(f"itemsets orders.dat --min-support 2 {flags}").stdout.splitlines()

    assert lines("--count") == ["7"]
    assert lines("--top 3") == ["items,support", '"",6', '"1",4', '"1; 2",3']
    assert lines("--kind maximal --sort size")[1:] == ['"1; 2",3', '"3; 4",2']
    assert sorted(lines("")) == sorted(lines("--sort support"))
    lines("--out results --kind generators")
    expected = fcars.read_context("orders.dat").itemsets(2, kind="generators")
    assert fcars.read_itemsets("results") == expected


def test_all_rules_are_limited_and_sorted(fcars_cli):
    def rules(flags):
        output = fcars_cli(f"rules orders.dat --all --min-support 2 --jsonl {flags}").stdout
        return list(map(json.loads, output.splitlines()))

    assert len(rules("")) == 4
    assert len(rules("--min-confidence 1")) == 2
    assert [rule["lift"] for rule in rules("--sort lift")] == [2, 2, 1.5, 1.5]
    assert rules("--top 3") == rules("--sort leverage")[:3]
    assert rules("--min-lift 9 --top 3") == []
    [rule] = rules("--conclusion 3")
    assert [str(name) for name in rule["premise"]] == ["4"]
    assert (rule["conviction"], rule["p_value"]) == (None, pytest.approx(0.2))


def test_the_best_rules_need_no_option(fcars_cli, folder):
    assert "No rule stands out" in fcars_cli("rules orders.dat").stderr
    implied = fcars_cli("rules orders.dat --min-support 2")
    assert len(implied.stdout.splitlines()) == 5
    assert "untested" in implied.stderr
    assert not fcars_cli("rules orders.dat --all --min-support 2").stderr
    (folder / "many.dat").write_text(20 * (folder / "orders.dat").read_text())

    def rules(flags):
        lines = fcars_cli(f"rules many.dat --jsonl {flags}").stdout.splitlines()
        return [
            (rule["premise"] + rule["conclusion"], rule["p_value"])
            for rule in map(json.loads, lines)
        ]

    expected = fcars.read_context("many.dat").best_rules().p_values
    assert rules("")[:2] == [(["2", "1"], expected[0]), (["4", "3"], expected[1])]
    assert rules("--top 1") == rules("")[:1]
    assert [items for items, _ in rules("--conclusion 4")] == [["3", "4"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets orders.dat", "--min-support"),
        ("itemsets orders.dat --min-support 1 --top 1 --out results", "not sorted"),
        ("itemsets orders.dat --min-support 1 --top 1 --count", "number alone"),
        ("rules orders.dat --all", "needs --min-support"),
        ("rules orders.dat --min-lift 2", "--min-lift is only for --all"),
        ("rules orders.dat --bases --alpha 0.1", "only for the best rules"),
        ("rules orders.dat --bases --all", "either"),
        ("rules orders.dat --all --min-support 1 --premise 9", "no attribute is named '9'"),
    ],
)
def test_refusals(refusal, line, message):
    assert message in refusal(line)
