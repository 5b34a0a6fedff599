"""Tells the owner what matters, through Apprise, from an outbox in the store."""

import hashlib
import importlib.util
import logging
import re
import threading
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
_MOST_LEAD_BYTES = 1800  # ntfy refuses a message over 4 KB, and a request that escaping takes over 8 KB
# Look-alikes for what chat services read as a mention or a link.
_DEFUSED = str.maketrans("@<>[]&", "＠‹›［］＆")
_URL_SEPARATOR = re.compile(r"\s+|,(?=\s*\w+://)")
_MENTION = re.compile(r"@(everyone|here|channel|all|room)", re.I)


class Alerts:
    """Queues and sends alerts. With no `notify_urls` it does nothing."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        urls = _URL_SEPARATOR.split(settings.notify_urls.get_secret_value())
        self.targets = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls if url}
        if self.targets:
            _check_urls(list(self.targets.values()), "CLONE_NOTIFY_URLS")

    def queue_lead(self, connection: Connection, lead: Lead) -> None:
        """Queue a lead's alert in the lead's own transaction, so that neither exists without the other."""
        email = lead.email.translate(_DEFUSED) if _MENTION.search(lead.email) else lead.email
        body = f"From: {lead.name.translate(_DEFUSED)} ({email})\n\n{lead.message.translate(_DEFUSED)}"
        body = _shorten(body, _MOST_LEAD_BYTES)
        outbox.add(
            connection, f"lead:{lead.id}", self.targets, "cloneapp: a new lead", body + self._make_link("/leads")
        )

    def queue_budget_warning(self) -> None:
        """Queue the 80% warning, once for each month and each size of budget. Raises StoreUnavailable."""
        budget = self._settings.monthly_budget_usd
        body = f"The monthly budget is ${budget:g}. At 100%, visitors get quotes."
        self.queue(f"budget:80:{month_key(time.time())}:{budget}", "the budget is 80% spent", body)

    def count_failure(self) -> None:
        """Count a failed question. When several fail within an hour, queue an alert, at most once a day."""
        with suppress(StoreUnavailable):
            if counters.increment(self._store, "failures", 3600) == _FAILURES_AN_HOUR:
                body = f"{_FAILURES_AN_HOUR} questions met a failure within an hour."
                self.queue(f"failures:{day_key(time.time())}", "failures are up", body)

    def queue(self, event: str, title: str, body: str) -> None:
        """Put an alert in the outbox, unless it has had this event before. Raises StoreUnavailable."""
        if self.targets:
            with self._store.write() as connection:
                outbox.add(connection, event, self.targets, f"cloneapp: {title}", body + self._make_link(""))

    def send_due(self) -> None:
        """Send what waits in the outbox. An alert that fails is put back for later."""
        while self.targets and (alert := outbox.claim(self._store, self.targets)):
            sent = _send(self.targets[alert.target], alert.title, alert.body)
            if not sent:
                log.warning("The alert %r could not be sent; it will be tried again.", alert.title)
            outbox.finish(self._store, alert, sent=sent)

    def send_test(self) -> list[bool]:
        """Send a test alert to each URL at once, and return whether each took it."""
        body = "Alerts from your clone reach you here." + self._make_link("")
        return [_send(url, "cloneapp: a test alert", body) for url in self.targets.values()]

    def check_private_url(self, url: str, variable: str) -> None:
        """Raise SetupError unless `url` is one Apprise URL, to which no alert goes."""
        if _URL_SEPARATOR.search(url):
            raise SetupError(f"Bad setting {variable}: give one URL.")
        if url in self.targets.values():
            raise SetupError(f"{variable} is also in CLONE_NOTIFY_URLS. Give a URL that only you can read.")
        _check_urls([url], variable)

    def send_private(self, url: str, title: str, body: str) -> bool:
        """Send a secret at once, since the outbox would keep it in the store. Return whether it was taken."""
        return _send(url, f"cloneapp: {title}", body)

    def _make_link(self, page: str) -> str:
        base = self._settings.public_url.rstrip("/")
        return f"\n\n{base}/owner{page}" if base else ""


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


def _shorten(text: str, most_bytes: int) -> str:
    start = text.encode()[:most_bytes].decode(errors="ignore")
    return text if start == text else f"{start}…"


def _send(url: str, title: str, body: str) -> bool:
    import apprise

    return bool(apprise.Apprise(url).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


def _check_urls(urls: list[str], variable: str) -> None:
    if not importlib.util.find_spec("apprise"):
        raise SetupError(f"{variable} needs the alerts extra. Install cloneapp[alerts].")
    import apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its messages can hold a URL's secret
    for number, url in enumerate(urls, 1):
        if not apprise.Apprise().add(url):
            raise SetupError(f"Bad setting {variable}: URL {number} is not one that Apprise knows.")
