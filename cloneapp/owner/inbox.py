"""The questions that the clone could not answer well, grouped by meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cloneapp.answering.approved import is_declined
from cloneapp.answering.wording import Phrasing, measure_similarity, name_different_things, read_phrasing
from cloneapp.background import offload
from cloneapp.clone import Clone
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.vector_file import Matrix
from cloneapp.store import questions
from cloneapp.store.questions import Record

MAX_WORDING_CHARS = 300
MOST_READ = 1000  # questions; older ones take their place as these are handled
_ALIKE_BY_MEANING = 0.76  # the least nearness at which two questions share a card
_ALIKE_BY_WORDS = 0.33  # the same, with no model
_GROUPS_TRIED = 5


@dataclass(frozen=True)
class Wording:
    """The questions that were put in the very same words."""

    text: str
    records: list[Record]  # newest first

    @property
    def id(self) -> str:
        return self.records[0].id


@dataclass(frozen=True)
class Group:
    """The like questions on one card."""

    records: list[Record]  # newest first

    @property
    def latest(self) -> Record:
        return self.records[0]

    @property
    def wordings(self) -> list[str]:
        """The texts alone, the most asked first."""
        return [wording.text for wording in self.by_wording]

    @property
    def by_wording(self) -> list[Wording]:
        return by_wording(self.records)

    @property
    def withheld(self) -> list[str]:
        """The sentences that the check dropped from the answers to its questions."""
        return list(dict.fromkeys(sentence for record in self.records for sentence in record.withheld or ()))

    @property
    def reasons(self) -> list[str]:
        """Why its questions are in the inbox."""
        found = {
            "deflected": any(record.outcome == "deflect" for record in self.records),
            "withheld": bool(self.withheld),
            "unverified": any(record.unverified for record in self.records),
            "thumbed down": any(record.thumb < 0 for record in self.records),
        }
        return [reason for reason, applies in found.items() if applies]


@dataclass(frozen=True)
class Inbox:
    groups: list[Group]  # the most asked first
    questions: int  # all that wait, which may be more than the groups hold


def inbox(clone: Clone) -> Inbox:
    """Return the waiting questions, with similar ones of one language together. Raise StoreUnavailable."""
    index = clone.library.index()
    read = questions.list_unanswered(clone.store, MOST_READ)
    records = [record for record in read if not is_declined(record.question, index.corpus)]
    groups: list[Group] = []
    for locale in dict.fromkeys(record.locale for record in records):
        groups += _groups([record for record in records if record.locale == locale], locale, index)
    groups.sort(key=lambda group: (len(group.records), group.latest.at), reverse=True)
    return Inbox(groups, questions.count_unanswered(clone.store) - (len(read) - len(records)))


def by_wording(records: Iterable[Record]) -> list[Wording]:
    """Group the records by their wording, the most asked first."""
    found: dict[str, Wording] = {}
    for record in records:
        text = " ".join(record.question.split())
        found.setdefault(text.casefold(), Wording(text, [])).records.append(record)
    return sorted(found.values(), key=lambda wording: -len(wording.records))


def _groups(records: Sequence[Record], locale: str, index: Index) -> list[Group]:
    if locale not in index.corpus.locales:
        locale = index.corpus.settings.default_locale
    wordings = by_wording(records)
    phrasings = offload(lambda: [read_phrasing(one.text[:MAX_WORDING_CHARS], locale, index) for one in wordings])
    vectors = index.embedding_cache.embed([phrasing.text for phrasing in phrasings]) if index.embedding_cache else None
    groups = []
    for members in offload(lambda: _cluster(phrasings, vectors)):
        held = [record for at in members for record in wordings[at].records]
        groups.append(Group(sorted(held, key=lambda record: -record.at)))
    return groups


def _cluster(phrasings: Sequence[Phrasing], vectors: Matrix | None) -> list[list[int]]:
    """Group similar questions by position. Each joins the cluster whose first question is nearest, or starts one."""
    least = _ALIKE_BY_WORDS if vectors is None else _ALIKE_BY_MEANING
    clusters: dict[int, list[int]] = {}  # by the position of the first question
    for at, phrasing in enumerate(phrasings):
        scores = {
            first: measure_similarity(phrasing, phrasings[first], cosine)
            for first, cosine in _shortlist(at, list(clusters), phrasings, vectors)
            if not any(name_different_things(phrasing, phrasings[member]) for member in clusters[first])
        }
        near_enough = [first for first in scores if scores[first] >= least]
        nearest = max(near_enough, key=scores.__getitem__, default=at)
        clusters.setdefault(nearest, []).append(at)
    return list(clusters.values())


def _shortlist(
    at: int, others: list[int], phrasings: Sequence[Phrasing], vectors: Matrix | None
) -> list[tuple[int, float | None]]:
    """Return the few of `others` that are worth a close comparison with one question, each with its cosine if any."""
    if vectors is None:
        by_shared_words = sorted(others, key=lambda other: -len(phrasings[at].tokens & phrasings[other].tokens))
        return [(other, None) for other in by_shared_words[:_GROUPS_TRIED]]
    cosines = vectors[others] @ vectors[at]
    return [(others[place], float(cosines[place])) for place in np.argsort(-cosines)[:_GROUPS_TRIED]]
