"""Finds the lines of a persona that answer the usual recruiter questions, however it is laid out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.persona import AFTER_NAME, is_much_shorter
from cloneapp.corpus.profile import Profile
from cloneapp.corpus.prose import plain, sentences
from cloneapp.corpus.sections import headings
from cloneapp.languages.folding import fold
from cloneapp.languages.headings import kind_of
from cloneapp.languages.locales import Phrases, built_in
from cloneapp.markup import LIST_ITEM, Kind, cells, read_blocks
from cloneapp.retrieval.local.meanings import Meanings
from cloneapp.retrieval.search import Index

BROAD_TOPICS = frozenset(("experience", "stack", "who", "seeking"))  # "experience with Go" is not the whole career
_LABEL_SHARE, _SAME_TOPIC = 0.6, 0.76  # of a line's cosine to an example line, and the least cosine
_LABELLED = re.compile(r"([^:：.!?。]{1,45}?) ?(?::(?!//)|：|\s[–—]\s)\s*\S")
_MOST = {"experience": 5, "stack": 5, "who": 2}
_FROM_HISTORY = ("experience", "stack", "leadership")
_FROM_A_LIFE_STORY = ("education", "certifications")  # in its prose; a bullet may be a job at a university
_WITH_EXTRAS = ("experience", "seeking")  # told in prose as often as under their own heading


@dataclass(frozen=True)
class Fact:
    text: str
    label: str  # folded, like `heading`
    heading: str
    passage: Passage
    in_prose: bool
    is_title: bool = False  # a dated heading: a job or a degree
    in_entry: bool = False  # it is such a heading, or stands under one

    @property
    def topic_heading(self) -> str:
        """The heading that says what it is about. "Acme Pay, Remote, 2019" says nothing of pay or remote work."""
        return fold(self.passage.section.heading) if self.in_entry else self.heading


@lru_cache(maxsize=32)
def read_facts(persona: Document) -> tuple[Fact, ...]:
    titled = {heading.line: heading for heading in headings(persona.body)}
    section, heading, facts = Section("", "", ""), "", []
    in_entry = False
    for number, line, is_prose in _lines(persona.body):
        if number in titled:
            found, in_entry = titled[number], False
            if found.level <= 2 or not section.heading:
                section, heading = Section(found.text, found.anchor, ""), found.text
                continue
            # A deeper heading is often a fact in itself: "### Acme, 2019 to 2022".
            heading = f"{section.heading} {found.text}"
            if not re.search(r"\d", found.text):
                continue
            line, is_prose, in_entry = found.text, False, bool(re.search(r"\d{4}", found.text))
        elif is_prose and (bare := _bare_heading(line)):
            heading = bare
            continue
        line = re.sub(r"^(\w{1,8})\u3000+(?=\S)", r"\1：", line)  # as Japanese CVs set a label apart
        text = plain(re.sub(r"\[([^\[\]]+)\]\(((?:https?|mailto):[^\s()]+)\)", _with_address, line))
        label = _LABELLED.match(text)
        # "Acme Pay, 2019 to 2022:" names a job, not a topic.
        if label and (re.search(r"\d{4}", label[1]) or (is_prose and len(label[1].split()) > 4)):
            label = None
        parts = sentences(text) if is_prose and not label else [text]
        passage = Passage(persona, section)
        name, is_title = fold(label[1]) if label else "", in_entry and number in titled
        facts += [Fact(part, name, fold(heading), passage, is_prose, is_title, in_entry) for part in parts if part]
    return tuple(facts)


def _with_address(link: re.Match[str]) -> str:
    address = link[2].removeprefix("mailto:")
    return address if link[1] in address else f"{link[1]} ({address})"


def _bare_heading(line: str) -> str:
    """A pasted CV marks its headings with capitals, bold, brackets or a colon."""
    text = plain(line)
    marked = re.fullmatch(r"\*\*[^*]+\*\*:?|[【■●◆◇□▼<].*|[^.]+[:：]", line) and not re.search(r"[】:：]\s*\S", text)
    return text if len(text) <= 40 and (marked or (text.isupper() and not re.search(r"[\d,]", text))) else ""


def _lines(body: str) -> Iterator[tuple[int, str, bool]]:
    """Each bullet, table row or line of prose, with wrapped lines joined."""
    lines = [line.strip() for line in body.split("\n")]
    for block in read_blocks(body):
        first = lines[block.start]
        # A table of two columns may start with a fact where its header would be.
        if block.kind is Kind.ROW or (block.kind is Kind.HEADER_ROW and re.search(r"[\d@,]", first)):
            label, *values = cells(first) or [""]
            yield block.start, f"{label}: {', '.join(filter(None, values))}", False
        elif block.kind is Kind.HEADING:
            yield block.start, first, True
        elif block.kind in (Kind.PARAGRAPH, Kind.ITEM):
            # A pasted CV has a fact on each line, where Markdown sees one paragraph.
            starts = [n for n in range(block.start, block.end) if n == block.start or not _wraps(*lines[n - 1 : n + 1])]
            for start, end in pairwise([*starts, block.end]):
                line = " ".join(lines[start:end])
                item = LIST_ITEM.match(line) or re.match("[・•]", line)
                yield start, line[item.end() :] if item else line, not item


def _wraps(above: str, line: str) -> bool:
    if not line or LIST_ITEM.match(line) or re.match(r"[#|・•]", line):
        return False
    unfinished = len(above) > 60 and not _LABELLED.match(plain(line)) and not re.match(r"\d{4}", line)
    return bool(above) and (line[0].islower() or unfinished) and not _bare_heading(line)


def facts_on(topic: str, persona: Document, index: Index) -> Sequence[Fact]:
    """The lines of a persona on one topic, then those of another language's persona if that says more."""
    own, phrases = own_facts_on(topic, persona, index), index.corpus.profile.phrases
    for other in index.corpus.other_personas(persona.locale):
        facts = own_facts_on(topic, other, index)
        if facts and not own:
            return facts
        if facts and is_much_shorter(persona, other):
            if topic in BROAD_TOPICS:
                return [*(fact for fact in own if fact.in_prose or _is_filed_under(topic, fact, phrases)), *facts]
            if not any(_is_filed_under(topic, fact, phrases) for fact in own):
                return [*own, *(fact for fact in facts if _is_filed_under(topic, fact, phrases))]
    return own


def own_facts_on(topic: str, persona: Document, index: Index) -> Sequence[Fact]:
    """The lines of this one persona on a topic."""
    profile = index.corpus.profile
    has_labels = any(known.label for known in profile.locales[persona.locale].topics.values()) if persona.path else True
    by_label = _by_label(topic, persona, profile.phrases)
    if has_labels or not index.meanings or any(topic in _usual_kinds(fact) for fact in by_label):
        return by_label
    return _by_meaning(persona, profile, index.meanings).get(topic, [])[: _MOST.get(topic, 3)] or by_label


def _usual_kinds(fact: Fact) -> set[str]:
    """What a CV means by the fact's label and heading, in a language whose locale has no labels of ours."""
    return {_usual_kind(name, fact) for name in (fact.label, fact.topic_heading)} - {""}


def _usual_kind(name: str, fact: Fact) -> str:
    language = fact.passage.document.locale
    kind = "" if language in built_in() else kind_of(name, language)
    return "contact" if kind == "email" else kind


def _stands_for(topic: str, name: str, fact: Fact, phrases: Phrases) -> bool:
    """Whether `name`, the fact's label or heading, is one of the topic's."""
    return bool(phrases.topics[topic].label.search(name)) or _usual_kind(name, fact) == topic


def _is_filed_under(topic: str, fact: Fact, phrases: Phrases) -> bool:
    return any(_stands_for(topic, name, fact, phrases) for name in (fact.label, fact.topic_heading))


@lru_cache(maxsize=8)
def _by_meaning(persona: Document, profile: Profile, meanings: Meanings) -> dict[str, list[Fact]]:
    """Gives each line to the topic whose example lines it is nearest to, when it is near enough."""
    known = [(name, line) for name, topic in profile.locales["en"].topics.items() for line in topic.lines]
    found: dict[str, list[Fact]] = {}
    if not known:
        return found
    labels = meanings.fixed_vectors([line.partition(":")[0].lower() for _, line in known])
    lines = meanings.fixed_vectors([line for _, line in known])
    for fact in read_facts(persona):
        if _usual_kinds(fact) & profile.phrases.topics.keys():  # its topic is known
            continue
        label, line = meanings.fixed_vectors([fact.label or fact.heading or fact.text, fact.text])
        cosines = _LABEL_SHARE * labels @ label + (1 - _LABEL_SHARE) * lines @ line
        if not fact.label:  # a sentence can speak for itself, whatever its heading
            cosines = cosines.clip(min=lines @ line)
        if cosines.max() >= _SAME_TOPIC:
            found.setdefault(known[cosines.argmax()][0], []).append(fact)
    return found


@lru_cache(maxsize=256)
def _by_label(topic: str, persona: Document, phrases: Phrases) -> Sequence[Fact]:
    facts = read_facts(persona)
    if topic == "who":
        facts = tuple(fact for fact in facts if re.search(r"[^\W\d]", fact.text))  # a PDF's stray dates
        opening = [fact for fact in facts[:3] if fact.heading == facts[0].heading and not fact.label]
        named = [fact for fact in facts if _stands_for(topic, fact.label, fact, phrases)]
        if AFTER_NAME.search(persona.title):
            named.insert(0, Fact(persona.title, "", "", Passage(persona, Section("", "", "")), True))
        latest_job = [fact for fact in facts if fact.is_title and _is_filed_under("experience", fact, phrases)][:1]
        return (named + opening)[: _MOST[topic] + bool(named)] or latest_job or list(facts[:2])
    scores = [_score(fact, topic, phrases) for fact in facts]
    best = max(scores, default=0)
    floor = min(best, 2 if topic in (*_WITH_EXTRAS, "stack") else 4)
    ranked = [at for at, score in enumerate(scores) if score and score >= floor]
    ranked.sort(key=lambda at: (topic != "experience") * -scores[at])  # a history is told in its own order
    jobs = [at for at in ranked if facts[at].is_title]
    if topic == "experience" and len(jobs) > 1 and len(ranked) > _MOST[topic]:  # every job, not all about the first
        ranked = [at for at in ranked if at in jobs or not facts[at].in_entry]
    chosen = ranked[: _MOST.get(topic, 3)]
    if topic in _WITH_EXTRAS:
        chosen += [at for at, score in enumerate(scores) if score == 1 and facts[at].in_prose and at not in chosen][:1]
    return [facts[at] for at in sorted(chosen)]


def _score(fact: Fact, topic: str, phrases: Phrases) -> int:
    """A label outweighs a heading, and a heading outweighs the words of the line."""
    says = bool(phrases.topics[topic].says.search(fold(fact.text)))
    # "Location: Berlin" under a job describes that job.
    if _stands_for(topic, fact.label, fact, phrases) and (topic in _FROM_HISTORY or not fact.in_entry):
        return 4 + says
    claimed = any(_stands_for(other, fact.label, fact, phrases) for other in phrases.topics if other != topic)
    if _stands_for(topic, fact.topic_heading, fact, phrases) and not claimed:
        return 2 + says
    # "Led a remote team", under Experience, does not say whether remote work is wanted.
    belongs = topic in _FROM_HISTORY or (topic in _FROM_A_LIFE_STORY and fact.in_prose and not fact.in_entry)
    in_history = not belongs and (fact.in_entry or _stands_for("experience", fact.heading, fact, phrases))
    return int(says and not in_history and not (claimed and topic in (*_WITH_EXTRAS, "stack")))
