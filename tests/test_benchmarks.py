"""Every benchmark runs to its end on tiny inputs, which `benchmarks/common.py` chooses."""

import re
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import fcars
from tests.support import random_table

FOLDER = Path(__file__).parents[1] / "benchmarks"
SCRIPTS = [path for path in sorted(FOLDER.glob("*.py")) if "__main__" in path.read_text("utf-8")]
# The command lines to run, for a script that needs any. A missing peer skips only its own.
PARTS = {
    "baskets.py": ["noise", "later", "recommend"],
    "factorize.py": ["speed --only chess", "threads", "memory --only retail", "compact"],
    "factorize_noise.py": ["wrong --only chess", "recovery roles assignments growth", "large"],
    "features_trial.py": ["accuracy", "speed"],
    "lattices.py": ["order", "concepts", "odis"],
    "mining.py": ["", "large"],
    "reading.py": ["parquet", "csv", "rules"],
    "rule_models.py": ["accuracy --chart chart.png", "speed"],
    "subgroups.py": ["pysubgroup", "default large"],
    "subgroup_findings.py": ["noise planted recurring"],
}
LARGE = ["accidents10k", "americas_large", "americas_small", "chess", "connect", "dna"]
LARGE += ["firewall1", "mushroom", "retail", "T10I4D100K"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


@pytest.fixture(scope="module")
def tiny_data(tmp_path_factory):
    """Random tables under the names of the real ones."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "large").mkdir()
    (folder / "contexts/concepts").mkdir(parents=True)
    context = fcars.Context(random_table(0, 40, 8))
    context.write(folder / "contexts/concepts/segments.cxt")
    for name in LARGE:
        context.write(folder / f"large/{name}.dat.gz")
    known = pd.DataFrame({"file": ["chess.dat.gz"]})
    counts = known.assign(min_support=2, n_concepts=context.count_concepts(2))
    counts.to_csv(folder / "large/concepts.csv", index=False)
    known.assign(plain_bitset_grecond_s=1).to_csv(folder / "large/factors.csv", index=False)
    return folder


@pytest.mark.parametrize(
    "line",
    [f"{path.name} {part}".strip() for path in SCRIPTS for part in PARTS.get(path.name, [""])],
)
def test_it_prints_a_table(line, tiny_data, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FCARS_BENCH_TINY", "1")
    monkeypatch.setenv("FCARS_DATA", str(tiny_data))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", line.split())
    try:
        with threadpool_limits(1):
            runpy.run_path(str(FOLDER / sys.argv[0]), run_name="__main__")
    except ModuleNotFoundError as error:
        if error.name is None or error.name.startswith("fcars"):
            raise
        pytest.skip(f"{error.name} is not installed")
    finally:
        # Names such as `tables` are those of real packages too.
        for path in FOLDER.glob("*.py"):
            sys.modules.pop(path.stem, None)
    assert re.search(r"^\|-.*\n\| .*\d", capsys.readouterr().out, re.MULTILINE)


def test_the_memory_probe_sees_an_allocation(monkeypatch):
    monkeypatch.delenv("FCARS_BENCH_TINY", raising=False)
    before, peak = runpy.run_path(str(FOLDER / "common.py"))["peak_memory"]("", "b'1' * 30_000_000")
    assert 29e6 < peak - before < 40e6
