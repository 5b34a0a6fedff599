"""Signed values that the browser carries. Each kind has its own salt and expiry."""

from dataclasses import dataclass
from typing import Any

from itsdangerous import BadData, URLSafeTimedSerializer

from cloneapp.settings import Settings

_HOUR = 3600


@dataclass(frozen=True)
class Token:
    salt: str
    seconds: int

    def sign(self, settings: Settings, value: object) -> str:
        """Return the value as a signed token, which the visitor can read but not change."""
        return URLSafeTimedSerializer(settings.secret, self.salt).dumps(value)

    def read(self, settings: Settings, token: str) -> Any:
        """Return the token's value, or None when it is forged or too old."""
        try:
            return URLSafeTimedSerializer(settings.secret, self.salt).loads(token, max_age=self.seconds)
        except BadData:
            return None


HISTORY = Token("turns", 24 * _HOUR)
UNFINISHED = Token("unfinished turn", 24 * _HOUR)
FEEDBACK = Token("feedback", 24 * _HOUR)
CONVERSATION = Token("conversation", 24 * _HOUR)
PASS = Token("pass", _HOUR)
LOGIN = Token("login", 15 * 60)
SESSION = Token("session", 14 * 24 * _HOUR)
