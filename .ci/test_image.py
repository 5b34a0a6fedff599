"""Runs the built image behind the shipped Caddyfile. `.ci/container` builds it and runs this."""

import json
import os
import re
import sqlite3
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
import pytest

from tests.fakes import KEY, FakeClaude
from tests.published import Published
from tests.studio import open_form
from tests.support import ROOT, chat_body, eventually, free_port, listens, running

IMAGE = "localhost/cloneapp"
USER = 10001
VISITOR = "127.0.0.77"
LEAD = {"name": "Sam", "email": "sam@example.org", "message": "Shall we talk on Monday?"}
CV = b"Ada Example\n\nExperience\n\nBack-end engineer at Globex, 2019 to 2024.\n"
HUB = {name: value for name, value in os.environ.items() if name.startswith("HF_HUB_") or name == "HF_ENDPOINT"}


def buildah(*arguments):
    return subprocess.run(["buildah", *arguments], check=True, capture_output=True, text=True).stdout.strip()


class Host:
    """A machine with the image, one volume, and the container's environment."""

    def __init__(self, container, folder, **environment):
        self.container, self.volume, self.log, self.port = container, folder / "volume", folder / "log", free_port()
        self.volume.mkdir(parents=True)
        os.chown(self.volume, USER, USER)  # as Docker does for a new named volume
        self.config = json.loads(buildah("inspect", "--type", "image", IMAGE))["Docker"]["config"]
        self.environment = {"PORT": self.port, "SSL_CERT_FILE": "/etc/ssl/certs/ca-certificates.crt", **HUB}
        self.environment |= environment

    def command(self, *words, has_volume=True):
        options = [f"--env={name}={value}" for name, value in self.environment.items()]
        options += [f"--volume={self.volume}:/data"] * has_volume
        return ["buildah", "run", *options, self.container, "--", *words]

    def run(self, *words, has_volume=True, status=0, stdin=b""):
        result = subprocess.run(self.command(*words, has_volume=has_volume), input=stdin, capture_output=True)
        assert result.returncode == status, result.stdout[-2000:] + result.stderr
        return result

    @contextmanager
    def serving(self):
        """Yield the container's main process, once the image's own health check passes."""
        with self.log.open("a") as log:
            runner = psutil.Popen(self.command(*self.config["Cmd"]), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        started = []
        try:
            eventually(lambda: runner.poll() is not None or listens(self.port), 300)
            assert runner.poll() is None
            self.run(*self.config["Healthcheck"]["Test"][1:])
            self.runner = runner
            started = runner.children(recursive=True)
            yield next(child for child in started if child.name() == self.config["Cmd"][0])
        finally:
            with suppress(psutil.NoSuchProcess):
                started += runner.children(recursive=True)
            for process in [*started, runner]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            runner.wait()
            print(self.log.read_text())

    def rows(self, table):
        with closing(sqlite3.connect(self.volume / "site/data/clone.db")) as connection:
            return connection.execute(f"SELECT * FROM {table}").fetchall()

    def sign_in(self, client):
        link = self.run("cloneapp", "login").stdout.decode().strip()
        assert client.post(link, follow_redirects=True).status_code == 200
        return link


@pytest.fixture(scope="module")
def container():
    name = buildah("from", "--pull-never", IMAGE)
    yield name
    buildah("rm", name)


@contextmanager
def caddy(folder, domain, upstream):
    """Yield the certificate of Caddy's own authority, which it uses for localhost."""
    environment = {"DOMAIN": domain, "UPSTREAM": upstream, "HTTP_PORT": str(free_port()), "PATH": os.environ["PATH"]}
    environment |= {"HOME": str(folder), "XDG_DATA_HOME": str(folder)}
    command = ["caddy", "run", "--config", ROOT / "Caddyfile"]
    with (folder / "caddy.log").open("w") as log, running(command, int(domain[10:]), env=environment, stderr=log):
        eventually(lambda: "certificate obtained" in (folder / "caddy.log").read_text(), 60)
        yield folder / "caddy/pki/authorities/local/root.crt"


@contextmanager
def held_answer(client, claude, question):
    """Yield the rest of an answer whose first sentence has arrived, and the gate that Claude's last one waits for."""
    gate = threading.Event()
    claude.says("We moved the parcel tracker to a queue [1].\n\nThe nightly job ", "had grown too slow.", gate=gate)
    with client.stream("POST", "/en/ask", data={"question": question}, headers={"HX-Request": "true"}) as answer:
        chunks = answer.iter_text()
        assert any("We moved the parcel tracker" in chunk for chunk in chunks)
        yield chunks, gate


def test_it_refuses_to_start_without_a_volume(container, tmp_path):
    host = Host(container, tmp_path)
    assert b"not on a lasting volume" in host.run(*host.config["Cmd"], has_volume=False, status=1).stderr
    host.run(*host.config["Healthcheck"]["Test"][1:], status=1)


def test_a_site_goes_live_and_moves_to_another_host(container, tmp_path):
    domain = f"localhost:{free_port()}"
    with closing(FakeClaude()) as claude, closing(Published()) as blog:
        blog.publish("queues")
        keys = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
        compose = {"CLONE_PUBLIC_URL": f"https://{domain}", "CLONE_TRUSTED_PROXIES": 1, "SITE_URL": blog.url}
        first = Host(container, tmp_path / "first", **keys, **compose)
        with caddy(tmp_path, domain, f"127.0.0.1:{first.port}") as authority, first.serving() as main:
            trust = ssl.create_default_context(cafile=authority)
            transport = httpx.HTTPTransport(verify=trust, local_address=VISITOR)
            with httpx.Client(base_url=f"https://{domain}", transport=transport, timeout=120) as client:
                assert main.uids().real == USER
                blog.publish("queues", "later")
                link = first.sign_in(client)
                set_up_from_a_cv(client)
                use_the_site(client, claude, blog)
                wait_for_the_update(first, client)
                check_live(first, authority)
                archive = first.run("cloneapp", "backup", "-").stdout
                stored = {table: first.rows(table) for table in ("leads", "questions", "calls", "totals")}

                with held_answer(client, claude, "Why did the tracker need a queue?") as (rest, gate):
                    main.terminate()
                    eventually(lambda: "Handling signal: term" in first.log.read_text(), 60)
                    gate.set()
                    assert "had grown too slow" in "".join(rest)
                assert first.runner.wait(120) == 0

                with ThreadPoolExecutor() as pool:
                    failing = pool.submit(client.get, link)  # Caddy would log this one
                    restore_elsewhere(Host(container, tmp_path / "second", **keys), archive, stored)
                    assert failing.result().status_code == 502

    logs = first.log.read_text() + (tmp_path / "caddy.log").read_text()
    for secret in (VISITOR, "token=", KEY, "Traceback"):
        assert secret not in logs


def set_up_from_a_cv(client):
    form = open_form(client, "/owner/setup")
    client.post(form.action, data=form.fields, files={"cv": ("cv.txt", CV)})
    form = open_form(client, "/owner/setup/review")
    client.post(form.action, data=form.fields | {"name": "Ada Example"})
    eventually(lambda: "Globex" in client.get("/en/about").text)


def use_the_site(client, claude, blog):
    assert f"frame-ancestors {blog.url}" in client.get("/en/embed").headers["Content-Security-Policy"]
    assert "/elsewhere" not in client.get("/en/about", headers={"X-Forwarded-Prefix": "/elsewhere"}).text
    with held_answer(client, claude, "Why did you move the parcel tracker?") as (rest, gate):
        gate.set()
        assert "had grown too slow" in "".join(rest)
    claude.hung_up.clear()
    with held_answer(client, claude, "What did the parcel tracker's queue replace?"):
        pass
    assert claude.hung_up.wait(30), "a visitor who leaves stops the paid answer"
    claude.says("We moved the parcel tracker to a queue [1].")
    assert "/queues/" in client.post("/api/chat", json=chat_body("Where did the parcel tracker go?")).text
    assert client.post("/en/contact", data=LEAD).status_code == 303


def wait_for_the_update(host, client):
    eventually(lambda: "Post later" in client.get("/llms.txt").text, 300)
    eventually(lambda: "Embedded" in host.log.read_text(), 300)
    assert list(host.volume.glob("models/**/model.safetensors")), "the model outlives the container"


def check_live(host, authority):
    (host.volume / "authority.crt").write_bytes(authority.read_bytes())
    said = host.run("env", "SSL_CERT_FILE=/data/authority.crt", "cloneapp", "check", "--live").stdout.decode()
    assert re.search(r"^public_url \S+ works", said, re.M)


def restore_elsewhere(host, archive, stored):
    """On a platform that supplies PORT and a volume, with no Caddy of ours."""
    address = f"http://127.0.0.1:{host.port}"
    host.environment |= {"CLONE_PUBLIC_URL": address, "CLONE_LOCAL_MODEL": ""}
    host.run("cloneapp", "restore", "-", stdin=archive)
    with host.serving(), httpx.Client(base_url=address, timeout=120) as client:
        for table, rows in stored.items():
            assert host.rows(table) == rows != [], table
        host.sign_in(client)
        assert LEAD["email"] in client.get("/owner/leads").text
        assert "Post queues" in client.get("/en/posts").text
        assert "Globex" in client.get("/en/about").text
    assert b"not an untouched starter" in host.run("cloneapp", "restore", "-", stdin=archive, status=1).stderr
