"""One site's long-lived parts, put together."""

import logging
import time
import weakref

from cloneapp.answering.alerts import Alerts
from cloneapp.answering.budget import Tab
from cloneapp.answering.events import Question
from cloneapp.answering.model import Model
from cloneapp.answering.traces import Traces
from cloneapp.background import PerProcess, spawn
from cloneapp.corpus.language import identify
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings
from cloneapp.store import retention, spend
from cloneapp.store.database import Store, StoreUnavailable

log = logging.getLogger(__name__)
_CHORES_SECONDS = 2
_PURGE_SECONDS = 3600


class Clone:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.alerts = Alerts(settings, self.store)
        self.traces = Traces()
        self.library = Library(settings)
        self.model = Model(settings, self.alerts) if settings.anthropic_api_key.get_secret_value().strip() else None
        weak = weakref.ref(self)
        self._chores = PerProcess(lambda: spawn(lambda: _do_chores(weak)))

    def tab(self, question: Question | None = None) -> Tab:
        about = (question.id, question.visitor) if question else ()
        return Tab(self.settings, self.store, self.alerts, *about)

    def prepare_to_serve(self) -> None:
        """Before the fork: whatever is loaded here, the workers share."""
        self.store.open()
        self.library.watch()
        identify("a first text loads the model", self.library.corpus.locales)
        if self.model:
            self.model.warm_up()

    def wake(self) -> Index:
        """The current index. After a fork, the first call also starts this process's background work."""
        self._chores.get()
        return self.library.index()


def _do_chores(weak: "weakref.ref[Clone]") -> None:
    purged_at = -float("inf")
    if clone := weak():
        clone.library.warm_up()
    while clone := weak():
        try:
            if time.monotonic() - purged_at > _PURGE_SECONDS:
                retention.purge(clone.store, clone.settings.retention_days)
                purged_at = time.monotonic()
            spend.release_abandoned(clone.store)
            clone.alerts.send_due()
        except StoreUnavailable:
            pass  # requests report it; the chores wait for it to come back
        except Exception:
            log.exception("A background chore failed.")
        del clone
        time.sleep(_CHORES_SECONDS)
