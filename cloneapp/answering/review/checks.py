"""Checks each piece of an answer before it leaves the server."""

import re
import time
from collections.abc import Mapping

from cloneapp.answering.events import Source, Text
from cloneapp.answering.review.addresses import STRETCH, UNFINISHED_STRETCH, Address, find_addresses, is_product_name
from cloneapp.answering.review.citations import CITATION, UNFINISHED_CITATION, cited_ids
from cloneapp.answering.review.owned import is_owners, may_link
from cloneapp.answering.review.sieve import Sieve
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.rendering.citations import needs_space

REMOVED = "…"
_MOST_LOOKUPS = 60  # each reads the whole corpus; past that, every new address is removed
_GAP = "\x01"  # where a citation was, until the last sieve
_CODE = r"""
    (?P<fence> ^[\ >]{0,12} (?:`{3,9}|~{3,9}) (?=[^`\n]{0,80}$) )
  | (?P<code> ``[^\n]{1,200}?`` | `[^`\n]{1,200}` )
"""
_UNFINISHED_CODE = r"""
    ^[\ >]{0,12} (?: [`~]{0,2} | (?:```|~~~)[`~]{0,6}[^`\n]{0,80} )
  | `[^`\n]{0,200} | ``(?:[^\n](?:(?!``)[^\n]){0,200})?
"""
_TARGET = r"(?:[^()\n]|\([^()\n]{0,100}\)){0,600}"
_LINK = rf"(?P<image>!)? \[ (?P<label>[^\[\]\n]{{0,300}}) \] \( (?P<target>{_TARGET}) \) | \] \( {_TARGET} \)"
_UNFINISHED_LINK = rf"""
    ! | !?\[ [^\[\]\n]{{0,300}}
  | (?: !?\[ [^\[\]\n]{{0,300}} )? \] (?: \( {_TARGET} (?:\([^()\n]{{0,100}})? )?
"""
_HALF_WRITTEN = r"[\[\]@]|\d\W?\d|(?i:zq)"  # a link, an address, a number or the canary


class Leak(Exception):
    """The model is repeating its instructions."""


class _CodeTracker:
    """Follows the code fences that one sieve meets, for patterns that count only in prose."""

    def __init__(self) -> None:
        self._fence = ""

    def is_code(self, found: re.Match[str]) -> bool:
        """Whether a match is a fence, a code span, or inside a fenced block. Call it for every match, in order."""
        mark = (found["fence"] or "").lstrip(" >")
        if mark and not self._fence:
            self._fence = mark
        elif mark and mark.startswith(self._fence):
            self._fence = ""
        return bool(self._fence or mark or found["code"])


class Review:
    """Sieves in a row, so that what is left around a removal cannot join up into something bad."""

    def __init__(
        self, corpus: Corpus, locale: str, offered: Mapping[int, Passage], canary: str, asked: str = ""
    ) -> None:
        self._corpus, self._locale, self._offered, self._canary = corpus, locale, offered, canary
        self._asked = asked.lower()
        self._link_code, self._citation_code = _CodeTracker(), _CodeTracker()
        self._sieves = (
            Sieve(f"{_CODE} | {_LINK}", f"{_UNFINISHED_CODE} | {_UNFINISHED_LINK}", self._link),
            Sieve(f"{_CODE} | {CITATION}", f"{_UNFINISHED_CODE} | {UNFINISHED_CITATION}", self._citation),
            Sieve(STRETCH, UNFINISHED_STRETCH, self._without_invented_addresses),
            Sieve(rf"\ ?{_GAP}+ (?P<word>(?=[A-Za-z0-9@]))?", rf"\ | \ ?{_GAP}+", _close_gap),
        )
        self._is_owners: dict[str, bool] = {}  # by spelling
        self.sources: list[Source] = []
        self.links: set[str] = set()
        self.removed: list[str] = []
        self.text = ""
        self.seconds = 0.0

    def feed(self, piece: str, *, last: bool = False, cut_short: bool = False) -> Text | None:
        """The text that `piece` makes safe to show, if any. Raises Leak when it completes the canary.

        `last` ends the text, and releases what was held back. `cut_short` ends it too, but drops what was held back
        if that could be part of a link, an address, a number or the canary.
        """
        started = time.perf_counter()
        piece = re.sub(r"[\x00-\x08\x0b-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff]", "", piece)
        for sieve in self._sieves:
            piece = sieve.cut_off(piece, _HALF_WRITTEN) if cut_short else sieve.feed(piece, last=last)
        piece = piece if self.text else piece.lstrip()
        # The address sieve never lets part of a word through, so no part of the canary has been shown.
        if self._canary and self._canary in re.sub("[^a-z0-9]", "", (self.text[-100:] + piece).lower()):
            raise Leak
        self.text += piece
        self.seconds += time.perf_counter() - started
        return Text(piece, tuple(self.sources), frozenset(self.links)) if piece else None

    def _link(self, found: re.Match[str]) -> str:
        if self._link_code.is_code(found):
            return found[0]
        target = (found["target"] or "").strip(" <>").partition(" ")[0]
        if not found["image"] and may_link(target, self._corpus):
            self.links.add(target)
            return f"[{found['label']}]({target})"
        self.removed.append(target)
        label = found["label"]
        if label is None:  # only the link's end was matched
            return "]"
        return f"[{label}]" if label.isdigit() else label

    def _citation(self, found: re.Match[str]) -> str:
        if self._citation_code.is_code(found):
            return found[0]
        ids = cited_ids(found, self._offered)
        if not ids:
            return found[0]
        self.removed += [f"[{cited}]" for cited in ids if cited not in self._offered]
        numbers = [self._number(self._offered[cited]) for cited in ids if cited in self._offered]
        if not numbers:
            return _GAP
        space = " " if needs_space(found.string[found.start() - 1 : found.start()]) else ""
        return space + "".join(f"[{number}]" for number in dict.fromkeys(numbers))

    def _number(self, passage: Passage) -> int:
        """The passage's number among the sources, which it joins when first cited."""
        source = cite(passage, self._corpus, self._locale)
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source) + 1

    def _without_invented_addresses(self, found: re.Match[str]) -> str:
        stretch, parts, position = found[0], [], 0
        for address in find_addresses(stretch):
            written = stretch[address.start : address.end]
            if self._may_show(address, written):
                continue
            self.removed.append(address.text)
            # Emphasis that opens or closes outside the address still needs its other half.
            around = stretch[: address.start] + stretch[address.end :]
            marks = "".join(mark for mark in written if mark in "*_~`" and mark in around)
            parts += [stretch[position : address.start], REMOVED, marks]
            position = address.end
        return "".join(parts) + stretch[position:]

    def _may_show(self, address: Address, written: str) -> bool:
        """Whether the address is the owner's, in which case it may be linked too, or a product the visitor named."""
        if is_product_name(address.text) and address.text.lower() in self._asked:
            return True
        for spelling in dict.fromkeys((written, address.text)):
            if spelling not in self._is_owners and len(self._is_owners) < _MOST_LOOKUPS:
                self._is_owners[spelling] = is_owners(address, spelling, self._corpus)
            if self._is_owners.get(spelling):
                self._allow_link(address, spelling)
                return True
        return False

    def _allow_link(self, address: Address, spelling: str) -> None:
        if address.kind not in ("url", "email"):
            return
        target = f"mailto:{spelling}" if address.kind == "email" else re.sub("^(?=www)", "http://", spelling)
        if spelling == address.text or may_link(target, self._corpus):
            self.links.add(target)


def _close_gap(found: re.Match[str]) -> str:
    """Nothing in place of a removed citation, or a space if a word follows, so that no two words join."""
    return "" if found["word"] is None else " "


def cite(passage: Passage, corpus: Corpus, locale: str) -> Source:
    """The passage as a visitor sees it among the sources."""
    return Source.of(passage, corpus.say(locale, "about" if passage.document.kind == "persona" else "answers"))
