"""Sends a sign-in link to the one private address that the owner has set for it."""

from cloneapp import SetupError
from cloneapp.clone import Clone
from cloneapp.store import counters

_VARIABLE = "CLONE_LOGIN_NOTIFY_URL"
_HOUR = 3600
_VISITOR_AN_HOUR, _ALL_AN_HOUR, _ALL_A_DAY = 2, 6, 20


def can_send(clone: Clone) -> bool:
    return bool(_address(clone))


def check_address(clone: Clone) -> None:
    """Raise SetupError if the address is set, and a link could not be sent to it alone."""
    address = _address(clone)
    if not address:
        return
    if not clone.settings.public_url:
        raise SetupError(f"{_VARIABLE} needs public_url, from which the link is built. Set it in content/site.toml.")
    clone.alerts.check_private_url(address, _VARIABLE)


def count_request(clone: Clone, visitor: str) -> bool:
    """Count a request for a link, and return whether it is within the limits. Raises StoreUnavailable.

    A visitor who is over their own limit uses up none of the site's.
    """
    limits = ((visitor, _HOUR, _VISITOR_AN_HOUR), ("hour", _HOUR, _ALL_AN_HOUR), ("day", 24 * _HOUR, _ALL_A_DAY))
    return all(counters.increment(clone.store, f"login link:{key}", seconds) <= most for key, seconds, most in limits)


def send_link(clone: Clone, path: str) -> bool:
    """Send the link, and return whether it was taken."""
    link = clone.settings.public_url.rstrip("/") + path
    body = f"{link}\n\nIt works once, within 15 minutes. If you did not ask for it, ignore it."
    return clone.alerts.send_private(_address(clone), "your sign-in link", body)


def _address(clone: Clone) -> str:
    return clone.settings.login_notify_url.get_secret_value().strip()
