"""Tells which fault an error from Anthropic's API stands for, and whether a retry may help."""

import anthropic

from cloneapp.monitoring.faults import Fault, classify_status

_BY_CODE: dict[str | None, Fault] = {
    "contract_spend_limit_reached": "provider_limit",
    "enforced_spend_limit_reached": "provider_limit",
    "linked_organization_spend_limit_reached": "provider_limit",
    "organization_on_hold": "account_on_hold",
}
# These come as a plain 400 or 404 with no code, so only the message tells them from a bad request. If its wording
# changes, the failure still shows, as `bad_request`.
_BY_WORDS: dict[str, Fault] = {
    "credit balance": "no_credit",
    "usage limit": "provider_limit",
    "spend limit": "provider_limit",
    "workspace": "workspace",  # after the limits, since one of those is a "workspace API usage limit"
    "invalid model name": "unknown_model",  # LiteLLM's
}
_BY_STATUS: dict[int, Fault] = {400: "bad_request", 413: "bad_request", 429: "rate_limited", 529: "overloaded"}
_USUAL_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 2


def classify_error(error: anthropic.APIStatusError) -> Fault:
    """Return the fault behind an error."""
    if error.error_code in _BY_CODE:
        return _BY_CODE[error.error_code]
    if error.status_code in (400, 404):
        message = str(error.api_message).lower()
        for words, fault in _BY_WORDS.items():
            if words in message:
                return fault
    return _BY_STATUS.get(error.status_code) or classify_status(error.status_code)


def retry_delay(status: int, retry_after: str | None) -> float | None:
    """Return the seconds to wait before a retry, or None if a visitor should not be kept waiting for one."""
    if status != 429 and status < 500:
        return None
    try:
        seconds = float(retry_after or _USUAL_RETRY_SECONDS)
    except ValueError:  # a date
        return None
    return seconds if 0 <= seconds <= _LONGEST_RETRY_SECONDS else None
