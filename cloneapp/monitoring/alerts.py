"""Tells the owner what matters, through Apprise, from an outbox in the store."""

import hashlib
import importlib.util
import logging
import re
import time
from contextlib import suppress

from sqlalchemy import Connection

from cloneapp import SetupError
from cloneapp.settings import Settings
from cloneapp.store import counters, outbox
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.store.leads import Lead
from cloneapp.store.spend import day_key, month_key

log = logging.getLogger(__name__)
_FAILURES_AN_HOUR = 5
# Look-alikes for what chat services read as a mention or a link.
_DEFUSED = str.maketrans("@<>[]&", "＠‹›［］＆")
_MENTION = re.compile(r"@(everyone|here|channel|all|room)", re.I)


class Alerts:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        urls = re.split(r"\s+|,(?=\s*\w+://)", settings.notify_urls.get_secret_value())
        self.targets = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls if url}
        if self.targets:
            _check(list(self.targets.values()))

    def lead_arrived(self, connection: Connection, lead: Lead) -> None:
        """In the lead's own transaction, so that neither exists without the other."""
        email = lead.email.translate(_DEFUSED) if _MENTION.search(lead.email) else lead.email
        body = f"From: {lead.name.translate(_DEFUSED)} ({email})\n\n{lead.message.translate(_DEFUSED)}"
        outbox.add(connection, f"lead:{lead.id}", self.targets, "cloneapp: a new lead", body + self._link("/leads"))

    def budget_reached(self, percent: int) -> None:
        then = "Visitors get quotes until next month." if percent == 100 else "At 100%, visitors get quotes."
        body = f"The monthly budget is ${self._settings.monthly_budget_usd:g}. {then}"
        self._raise(f"budget:{percent}:{month_key(time.time())}", f"the budget is {percent}% spent", body)

    def key_rejected(self, variable: str) -> None:
        body = f"Check {variable} and the account behind it. The clone goes on without that service."
        self._raise(f"key:{variable}:{day_key(time.time())}", "a key was rejected", body)

    def failure_seen(self) -> None:
        with suppress(StoreUnavailable):
            if counters.increment(self._store, "failures", 3600) == _FAILURES_AN_HOUR:
                body = f"{_FAILURES_AN_HOUR} questions met a failure within an hour."
                self._raise(f"failures:{day_key(time.time())}", "failures are up", body)

    def send_due(self) -> None:
        while self.targets and (alert := outbox.claim(self._store, self.targets)):
            import apprise

            sender = apprise.Apprise(self.targets[alert.target])
            sent = bool(sender.notify(alert.body, alert.title, body_format=apprise.NotifyFormat.TEXT))
            if not sent:
                log.warning("The alert %r could not be sent; it will be tried again.", alert.title)
            outbox.finish(self._store, alert, sent=sent)

    def _raise(self, event: str, title: str, body: str) -> None:
        if self.targets:
            with suppress(StoreUnavailable), self._store.write() as connection:
                outbox.add(connection, event, self.targets, f"cloneapp: {title}", body + self._link(""))

    def _link(self, page: str) -> str:
        base = self._settings.public_url.rstrip("/")
        return f"\n\n{base}/owner{page}" if base else ""


def _check(urls: list[str]) -> None:
    if not importlib.util.find_spec("apprise"):
        raise SetupError("CLONE_NOTIFY_URLS needs the alerts extra. Install cloneapp[alerts].")
    import apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its messages can hold a URL's secret
    for number, url in enumerate(urls, 1):
        if not apprise.Apprise().add(url):
            raise SetupError(f"Bad setting CLONE_NOTIFY_URLS: URL {number} is not one that Apprise knows.")
