"""Rewrites patterns in streamed text so that the result does not depend on where it was cut."""

import re
from collections.abc import Callable

_LONG_HOLD = 1000  # characters


class Sieve:
    """`unfinished` must match, up to the end of the text, wherever more text could change a `token`."""

    def __init__(self, token: str, unfinished: str, rewrite: Callable[[re.Match[str]], str]) -> None:
        self._final = re.compile(token, re.M | re.X)
        self._open = re.compile(rf"(?P<unfinished>(?:{unfinished})\Z) | {token}", re.M | re.X)
        self._rewrite = rewrite
        self._text = ""  # all of it, for look-behinds
        self._done = 0
        self._held = 0  # characters, when the text was last read

    def cut_off(self, piece: str, unsafe: str) -> str:
        """The end of a text that was cut short. What is held back is dropped if `unsafe` matches in it."""
        passed = self.feed(piece)
        return passed if re.search(unsafe, self._text[self._done :]) else passed + self.feed("", last=True)

    def feed(self, piece: str, *, last: bool = False) -> str:
        """Takes more text, and returns, rewritten, all that no later piece can change."""
        self._text += piece
        # What is held back is read again with each piece. Waiting until it has doubled keeps the total linear.
        if not last and self._held > _LONG_HOLD and len(self._text) - self._done < 2 * self._held:
            return ""
        out, end = [], len(self._text)
        for found in (self._final if last else self._open).finditer(self._text, self._done):
            if not last and found["unfinished"] is not None:
                end = found.start()
                break
            out += [self._text[self._done : found.start()], self._rewrite(found)]
            self._done = found.end()
        out.append(self._text[self._done : end])
        self._done, self._held = end, len(self._text) - end
        return "".join(out)
