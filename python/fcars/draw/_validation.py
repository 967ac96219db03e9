"""The plots of a validation report, as SVG to stand in a page."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_BLUE, _ORANGE, _GREY, _INK = "#1f5c99", "#c77700", "#aab4be", "#1c2733"
_WIDTH, _MAX_LABEL = 9.0, 24
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9edf0",
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK),
}


class Estimates(NamedTuple):
    """Values with their intervals, and what each is to be compared with."""

    values: Floats
    low: Floats
    high: Floats
    expected: Floats

    @property
    def whiskers(self) -> Floats:
        return np.array([self.values - self.low, self.high - self.values]).clip(0)


@contextmanager
def _figure(name: str, height: float) -> Iterator[Figure]:
    # The salt keeps the ids of two plots on one page apart.
    with style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        # The browser draws the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield Figure((_WIDTH, height))


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    svg = text.getvalue()
    return re.sub(r'<g id="\w[\w.]*"', "<g", svg[svg.index("<svg") :])


def _in_per_cent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))


def plot_overview(
    bands: Estimates, curve: Floats | None, words: tuple[str, str], *, is_share: bool
) -> str:
    """The ranking, as a curve if there is one and else band by band, and the calibration."""
    with _figure("overview", 3.3) as figure:
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        if curve is None:
            places = np.arange(1, len(bands.values) + 1)
            left.errorbar(places, bands.values, bands.whiskers, fmt="o-", color=_BLUE, ms=4, lw=1)
            left.set(title="Ranking", xlabel="Band", ylabel=words[0], xticks=places)
            _in_per_cent(*[left.yaxis] * is_share)
        else:
            _draw_curve(left, curve, is_share=is_share)
        ends = [
            min(bands.low.min(), bands.expected.min()),
            max(bands.high.max(), bands.expected.max()),
        ]
        right.plot(ends, ends, color=_GREY, ls="--", lw=1)
        right.errorbar(
            bands.expected, bands.values, bands.whiskers, fmt="o", color=_BLUE, ms=4, lw=1
        )
        right.set(title="Calibration", xlabel=words[1], ylabel=words[0])
        _in_per_cent(*[right.xaxis, right.yaxis] * is_share)
        return _svg(figure)


def _draw_curve(ax: Axes, curve: Floats, *, is_share: bool) -> None:
    across, up = curve
    ax.plot([0, 1], [0, 1], color=_GREY, ls="--", lw=1)
    ax.fill_between(across, across, up, color=_BLUE, alpha=0.08, lw=0)
    ax.plot(across, up, color=_BLUE, lw=1.8)
    ax.set_title("Ranking (ROC curve)" if is_share else "Ranking (Lorenz curve)")
    ax.set_xlabel(f"{'Other rows' if is_share else 'Exposure'} above a cut-off")
    ax.set_ylabel("Events above it")
    _in_per_cent(ax.xaxis, ax.yaxis)


def plot_groups(
    labels: Sequence[str],
    quality: tuple[str, Estimates],
    outcome: tuple[tuple[str, str], Estimates],
    stability: tuple[Floats, Sequence[float]],
    *,
    is_share: bool,
) -> str:
    """A row for each group, across a measure of quality, its outcome, and its score's shift."""
    (name, measure), (words, means), (indices, marks) = quality, outcome, stability
    places, dots = np.arange(len(labels)), {"fmt": "o", "color": _BLUE, "ms": 4, "lw": 1}
    with _figure("groups", 0.9 + len(labels) * (0.24 if len(labels) < 25 else 0.16)) as figure:
        left, middle, right = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.06})
        left.axvline(np.nan_to_num(measure.expected[0]), color=_GREY, ls="--", lw=1)
        left.errorbar(measure.values, places, xerr=measure.whiskers, **dots)
        left.set(title=name, xlabel="The line is that of all rows", ylim=(len(labels) - 0.5, -0.5))
        cut = (text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 1] + "…" for text in labels)
        left.set_yticks(places, [*cut])

        middle.errorbar(means.values, places, xerr=means.whiskers, **dots)
        middle.plot(means.expected, places, "D", color=_ORANGE, mfc="none", ms=5, zorder=3)
        middle.set(title="Outcome", xlabel=f"● {words[0]}   ◇ {words[1]}")
        _in_per_cent(*[middle.xaxis] * is_share)

        right.barh(places, np.nan_to_num(indices), 0.55, color=_BLUE)
        for mark in marks:
            right.axvline(mark, color=_ORANGE, ls="--", lw=1)
        right.set(title="Score PSI", xlabel="The lines are a moderate and a large shift")
        for ax in (left, middle, right):
            ax.tick_params(axis="y", length=0)
        return _svg(figure)
