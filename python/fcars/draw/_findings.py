"""A plot with a line for each subgroup."""

from __future__ import annotations

import textwrap
from collections.abc import Hashable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fcars._native.names import visible

_MAX_LINES = 51
_LABEL_LETTERS = 52
_RAISES, _LOWERS, _NEUTRAL = "tab:red", "tab:blue", "0.45"


def plot_subgroups(
    conditions: Sequence[Sequence[Hashable]],
    statistics: Sequence[Any],
    label: str,
    ax: Axes | None,
    *,
    is_class: bool,
) -> Axes:
    """A dot and an interval for each mean. The first line is the whole table's."""
    statistics = statistics[:_MAX_LINES]
    sizes = [f"{each.support:,} ({each.share:.0%})" for each in statistics]
    ax = _labelled_axes(ax, conditions[:_MAX_LINES], sizes)
    overall = statistics[0].mean
    ax.axvline(overall, color=_NEUTRAL, linestyle=":", linewidth=1)
    for line, each in enumerate(statistics):
        colour = _NEUTRAL if line == 0 else _RAISES if each.mean > overall else _LOWERS
        ax.plot([each.low, each.high], [line, line], color=colour, linewidth=1.2)
        ax.scatter(each.mean, line, s=15 + 300 * each.share, color=colour, alpha=0.7, linewidths=0)
    ax.set_xlabel(f"{label}, and its 95% interval", parse_math=False)
    if is_class:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _labelled_axes(
    ax: Axes | None, conditions: Sequence[Sequence[Hashable]], sizes: Sequence[str]
) -> Axes:
    """Axes with each line's conditions in full on the left, and its rows on the right."""
    labels = [_wrapped(each) for each in conditions]
    if ax is None:
        import matplotlib.pyplot as plt

        tallest = max((label.count("\n") + 1 for label in labels), default=1)
        inches = min(1.2 + len(labels) * (0.16 + 0.16 * tallest), 40)
        ax = plt.subplots(figsize=(9, inches), layout="constrained")[1]
    ax.set_yticks(range(len(labels)), labels, parse_math=False, fontsize=9)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(labels)), sizes, fontsize=9)
    right.set_ylabel("rows")
    for side in (ax, right):
        side.tick_params(axis="y", length=0)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    return ax


def _wrapped(conditions: Sequence[Hashable]) -> str:
    """Lines that break between conditions, and inside one only if it is longer than a line."""
    lines: list[str] = []
    for text in map(visible, conditions):
        if lines and len(lines[-1]) + len(text) + len(" and ") <= _LABEL_LETTERS:
            lines[-1] += f" and {text}"
        else:
            lines += textwrap.wrap(f"and {text}" if lines else text, _LABEL_LETTERS)
    return "\n".join(lines)
