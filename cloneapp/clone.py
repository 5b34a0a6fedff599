"""One site's long-lived parts, put together."""

import logging
import threading
import time
from collections.abc import Callable

from cloneapp.background import PerProcess, spawn
from cloneapp.corpus.decisions import KeptReply
from cloneapp.corpus.evidence import is_still_backed
from cloneapp.llm.budget import INDEX_BUILD, Budget
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance
from cloneapp.llm.spending import Spending
from cloneapp.monitoring.alerts import Alerts, Notices
from cloneapp.monitoring.faults import Faults
from cloneapp.monitoring.traces import Traces
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.upkeep import VectorUpkeep, watch_files
from cloneapp.settings import Settings
from cloneapp.store import rehearsals, retention, saved_answers, spend
from cloneapp.store.database import Store, StoreUnavailable

log = logging.getLogger(__name__)
_CHORES_SECONDS = 1
_PURGE_SECONDS = 3600
_CLOSING_SECONDS = 2  # for each chore to end


class Clone:
    """What a server or a command shares between questions: the writing, the store, the budget and the model."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.alerts = Alerts(settings, self.store)
        self.notices = Notices(self.alerts)
        self.budget = Budget(settings, self.store, self.alerts)
        self.embedding_faults = Faults.for_embeddings(settings, self.store)
        self.traces = Traces(settings.site)
        self.library = Library(settings)
        self.model = Model(settings, Faults.for_claude(settings, self.store)) if settings.claude_key else None
        self.places = threading.Semaphore(settings.max_streams)  # one for each answer that Claude is writing
        self.chores: list[Callable[[], object]] = []  # what the layers above want repeated in the background
        self._is_served = False
        self._stopped = threading.Event()
        self._chores_ended: list[threading.Event] = []
        self._background_work = PerProcess(self._start)

    def spending(self, question_id: str = "", spender: str = INDEX_BUILD) -> Spending:
        """Start an empty list of paid calls, under the site's budget."""
        return Spending(self.budget, self.settings.prices, self.embedding_faults, spender, question_id)

    def allowance(self, question_id: str, spender: str, cancelled: threading.Event | None = None) -> Allowance:
        """Return the money and the time for a question that starts now."""
        deadline = time.monotonic() + self.settings.deadline_seconds
        return Allowance(self.spending(question_id, spender), deadline, cancelled or threading.Event())

    def erase_stale_answers(self) -> None:
        """Erase the saved answers that have expired, and all that was made from writing that is now withdrawn."""
        saved_answers.erase_stale(self.store, self.library.current.corpus.fingerprint)
        rehearsals.erase_withdrawn(
            self.store,
            self.library.current.corpus.fingerprint,
            lambda reply: is_still_backed(KeptReply.model_validate(reply), self.library.index().corpus),
        )

    def prepare_to_serve(self) -> None:
        """Open the store and log what the owner should fix. From here on, vectors are built in the background."""
        self.store.open()
        self._is_served = True
        self.library.health.note_serving()
        self.library.health.warn()

    def serving_index(self) -> Index:
        """Return the current index. After a fork, the first call also starts this process's background work."""
        self._background_work.get()
        return self.library.index()

    def close(self) -> None:
        """Stop the background work, and let go of the store."""
        self._stopped.set()
        for ended in self._chores_ended:  # a connection that is still in use would be left open
            ended.wait(_CLOSING_SECONDS)
        self.budget.settle_unwritten()
        self.store.close()

    def _start(self) -> None:
        watch_files(self.library, self._stopped)
        if self._is_served:
            spawn(VectorUpkeep(self.library, self._stopped).run)
        spawn(self._do_chores)

    def _do_chores(self) -> None:
        self.library.queries.warm_up()
        # Apart, so that a hung mail server or a damaged table holds up one chore only.
        self._repeat(lambda: retention.purge(self.store, self.settings.retention_days), seconds=_PURGE_SECONDS)
        self._repeat(self.erase_stale_answers)
        self._repeat(self.store.finish_erasing)
        self._repeat(self.budget.settle_unwritten)
        self._repeat(lambda: spend.forget_abandoned(self.store), seconds=_PURGE_SECONDS)
        self._repeat(self.alerts.send_due)
        for chore in self.chores:
            self._repeat(chore)

    def _repeat(self, chore: Callable[[], object], seconds: float = _CHORES_SECONDS) -> None:
        """Run `chore` in the background every `seconds`, and sooner after a failure, until the clone is closed."""
        ended = threading.Event()
        self._chores_ended.append(ended)

        def run() -> None:
            pause: float = _CHORES_SECONDS
            while not self._stopped.wait(pause):
                pause = _CHORES_SECONDS
                try:
                    chore()
                    pause = seconds
                except StoreUnavailable:
                    pass  # the store logs it
                except Exception:
                    log.exception("A background chore failed.")
            ended.set()

        spawn(run)
