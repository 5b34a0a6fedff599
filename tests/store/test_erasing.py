"""What is deleted can no longer be read in the store's files, and a file that lost its rows is refused."""

import contextlib
import random
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import delete, update

from cloneapp import SetupError
from cloneapp.store import counters, leads, questions, retention, sqlite, tables
from tests.support import ask, eventually, sign_in


def on_disk(site):
    """Read by another process: closing the file in this one would drop SQLite's locks."""
    return subprocess.run(["cat", *site.path.glob("data/clone.db*")], capture_output=True, check=True).stdout


def add_lead(clone, name, message, conversation=""):
    lead = leads.Lead(name, time.time(), name, "a@example.org", message, "en", conversation)
    with clone.store.write() as connection:
        leads.add(connection, lead)
        clone.alerts.queue_lead(connection, lead)


def test_a_deleted_lead_and_its_alert(site, make_clone):
    clone = make_clone(notify_urls="json://127.0.0.1:9")
    add_lead(clone, "rae", "PRIVATE " * 600)
    assert b"PRIVATE" in on_disk(site)
    leads.remove(clone.store, "rae")
    assert b"PRIVATE" not in on_disk(site)


def test_a_lead_takes_its_conversation_and_no_other(site, make_client):
    client = make_client()
    for conversation in ("hers", "his", ""):
        ask(client.clone, f"I am {conversation or 'nobody'}-PRIVATE. Kafka?", visitor="v", conversation=conversation)
    add_lead(client.clone, "rae", "Hello", conversation="hers")
    add_lead(client.clone, "sam", "Hello")
    csrf = sign_in(client)
    assert client.get("/owner/leads").text.count("Delete this lead and its conversation") == 1
    for name in ("rae", "sam"):
        client.post(f"/owner/leads/{name}/delete", data=csrf)
    assert [f"{name}-PRIVATE".encode() in on_disk(site) for name in ("hers", "his", "nobody")] == [False, True, True]


@pytest.mark.parametrize("megabytes", [0, 17])
def test_no_copy_is_left_of_leads_that_moved_between_pages(site, make_clone, megabytes):
    clone, chance = make_clone(), random.Random(3)
    store = clone.store
    add_lead(clone, "large", "x" * megabytes * 10**6)
    names = [f"<l{number}>" for number in range(600)]
    with store.write() as connection:
        for name in names:
            leads.add(connection, leads.Lead(name, 1, name, "a", name * chance.randint(1, 300), "en", ""))
    chance.shuffle(names)
    with store.write() as connection:
        for name in names[:400]:
            connection.execute(delete(tables.leads).where(tables.leads.c.id == name))
    with store.erase() as connection:
        connection.execute(delete(tables.leads).where(tables.leads.c.id.in_(names[400:450])))
    left = on_disk(site)
    assert {name for name in names if name.encode() in left} == set(names[450:])


@pytest.mark.parametrize("how", ["deleted", "too old", "no text is kept"])
def test_a_conversation(site, make_clone, how):
    clone = make_clone()
    ask(clone, "Kafka PRIVATE?", visitor="v", conversation="c")
    assert b"PRIVATE" in on_disk(site)
    if how == "deleted":
        questions.delete_conversation(clone.store, "c")
    elif how == "too old":
        with clone.store.write() as connection:
            connection.execute(update(tables.questions).values(at=0))
        retention.purge(clone.store, retention_days=90)
    else:
        retention.purge(clone.store, retention_days=0)
    assert b"private" not in on_disk(site).lower()


def test_a_lead_deleted_during_a_backup_goes_when_that_ends(site, make_clone):
    clone = make_clone()
    add_lead(clone, "rae", "PRIVATE")
    with contextlib.closing(sqlite3.connect(site.path / "data/clone.db", isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM leads").fetchall()
        leads.remove(clone.store, "rae")
        assert leads.list_all(clone.store) == []
    assert b"PRIVATE" in on_disk(site)
    clone.serving_index()
    eventually(lambda: b"PRIVATE" not in on_disk(site))


def rewrites(clone):
    """Each VACUUM adds one to this number."""
    with clone.store.read() as connection:
        return connection.exec_driver_sql("PRAGMA schema_version").scalar()


def test_the_store_is_rewritten_only_when_text_was_deleted(site, make_clone):
    clone = make_clone()
    add_lead(clone, "rae", "Hello")
    before = rewrites(clone)
    retention.purge(clone.store, retention_days=90)
    questions.delete_conversation(clone.store, "unknown")
    leads.remove(clone.store, "unknown")
    assert rewrites(clone) == before
    leads.remove(clone.store, "rae")
    assert rewrites(clone) == before + 1


def test_the_next_process_finishes_an_erasure_that_was_cut_short(site, make_clone, monkeypatch):
    clone = make_clone()
    add_lead(clone, "rae", "PRIVATE")
    before = rewrites(clone)
    monkeypatch.setattr(clone.store, "finish_erasing", lambda: None)
    leads.remove(clone.store, "rae")
    make_clone().serving_index()
    eventually(lambda: rewrites(clone) > before and b"PRIVATE" not in on_disk(site))


def test_a_lead_waits_for_another_workers_long_rewrite(site, make_clone):
    clone = make_clone()
    add_lead(clone, "rae", "Hello")
    other = sqlite3.connect(site.path / "data/clone.db", isolation_level=None)
    with contextlib.closing(other), ThreadPoolExecutor(1) as pool:
        other.execute("PRAGMA user_version=1")
        other.execute("BEGIN IMMEDIATE")
        saved = pool.submit(add_lead, clone, "sam", "Hello")
        time.sleep(2 * sqlite.WAIT_SECONDS)
        other.execute("COMMIT")
        saved.result()
    assert len(leads.list_all(clone.store)) == 2


@pytest.mark.parametrize("left", [b"", b"S"])
def test_an_emptied_store_is_refused_untouched(site, make_clone, make_client, left):
    make_clone().store.open()
    file = site.write("data/clone.db", left)
    with pytest.raises(SetupError, match=r"clone\.db has been emptied\. Restore your backup"):
        make_client()
    assert file.read_bytes() == left
    file.unlink()
    assert make_client().get("/healthz").json["status"] == "ready"


def test_a_store_that_is_emptied_while_in_use_counts_nothing(site, client):
    counters.increment(client.clone.store, "a", 60)
    site.write("data/clone.db", b"")
    assert "store" in client.get("/healthz").json["degraded"]


def test_an_old_sqlite_is_named_at_the_start(site, make_client, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match=r"SQLite 3\.34\.1, and the store needs 3\.35"):
        make_client()
