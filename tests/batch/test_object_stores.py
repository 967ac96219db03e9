"""Result folders at URLs: on an imitation of S3 on loopback, and in memory."""

import time
from pathlib import Path

import fsspec
import pandas as pd
import pytest
from click.testing import CliRunner

import fcars
from fcars.batch import _remote
from fcars.batch._folder import Folder
from fcars.cli import main
from tests.batch.support import parts
from tests.batch.test_folders import stored_context


@pytest.fixture
def small():
    return stored_context()


def test_a_bucket_holds_what_a_disk_does_and_is_mended(bucket, small, folder):
    url, options, files = bucket
    expected = small.concepts(3)
    assert fcars.write_concepts(small, url, min_support=3, storage_options=options) == len(expected)
    fcars.write_concepts(small, folder, min_support=3)
    on_disk = {path.name: path.read_bytes() for path in folder.glob("*.parquet")}
    assert {Path(path).name: files.cat_file(path) for path in files.ls(url)} == on_disk
    assert len(pd.read_parquet(url, storage_options=options)) == len(expected)

    first, second, *_ = (part.name for part in parts(folder))
    files.rm_file(f"{url}/{first}")
    files.pipe_file(f"{url}/{second}", b"PAR1\1" + on_disk[second][5:])
    with pytest.raises(ValueError, match="unfinished"):
        fcars.read_concepts(url, storage_options=options)
    fcars.write_concepts(small, url, min_support=3, storage_options=options)
    assert fcars.read_concepts(url + "/", storage_options=options) == expected


def test_what_is_no_empty_folder_is_refused(bucket, small):
    url, options, files = bucket
    files.pipe_file(f"{url}/notes.txt", b"mine")
    for place, error in [
        (url, FileExistsError),
        (f"{url}/notes.txt", NotADirectoryError),
        ("s3://mistyped/out", FileNotFoundError),
    ]:
        with pytest.raises(error, match=place):
            fcars.write_concepts(small, place, storage_options=options)
    assert len(files.ls(url)) == 1
    assert not files.exists("mistyped")


def test_a_live_writer_keeps_its_lock_and_an_overtaken_one_stops(bucket, small, monkeypatch):
    url, options, files = bucket
    monkeypatch.setattr(_remote, "_RENEWAL_SECONDS", 0.1)
    with Folder(url, options).writing() as check:
        with pytest.raises(BlockingIOError, match="another run"):
            fcars.write_concepts(small, url, storage_options=options)
        check()
        files.pipe_file(f"{url}/_lock-2", b"")
        with pytest.raises(BlockingIOError):  # noqa: PT012
            for _ in range(1000):
                time.sleep(0.02)
                check()


def test_of_two_who_start_at_once_the_store_admits_one(bucket, monkeypatch):
    url, options, _ = bucket
    monkeypatch.setattr(_remote._Lease, "_numbers", lambda _: [])
    with (
        Folder(url, options).writing(),
        pytest.raises(BlockingIOError),
        Folder(url, options).writing(),
    ):
        pass


def test_commands_write_to_urls(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small.write("in.cxt")
    url = f"memory://{tmp_path.name}"
    for command, out, status in [
        ("concepts", f"{url}/concepts", 0),
        ("itemsets", f"{url}/itemsets", 0),
        ("itemsets", (tmp_path / "on disk").as_uri(), 0),
        ("concepts", f"{url}/out.csv", 2),
        ("concepts", "nosuch://bucket/out", 1),
    ]:
        result = CliRunner().invoke(main, [command, "in.cxt", "--min-support", "20", "--out", out])
        assert result.exit_code == status, result.output
    assert len(fcars.read_concepts(f"{url}/concepts")) == small.count_concepts(20)
    assert fcars.read_itemsets(f"{url}/itemsets") == fcars.read_itemsets("on disk")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.cxt", "on disk"]
    fsspec.filesystem("memory").rm(url, recursive=True)


def test_a_url_never_becomes_a_local_folder(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not a Path"):
        fcars.write_concepts(small, Path("memory://bucket/out"))
    with pytest.raises(ValueError, match="storage_options"):
        fcars.write_concepts(small, "bucket/out", storage_options={"anon": True})
    assert not list(tmp_path.iterdir())
