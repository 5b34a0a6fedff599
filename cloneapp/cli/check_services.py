"""What `cloneapp check` says about services: the status, and with `--live` a trial of each and of `public_url`."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError

from cloneapp.answering import router
from cloneapp.answering.checker import Checker, Line, Writing
from cloneapp.answering.events import Question
from cloneapp.answering.reading import read_locally
from cloneapp.answering.status import current_status
from cloneapp.clone import Clone
from cloneapp.llm import models
from cloneapp.llm.budget import OWNER
from cloneapp.llm.model import Model
from cloneapp.llm.requests import Allowance, ModelFailed, NotAffordable, OutOfTokens, ServiceFailed, task
from cloneapp.monitoring.faults import PASSING, Fault, classify_status, explain
from cloneapp.resources import read_prompt
from cloneapp.retrieval.embedders import EmbeddingFailed, EmbeddingNotAffordable
from cloneapp.retrieval.local.embedder import LocalEmbedder
from cloneapp.settings import Settings
from cloneapp.store.spend import MICROS
from cloneapp.web import probe

_MAX_TOKENS = 16
_MADE_UP_ADDRESS = "192.0.2.1"  # reserved for examples, and only ever sent as a header's value
_WAIT_SECONDS = 10


@dataclass(frozen=True)
class _Result:
    subject: str
    text: str
    has_failed: bool = False
    micros: int = 0


def check_services(clone: Clone, say: Callable[[str], None], *, live: bool) -> bool:
    """Say whether Claude is on, after trying each service if `live`. Returns False if that found something to fix."""
    say("")
    did_calls_work = _report_calls(clone, say) if live else True
    status = current_status(clone)
    say(status.sentence)
    for warning in status.warnings:
        say(f"warning: {warning}")
    if live:
        return did_calls_work and not status.needs_attention
    if clone.model:
        say("To try the key with a few small calls, run: cloneapp check --live")
    return True


def _report_calls(clone: Clone, say: Callable[[str], None]) -> bool:
    """Say what works, what it cost and how to fix the rest. Returns whether nothing failed."""
    results = []
    for result in _try_everything(clone):
        prefix = "error: " if result.has_failed else ""
        say(f"{prefix}{result.subject}: {result.text}")
        results.append(result)
    say(f"These calls cost {_format_dollars(sum(result.micros for result in results))}.")
    return not any(result.has_failed for result in results)


def _try_everything(clone: Clone) -> Iterator[_Result]:
    settings = clone.settings
    if model := clone.model:
        yield _try_model(clone, model, settings.model, "model", _call_writer)
        if settings.triage_model:
            yield _try_model(clone, model, settings.triage_model, "triage_model", _call_router)
        if settings.strict_review:
            yield _try_model(clone, model, settings.checker_model, "review_model", _call_checker)
    yield _try_embedder(clone)
    yield from _try_alerts(clone)


def _call_writer(clone: Clone, model: Model, allowance: Allowance) -> None:
    settings = clone.settings
    request = task("check", settings.model, _MAX_TOKENS, read_prompt("live_check"), "Hello", settings.effort)
    # A model that thinks needs more tokens than these, but it has answered.
    with suppress(OutOfTokens), model.start(request, allowance) as call:
        while call.read():
            pass


def _call_router(clone: Clone, model: Model, allowance: Allowance) -> None:
    index, question = clone.library.current, Question("Where do you live?", clone.settings.default_locale)
    with router.start(question, [], index.corpus, model, allowance) as call:
        router.amend(read_locally(question, index, has_model=True), call, question, index)


def _call_checker(clone: Clone, model: Model, allowance: Allowance) -> None:
    writing = Writing("profile", "The author's profile", [Line("I live in Lyon.")])
    Checker(model, clone.settings.checker_model, [writing]).check(["Lyon is my home."], allowance)


def _try_model(
    clone: Clone, model: Model, name: str, setting: str, call: Callable[[Clone, Model, Allowance], None]
) -> _Result:
    """Make one of the calls that a question makes, and time it."""
    subject = f"{setting} {name}"
    allowance, started = clone.allowance(question_id="", spender=OWNER), time.monotonic()
    try:
        call(clone, model, allowance)
    except NotAffordable as error:
        return _report_not_tried(subject, error)
    except ModelFailed as error:
        fault = error.fault if isinstance(error, ServiceFailed) else "bad_reply"
        text = _describe_failure(error, fault, model=name, setting=setting)
        return _Result(subject, text, has_failed=True, micros=allowance.spending.micros)
    text = f"works, in {time.monotonic() - started:.1f} s, for {_format_dollars(allowance.spending.micros)}."
    if retires_on := model.retirement(name):
        text += f" It retires on {retires_on}: set {setting} to a newer model before then."
    if not models.has_price(name, clone.settings.prices):
        text += " It has no known price, so it counts at the dearest one: add it to prices."
    return _Result(subject, text, micros=allowance.spending.micros)


def _try_embedder(clone: Clone) -> _Result:
    embedder = clone.library.embedder
    if not embedder:
        return _Result("embedder", "none is in use, so search goes by keywords.")
    subject = f"embedder {embedder.model}"
    if isinstance(embedder, LocalEmbedder) and not embedder.load():
        text = embedder.fault or "not downloaded yet. cloneapp serve or cloneapp index will fetch it."
        return _Result(subject, text, has_failed=bool(embedder.fault))
    spending = clone.spending(spender=OWNER)
    try:
        embedder.embed(["Hello"], "query", spending.meter)
    except EmbeddingNotAffordable as error:
        return _report_not_tried(subject, error)
    except EmbeddingFailed as error:
        # Voyage answers 400 to a model that it does not know, and nothing else can be wrong with this request.
        fault = "unknown_model" if error.status == 400 else classify_status(error.status)
        text = _describe_failure(error, fault, model=embedder.model, setting="embeddings_model")
        return _Result(subject, text, has_failed=True, micros=spending.micros)
    return _Result(subject, f"works, for {_format_dollars(spending.micros)}.", micros=spending.micros)


def _try_alerts(clone: Clone) -> Iterator[_Result]:
    if not clone.alerts.targets:
        yield _Result("alerts", "none are set up. Put CLONE_NOTIFY_URLS in .env to hear of leads and faults.")
    # A URL is a secret, so it goes by its place in the list.
    for number, was_sent in enumerate(clone.alerts.send_test(), 1):
        subject = f"alert URL {number}"
        if was_sent:
            yield _Result(subject, "a test alert was sent.")
        else:
            yield _Result(subject, "the test alert was not taken. Check it in CLONE_NOTIFY_URLS.", has_failed=True)


def _describe_failure(error: Exception, fault: Fault, *, model: str, setting: str) -> str:
    explanation = explain(fault, model, setting)
    cause = str(error) if fault in PASSING else explanation.because
    return f"{cause}. {explanation.fix}"


def _report_not_tried(subject: str, error: Exception) -> _Result:
    return _Result(subject, f"not tried, because {error}.", has_failed=True)


def _format_dollars(micros: int) -> str:
    return f"${micros / MICROS:.6f}" if micros else "$0"


class _Seen(BaseModel):
    """The request as it reached the server."""

    forwarded_for: list[str]
    trusted_proxies: int
    scheme: str
    prefix: str


class _NotReached(Exception):
    """The address does not lead to this site's server."""


def check_address(settings: Settings, say: Callable[[str], None]) -> bool:
    """Say whether `public_url` works as visitors need it to. Return False if there is something to fix."""
    address = settings.public_url.rstrip("/")
    if not address:
        say("public_url: not set, so the way to this site from outside was not tried.")
        return True
    try:
        seen, is_buffered = _visit(settings, address)
        errors = list(_find_errors(address, seen, is_buffered=is_buffered))
    except _NotReached as error:
        errors = [str(error)]
    for message in errors:
        say(f"error: public_url {address}: {message}")
    if not errors:
        say(f"public_url {address}: works, with the right trusted_proxies, and answers stream.")
    return not errors


def _visit(settings: Settings, address: str) -> tuple[_Seen, bool]:
    """Return what the server saw, and whether its two events arrived together."""
    headers = {probe.HEADER: probe.TOKEN.sign(settings, "probe"), "X-Forwarded-For": _MADE_UP_ADDRESS}
    events = []
    try:
        with httpx.stream("GET", address + probe.PATH, headers=headers, timeout=_WAIT_SECONDS) as response:
            _check_reply(response)
            for line in response.iter_lines():
                if line.startswith("data: "):
                    events.append((line.removeprefix("data: "), time.monotonic()))
                if len(events) == 2:
                    break
        (text, first_at), (_, last_at) = events
        return _Seen.model_validate_json(text), last_at - first_at < probe.PAUSE_SECONDS / 10
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise _NotReached(
            f"it cannot be reached ({cause}). Check its DNS record, its certificate, the firewall and the server."
        ) from None
    except (ValueError, ValidationError):
        raise _NotReached("a stream was cut short or changed on its way. Check the proxy.") from None


def _check_reply(response: httpx.Response) -> None:
    if response.is_redirect:
        target = response.headers.get("Location", "").removesuffix(probe.PATH)
        raise _NotReached(f"it redirects to {target}. Set public_url to the final address.")
    if response.is_server_error:
        raise _NotReached(f"it answers {response.status_code}. Check that the server is running behind the proxy.")
    if not response.headers.get("Content-Type", "").startswith("text/event-stream"):
        raise _NotReached(
            f"it answers {response.status_code}, but not as this site. Check the address, run this on the server "
            "itself, and restart the server if cloneapp has been upgraded."
        )


def _find_errors(address: str, seen: _Seen, *, is_buffered: bool) -> Iterator[str]:
    parts, trusted = urlsplit(address), seen.trusted_proxies
    # A proxy adds one entry, after the made-up one or in its place.
    proxies = sum(entry != _MADE_UP_ADDRESS for entry in seen.forwarded_for)
    if not proxies and (trusted or parts.scheme == "https"):
        harm = "a visitor can choose their address and escape the limits" if trusted else "all visitors share one limit"
        yield (
            f"no proxy adds X-Forwarded-For, so {harm}. "
            "Have the proxy add it and set trusted_proxies = 1, or with no proxy set trusted_proxies = 0."
        )
    elif proxies != trusted:
        can_forge = trusted > proxies and _MADE_UP_ADDRESS in seen.forwarded_for
        harm = "a visitor can choose their address and escape the limits" if can_forge else "visitors share one limit"
        yield f"trusted_proxies is {trusted}, so {harm}. Set trusted_proxies = {proxies}, and reload the server."
    elif seen.scheme != parts.scheme:
        yield f"the server takes it for {seen.scheme}. Have the proxy send X-Forwarded-Proto: {parts.scheme}."
    elif seen.prefix != parts.path:
        yield f'links will lack its path. Have the proxy send X-Forwarded-Prefix: "{parts.path}".'
    if is_buffered:
        yield (
            "the stream is buffered, so an answer shows only once it is whole. "
            "Turn off buffering and compression for text/event-stream in the proxy or CDN."
        )
