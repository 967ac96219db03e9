"""The `fcars` program: finds the command, and turns whatever goes wrong into one line."""

import errno
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from fcars import __version__
from fcars.cli._paths import check_paths

_COMMANDS = (
    "fit",
    "predict",
    "report",
    "subgroups",
    "info",
    "concepts",
    "itemsets",
    "top",
    "lattice",
    "rules",
    "explore",
    "factorize",
    "convert",
    "evaluate",
    "demo",
)
_INTERRUPTED = 130


class _Failure(click.ClickException):
    def __init__(self, message: object, exit_code: int = 1) -> None:
        super().__init__(_one_line(message))
        self.exit_code = exit_code  # type: ignore[misc]


def _one_line(message: object) -> str:
    return " ".join(filter(None, map(str.strip, str(message).splitlines())))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {_one_line(message)}", err=True)


def _drop_unwritable_output() -> None:
    """Keep Python from failing once more, and loudly, as it flushes at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_closed_pipe(error: OSError) -> bool:
    # Windows reports one as EINVAL, which for a bad file name comes with that name.
    is_windows_pipe = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_pipe


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        raise _Failure(error.format_message().rstrip(".") + "." + hint, error.exit_code) from None
    except KeyboardInterrupt:
        raise _Failure("interrupted", _INTERRUPTED) from None
    except OSError as error:
        _drop_unwritable_output()
        if _is_closed_pipe(error):
            # The reader has all that it wants.
            raise click.exceptions.Exit(0) from None
        raise _Failure(f"{error.filename}: {error.strerror}" if error.filename else error) from None
    except MemoryError as error:
        raise _Failure(str(error) or "out of memory") from None
    except (ValueError, ModuleNotFoundError) as error:
        raise _Failure(error) from None


@functools.cache
def _command(name: str) -> click.Command:
    """A command that checks its paths before it does anything else."""
    command: click.Command = importlib.import_module(f"fcars.cli._{name}").command
    run: Any = command.callback

    def checked(**options: Any) -> None:
        check_paths(click.get_current_context())
        run(**options)

    command.callback = checked
    return command


class _Program(click.Group):
    """Imports a command only when it is called, so that none waits for another's libraries."""

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would take "sales[1].csv" for a pattern, and read sales1.csv instead.
        return super().main(*args, windows_expand_args=False, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _plain_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors():
            return super().invoke(ctx)


@click.group("fcars", cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="fcars %(version)s")
def main() -> None:
    """Formal concept analysis on the files that you have.

    Results go to standard output or --out; progress and messages go to standard error.

    \b
    Examples:
      fcars demo
      fcars fit customers.csv --target churn --out churn.json
      fcars predict churn.json new.csv --out scores.csv
      fcars info animals.cxt
      fcars concepts retail.dat.gz --min-support 100 --count
      fcars evaluate credit.csv --target class
    """
