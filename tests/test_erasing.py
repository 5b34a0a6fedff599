"""What is deleted can no longer be read in the store's files."""

import contextlib
import random
import sqlite3
import subprocess
import time

import pytest
from sqlalchemy import delete, update

from cloneapp.store import leads, questions, retention, tables
from tests.support import ask, eventually


def on_disk(site):
    """Read by another process: closing the file in this one would drop SQLite's locks."""
    return subprocess.run(["cat", *site.path.glob("data/clone.db*")], capture_output=True, check=True).stdout


def add_lead(clone, name, message):
    lead = leads.Lead(name, time.time(), name, "a@example.org", message, "en", "")
    with clone.store.write() as connection:
        leads.add(connection, lead)
        clone.alerts.lead_arrived(connection, lead)


def test_a_deleted_lead_and_its_alert(site, make_clone):
    clone = make_clone(notify_urls="json://127.0.0.1:9")
    add_lead(clone, "rae", "PRIVATE " * 600)
    assert b"PRIVATE" in on_disk(site)
    leads.remove(clone.store, "rae")
    assert b"PRIVATE" not in on_disk(site)


def test_no_copy_is_left_of_leads_that_moved_between_pages(site, make_clone):
    store, chance = make_clone().store, random.Random(3)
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
        assert leads.everyone(clone.store) == []
    assert b"PRIVATE" in on_disk(site)
    clone.serving_index()
    eventually(lambda: b"PRIVATE" not in on_disk(site))
