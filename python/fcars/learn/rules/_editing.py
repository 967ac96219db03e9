"""Lines dropped and added by hand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from fcars._native.arguments import real_number, whole_number
from fcars._native.names import quoted
from fcars.learn._text import spelled
from fcars.learn._weights import LARGEST
from fcars.learn.rules._file import MAX_RULES
from fcars.learn.rules._fitting import Fit, Line, importances
from fcars.learn.rules._parsing import parse_line
from fcars.learn.rules._points import MAX_POINTS, Scale, whole_points
from fcars.tables.schema import Schema


def edited(
    fit: Fit, schema: Schema, drop: Any, add: Any, scale: Scale | None, is_poisson: bool
) -> Fit:
    """The kept lines with their weights, and then the new ones."""
    dropped = sorted(_positions([drop] if isinstance(drop, Integral) else drop, len(fit.lines)))
    kept = [index for index in range(len(fit.lines)) if index not in dropped]
    texts = [add] if isinstance(add, str) else list(add)
    if len(kept) + len(texts) > MAX_RULES:
        raise ValueError(f"a model has at most {MAX_RULES} lines, not {len(kept) + len(texts)}")
    lines = [fit.lines[index] for index in kept]
    for text in texts:
        line = parse_line(text, schema)
        if _meaning(line) in map(_meaning, lines):
            shown = quoted(spelled(each.text(schema) for each in line))
            raise ValueError(f"the model has the line {shown} already")
        lines.append(line)

    added = np.zeros((len(texts), fit.weights.shape[1]))
    if isinstance(add, Mapping):
        if added.shape[1] > 1:
            raise ValueError("a line has a weight for each class; add a list of lines, and refit")
        added[:, 0] = [
            _log_factor(value) if is_poisson else _weight(value, scale) for value in add.values()
        ]
    intercept, own = fit.weights[0], fit.weights[1:]
    weights = np.vstack([intercept + fit.means[dropped] @ own[dropped], own[kept], added])
    means = np.append(fit.means[kept], np.zeros(len(texts)))
    if scale:
        weights = scale.as_weights(whole_points(weights, means, scale))
    supports: list[Any] = [fit.supports[index + 1] for index in (-1, *kept)] + [None] * len(texts)
    shares = fit.importances
    if dropped:
        shares = importances(lines, weights, np.diag(means * (1 - means)), len(schema.fields))
    return Fit(lines, weights, supports, means, shares)


def _positions(drop: Iterable[object], n_lines: int) -> set[int]:
    positions = {whole_number(each, "a line to drop", least=-n_lines) for each in drop}
    if max(positions, default=-1) >= n_lines:
        raise ValueError(
            f"there is no line {max(positions)} to drop: the model has {n_lines}, counted from 0"
        )
    return {position % n_lines for position in positions}


def _meaning(line: Line) -> set[tuple[Any, ...]]:
    return {
        (each.column, each.relation, each.values if each.is_trend else frozenset(each.values))
        for each in line
    }


def _weight(value: object, scale: Scale | None) -> float:
    if scale is None:
        return real_number(value, "a line's weight", least=-LARGEST, most=LARGEST)
    return whole_number(value, "a line's points", least=-MAX_POINTS, most=MAX_POINTS) / scale.slope


def _log_factor(value: object) -> float:
    factor = real_number(value, "a line's factor", least=-LARGEST, most=LARGEST)
    if factor <= 0:
        raise ValueError(
            f"a line's factor must be above 0, as 0.8 is for a fifth less, not {value}"
        )
    return math.log(factor)
