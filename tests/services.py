"""Real PostgreSQL and Redis servers on loopback, which a test can stop and start."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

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
