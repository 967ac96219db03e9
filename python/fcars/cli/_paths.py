"""No command writes over what it reads, or two results to one place."""

import os
from fnmatch import fnmatch
from pathlib import Path

import click


def check_paths(ctx: click.Context) -> None:
    """Check every output of a command against all its inputs and other outputs.

    It runs before each command. A parameter of the type `click.Path` is an input if it is an
    argument that is not `writable`, or an option that has to `exist`. Any other is an output.
    """
    inputs: list[str] = []
    outputs: list[tuple[str, str]] = []
    for param in ctx.command.params:
        kind, value = param.type, ctx.params.get(param.name or "")
        if not isinstance(kind, click.Path) or value is None:
            continue
        for path in map(os.fspath, value if isinstance(value, tuple) else [value]):
            if kind.exists or (isinstance(param, click.Argument) and not kind.writable):
                inputs.append(path)
            # Any number of results may go to a pipe or a device.
            elif os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path):
                outputs.append((path, param.opts[0]))
                if not kind.dir_okay:
                    check_folder_of(Path(path))
    for index, (path, flag) in enumerate(outputs):
        for other in inputs:
            if _is_same(path, other):
                raise ValueError(f"{path} is the input file; write the result to another")
            if _is_within(path, other):
                raise ValueError(f"{path} would become part of the input {other}; write elsewhere")
        for other, other_flag in outputs[:index]:
            if _is_same(path, other) or _is_within(path, other) or _is_within(other, path):
                raise ValueError(
                    f"{path}: two results would go to one file or folder, those of {other_flag} "
                    f"and {flag}; give each its own"
                )


def check_folder_of(path: Path) -> None:
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}; make it first")


def _resolved(path: str) -> str:
    return os.path.normcase(os.path.realpath(path.removeprefix("file://")))


def _is_same(path: str, other: str) -> bool:
    try:
        return os.path.samefile(_resolved(path), _resolved(other))
    except OSError:
        return _resolved(path) == _resolved(other)


def _is_within(path: str, other: str) -> bool:
    """Whether `other` is a folder above `path`, or a pattern that it matches."""
    inner, outer = Path(_resolved(path)), _resolved(other)
    is_pattern = not os.path.exists(outer)
    return any(
        str(place) == outer or (is_pattern and _matches(place, Path(outer)))
        for place in (inner, *inner.parents)
    )


def _matches(path: Path, pattern: Path) -> bool:
    if "**" in pattern.parts:
        return fnmatch(str(path), str(pattern).replace(f"**{os.sep}", "*"))
    return len(path.parts) == len(pattern.parts) and all(map(fnmatch, path.parts, pattern.parts))
