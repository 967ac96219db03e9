"""What the commands that learn from a target share."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np

from fcars._extras import needs_extra
from fcars._native.names import quoted
from fcars.cli._options import Command, Labelled
from fcars.formats import Source

_PICTURES = (".png", ".svg", ".pdf")

max_conditions_option = click.option(
    "--max-conditions",
    type=int,
    default=3,
    show_default=True,
    help="The most conditions in one description.",
)


def _checked_picture(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"its name must end in one of {', '.join(_PICTURES)}")
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}; make it first")
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_checked_picture,
    help="A .png, .svg or .pdf file to draw the result in.",
)


exposure_option = click.option(
    "--exposure", metavar="COLUMN", help="What each count was taken over, such as years."
)


def weight_options(command: Command) -> Command:
    """Add `--weight` and `--weight-kind`."""
    weight = click.option("--weight", metavar="COLUMN", help="The column of the rows' weights.")
    kind = click.option(
        "--weight-kind",
        type=click.Choice(["counts", "relative"]),
        help="Whether a weight stands for that many rows. By default, small whole numbers do.",
    )
    return weight(kind(command))


def checked_amounts(column: Any, source: Source) -> Any:
    """A pandas column of weights or exposures as floats."""
    place = f"{source.path}, column {quoted(column.name)}"
    if column.dtype.kind not in "biuf":
        raise ValueError(f"{place}: weights and exposures must be numbers")
    values = column.to_numpy(float, na_value=np.nan)
    if n_bad := np.count_nonzero(~((values >= 0) & (values < np.inf))):
        raise ValueError(f"{place}: {n_bad:,} cells are missing, infinite or below 0; mend them")
    return values


@contextmanager
def naming_flags() -> Iterator[None]:
    """Have a refusal name the flags that settle it, and not Python's arguments."""
    try:
        yield
    except ValueError as error:
        message = re.sub(r'weight_kind="(\w+)"', r"--weight-kind \1", str(error))
        raise ValueError(message.replace("positive=", "--positive ").rstrip()) from None


def warn_of_zeros(amounts: Mapping[Any, Any]) -> None:
    """Count the rows that have no weight or no exposure, from those columns by their names."""
    zeros = {name: np.asarray(values, float) == 0 for name, values in amounts.items()}
    if names := [quoted(name) for name, is_zero in zeros.items() if is_zero.any()]:
        is_out = np.any([*zeros.values()], axis=0)
        warnings.warn(
            f"rows with 0 in {' or '.join(names)} are left out: "
            f"{is_out.sum():,} of {len(is_out):,}",
            stacklevel=1,
        )


def validation_options(command: Command) -> Command:
    """Add `--task`, `--cv` and `--random-state`."""
    task = click.option(
        "--task",
        type=click.Choice(["classes", "number"]),
        help="What the target holds. By default, numbers with many values are a number.",
    )
    cv = click.option(
        "--cv",
        type=click.IntRange(min=2),
        default=5,
        show_default=True,
        help="The number of folds.",
    )
    random_state = click.option(
        "--random-state",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="SEED",
        help="Seeds the folds and the models.",
    )
    return task(cv(random_state(command)))


def checked_target(data: Labelled, task: str | None, cv: int) -> tuple[Any, bool]:
    """The target as a pandas series of floats or of labels, and whether it is the former."""
    from fcars.learn._labels import looks_like_quantity

    y, is_numeric = data.y, data.y.dtype.kind in "iuf"
    if task == "number" or (task is None and looks_like_quantity(y.to_numpy()) and is_numeric):
        if not is_numeric:
            raise ValueError(
                f"{data.place}: it does not hold numbers; leave out --task number and --loss"
            )
        if len(y) < 2 * cv:
            raise ValueError(
                f"{data.place}: {cv} folds need at least {2 * cv} rows; add rows, or lower --cv"
            )
        if task is None:
            click.echo("The target is taken as a number; --task classes changes that.", err=True)
        return y.astype(float), True
    labels = _own_labels(y)
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) > max(2, len(labels) // 2):
        raise ValueError(
            f"{data.place}: {len(classes):,} different values in {len(labels):,} rows are no "
            "classes; group them, or name another column"
        )
    if (sizes >= cv).sum() < 2:
        raise ValueError(
            f"{data.place}: {cv} folds need two classes of at least {cv} rows each; "
            "add rows, or lower --cv"
        )
    if task is None and is_numeric and len(classes) > 2:
        click.echo(
            f"The target is taken as {len(classes)} classes; --task number changes that.", err=True
        )
    return labels, False


def _own_labels(y: Any) -> Any:
    """Whole numbers and Booleans stay so, as pandas would read them. Any other label is text."""
    cells = y.astype(object).infer_objects()
    if cells.dtype.kind == "f" and (cells % 1 == 0).all() and cells.abs().max() < 2**63:
        return cells.astype(np.int64)
    return cells if cells.dtype.kind in "biu" else cells.astype(object).map(str)


@contextmanager
def blaming_the_table(data: Labelled) -> Iterator[None]:
    """A column of the wrong type is a fault of the file, and so gets one line."""
    try:
        yield
    except TypeError as error:
        raise ValueError(f"{data.place}: {error}") from None


def write_plot(plot: Callable[[], Any], path: Path | None) -> None:
    if path is not None:
        with needs_extra("plot", "--plot"):
            from fcars.draw._figures import write_figure

        write_figure(plot().figure, path)
