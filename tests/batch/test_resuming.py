"""Runs that are killed, starved or run twice."""

import errno
import itertools
import os
import pickle
import random
import shutil
import signal
import sys
from types import SimpleNamespace

import duckdb
import pandas as pd
import polars as pl
import pytest

import fcars
from fcars._native.running import Run
from fcars.batch import _filling
from fcars.batch._folder import Folder
from fcars.batch._input import Input
from fcars.batch._manifest import Job, Unit
from fcars.batch._search import Search
from tests.batch.support import assert_holds, parts, snapshot
from tests.support import assert_interruptible, contranominal, run_python

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX processes")


def without_lock(folder):
    return {name: state for name, state in snapshot(folder).items() if name != "_lock"}


def test_a_finished_folder_is_left_alone(context, expected, finished):
    before = without_lock(finished)
    same = fcars.Context(context.to_sparse(), list(range(400)), context.attributes)
    assert fcars.write_concepts(same, finished, min_support=0.0) == len(expected)
    assert without_lock(finished) == before


@posix_only
def test_ten_kills_lose_nothing(context, expected, folder, tmp_path):
    (tmp_path / "context").write_bytes(pickle.dumps(context))
    # Forked runs start at once. Each is killed some way into one of its next few files.
    code = f"""
        import os, pickle, random, signal, threading, time, fcars.batch
        context = pickle.load(open({str(tmp_path / "context")!r}, "rb"))
        moments = random.Random(0)
        for kill in range(10):
            n_files, delay = moments.randrange(1, 3), moments.random() / 1000
            if os.fork() == 0:
                def fsync(_, left=iter(range(n_files - 1))):
                    if next(left, None) is None:
                        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
                        time.sleep(moments.random() / 1000)
                os.fsync = fsync
                fcars.write_concepts(context, {str(folder)!r}, n_jobs=1 + kill % 2)
                time.sleep(60)
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code).split() == [str(-signal.SIGKILL)] * 10
    fcars.write_concepts(context, folder)
    assert_holds(folder, expected)


@pytest.mark.parametrize("n_files", [0, 1, 2, 9])
def test_a_full_disk_is_reported_and_the_run_resumes(
    context, expected, folder, n_files, monkeypatch
):
    room = iter(range(n_files))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"No space left.*results"):
            fcars.write_concepts(context, folder)
    assert not list(folder.glob(".*"))
    fcars.write_concepts(context, folder)
    assert_holds(folder, expected)


@pytest.mark.parametrize(
    "damage",
    [
        lambda part, _: part.unlink(),
        lambda part, _: os.truncate(part, 0),
        lambda part, _: os.truncate(part, part.stat().st_size // 2),
        lambda part, _: os.truncate(part, part.stat().st_size - 1),
        lambda part, other: part.write_bytes(other.read_bytes()),
    ],
    ids=["gone", "empty", "halved", "a byte short", "another part"],
)
def test_a_damaged_part_is_noticed_and_redone(context, expected, finished, damage):
    first, second, *_ = parts(finished)
    before = without_lock(finished)
    damage(first, second)
    with pytest.raises(ValueError, match=r"unfinished: 1 of its \d+ parts.*allow_partial"):
        fcars.read_concepts(finished)
    rest = fcars.read_concepts(finished, allow_partial=True)
    assert 0 < len(rest) < len(expected)
    assert rest == expected[-len(rest) :]

    fcars.write_concepts(context, finished)
    assert_holds(finished, expected)
    assert {name for name, state in without_lock(finished).items() if state != before[name]} == {
        first.name
    }


def test_a_folder_stays_unfinished_if_its_context_cannot_be_stored(context, folder, monkeypatch):
    def fail(_):
        raise OSError("no room")

    monkeypatch.setattr(Input, "dump", fail)
    with pytest.raises(OSError, match="no room"):
        fcars.write_concepts(context, folder, n_jobs=2)
    assert list(folder.glob("unfinished*"))


def test_a_damaged_context_is_refused_and_restored(context, expected, finished):
    path = finished / "_context.parquet"
    whole = path.read_bytes()
    places = random.Random(0).sample(range(4, whole.rindex(b"PK\5\6")), 60)
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert Folder(finished).read_input(Input.of(context).sha256).context() == context
        except ValueError as error:
            assert "_context.parquet" in str(error)  # noqa: PT017
    os.truncate(path, 99)
    with pytest.raises(ValueError, match=r"_context\.parquet: it is cut short"):
        fcars.read_concepts(finished)
    fcars.write_concepts(context, finished)
    assert_holds(finished, expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 3', b'"version": 4', "version 4.*upgrade fcars"),
        (b'"units"', b'"parts"', "damaged"),
        (b"[[[], ", b"[[[-1], ", "damaged"),
        (b"{", b"", "_manifest.parquet"),
    ],
)
def test_a_manifest_that_is_damaged_or_too_new_is_refused(context, finished, old, new, message):
    path = finished / "_manifest.parquet"
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    before = without_lock(finished)
    with pytest.raises(ValueError, match=message):
        fcars.read_concepts(finished)
    with pytest.raises(ValueError, match=message):
        fcars.write_concepts(context, finished)
    assert without_lock(finished) == before


def test_another_job_is_refused(context, finished):
    before = without_lock(finished)
    cells = context.to_numpy()
    cells[0, 0] ^= True
    for other, options, message in [
        (fcars.Context(cells, attributes=context.attributes), {}, "another input"),
        (fcars.Context(context.to_numpy()), {}, "another input"),
        (context, {"min_support": 2}, "min_support=0, not 2"),
        (context, {"max_intent_size": 2}, "max_intent_size=None, not 2"),
        (context, {"extents": True}, "extents=False, not True"),
    ]:
        with pytest.raises(FileExistsError, match=message):
            fcars.write_concepts(other, finished, **options)
    assert without_lock(finished) == before


def test_other_files_are_never_touched(context, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="new or empty folder"):
        fcars.write_concepts(context, tmp_path)
    with pytest.raises(NotADirectoryError, match="is a file"):
        fcars.write_concepts(context, tmp_path / "notes.txt")
    with pytest.raises(FileNotFoundError, match="not a result folder"):
        fcars.read_concepts(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_writer_is_refused(context, folder):
    with Folder(folder).writing(), pytest.raises(BlockingIOError, match="another run"):
        fcars.write_concepts(context, folder)


def test_ctrl_c_stops_a_run_that_has_no_parts_yet(folder):
    context = fcars.Context(contranominal(40))
    fcars.write_concepts(context, folder.with_name("loads the modules"), min_support=40)
    for _ in range(2):
        assert_interruptible(lambda: fcars.write_concepts(context, folder))


def plan_in_rounds(context, monkeypatch, fail_after):
    """Leave the later units of each plan uncounted, as a search of billions of concepts does."""
    units = Search(None, Job(0, None, False), context, 1).plan((), None, None, Run())
    calls = itertools.count()

    def short_plan(search, start, end, sink, run):
        if next(calls) == fail_after:
            raise KeyboardInterrupt
        if start:
            return [unit for unit in units if unit.start == start]
        return units[:3] + [Unit(unit.start, None) for unit in units[3:]]

    monkeypatch.setattr(Search, "plan", short_plan)


def test_a_run_that_is_stopped_while_planning_resumes(context, expected, folder, monkeypatch):
    plan_in_rounds(context, monkeypatch, fail_after=5)
    with pytest.raises(KeyboardInterrupt):
        fcars.write_concepts(context, folder)
    with pytest.raises(ValueError, match="unfinished: its search has not ended"):
        fcars.read_concepts(folder)
    assert len(fcars.read_concepts(folder, allow_partial=True)) == 0
    fcars.write_concepts(context, folder)
    assert_holds(folder, expected)


def test_too_many_parts_are_refused(context, folder, monkeypatch):
    monkeypatch.setattr(_filling, "MAX_PARTS", 10)
    with pytest.raises(ValueError, match=r"10 parts.*raise min_support"):
        fcars.write_concepts(context, folder)
    assert len(parts(folder)) <= 10


def stop_at_part(monkeypatch, last):
    write = Search.write

    def stopping_write(search, index, *others):
        if index == last:
            raise KeyboardInterrupt
        return write(search, index, *others)

    monkeypatch.setattr(Search, "write", stopping_write)


def test_an_unfinished_folder_fails_in_every_tool(context, expected, folder, monkeypatch):
    def stop_and_try_to_read():
        with monkeypatch.context() as patch:
            stop_at_part(patch, 5)
            with pytest.raises(KeyboardInterrupt):
                fcars.write_concepts(context, folder, n_jobs=1)
        for read, error in [
            (fcars.read_concepts, ValueError),
            (pd.read_parquet, ValueError),
            (pl.read_parquet, pl.exceptions.ComputeError),
            (lambda _: duckdb.read_parquet(f"{folder}/*.parquet").fetchall(), duckdb.Error),
        ]:
            with pytest.raises(error):
                read(folder)

    stop_and_try_to_read()
    some = fcars.read_concepts(folder, allow_partial=True)
    assert len(some) == sum(len(pl.read_parquet(part)) for part in parts(folder)) > 0
    assert some == expected[: len(some)]
    kept = {part.name: snapshot(folder)[part.name] for part in parts(folder)}
    (folder / "part-00999.parquet").write_bytes(parts(folder)[0].read_bytes())
    fcars.write_concepts(context, folder)
    assert kept.items() <= snapshot(folder).items()
    assert len(pd.read_parquet(folder)) == len(expected)

    parts(folder)[5].unlink()
    stop_and_try_to_read()


def leave_free(monkeypatch, folder, n_bytes):
    def disk_usage(_):
        used = sum(part.stat().st_size for part in parts(folder))
        return SimpleNamespace(total=n_bytes, free=n_bytes - used)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)


def test_a_run_is_refused_once_it_cannot_fit_and_not_before(context, finished, monkeypatch):
    whole = [part.read_bytes() for part in parts(finished)]
    size, folder = sum(map(len, whole)), finished.with_name("tight")
    leave_free(monkeypatch, folder, size // 3)
    with pytest.raises(OSError, match=r"concepts need at least .* is free"):
        fcars.write_concepts(context, folder, n_jobs=1)
    assert sum(part.stat().st_size for part in parts(folder)) < size / 10
    leave_free(monkeypatch, folder, int(1.2 * size))
    fcars.write_concepts(context, folder, n_jobs=1)
    assert [part.read_bytes() for part in parts(folder)] == whole


def test_a_sample_of_parts_tells_that_subsets_cannot_fit(folder, monkeypatch):
    leave_free(monkeypatch, folder, 10**9)
    monkeypatch.setattr(_filling, "_SAMPLE", 2)
    with pytest.raises(OSError, match="4,294,967,296 itemsets need at least"):
        fcars.write_itemsets(fcars.Context.from_sets([range(32)]), folder, 1, n_jobs=1)
    assert len(parts(folder)) <= 3
