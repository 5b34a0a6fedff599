"""The faults of the paid services: which ones last, how they are recorded, and how the owner fixes each."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast, get_args

from cloneapp.settings import Settings
from cloneapp.store import faults as stored
from cloneapp.store.database import Store, StoreUnavailable

Fault = Literal[
    "key_rejected",
    "workspace",
    "no_credit",
    "provider_limit",
    "account_on_hold",
    "not_permitted",
    "unknown_model",
    "bad_request",
    "bad_reply",
    "rate_limited",
    "overloaded",
    "too_slow",
    "failing",  # any other failure
]
FAILURES_IN_A_ROW = 3
# These may end by themselves.
PASSING = ("bad_request", "bad_reply", "rate_limited", "overloaded", "too_slow", "failing")
_MODEL_FAULTS = ("not_permitted", "unknown_model", *PASSING)  # the others are faults of the whole account


@dataclass(frozen=True)
class Diagnosis:
    """Why something is off and how to fix it, in the words that the owner is given everywhere."""

    reason: str  # a short code, which /healthz makes public
    headline: str  # an alert's title
    because: str
    until: str
    fix: str

    def sentence(self, subject: str) -> str:
        """Say that `subject` is off, why, until when, and what to do."""
        return f"{subject} is off, because {self.because}, until {self.until}. {self.fix}"


# For each fault: an alert's title, the cause, and the fix.
_EXPLANATIONS: dict[Fault, tuple[str, str, str]] = {
    "key_rejected": ("a key was rejected", "the service rejected the key", "Put a valid {key} in .env, and restart."),
    "workspace": (
        "the key needs a workspace",
        "the key needs a workspace that it may use",
        "Set ANTHROPIC_WORKSPACE_ID in .env to the workspace's ID (wrkspc_…), and restart.",
    ),
    "no_credit": (
        "the account has no credit",
        "the account has no credit",
        "Add credit, or fix the payment method, in the provider's console.",
    ),
    "provider_limit": (
        "a spend limit at the provider was reached",
        "a spend limit at the provider was reached",
        "Raise that limit in the provider's console, or wait for it to reset.",
    ),
    "account_on_hold": (
        "the account is on hold",
        "the provider has put the account on hold",
        "The provider's console says how to appeal.",
    ),
    "not_permitted": (
        "a key was rejected",
        "the key is not permitted to use {model}",
        "Check what {key} may do, or set {setting} to another model.",
    ),
    "unknown_model": (
        "a model is unknown or retired",
        "the service knows no model {model}",
        "It is misspelt or retired: set {setting} to a current model, and restart. If you set {url}, check it too.",
    ),
    "bad_request": (
        "the service refuses the requests",
        "the service refused the last requests to {model} as invalid",
        "The log has its message and request id. The model or server may lack structured output: change {setting}.",
    ),
    "bad_reply": (
        "the model's replies cannot be read",
        "the last replies of {model} were not the JSON that was asked for",
        "Set {setting} to a model that supports structured output, and restart.",
    ),
    "rate_limited": (
        "the provider's rate limit was reached",
        "the provider's rate limit for {model} was reached",
        "The log has its message and request id. Raise the limit or the tier in the provider's console.",
    ),
    "overloaded": (
        "the model is overloaded",
        "the provider says that {model} is overloaded",
        "This usually passes. If it does not, see the provider's status page, or change {setting}.",
    ),
    "too_slow": (
        "the model is too slow",
        "the last calls to {model} ran out of time",
        "See the provider's status page, or set {setting} to a faster model and restart.",
    ),
    "failing": (
        "the model keeps failing",
        "the last calls to {model} failed",
        "Check the network and the provider's status page. If you set {url}, check it and {key} too.",
    ),
}


def explain(fault: Fault, model: str, setting: str) -> Diagnosis:
    """Explain a fault to the owner. `setting` is the one that names the model, such as `triage_model`."""
    key, url = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
    if setting == "embeddings_model":
        key, url = "VOYAGE_API_KEY", "embeddings_url"
    headline, because, fix = _EXPLANATIONS[fault]
    names = {"model": model, "setting": setting, "key": key, "url": url}
    return Diagnosis(fault, headline, because.format(**names), "a call succeeds", fix.format(**names))


def classify_status(status: int) -> Fault:
    """Return the fault that an HTTP status stands for, when the reply says no more."""
    lasting: dict[int, Fault] = {401: "key_rejected", 402: "no_credit", 403: "not_permitted", 404: "unknown_model"}
    return lasting.get(status, "failing")


class Faults:
    """One account's faults, each kept until a call succeeds. Another key, workspace or address is another account.

    While the store is down nothing is noted and nothing is found, and no paid call is made either.
    """

    def __init__(self, store: Store, *account: str) -> None:
        self._store, self._account = store, account

    @classmethod
    def for_claude(cls, settings: Settings, store: Store) -> "Faults":
        return cls(store, settings.anthropic_base_url, settings.claude_key, settings.anthropic_workspace_id)

    @classmethod
    def for_embeddings(cls, settings: Settings, store: Store) -> "Faults":
        return cls(store, settings.embeddings_url, settings.voyage_api_key.get_secret_value())

    def note_failure(self, model: str, fault: Fault) -> None:
        """Record that a call to a model failed."""
        of_account, of_model = self._name_subjects(model)
        with suppress(StoreUnavailable):
            stored.record(self._store, of_model if fault in _MODEL_FAULTS else of_account, fault)

    def note_success(self, model: str) -> None:
        """Clear the faults of the model and of the account."""
        with suppress(StoreUnavailable):
            stored.clear(self._store, self._name_subjects(model))

    def find_lasting(self, model: str) -> Fault | None:
        """Return the fault that keeps a model from working. A transient one counts after several failures in a row."""
        for recorded in self._find_recorded(model):
            if recorded.fault in PASSING and recorded.times < FAILURES_IN_A_ROW:
                continue
            if recorded.fault in get_args(Fault):  # another release may have stored one that this one does not know
                return cast(Fault, recorded.fault)
        return None

    def last_call_failed(self, model: str) -> bool:
        """Return whether the latest call to a model, in any process, failed."""
        return bool(self._find_recorded(model))

    def _find_recorded(self, model: str) -> list[stored.RecordedFault]:
        subjects = self._name_subjects(model)
        try:
            found = stored.find(self._store, subjects)
        except StoreUnavailable:
            return []
        return [found[subject] for subject in subjects if subject in found]

    def _name_subjects(self, model: str) -> tuple[str, str]:
        """Return the names under which the account's faults and the model's are stored. They reveal no key."""
        return _hash(*self._account), _hash(*self._account, model)


def _hash(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
