"""Timing, memory and tables for all benchmarks."""

import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def data_folder() -> Path:
    if not os.environ.get("FCARS_DATA"):
        sys.exit("set FCARS_DATA to the folder of benchmark data; see docs/measurements/index.md")
    return Path(os.environ["FCARS_DATA"])


def timed(
    call: Callable[[], T],
    check: Callable[[T], bool] = lambda _: True,
    *,
    repeats: int = 5,
    patience: float = 3.0,
) -> float:
    """The median seconds of `call`, whose every result must pass `check` before its time counts.

    A slow call is repeated only until `patience` seconds are spent.
    """
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < patience:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        if not check(result):
            raise AssertionError(f"wrong result: {result!r:.200}")
        del result
    return statistics.median(seconds)


_MEMORY_PROBE = """
def kilobytes(field):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])
{setup}
open("/proc/self/clear_refs", "w").write("5")
before = kilobytes("VmRSS")
{statement}
print(before * 1024, kilobytes("VmHWM") * 1024)
"""


def peak_memory(setup: str, statement: str) -> tuple[int, int]:
    """A fresh process's resident bytes after `setup`, and their peak during `statement` (Linux)."""
    code = _MEMORY_PROBE.format(setup=setup, statement=statement)
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
    before, peak = output.split()[-2:]
    return int(before), int(peak)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("| " + " | ".join(header) + " |")
    print("|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_summary(ratios: dict[str, float], worst_of: Callable[..., str] = min) -> None:
    """The geometric mean and the worst row. A row on which the peer was stopped has no ratio."""
    if ratios := {row: ratio for row, ratio in ratios.items() if ratio < math.inf}:
        mean, worst = statistics.geometric_mean(ratios.values()), worst_of(ratios, key=ratios.get)
        print(f"The geometric mean is {mean:.1f}×, and the worst {ratios[worst]:.1f}× ({worst}).\n")
