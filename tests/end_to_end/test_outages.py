"""Stores and services that hang, turn read-only or are damaged. A hang fails by the client's timeout."""

import contextlib
import os
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from cloneapp.store import counters, leads
from cloneapp.store.database import CircuitBreaker, StoreUnavailable
from tests.services import PgBouncer, Redis
from tests.support import chat_body, eventually, serving

LEAD = {"name": "Rae", "email": "rae@example.org", "message": "Shall we talk?"}
PATIENCE = 20


def degraded(server):
    return httpx.get(f"{server.url}/healthz", timeout=PATIENCE).json()["degraded"]


def send_lead(server):
    return httpx.post(f"{server.url}/en/contact", data=LEAD, timeout=PATIENCE)


def is_answered(server):
    body = chat_body("Why did you pick Kafka?")
    return "replay" in httpx.post(f"{server.url}/api/chat", json=body, timeout=PATIENCE).text


def are_answered(server, visitors=8):
    with ThreadPoolExecutor(visitors) as pool:
        return all(pool.map(is_answered, [server] * visitors))


@contextlib.contextmanager
def started(service):
    service.start()
    try:
        yield service
    finally:
        service.stop()


@pytest.mark.parametrize("pooler", [None, "transaction"])
def test_a_frozen_postgresql_counts_as_down_and_is_taken_back(site, postgres, pooler):
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(started(PgBouncer(postgres, pooler))).url if pooler else postgres.new_database()
        server = stack.enter_context(serving(site.path, CLONE_DATABASE_URL=url, WEB_CONCURRENCY="1"))
        assert are_answered(server)
        with postgres.frozen():
            assert are_answered(server)
            refused = send_lead(server)
            assert (refused.status_code, LEAD["message"] in refused.text) == (503, True)
            assert "store" in degraded(server)
        eventually(lambda: not degraded(server))
        assert send_lead(server).status_code == 303
        assert "A lead was refused" in server.log.read_text()
        assert "Traceback" not in server.log.read_text()


def test_postgresql_freezes_inside_a_transaction(site, postgres, make_clone):
    store = make_clone(database_url=postgres.new_database()).store
    with (
        pytest.raises(StoreUnavailable, match="did not reply"),
        contextlib.ExitStack() as until_after_the_commit,
        store.write(seconds=1),
    ):
        until_after_the_commit.enter_context(postgres.frozen())


def test_postgresql_cancels_a_wait_for_a_lock(site, postgres, make_clone):
    url = postgres.new_database()
    store = make_clone(database_url=url).store
    store.open()
    with psycopg.connect(url) as holder:
        holder.execute("LOCK TABLE counters")
        with pytest.raises(StoreUnavailable, match="statement timeout"):
            counters.increment(store, "a", 60)


def test_one_caller_at_a_time_tries_a_store_that_hung(monkeypatch):
    clock, breaker = [0], CircuitBreaker()
    monkeypatch.setattr("cloneapp.store.database.time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with pytest.raises(StoreUnavailable), breaker.guard():
        clock[0] += 3
        raise OSError("hung")
    clock[0] += 3
    with breaker.guard(), pytest.raises(StoreUnavailable, match="hung"), breaker.guard():
        pytest.fail("a second caller was let through")
    with breaker.guard(), breaker.guard():
        pass


@pytest.mark.parametrize("pool_mode", ["session", "transaction"])
def test_through_pgbouncer(site, postgres, make_clone, pool_mode):
    with started(PgBouncer(postgres, pool_mode)) as pooler:
        stores = [make_clone(database_url=pooler.url).store for _ in range(2)]
        for store in stores:
            store.open()
        assert [counters.increment(store, "a", 60) for store in stores * 15] == list(range(1, 31))
        assert leads.is_healthy(stores[0])
        with psycopg.connect(pooler.url) as another_client:
            assert another_client.execute("SHOW statement_timeout").fetchone() == ("0",)


def test_a_frozen_redis_refuses_nobody(site):
    with started(Redis()) as redis, serving(site.path, CLONE_LIMITER_URL=redis.url, WEB_CONCURRENCY="1") as server:
        assert are_answered(server)
        with redis.frozen():
            assert are_answered(server)
            assert send_lead(server).status_code == 303
            assert degraded(server) == ["limiter"]
        eventually(lambda: not degraded(server))


def test_a_saved_lead_is_thanked_when_the_limiter_fails_to_count_it(client, monkeypatch):
    attempts = []

    def fail(*arguments, **options):
        attempts.append(arguments)
        raise StoreUnavailable("gone")

    monkeypatch.setattr(counters.LimiterStorage, "incr", fail)
    assert client.post("/en/contact", data=LEAD).status_code == 303
    assert attempts
    assert [lead.name for lead in leads.list_all(client.clone.store)] == ["Rae"]


@pytest.mark.parametrize("target", ["json://127.0.0.1:{}?", "mailto://127.0.0.1:{}?from=a@example.org&"])
def test_silent_alert_and_trace_endpoints_hold_up_no_visitor(site, target):
    """Both senders wait far longer than a visitor does."""
    with socket.create_server(("127.0.0.1", 0)) as alerts, socket.create_server(("127.0.0.1", 0)) as traces:
        alerts.settimeout(60)
        traces.settimeout(60)
        endpoints = {
            "CLONE_NOTIFY_URLS": target.format(alerts.getsockname()[1]) + "cto=600&rto=600",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{traces.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "600",
        }
        with serving(site.path, WEB_CONCURRENCY="1", OTEL_BSP_SCHEDULE_DELAY="50", **endpoints) as server:
            assert send_lead(server).status_code == 303
            assert is_answered(server)
            with alerts.accept()[0], traces.accept()[0]:
                assert are_answered(server)
                assert degraded(server) == []
            eventually(lambda: degraded(server) == ["alerts"], 60)
            assert is_answered(server)
            assert "could not be sent" in server.log.read_text()


@contextlib.contextmanager
def read_only(folder):
    """File modes do not bind root, so root gets a read-only mount."""
    if os.geteuid():
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        undo = ["chmod", "-R", "u+w", folder]
    else:
        if subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], capture_output=True).returncode:
            pytest.skip("root may not mount here")
        undo = ["umount", "--lazy", folder]
    try:
        yield
    finally:
        subprocess.run(undo, check=True)


@pytest.mark.parametrize("left", ["nothing", "a closed store", "a store with its log"])
def test_a_start_on_a_read_only_folder_recovers(site, make_clone, left):
    site.write("data/secret_key", "secret")
    store = make_clone().store
    if left != "nothing":
        store.open()
    if left == "a store with its log":
        counters.increment(store, "a", 60)
    with contextlib.ExitStack() as stack:
        with read_only(site.path / "data"):
            server = stack.enter_context(serving(site.path, WEB_CONCURRENCY="1"))
            assert (send_lead(server).status_code, is_answered(server)) == (503, True)
            assert "store" in degraded(server)
        assert send_lead(server).status_code == 303
        assert degraded(server) == []


@pytest.mark.usefixtures("site", "database")
def test_a_missing_leads_table_is_logged_and_shown_until_it_is_back(make_client, caplog):
    client = make_client()

    def rename(old, new):
        with client.clone.store.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    rename("leads", "lost")
    assert client.get("/healthz").json["degraded"] == ["leads"]
    assert client.post("/en/contact", data=LEAD).status_code == 503
    assert "A lead was refused" in caplog.text
    assert "rae@" not in caplog.text
    rename("lost", "leads")
    assert client.get("/healthz").json["status"] == "ready"
    assert leads.list_all(client.clone.store) == []


@pytest.mark.parametrize("damaged", ["leads", "sqlite_autoindex_leads_1", "alerts"])
def test_an_overwritten_page_shows_before_a_lead_meets_it(site, make_clone, make_client, damaged):
    make_clone().store.open()
    path = site.path / "data/clone.db"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [damaged]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "leads" in make_client().get("/healthz").json["degraded"]


def test_a_fault_that_only_some_leads_meet_shows_until_one_is_saved(client):
    with client.clone.store.write() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER fault BEFORE INSERT ON leads WHEN new.name = 'Rae' BEGIN SELECT RAISE(ABORT, 'bad'); END"
        )
    assert client.post("/en/contact", data=LEAD).status_code == 503
    assert client.get("/healthz").json["degraded"] == ["leads"]
    assert client.post("/en/contact", data=LEAD | {"name": "Bo"}).status_code == 303
    assert client.get("/healthz").json["status"] == "ready"


def test_no_lead_is_written_to_a_store_that_was_removed(site, client, caplog):
    assert client.get("/healthz").json["status"] == "ready"
    for path in site.path.glob("data/clone.db*"):
        path.unlink()
    assert client.post("/en/contact", data=LEAD).status_code == 503
    assert "clone.db was removed" in caplog.text
    assert "store" in client.get("/healthz").json["degraded"]


def test_a_lead_past_the_rate_limit_is_logged(site, make_client, caplog):
    client = make_client(contact_rate_limit="1/hour")
    assert [client.post("/en/contact", data=LEAD | {"name": name}).status_code for name in "AB"] == [303, 429]
    assert "A lead was refused: 429" in caplog.text
