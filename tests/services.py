"""Real PostgreSQL, PgBouncer and Redis servers on loopback, which a test can stop, freeze and start."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg

from tests.support import eventually, free_port, listens, require


class Service:
    stop_signal = signal.SIGTERM

    def start(self):
        self._process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.options
        )
        eventually(self.is_ready, 60)

    def is_ready(self):
        return listens(self.port)

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    @contextlib.contextmanager
    def frozen(self):
        """SIGSTOP for the server and its children: connections stay open, and nothing replies."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        processes = [server, *server.children()]
        try:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.resume()


class Redis(Service):
    def __init__(self):
        self.port, self.options = free_port(), {}
        self.url = f"redis://127.0.0.1:{self.port}"
        program = require(shutil.which("redis-server"), "Redis")
        self.command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class Postgres(Service):
    stop_signal = signal.SIGINT

    def __init__(self):
        programs = require(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), "PostgreSQL")[-1].parent
        self.port, self.folder, self._count = free_port(), tempfile.mkdtemp(), 0
        self.options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "postgres")
            self.options["user"] = "postgres"
        initdb = [programs / "initdb", "-D", self.folder, "-U", "clone", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **self.options)
        self.command = [
            programs / "postgres",
            "-D",
            self.folder,
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]
        self._server = f"postgresql://clone@127.0.0.1:{self.port}"

    def is_ready(self):
        try:
            psycopg.connect(f"{self._server}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        self._count += 1
        with psycopg.connect(f"{self._server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE test{self._count}")
        return f"{self._server}/test{self._count}"


class PgBouncer(Service):
    """In front of a new database. Under transaction pooling, all clients share one server session."""

    def __init__(self, postgres, pool_mode):
        program = require(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "PgBouncer")
        self.port, self.options = free_port(), postgres.options
        self.url = postgres.new_database().replace(f":{postgres.port}/", f":{self.port}/")
        config = Path(postgres.folder) / f"pgbouncer-{self.port}.ini"
        config.write_text(f"""
[databases]
* = host=127.0.0.1 port={postgres.port} user=clone
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self.port}
unix_socket_dir =
auth_type = any
pool_mode = {pool_mode}
default_pool_size = {1 if pool_mode == "transaction" else 20}
""")
        self.command = [program, config]
