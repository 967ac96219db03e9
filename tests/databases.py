"""Real PostgreSQL and MariaDB servers, each on loopback and in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

HOST = "127.0.0.1"
_DEBIAN_FOLDERS = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
# Neither server runs as root.
_ACCOUNT = {"user": "nobody"} if os.name == "posix" and os.geteuid() == 0 else {}


def _program(name):
    path = os.pathsep.join([os.environ["PATH"], *map(str, _DEBIAN_FOLDERS)])
    if found := shutil.which(name, path=path):
        return found
    return (pytest.fail if "CI" in os.environ else pytest.skip)(f"{name} is not installed")


def _free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _server(create, serve, connect, stop):
    """Run two commands in a new folder, and wait until the second takes connections."""
    with tempfile.TemporaryDirectory(prefix="fcars-") as folder:
        if _ACCOUNT:
            shutil.chown(folder, **_ACCOUNT)
        log = Path(folder, "log")
        with log.open("w") as output:
            options = {"cwd": folder, "stdout": output, "stderr": output, **_ACCOUNT}
            create, serve = ([word.format(folder) for word in line] for line in (create, serve))
            assert subprocess.run(create, **options).returncode == 0, log.read_text()
            process = subprocess.Popen(serve, **options)
        try:
            deadline = time.monotonic() + 120
            while not _answers(connect):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.send_signal(stop)
            process.wait()


def _answers(connect):
    try:
        connect().close()
    except Exception:
        return False
    return True


@contextmanager
def postgres_server():
    """Yields the options of `psycopg.connect`."""
    initdb, postgres = _program("initdb"), _program("postgres")
    import psycopg

    options = {"host": HOST, "port": _free_port(), "user": "tests", "dbname": "postgres"}
    create = [initdb, "-D", "data", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-sync"]
    serve = [postgres, "-D", "data", "-h", HOST, "-p", str(options["port"]), "-k", "", "-F"]
    create.append("--locale=C.UTF-8")
    with _server(create, [*serve, "--jit=off"], lambda: psycopg.connect(**options), signal.SIGINT):
        yield options


@contextmanager
def mariadb_server():
    """Yields the options of `pymysql.connect`."""
    mariadbd = _program("mariadbd")
    import pymysql

    options = {"host": HOST, "port": _free_port(), "database": "tests"}
    # Without accounts, it needs no system tables: an empty folder is a database.
    serve = [
        *(mariadbd, "--no-defaults", "--datadir={}/data", "--socket={}/socket", "--tmpdir={}"),
        *(f"--bind-address={HOST}", f"--port={options['port']}", "--skip-grant-tables"),
        *("--skip-innodb", "--default-storage-engine=MyISAM", "--character-set-server=utf8mb4"),
    ]
    create = ["mkdir", "-p", "data/tests"]
    with _server(create, serve, lambda: pymysql.connect(**options), signal.SIGTERM):
        yield options
