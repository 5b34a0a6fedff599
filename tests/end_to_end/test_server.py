"""The app as it is deployed: under gunicorn, behind nginx, on two machines, from a wheel."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import psutil
import pytest
from click.testing import CliRunner

from cloneapp.cli import main
from cloneapp.llm.budget import INDEX_BUILD
from cloneapp.store import leads
from cloneapp.store.spend import Call, Usage
from tests.services import Redis
from tests.support import HTMX, ROOT, api_events, chat_body, eventually, field, free_port, require, running, serving

LEAD = {"name": "Rae", "email": "rae@example.org", "message": "Shall we talk?"}


def read_until(chunks, text):
    seen = ""
    while text not in seen:
        seen += next(chunks)
    return seen


def test_a_reload_lets_an_answer_finish_and_takes_new_settings(site, claude):
    claude.says("First words. The ", "last words.", gate=(gate := threading.Event()))
    with (
        serving(site.path) as server,
        httpx.stream("POST", f"{server.url}/api/chat", json=chat_body("Kafka?"), timeout=60) as answer,
    ):
        chunks = answer.iter_text()
        read_until(chunks, "First words")
        site.write("content/site.toml", 'name = "Renamed"\nretention_days = 17')
        server.send_signal(signal.SIGHUP)
        eventually(lambda: "Renamed" in server.log.read_text(), 60)  # the page shows a new name before any reload
        gate.set()
        assert "last words" in "".join(chunks)
        site.write("content/site.toml", "top_k = 0")
        server.send_signal(signal.SIGHUP)
        eventually(lambda: "old settings stay" in server.log.read_text())
        eventually(lambda: "17 days" in httpx.get(f"{server.url}/en/about", timeout=60).text, 60)
        assert "Writer: Claude" in server.log.read_text()


@pytest.mark.parametrize("headers", [HTMX, {}])
def test_a_visitor_who_leaves_during_a_silence_closes_the_upstream(site, claude, headers):
    claude.says(then="hang")
    with serving(site.path) as server:
        with httpx.stream("POST", f"{server.url}/en/ask", data={"question": "Kafka?"}, headers=headers):
            eventually(lambda: claude.answers)
        eventually(claude.hung_up.is_set, 15)
        eventually(lambda: "stopped or left" in server.log.read_text())
        assert "Traceback" not in server.log.read_text()


def test_slow_clients_and_killed_workers_lose_nothing(site, claude, make_clone):
    claude.says("Words. And ", then="hang")
    with serving(site.path) as server:
        slow = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(40)]
        for number, connection in enumerate(slow):
            connection.sendall(
                b"POST /api/chat HTTP/1.1\r\nHost: x\r\n" + b"Content-Length: 99\r\n\r\n{" * (number % 2)
            )
        assert httpx.post(f"{server.url}/api/chat", content=iter([b" " * 600_000])).status_code == 413
        with httpx.stream("POST", f"{server.url}/api/chat", json=chat_body("Kafka?")):
            assert httpx.post(f"{server.url}/en/contact", data=LEAD).status_code == 303
            for worker in psutil.Process(server.pid).children():
                worker.kill()
        for connection in slow:
            connection.close()
        assert httpx.get(f"{server.url}/en/about", timeout=60).status_code == 200
    assert [lead.name for lead in leads.list_all(make_clone().store)] == ["Rae"]


def test_pages_and_quotes_outlive_a_full_disk(site, claude, make_clone):
    with serving(site.path, WEB_CONCURRENCY="1") as server:
        (worker,) = psutil.Process(server.pid).children()
        worker.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))  # every write to a file now fails
        assert httpx.get(f"{server.url}/en/about").status_code == 200
        assert "replay" in httpx.post(f"{server.url}/api/chat", json=chat_body("Why did you pick Kafka?")).text
        declined = httpx.post(f"{server.url}/en/contact", data=LEAD)
        assert (declined.status_code, LEAD["message"] in declined.text, claude.requests) == (503, True, [])
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        eventually(lambda: httpx.post(f"{server.url}/en/contact", data=LEAD).status_code == 303)
    assert len(leads.list_all(make_clone().store)) == 1


def test_questions_are_answered_while_posts_change_and_the_index_is_rebuilt(site, voyage):
    finished = threading.Event()

    def keep_asking():
        outcomes = set()
        while not finished.is_set():
            reply = httpx.post(f"{server.url}/api/chat", json=chat_body("Why did you pick Kafka?"), timeout=60)
            outcomes.add((reply.status_code, "replay" in reply.text))
        return outcomes

    with serving(site.path, CLONE_RATE_LIMIT="99999/minute") as server, ThreadPoolExecutor() as pool:
        visitors = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for number in range(3):
                site.post(f"en/new{number}.md", "More words.")
                assert CliRunner().invoke(main, ["index"]).exit_code == 0
                eventually(lambda number=number: httpx.get(f"{server.url}/en/posts/new{number}").is_success)
        finally:
            finished.set()
        assert [visitor.result() for visitor in visitors] == [{(200, True)}] * 3
        assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("prefix", ["", "/clone"])
def test_behind_the_shipped_nginx_site(site, claude, tmp_path, prefix):
    nginx, port = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx"), free_port()
    with serving(site.path, CLONE_TRUSTED_PROXIES="1", CLONE_RATE_LIMIT="2/hour") as server:
        shipped = (ROOT / "deploy/nginx.conf").read_text().replace("listen [::]:80;", "")
        shipped = shipped.replace("listen 80", f"listen 127.0.0.1:{port}").replace(":8000", f":{server.port}")
        shipped = shipped.replace("location / {", f"location {prefix}/ {{").replace('Prefix ""', f'Prefix "{prefix}"')
        folders = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        config = (
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {shipped} }}"
        )
        with running([nginx, "-p", tmp_path, "-e", "stderr", "-c", site.write("nginx.conf", config)], port):
            base = f"http://127.0.0.1:{port}{prefix}"
            page = httpx.get(f"{base}/", follow_redirects=True).text
            assert f'hx-post="{prefix}/en/ask"' in page
            assert f'href="{prefix}/static/site.css' in page
            for headers in (HTMX, {}):
                claude.says(
                    "It can replay events [1].\n\nI picked Kafka. Then ", "the end.", gate=(gate := threading.Event())
                )
                with httpx.stream(
                    "POST", f"{base}/en/ask", data={"question": "Kafka?"}, headers=headers, timeout=30
                ) as answer:
                    chunks = answer.iter_text()
                    seen = read_until(chunks, 'class="citation"')
                    gate.set()
                    assert f'href="{prefix}/en/posts/kafka' in seen[seen.index("It can replay") :] + next(chunks)
            assert (
                httpx.post(
                    f"{base}/api/chat", json=chat_body("Hi"), headers={"X-Forwarded-For": "192.0.2.1"}
                ).status_code
                == 429
            )
            with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2")) as another:
                assert another.post(f"{base}/api/chat", json=chat_body("Hi")).status_code == 200
                assert another.post(f"{base}/api/chat", content=b"x" * 600_000).status_code == 413


def test_two_instances_share_limits_budget_and_a_conversation_and_outlive_their_servers(
    site, claude, postgres, make_client
):
    redis = Redis()
    redis.start()
    shared = {
        "database_url": postgres.new_database(),
        "limiter_url": redis.url,
        "secret_key": "one secret",
        "triage_model": "",
    }
    one, two = (make_client(rate_limit="2/hour", **shared) for _ in range(2))

    def writer(client, visitor):
        return api_events(client, "Kafka?", environ_base={"REMOTE_ADDR": f"192.0.2.{visitor}"})[-1]["writer"]

    try:
        history = field(one.post("/en/ask", data={"question": "Kafka?"}).text, "history")
        two.post("/en/ask", data={"question": "Why?", "history": history})
        assert len(claude.answers[1]["messages"]) == 3
        assert one.post("/en/ask", data={"question": "More?"}).status_code == 429
        nearly_the_month = Call("", "index", "m", Usage(), 9_970_000, estimated=True)
        (held,) = one.clone.budget.reserve(INDEX_BUILD, [nearly_the_month])
        assert writer(two, 1) == "quotes"
        one.clone.budget.settle(held, replace(nearly_the_month, micros=0))
        assert writer(two, 1) == "claude"

        for service in (redis, postgres):
            service.stop()
        try:
            assert (one.get("/en/about").status_code, writer(one, 2)) == (200, "quotes")
            assert one.get("/healthz").json["degraded"] == ["store", "limiter"]
        finally:
            for service in (redis, postgres):
                service.start()
        eventually(lambda: one.get("/healthz").json["status"] == "ready")
        assert writer(one, 3) == "claude"
    finally:
        redis.stop()


def test_the_wheel_makes_a_site_outside_the_checkout(site, tmp_path):
    """It is installed from a git URL, beside the dependencies that the tests already have."""
    if not os.environ.get("CI"):
        pytest.skip("building the wheel needs a package index; CI only")
    environment = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", "--no-deps", f"git+{ROOT.as_uri()}"], check=True)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    command = [environment / "bin/cloneapp"]
    subprocess.run([*command, "init", "mine", "--name", "Bo Li", "--posts", "posts"], cwd=tmp_path, check=True)
    with serving(tmp_path / "mine", command) as server:
        page = httpx.get(f"{server.url}/en/about").text
        assert "Bo Li" in page
        assert "Camille" not in page
        assert httpx.get(f"{server.url}/static/vendor/htmx/htmx.min.js").status_code == 200
        assert "replay" in httpx.post(f"{server.url}/api/chat", json=chat_body("Why did you pick Kafka?")).text
    assert (packages / "cloneapp/templates/base.html").exists()
