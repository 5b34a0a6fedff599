"""Tells the owner once, in the log and by an alert, that something has gone off."""

import logging
import threading
from contextlib import suppress

from cloneapp.monitoring.alerts import Alerts
from cloneapp.store.database import StoreUnavailable

log = logging.getLogger(__name__)


class Notices:
    """Reports that something has gone off or on. Each process logs it, and the outbox sends the alert only once."""

    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self.lock = threading.Lock()  # held from reading a status to telling it, so that no older one is told last
        self._logged: dict[str, str] = {}  # by subject
        self._queued: set[str] = set()

    def report_off(self, subject: str, sentence: str, headline: str, event: str) -> None:
        """Log the sentence if it has changed, and send it as an alert once for each `event`."""
        if self._logged.get(subject) != sentence:
            self._logged[subject] = sentence
            log.warning("%s", sentence)
        if event not in self._queued:
            with suppress(StoreUnavailable):
                self._alerts.queue(event, headline, sentence)
                self._queued.add(event)

    def report_on(self, subject: str) -> None:
        """Log that a subject is on again, if it was logged as off."""
        if self._logged.pop(subject, None):
            log.info("%s is on again.", subject)
