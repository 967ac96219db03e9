"""A list of subgroups in words."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from fcars._native.names import visible
from fcars.learn._text import decimals, number, spelled
from fcars.learn.subgroups._search import Request
from fcars.learn.subgroups._statistics import Statistics
from fcars.learn.subgroups._target import Target, describe


def subject(target: Target, treatment: Target | None) -> str:
    """Such as ``price``, or ``the effect of arm=B on bought``."""
    if treatment is None:
        return describe(target)
    return f"the effect of {describe(treatment)} on {describe(target)}"


def figure(value: float, target: Target, *, is_signed: bool = False) -> str:
    """A number, or a share with at least two digits."""
    sign = "+" * (is_signed and value > 0)
    if target["positive"] is None:
        return sign + number(value)
    return f"{sign}{value:.{min(max(decimals(abs(100 * value), 2), 1), 7)}%}"


def caption(
    count: int, whole: Statistics, target: Target, treatment: Target | None, request: Request
) -> str:
    side = {1: "is high", -1: "is low", 0: "differs"}[request.sign]
    mean = figure(whole.mean, target, is_signed=treatment is not None)
    return (
        f"{count:,} subgroup{'s' * (count != 1)} where {subject(target, treatment)} {side}; "
        f"in all {whole.support:,} rows it is {mean}"
    )


def header(whole: Statistics, treatment: Target | None, *, has_p: bool) -> list[str]:
    if treatment is not None:
        figures = ["control", "treated", "effect"]
    else:
        figures = ["mean", "difference" if math.isnan(whole.lift) else "lift"]
    return ["rows", *figures, *["p"] * has_p, "conditions"]


def cells(
    names: Iterable[Hashable], each: Statistics, target: Target, columns: Iterable[str]
) -> list[str]:
    texts = {
        "rows": f"{each.support:,}",
        "mean": figure(each.mean, target),
        "lift": f"{each.lift:.2f}",
        "difference": figure(each.difference, target, is_signed=True),
        "control": figure(each.control, target),
        "treated": figure(each.treated, target),
        "effect": figure(each.mean, target, is_signed=True),
        "p": f"{each.p_value:{'.0e' if each.p_value < 0.001 else '.2g'}}",
        "conditions": spelled(map(visible, names)),
    }
    return [texts[column] for column in columns]


def left_out(columns: dict[Hashable, str]) -> str:
    named = (f"{visible(label)} ({reason})" for label, reason in columns.items())
    return f"Left out: {', '.join(named)}."
