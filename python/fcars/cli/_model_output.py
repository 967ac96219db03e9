"""The files that a rule model is saved as."""

import pickle
from pathlib import Path
from typing import Any

import click

from fcars._atomic import atomic_write
from fcars.cli._output import text_stream, write_rows

_PICKLES = (".pkl", ".pickle")
_TEXTS = (".sql", ".csv", ".jsonl", ".ndjson")
_ENDINGS = (".json", *_PICKLES, *_TEXTS, *(f"{ending}.gz" for ending in _TEXTS))

dialect_option = click.option(
    "--dialect", metavar="NAME", help="The database for a .sql file, such as postgres."
)


def check_model_out(out: Path | None, dialect: str | None) -> None:
    if out is not None and (out.is_dir() or not out.name.lower().endswith(_ENDINGS)):
        raise ValueError(f"{out}: name a file that ends in .json, .pkl, .sql, .csv or .jsonl")
    if dialect and not (out and ".sql" in out.name.lower()):
        raise click.UsageError("--dialect is for an --out file that ends in .sql")
    if dialect:
        from fcars.learn.rules._dialects import DIALECTS

        if dialect not in DIALECTS:
            raise click.UsageError(f"--dialect must be one of {', '.join(DIALECTS)}")


def check_report_out(report: Path | None) -> None:
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{report}: a report is a page; name a file that ends in .html")


def save_model(model: Any, out: Path, dialect: str | None) -> None:
    name = out.name.lower().removesuffix(".gz")
    if name.endswith(".json"):
        model.save(out)
    elif name.endswith(_PICKLES):
        with atomic_write(out) as file:
            pickle.dump(model, file)
    elif name.endswith(".sql"):
        with text_stream(out) as stream:
            print(model._select_list(dialect=dialect), file=stream)
    else:
        frame = model._scorecard().to_frame()
        write_rows([*frame], frame.itertuples(index=False), out, jsonl=False)
