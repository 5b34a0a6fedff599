import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select, update

from cloneapp import SetupError
from cloneapp.llm import prices
from cloneapp.store import counters, questions, retention, spend, tables
from cloneapp.store.database import StoreUnavailable
from tests.fakes import Reply
from tests.support import ask

pytestmark = pytest.mark.usefixtures("site", "database")


def spent(clone):
    return spend.spent(clone.store, spend.month_key(time.time()))


def test_the_migrations_make_the_schema(make_clone):
    assert ScriptDirectory(str(Path(tables.__file__).with_name("migrations"))).get_current_head() == tables.VERSION
    with make_clone().store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_workers_that_start_together_upgrade_once(make_clone):
    script = """
import sys, alembic.command
from cloneapp.settings import load_settings
from cloneapp.store import counters, database
store = database.Store(load_settings())
print(flush=True)
sys.stdin.read()
counters.increment(store, "started", 600)
"""
    workers = [subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) for _ in range(4)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
        worker.stdout.close()
    assert [worker.wait() for worker in workers] == [0] * 4
    assert counters.current(make_clone().store, "started")[0] == 4


def test_a_newer_store_is_refused_untouched(site, make_clone, make_client):
    store = make_clone().store
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    store.close()
    before = [file.read_bytes() for file in site.path.glob("data/clone.db")]
    with pytest.raises(SetupError, match="newer cloneapp"):
        make_client()
    assert [file.read_bytes() for file in site.path.glob("data/clone.db")] == before
    with store.read() as connection:
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "9999"


def test_a_counter_starts_again_when_it_expires(make_clone):
    store = make_clone().store
    assert [counters.increment(store, "a", seconds) for seconds in (-1, 60, 60)] == [1, 1, 2]


def test_tokens_of_each_kind_are_priced(claude, make_clone):
    claude.script = [
        Reply(usage={"input_tokens": 1000, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 400})
    ]
    clone, router = make_clone(), 2 * (10 + 50)  # and the checker
    assert ask(clone, "Kafka?").micros == spent(clone) == router + 2000 + 200 + 1000 + 1000
    assert ask(make_clone(prices={"claude-sonnet-5-6": {"input": 0}}), "Kafka?").micros == router


def test_an_unknown_model_counts_at_the_dearest_price(claude, make_clone, caplog):
    prices._warn_once.cache_clear()
    assert (
        ask(make_clone(model="claude-unheard-of", triage_model="", strict_review=False), "Kafka?").micros
        == 1000 * 10 + 100 * 50
    )
    assert "No price is known for claude-unheard-of" in caplog.text


def test_a_rejected_call_costs_nothing_and_embeddings_count(claude, voyage, make_clone):
    claude.script, claude.structured["verdict"] = [Reply(status=529)], Reply(status=529)
    clone = make_clone()
    assert ask(clone, "Kafka?").micros == spent(clone) == 0
    clone.library.embedder.embed(["x" * 3996], "document", clone.spending().meter)
    assert spent(clone) == 60


def test_200_questions_at_once_never_pass_the_cap(claude, make_clone):
    claude.script = [Reply(pause=0.1, output_tokens=3000)]  # each answer costs nearly all that it reserves
    workers = [make_clone(monthly_budget_usd=0.12, daily_share=1) for _ in range(2)]
    for worker in workers:
        worker.store.open()
    with ThreadPoolExecutor(200) as pool:
        done = list(pool.map(lambda n: ask(workers[n % 2], "Kafka?"), range(200)))
    assert {d.writer for d in done} == {"claude", "quotes"}
    assert 0 < len(claude.answers) * 32_000 <= 120_000
    assert spent(make_clone()) <= 120_000


def test_of_reservations_made_at_once_only_those_that_fit_are_granted(make_clone):
    stores = [make_clone().store for _ in range(2)]
    for store in stores:
        store.open()
    worst, start = spend.Call("", "answer", "m", spend.Usage(), 30, estimated=True), threading.Barrier(8)

    def reserve(store):
        start.wait()
        with suppress(spend.OverBudget, StoreUnavailable):
            spend.reserve(store, [worst], {"day": 100, "month": 1000}, seconds=60)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(reserve, stores * 4))
    assert spend.committed(stores[0], ["day", "month"]) == {"day": 90, "month": 90}


def test_a_visitor_gets_a_quarter_of_the_day_and_a_day_a_fifth_of_the_month(claude, make_clone):
    clone = make_clone(monthly_budget_usd=2)

    def use_up(visitor):
        while (done := ask(clone, "Kafka?", visitor=visitor)).writer == "claude":
            pass
        return done.cause

    assert "visitor's share" in use_up("one")
    assert 0 < spent(clone) <= 100_000
    assert "today's share" in [use_up(f"other{number}") for number in range(20)][-1]
    assert 300_000 < spent(clone) <= 400_000


def test_old_questions_are_deleted(make_clone):
    clone = make_clone()
    ask(clone, "Old?", visitor="v")
    with clone.store.write() as connection:
        connection.execute(update(tables.questions).values(at=time.time() - 91 * 86_400))
    ask(clone, "New 100%?", visitor="v")
    retention.purge(clone.store, 90)
    assert [record.question for record in questions.search(clone.store, "", "", 9, 0)] == ["New 100%?"]
    assert [len(questions.search(clone.store, words, "", 9, 0)) for words in ("new 0%", "n%w")] == [1, 0]


def test_zero_days_keeps_no_text_at_all(claude, make_clone, caplog):
    claude.says("SECRET 1999 https://secret.example")
    ask(make_clone(), "Kafka secret before?", visitor="v")
    clone = make_clone(retention_days=0)
    retention.purge(clone.store, 0)
    caplog.set_level("INFO")
    caplog.clear()
    ask(clone, "Kafka secret after?", visitor="v")
    with clone.store.read() as connection:
        rows = connection.execute(select(tables.questions)).all()
    assert len(rows) == 2
    assert "secret" not in (str(rows) + caplog.text).lower()
    assert sum("outcome=answer" in m and "cost=$" in m and "retrieve=" in m for m in caplog.messages) == 1
