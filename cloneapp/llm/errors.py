"""Tells which fault an error from Anthropic's API stands for."""

import anthropic

from cloneapp.monitoring.faults import Fault, fault_of_status

_BY_CODE: dict[str | None, Fault] = {
    "contract_spend_limit_reached": "provider_limit",
    "enforced_spend_limit_reached": "provider_limit",
    "linked_organization_spend_limit_reached": "provider_limit",
    "organization_on_hold": "account_on_hold",
}
# These come as a plain 400 or 404 with no code, so only the message tells them from a bad request. If its wording
# changes, the failure still shows, as `failing`.
_BY_WORDS: dict[str, Fault] = {
    "credit balance": "no_credit",
    "usage limit": "provider_limit",
    "spend limit": "provider_limit",
    "workspace": "workspace",  # after the limits, since one of those is a "workspace API usage limit"
    "invalid model name": "unknown_model",  # LiteLLM's
}


def fault_of(error: anthropic.APIStatusError) -> Fault:
    """The lasting fault behind an error, or `failing` for one that may pass."""
    if error.error_code in _BY_CODE:
        return _BY_CODE[error.error_code]
    if error.status_code in (400, 404):
        message = str(error.api_message).lower()
        for words, fault in _BY_WORDS.items():
            if words in message:
                return fault
    return fault_of_status(error.status_code)
