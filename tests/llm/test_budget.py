"""What the service bills never passes the cap, however calls end."""

import os
import random
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial

import httpx
import pytest

from cloneapp.answering import pipeline
from cloneapp.answering.events import Question, Text
from cloneapp.llm import prices, response
from cloneapp.llm.budget import INDEX_BUILD, OWNER, CannotSpend
from cloneapp.llm.spending import Estimate
from cloneapp.settings import Price
from cloneapp.store import spend
from cloneapp.store.spend import MICROS, Call, OverBudget, Usage
from tests.fakes import Reply, triaged
from tests.support import ask, chat_body, eventually, free_port, run, serving

QUESTION = "Did you pick Kafka to replay events?"
CAP_USD = 0.5
WORDS = ["I picked Kafka for its replay, ", "and for much else. That ", "is all [1]."]


@contextmanager
def locked(site):
    with closing(sqlite3.connect(site.path / "data/clone.db", timeout=30, isolation_level=None)) as store:
        store.execute("BEGIN IMMEDIATE")
        yield


def up_to_its_first_words(clone):
    events = pipeline.answer(clone, Question(QUESTION, "en"))
    next(event for event in events if isinstance(event, Text))
    return events


class Mishaps:
    """Each public method asks a real server one question, which ends in its own way."""

    def __init__(self, site, server, claude, chance):
        self._site, self._server, self._claude, self._chance = site, server, claude, chance

    def whole_answer(self):
        self._claude.script = [self._long_reply()]
        self._ask()

    def killed_worker(self):
        with self._about_to_end():
            self._kill_worker()

    def killed_worker_during_a_check(self):
        claude, before = self._claude, len(self._claude.checks)
        claude.script = [self._long_reply()]
        claude.structured["verdicts"] = Reply(then="hang", output_tokens=3000)
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(self._ask)
            eventually(lambda: asked.done() or len(claude.checks) > before)
            self._kill_worker()
        claude.structured.clear()

    def locked_store(self):
        with self._about_to_end() as finish, locked(self._site):
            finish()

    def locked_store_then_killed_worker(self):
        with self._about_to_end() as finish, locked(self._site):
            finish()
            self._kill_worker()

    def broken_connection(self):
        self._claude.script = [self._long_reply(then="cut")]
        self._ask()

    def visitor_leaves(self):
        self._claude.script = [Reply(WORDS * 200, pause=0.02, output_tokens=3000, tokens_a_second=200)]
        with httpx.stream("POST", **self._request()):
            pass

    def cancelled_early_start(self):
        claude, before = self._claude, len(self._claude.answers)
        claude.script = [self._long_reply(then="hang", tokens_a_second=200, silent=self._chance.random() < 0.5)]

        def disagree(_):
            with suppress(AssertionError):  # near the cap there is no early start
                eventually(lambda: len(claude.answers) > before, seconds=1)
            return triaged(verdict="off_topic")

        claude.structured["verdict"] = disagree
        self._ask()
        claude.structured.clear()

    @contextmanager
    def _about_to_end(self):
        """Holds back an answer's last words. Yields a function that lets them go, and waits for the answer."""
        gate, before = threading.Event(), len(self._claude.answers)
        self._claude.script = [self._long_reply(gate=gate)]
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(self._ask)
            eventually(lambda: asked.done() or len(self._claude.answers) > before)

            def finish():
                gate.set()
                asked.result()

            try:
                yield finish
            finally:
                gate.set()

    def _kill_worker(self):
        started = re.findall(r"Booting worker with pid: (\d+)", self._server.log.read_text())
        os.kill(int(started[-1]), signal.SIGKILL)

    def _long_reply(self, **options):
        return Reply(WORDS, output_tokens=self._chance.randint(2000, 3000), **options)

    def _ask(self):
        with suppress(httpx.TransportError):  # its worker was killed
            httpx.post(**self._request())

    def _request(self):
        headers = {"X-Forwarded-For": f"192.0.2.{self._chance.randrange(256)}"}
        return {"url": f"{self._server.url}/api/chat", "json": chat_body(QUESTION), "headers": headers, "timeout": 60}


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAP_SEEDS", "1"))))
def test_no_mix_of_mishaps_is_billed_past_the_cap(site, claude, seed):
    claude.counts_tokens = True
    chance = random.Random(seed)
    settings = {"CLONE_MONTHLY_BUDGET_USD": str(CAP_USD), "CLONE_DAILY_SHARE": "1", "CLONE_TRUSTED_PROXIES": "1"}
    with serving(site.path, WEB_CONCURRENCY="1", **settings) as server:
        mishaps = Mishaps(site, server, claude, chance)
        names = [name for name in vars(Mishaps) if not name.startswith("_")]

        def settled_status():
            status = httpx.get(f"{server.url}/healthz", timeout=60).json()["claude"]
            return status.get("reason") != "store" and status

        for name in [name for _ in range(6) for name in chance.sample(names, len(names))]:
            getattr(mishaps, name)()
            eventually(lambda: len(claude.charged) == len(claude.billed))
            with closing(sqlite3.connect(site.path / "data/clone.db", timeout=30)) as store, store:
                store.execute("UPDATE reservations SET expires = expires - 3600")  # as if an hour went by
                (counted,) = store.execute("SELECT max(micros) FROM totals").fetchone()
            assert sum(claude.charged) <= counted / MICROS <= CAP_USD, name
            if eventually(settled_status).get("reason") == "monthly_budget":
                break
        else:
            pytest.fail("the budget was never used up")
    assert sum(claude.charged) > CAP_USD / 3


def test_an_unsettled_call_counts_whole_and_can_still_be_settled(database, make_clone):
    store, worst = make_clone().store, Call("", "answer", "m", Usage(), 90, estimated=True)
    (call_id,) = spend.reserve(store, [worst], {"month": 100}, seconds=-1)
    spend.forget_abandoned(store)
    assert spend.spent(store, "month") == 90
    with pytest.raises(OverBudget):
        spend.reserve(store, [worst], {"month": 100}, seconds=60)
    for _ in range(2):
        spend.settle(store, call_id, Call("", "answer", "m", Usage(), 10, estimated=False))
    spend.reserve(store, [worst], {"month": 100}, seconds=60)
    assert spend.spent(store, "month") == 10


def test_a_forgotten_reservation_still_counts(make_clone):
    store = make_clone().store
    spend.reserve(store, [Call("", "answer", "m", Usage(), 90, estimated=True)], {"month": 100}, seconds=-40 * 86_400)
    spend.forget_abandoned(store)
    with store.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM reservations").scalar() == 0
    assert spend.spent(store, "month") == 90


def test_known_usage_is_written_when_the_store_is_back(site, claude, make_clone):
    claude.says(*WORDS, gate=(gate := threading.Event()))
    clone, observer = make_clone(triage_model="", strict_review=False), make_clone()
    clone.serving_index()
    events = up_to_its_first_words(clone)
    with locked(site):
        gate.set()
        assert list(events)[-1].micros == 3000
        assert observer.budget.spent_this_month() == 0
    eventually(lambda: observer.budget.spent_this_month() == 3000)


def test_a_stream_closed_early_counts_for_the_time_that_it_was_open(site, claude, make_clone, monkeypatch):
    claude.says(*WORDS, then="hang")
    clone = make_clone(triage_model="", strict_review=False)
    up_to_its_first_words(clone).close()
    at_once = clone.budget.spent_this_month()
    monkeypatch.setattr(response, "_CLOSING_SECONDS", 60)
    up_to_its_first_words(clone).close()
    whole = 1000 * 2 + 3000 * 10
    assert 1000 * 2 + 500 * 10 < at_once < whole == clone.budget.spent_this_month() - at_once


def test_a_server_that_reports_no_usage_is_not_free(site, claude, make_clone):
    claude.script = [Reply(usage={"input_tokens": 0}, output_tokens=0)]
    done = ask(make_clone(triage_model="", strict_review=False), QUESTION)
    assert (done.writer, done.micros > 5000) == ("claude", True)


def test_a_request_that_never_left_is_free(site, claude, make_clone):
    clone = make_clone(anthropic_base_url=f"http://127.0.0.1:{free_port()}")
    assert ask(clone, QUESTION).micros == clone.budget.spent_this_month() == 0


@pytest.mark.parametrize("then", ["cut", "ends"])
def test_a_lost_stream_counts_all_the_output_that_it_was_allowed(site, claude, make_clone, then):
    claude.says(*WORDS, then=then)
    assert ask(make_clone(triage_model="", strict_review=False), QUESTION).micros == 1000 * 2 + 3000 * 10


def test_a_stream_that_the_service_breaks_off_is_not_free(site, claude, make_clone):
    claude.says(*WORDS, then="overloaded")
    assert ask(make_clone(triage_model="", strict_review=False), QUESTION).micros >= 1000 * 2 + 100 * 10


@pytest.mark.parametrize("cache_write", [0.5, 40], ids=["a cheap cache", "a dear cache"])
@pytest.mark.parametrize("field", ["input_tokens", "cache_write_tokens"])
def test_a_reservation_covers_the_prompt_whether_or_not_it_is_cached(cache_write, field):
    pricing = partial(prices.apply_price, price=Price(input=2, output=10, cache_write=cache_write))
    assert Estimate("answer", "m", pricing, Usage(cache_write_tokens=1000)).micros >= pricing(Usage(**{field: 1000}))


@pytest.mark.parametrize("spender", [INDEX_BUILD, OWNER, "a visitor"])
def test_the_month_binds_every_spender_to_the_millionth(make_clone, spender):
    clone = make_clone(monthly_budget_usd=1)
    last_ten = Call("", "answer", "m", Usage(), 10, estimated=True)
    clone.budget.reserve(INDEX_BUILD, [replace(last_ten, micros=MICROS - 10)])
    with pytest.raises(CannotSpend, match="monthly budget"):
        clone.budget.reserve(spender, [replace(last_ten, micros=11)])
    clone.budget.reserve(spender, [last_ten])


def test_a_visitor_who_may_not_spend_pays_for_no_embedding(site, voyage, make_clone):
    assert run("index").exit_code == 0
    clone = make_clone()
    voyage.requests.clear()
    assert (ask(clone, QUESTION, may_spend=False).micros, voyage.requests) == (0, [])
    assert ask(clone, QUESTION).micros > 0
