"""Real PostgreSQL, MariaDB and MySQL servers, started once in a temporary folder on loopback."""

import getpass
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.pinned import pinned

PASSWORD = "s3cret-Pw"
SERVERS = [
    pytest.param(name, marks=[pytest.mark.heavy, pytest.mark.xdist_group(name)])
    for name in ("postgresql", "mariadb", "mysql")
]
DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql"}


@dataclass
class Database:
    """A database as its owner sees it, by a route that shares nothing with the export's."""

    url: str
    password = PASSWORD

    @property
    def kind(self):
        return self.url.partition(":")[0]

    def connect(self, **options):
        url = sa.make_url(self.url).set(drivername=DRIVERS[self.kind])
        if self.kind == "mysql":  # Only the export is held to this. MariaDB sees a comment.
            url = url.update_query_dict(
                {"init_command": "/*!80013 SET sql_require_primary_key=0*/"}
            )
        return sa.create_engine(url, poolclass=sa.NullPool, **options).connect()

    def __call__(self, statement):
        with self.connect(isolation_level="AUTOCOMMIT") as connection:
            result = connection.execute(sa.text(statement))
            return [tuple(row) for row in result] if result.returns_rows else None

    def tables(self):
        with self.connect() as connection:
            return set(sa.inspect(connection).get_table_names())


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders]))
    return found or pytest.skip(f"{name} is not installed")


@pytest.fixture
def free_port():
    return unused_port()


def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server_folder():
    """Neither server runs as root, and pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="footfall-") as folder:
        account = {"user": "nobody"} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(folder, **account)
        yield Path(folder), {"cwd": folder, **account}


@contextmanager
def serving(folder, how, setup, command, admin, stop):
    log = folder / "log"
    with log.open("w") as output:
        how = {**how, "stdout": output, "stderr": output}
        assert subprocess.run(setup, **how).returncode == 0, log.read_text()
        process = subprocess.Popen(command, **how)
    try:
        deadline = time.monotonic() + 60
        while not answers(admin):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        process.send_signal(stop)
        process.wait()


def answers(database):
    try:
        return database("SELECT 1")
    except sa.exc.OperationalError:
        return False


@pytest.fixture(scope="session")
def postgresql_server():
    pytest.importorskip("psycopg", reason="the postgresql extra is not installed")
    initdb = program("initdb", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True))
    postgres, port = Path(initdb).resolve().with_name("postgres"), unused_port()
    admin = Database(f"postgresql://writer:{PASSWORD}@127.0.0.1:{port}/postgres")
    with server_folder() as (folder, how):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        setup = [initdb, "data", "--username=writer", "--pwfile=password", "--auth=scram-sha-256"]
        setup += ["--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        command += ["--timezone=America/New_York", "--datestyle=ISO,DMY"]
        with serving(folder, how, setup, command, admin, signal.SIGQUIT):
            yield admin


@pytest.fixture(scope="session")
def mariadb_server():
    """Its defaults are the unhelpful ones of an old installation."""
    pytest.importorskip("pymysql", reason="the mysql extra is not installed")
    install, mariadbd = program("mariadb-install-db"), program("mariadbd", "/usr/sbin")
    port = unused_port()
    admin = Database(f"mysql://writer:{PASSWORD}@127.0.0.1:{port}/mysql")
    with server_folder() as (folder, how):
        (folder / "start.sql").write_text(
            f"GRANT ALL ON *.* TO writer@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;"
        )
        (folder / "start.sql").chmod(0o644)
        both = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        command = [mariadbd, *both, "--bind-address=127.0.0.1", f"--port={port}"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/start.sql"]
        command += ["--skip-name-resolve", "--debug-no-sync", "--innodb-flush-method=nosync"]
        command += ["--innodb-file-per-table=0", "--innodb-flush-log-at-trx-commit=0"]
        command += ["--character-set-server=latin1", "--default-storage-engine=MyISAM"]
        command += ["--default-time-zone=-05:00", "--sql-mode=NO_BACKSLASH_ESCAPES"]
        setup = [install, *both, "--skip-test-db", "--skip-name-resolve"]
        with serving(folder, how, setup, command, admin, signal.SIGKILL):
            yield admin


@pytest.fixture(scope="session")
def mysql_server():
    """Oracle's, with its default login. It wants primary keys, as many hosted ones do."""
    pytest.importorskip("pymysql", reason="the mysql extra is not installed")
    mysqld, port = pinned("mysql") / "bin/mysqld", unused_port()
    admin = Database(f"mysql://writer:{PASSWORD}@127.0.0.1:{port}/mysql")
    with tempfile.TemporaryDirectory(prefix="footfall-") as name:
        folder, account = Path(name), "writer@'127.0.0.1'"
        (folder / "start.sql").write_text(
            f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n"
        )
        both = [mysqld, "--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        both += ["--innodb-redo-log-capacity=32M", "--innodb-flush-method=nosync"]
        both += ["--innodb-doublewrite=OFF", "--innodb-flush-log-at-trx-commit=0"]
        command = [*both, "--bind-address=127.0.0.1", f"--port={port}", "--mysqlx=OFF"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/start.sql"]
        command += ["--skip-name-resolve", "--skip-log-bin", "--innodb-file-per-table=0"]
        command += ["--performance-schema=OFF", "--sql-require-primary-key=ON"]
        setup = [*both, "--initialize-insecure"]
        with serving(folder, {"cwd": folder}, setup, command, admin, signal.SIGKILL):
            yield admin


def empty_database(request):
    admin = request.getfixturevalue(f"{request.param}_server")
    name = f"site_{uuid.uuid4().hex[:8]}"
    admin(f"CREATE DATABASE {name}")
    return Database(f"{admin.url.rpartition('/')[0]}/{name}")


@pytest.fixture(params=SERVERS)
def server(request):
    """An empty database on each server."""
    return empty_database(request)


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return Database(f"sqlite:///{tmp_path}/reports.db")
    return empty_database(request)
