"""What code checks in a model's text: its links, addresses and citation ids, and the prompt's secret marker."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cloneapp.answering.addresses import Address, find_addresses, is_product_name
from cloneapp.answering.citations import CITATION, placeholder, read_cited_ids, strip_placeholders
from cloneapp.answering.events import Action
from cloneapp.answering.owned import belongs_to_owner, may_link
from cloneapp.answering.sentences import Unit
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.markup import INLINE_CODE

REMOVED = "…"
_MOST_LOOKUPS = 60  # each reads the whole corpus; past that, every new address is removed
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff\U000f0000-\U000fffff]")
_TARGET = r"(?:[^()\n]|\([^()\n]{0,100}\)){0,600}"
_CODE = re.compile(INLINE_CODE)
_LINK = re.compile(
    rf"""(?P<code>{INLINE_CODE})
       | (?P<image>!)? \[ (?P<label>[^\[\]\n]{{0,300}}) \] \( (?P<target>{_TARGET}) \)
       | \] \( {_TARGET} \)""",
    re.X,
)
_CITATION = re.compile(rf"(?P<code>{INLINE_CODE}) | {CITATION}", re.X)


class Leak(Exception):
    """The model is repeating its instructions."""


@dataclass(frozen=True)
class Sentence:
    """A unit that has been cleaned. In its text, a placeholder stands for each citation."""

    unit: Unit
    citations: tuple[tuple[int, ...], ...] = ()  # the ids that each placeholder stands for
    links: frozenset[str] = frozenset()  # the addresses in it that may be linked

    @property
    def claim(self) -> str:
        """The text as the checker gets it."""
        return strip_placeholders(self.unit.text).strip()


class Cleaner:
    """Cleans one reply, unit by unit. `offered` is what the model may cite, by id."""

    def __init__(
        self, corpus: Corpus, offered: Mapping[int, Passage | Action], canary: str = "", asked: str = ""
    ) -> None:
        self._corpus, self._offered, self._canary, self._asked = corpus, offered, canary, asked.lower()
        self._is_owners: dict[str, bool] = {}  # by spelling
        self._letters = ""  # the last ones seen, since the canary could be split over two units
        self._links: set[str] = set()
        self._citations: list[tuple[int, ...]] = []
        self.removed: list[str] = []

    def clean(self, unit: Unit) -> Sentence:
        """Remove what the owner's files do not hold. Raise Leak if the unit completes the canary.

        Addresses are looked for last, so that what is left around a removal cannot join up into one.
        """
        self._links, self._citations = set(), []
        text = _UNPRINTABLE.sub("", unit.text)
        is_code = unit.is_block and not text.startswith("|")
        if not is_code:
            text = _CITATION.sub(self._take_citation, _LINK.sub(self._check_link, text))
        self._look_for_canary(text)
        text = self._remove_invented_addresses(text, is_code=is_code)
        return Sentence(Unit(unit.space, text, unit.is_block), tuple(self._citations), frozenset(self._links))

    def _look_for_canary(self, text: str) -> None:
        self._letters = self._letters[-100:] + re.sub("[^a-z0-9]", "", text.lower())
        if self._canary and self._canary in self._letters:
            raise Leak

    def _check_link(self, found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        target = (found["target"] or "").strip(" <>").partition(" ")[0]
        if not found["image"] and may_link(target, self._corpus):
            self._links.add(target)
            return f"[{found['label']}]({target})"
        self.removed.append(target)
        label = found["label"]
        if label is None:  # only the link's end was matched
            return "]"
        return f"[{label}]" if label.isdigit() else label

    def _take_citation(self, found: re.Match[str]) -> str:
        ids = [] if found["code"] else read_cited_ids(found, self._offered)
        if not ids:
            return found[0]
        self.removed += [f"[{cited}]" for cited in ids if cited not in self._offered]
        self._citations.append(tuple(cited for cited in ids if cited in self._offered))
        return placeholder(len(self._citations) - 1)

    def _remove_invented_addresses(self, text: str, *, is_code: bool) -> str:
        code = [range(len(text))] if is_code else [range(*span.span()) for span in _CODE.finditer(text)]
        parts, position = [], 0
        for address in find_addresses(text):
            written = text[address.start : address.end]
            is_name_in_code = address.may_be_code and any(address.start in span for span in code)
            if is_name_in_code or self._may_show(address, written):
                continue
            self.removed.append(address.text)
            # Emphasis that opens or closes outside the address still needs its other half.
            around = text[: address.start].rpartition(" ")[2] + text[address.end :].partition(" ")[0]
            marks = "".join(mark for mark in written if mark in "*_~`" and mark in around)
            parts += [text[position : address.start], REMOVED, marks]
            position = address.end
        return "".join(parts) + text[position:]

    def _may_show(self, address: Address, written: str) -> bool:
        """Tell whether the address is the owner's, in which case it may be linked, or a product the visitor named."""
        if is_product_name(address.text) and address.text.lower() in self._asked:
            return True
        for spelling in dict.fromkeys((written, address.text)):
            if spelling not in self._is_owners and len(self._is_owners) < _MOST_LOOKUPS:
                self._is_owners[spelling] = belongs_to_owner(address, spelling, self._corpus)
            if self._is_owners.get(spelling):
                self._allow_link(address, spelling)
                return True
        return False

    def _allow_link(self, address: Address, spelling: str) -> None:
        if address.kind not in ("url", "email"):
            return
        target = f"mailto:{spelling}" if address.kind == "email" else re.sub("^(?=www)", "http://", spelling)
        if spelling == address.text or may_link(target, self._corpus):
            self._links.add(target)


def clean_text(text: str, corpus: Corpus, asked: str = "") -> str:
    """Return a line from a model or a visitor without citations, and without addresses that are not the owner's."""
    return Cleaner(corpus, offered={}, asked=asked).clean(Unit("", text)).claim


def find_links(markdown: str, corpus: Corpus) -> frozenset[str]:
    """Return the addresses in the owner's own text that may be linked."""
    return Cleaner(corpus, offered={}).clean(Unit("", markdown)).links
