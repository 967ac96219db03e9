"""Damage to a folder never gives a wrong result."""

import random
import shutil
from pathlib import Path

import polars as pl
import pytest

import fcars
from fcars.batch import _store
from tests.batch.support import assert_holds, parts
from tests.batch.test_folders import stored_context
from tests.support import FIXTURES


def flip(path, bit):
    whole = bytearray(path.read_bytes())
    whole[bit // 8] ^= 1 << bit % 8
    path.write_bytes(whole)


def test_each_of_300_flipped_bits_is_refused(folder):
    fcars.write_concepts(stored_context(), folder, min_support=20)
    files, choice = sorted(folder.glob("*.parquet")), random.Random(0)
    for _ in range(300):
        path = choice.choice(files)
        bit = choice.randrange(8 * path.stat().st_size)
        flip(path, bit)
        try:
            found = fcars.read_concepts(folder)
        except ValueError:
            pass
        else:
            # The context's own hash still holds if the mark of its checksum is what was hit.
            assert path.name == "_context.parquet"
            assert found == stored_context().concepts(20)
        flip(path, bit)


def test_a_flipped_part_is_written_again(context, expected, finished):
    for place, part in enumerate(parts(finished)[:9]):
        flip(part, place * (8 * part.stat().st_size - 1) // 8)
    with pytest.raises(ValueError, match=r"9 of its \d+ parts are missing or damaged"):
        fcars.read_concepts(finished)
    fcars.write_concepts(context, finished)
    assert_holds(finished, expected)


def test_new_parts_of_a_folder_of_version_1_are_checked(folder):
    shutil.copytree(FIXTURES / "folder-v1", folder)
    parts(folder)[0].unlink()
    fcars.write_concepts(stored_context(), folder)
    flip(parts(folder)[0], 800)
    with pytest.raises(ValueError, match="1 of its 3 parts"):
        fcars.read_concepts(folder)


@pytest.mark.parametrize("kind", ["frequent", "maximal", "generators"])
def test_itemset_folders_of_version_2_open_and_resume(kind, folder):
    shutil.copytree(FIXTURES / "folder-v2" / kind, folder)
    expected = stored_context().itemsets(3, kind=kind)
    assert fcars.read_itemsets(folder) == expected
    assert len(parts(folder)) > 1
    for part in parts(folder):
        part.unlink()
        assert fcars.write_itemsets(stored_context(), folder, 3, kind=kind) == len(expected)
        assert fcars.read_itemsets(folder) == expected
    with pytest.raises(ValueError, match="open it with read_itemsets"):
        fcars.read_concepts(folder)
    with pytest.raises(FileExistsError, match="holds itemsets, not concepts"):
        fcars.write_concepts(stored_context(), folder)
    with pytest.raises(FileExistsError, match="max_size=None, not 2"):
        fcars.write_itemsets(stored_context(), folder, 3, kind=kind, max_size=2)


def test_the_subsets_of_one_basket_are_cut_into_parts(folder):
    context = fcars.Context.from_sets([range(250)])
    assert fcars.write_itemsets(context, folder, 1, max_size=3) == 2_604_376
    assert len(parts(folder)) >= 2
    assert fcars.read_itemsets(folder) == context.itemsets(1, max_size=3)
    with pytest.raises(ValueError, match="too many for one folder"):
        fcars.write_itemsets(context, folder.with_name("all"), 1)


def test_a_cached_no_such_file_is_not_the_verdict(context, expected, folder, monkeypatch):
    """As NFS does, this repeats that a part is absent until the folder is listed."""
    absent, read_bytes, listdir = set(), Path.read_bytes, _store.os.listdir

    def cached_read(path):
        if path in absent or not path.exists():
            absent.add(path)
            raise FileNotFoundError(path)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", cached_read)
    monkeypatch.setattr(_store.os, "listdir", lambda path: absent.clear() or listdir(path))
    assert fcars.write_concepts(context, folder) == len(expected)


def test_the_manual_s_pattern_skips_a_killed_run_s_leftovers(expected, finished):
    (finished / ".fcars-0123.tmp").write_bytes(b"PAR1 half a part")
    assert pl.read_parquet(finished / "part-*.parquet").height == len(expected)
