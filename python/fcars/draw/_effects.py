"""What each column of a scorecard adds, in panels that share one scale."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from fcars._native.names import visible

_ACROSS, _MAX_BARS = 3, 50
_COLOUR, _NEUTRAL = "tab:blue", "0.45"


class Curve(NamedTuple):
    title: str
    places: NDArray[Any]
    #: For each place and class.
    effects: NDArray[np.float64]
    #: For each class, the effect of a missing cell.
    missing: NDArray[np.float64]
    is_log: bool


class Bars(NamedTuple):
    title: str
    #: For each bar, a category or the conditions of a line.
    labels: Sequence[Sequence[str]]
    effects: NDArray[np.float64]


class Measure(NamedTuple):
    label: str
    #: The classes, if each has its own effects.
    classes: Sequence[str]
    #: Whether the effects are logarithms, to be shown as factors.
    is_factor: bool


def plot_effects(
    panels: Sequence[Curve | Bars], others: Bars | None, measure: Measure, ax: Axes | None
) -> Axes:
    """A panel for each column, and a wide one below for the other lines. Returns the first."""
    all_panels = [*panels, *([others] if others else [])]
    effects = [each.effects.ravel() for each in all_panels]
    effects += [each.missing for each in panels if isinstance(each, Curve)]
    low, high = (extreme(np.concatenate([[0], *effects])) for extreme in (np.min, np.max))
    margin = (high - low) / 15 or 1
    limits = low - margin, high + margin
    axes = [ax] if ax else _new_axes(len(panels), others)
    for each, panel in zip(axes, all_panels, strict=True):
        if isinstance(panel, Curve):
            _draw_curve(each, panel)
        else:
            _draw_bars(each, panel, 60 if panel is others else 24)
        is_curve = isinstance(panel, Curve)
        (each.set_ylim if is_curve else each.set_xlim)(limits)
        _mark(each.yaxis if is_curve else each.xaxis, limits, measure)
        each.set_title(textwrap.fill(panel.title, 36), fontsize=10, parse_math=False)
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=8)
    whole: Any = axes[0].figure
    if ax:
        ax.set_xlabel(measure.label, parse_math=False)
    else:
        whole.suptitle(measure.label[:1].upper() + measure.label[1:], parse_math=False)
    if measure.classes:
        handles = [Line2D([], [], color=f"C{index}") for index in range(len(measure.classes))]
        place: Any = "best" if ax else "outside lower center"
        legend = (ax or whole).legend(handles, measure.classes, loc=place, ncols=5, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return axes[0]


def _new_axes(n_panels: int, others: Bars | None) -> list[Axes]:
    import matplotlib.pyplot as plt

    n_rows = math.ceil(n_panels / _ACROSS)
    heights = [2.1 * n_rows] * (n_rows > 0)
    if others:
        n_bars, n_classes = others.effects[:_MAX_BARS].shape
        heights.append(0.7 + n_bars * max(0.34, 0.07 * n_classes))
    figure = plt.figure(figsize=(9.5, 0.6 + sum(heights)), layout="constrained")
    # A grid for each part, so that long conditions below do not squeeze the panels above.
    parts = figure.add_gridspec(len(heights), height_ratios=heights)
    axes = []
    if n_panels:
        grid = parts[0].subgridspec(n_rows, min(n_panels, _ACROSS))
        axes += [figure.add_subplot(grid[index]) for index in range(n_panels)]
    if others:
        axes.append(figure.add_subplot(parts[-1].subgridspec(1, 1)[0]))
    return axes


def _colour(index: int, n_classes: int) -> str:
    return f"C{index}" if n_classes > 1 else _COLOUR


def _draw_curve(ax: Axes, curve: Curve) -> None:
    ax.axhline(0, color=_NEUTRAL, linewidth=0.6)
    beside = ax.get_yaxis_transform()
    for index, (effects, missing) in enumerate(zip(curve.effects.T, curve.missing, strict=True)):
        colour = _colour(index, len(curve.missing))
        ax.plot(curve.places, effects, color=colour)
        ax.plot(1.08, missing, "o", color=colour, markersize=4, transform=beside, clip_on=False)
    ax.text(1.08, -0.05, "missing", transform=ax.transAxes, ha="center", va="top", fontsize=7)
    ax.set_xlim(curve.places[0], curve.places[-1])
    if curve.places.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif curve.is_log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(FuncFormatter(lambda place, _: f"{place:,.10g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], prune="upper"))


def _draw_bars(ax: Axes, bars: Bars, n_letters: int) -> None:
    effects = bars.effects[:_MAX_BARS]
    places, height = np.arange(len(effects)), 0.7 / effects.shape[1]
    for index, column in enumerate(effects.T):
        colour = _colour(index, effects.shape[1])
        ax.barh(places - 0.35 + height * (index + 0.5), column, height, color=colour)
    labels = (" and ".join(map(visible, parts)) for parts in bars.labels[:_MAX_BARS])
    wrapped = [textwrap.fill(label, n_letters, max_lines=3, placeholder=" …") for label in labels]
    ax.set_yticks(places, wrapped, parse_math=False)
    ax.set_ylim(max(len(effects), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.axvline(0, color=_NEUTRAL, linewidth=0.6)
    if n_hidden := len(bars.effects) - len(effects):
        ax.set_ylabel(f"{n_hidden:,} more are not shown")


def _mark(axis: Axis, limits: tuple[float, float], measure: Measure) -> None:
    if not measure.is_factor:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        return
    # Round factors: even steps of the factor in a narrow range, and powers of 2 in a wide one.
    if limits[1] - limits[0] < math.log(4):
        factors = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*np.exp(limits)))
        places = np.log(factors[factors > 0])
    else:
        stride = math.log(2) * math.ceil((limits[1] - limits[0]) / math.log(2) / 5)
        places = np.clip(stride * np.arange(-5, 6), -700, 700)
    axis.set_major_locator(FixedLocator(places.tolist()))
    axis.set_major_formatter(
        FuncFormatter(lambda at, _: f"\N{MULTIPLICATION SIGN}{math.exp(at):g}")
    )
