"""`fcars explore`."""

import contextlib
import csv
import json
import sys
import tempfile
from collections.abc import Hashable
from pathlib import Path

import click

from fcars._native.names import Names, visible
from fcars.baskets._rule import Rule
from fcars.cli._options import context_input, out_option
from fcars.cli._output import check_table_out, write_rows
from fcars.cli._paths import check_paths
from fcars.fca._context import Context
from fcars.fca._exploration import Exploration, opening_of
from fcars.fca._implications import Implication, Implications

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("explore")
@context_input
@click.option(
    "--state",
    type=_FILE,
    help="Where the answers are saved and resumed from. The default is FILE.exploration.json.",
)
@click.option(
    "--background",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Implications known to hold, as the .jsonl file that this command or 'rules' writes.",
)
@click.option("--undo", is_flag=True, help="Take back the last saved answer, even the final one.")
@out_option("A .csv or .jsonl file for the accepted implications.")
@click.option("--context-out", type=_FILE, help="A file for the context with its counterexamples.")
def command(
    context: Context,
    state: Path | None,
    background: Path | None,
    undo: bool,
    out: Path | None,
    context_out: Path | None,
) -> None:
    """Find the implications of a domain by answering questions.

    FILE holds the attributes and the examples that you have. Each question is an implication:
    accept it, or give a counterexample. Every answer is saved at once, and the same command takes
    up where you stopped. At the end, the accepted implications are listed.

    \b
    Examples:
      fcars explore triangles.cxt
      fcars explore triangles.cxt --out basis.csv --context-out examples.cxt
    """
    if state is None:
        ctx = click.get_current_context()
        state = ctx.params["state"] = Path(f"{Path(ctx.params['file'])}.exploration.json")
        check_paths(ctx)
    check_table_out(out)
    if context_out:
        # A format that cannot hold the context is refused before the first question.
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            context.write(context_out.name)
    exploration = _opened(context, background, state)
    if undo:
        exploration.undo()
    exploration.save(state)
    try:
        while exploration.question is not None:
            _answer(exploration, exploration.question)
            exploration.save(state)
    except EOFError:
        _say(f"\nStopped. The answers are in {state}; run the same command to go on.")
        return
    _say(f"\nDone, with {len(exploration.implications):,} accepted.")
    if context_out:
        exploration.context.write(context_out)
    write_rows(Implication._fields, exploration.implications, out, False)


def _opened(context: Context, background: Path | None, state: Path) -> Exploration:
    known = Implications(_read_implications(background) if background else ())
    if not state.exists():
        try:
            return Exploration(context, known)
        except KeyError as error:
            raise ValueError(f"{background}: {error.args[0]}") from None
    exploration = Exploration.load(state)
    saved_context, saved_known = opening_of(exploration)
    if saved_context != context or (background and saved_known != known):
        raise ValueError(
            f"{state} began with another context or background; "
            "to start anew, delete it or give another --state"
        )
    _say(f"Resuming from {state}.")
    return exploration


def _read_implications(path: Path) -> list[tuple[list[Hashable], list[Hashable]]]:
    pairs = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            rule = json.loads(line)
            Implications([pair := (rule["premise"], rule["conclusion"])])
        except (ValueError, TypeError, KeyError):
            raise ValueError(
                f'{path}, line {number}: expected JSON such as {{"premise": ["a"], '
                '"conclusion": ["b"]}'
            ) from None
        if rule.get("confidence", 1) != 1:
            raise ValueError(f"{path}, line {number}: the rule has exceptions")
        pairs.append(pair)
    return pairs


def _answer(exploration: Exploration, question: Rule) -> None:
    """Ask once. A refused answer changes nothing, so the question comes again."""
    _say(f"\n{question}")
    choice = _ask("Does this always hold? [y]es, [n]o, [u]ndo, [q]uit").lower()
    try:
        if choice in ("y", "yes"):
            exploration.accept()
        elif choice in ("n", "no"):
            exploration.reject(*_counterexample(exploration.context, question))
        elif choice in ("u", "undo"):
            exploration.undo()
        elif choice in ("q", "quit"):
            raise EOFError
    except (KeyError, ValueError, csv.Error) as error:
        _say(f"Refused: {error.args[0]}")


def _counterexample(context: Context, question: Rule) -> tuple[str, list[Hashable]]:
    if not (name := _ask("Name of a counterexample")):
        raise ValueError("a counterexample needs a name")
    others = [attribute for attribute in context.attributes if attribute not in question.premise]
    _say("Besides the premise, it may have: " + ", ".join(map(visible, others)))
    line = _ask("Which does it have? (with commas between them)")
    typed = [text.strip() for text in next(csv.reader([line], skipinitialspace=True))]
    spellings = Names(
        (visible(attribute).strip() for attribute in context.attributes),
        context.shape[1],
        "attribute",
    )
    positions = spellings.find(filter(None, typed))
    return name, [*question.premise, *(context.attributes[at] for at in positions)]


def _ask(prompt: str) -> str:
    # Standard output is kept for the result.
    click.echo(f"{prompt}: ", nl=False, err=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return str(line).strip()


def _say(text: str) -> None:
    click.echo(text, err=True)
