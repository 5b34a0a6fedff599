"""Decides what may be quoted for a question: the owner's answer, the persona's lines, or a post."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cloneapp.answering.quotes.evidence import ENOUGH, Excerpt, excerpts, holds_as_asked, lines_naming
from cloneapp.answering.quotes.facts import facts_on, topics_asked
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.prose import own_paragraphs, own_sentences
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import Phrases
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import WORD

Quote = tuple[Passage, str]
_BROAD = ("experience", "stack", "who", "seeking")  # "experience with Kafka" is not about the whole career
_MOST_EXCERPTS = 2


@dataclass(frozen=True)
class _Wording:
    words: list[tuple[str, str]]
    subjects: set[frozenset[str]]

    @classmethod
    def of(cls, question: str, locale: str, index: Index) -> "_Wording":
        terms = index.vocabulary.terms(question, locale)
        return cls(WORD.findall(fold(question)), {term.spellings for term in terms if term.subject})

    def is_like(self, other: "_Wording") -> bool:
        shared, either = self.subjects & other.subjects, self.subjects | other.subjects
        return self.words == other.words or len(shared) > 0.7 * len(either)


# The owner's answers by locale, read once for each index and let go with it.
_written: WeakKeyDictionary[Index, dict[str, list[tuple[Passage, _Wording]]]] = WeakKeyDictionary()


def pick(text: str, reading: Reading, hits: Sequence[Hit], index: Index) -> list[Quote]:
    if written := _written_answer(text, reading.locale, index):
        return [(written, paragraph) for paragraph in own_paragraphs(written.text)]
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(reading.locale).document
    topics, rest = topics_asked(text, phrases)
    own_name = set(fold(index.corpus.name(reading.locale)).split())
    besides = {t.word for t in index.vocabulary.terms(rest, reading.locale) if t.subject} - own_name
    names = {term.word for term in reading.terms if term.name} & besides
    narrow = [topic for topic in topics if topic not in _BROAD]
    facts = list(dict.fromkeys((f.passage, f.text) for t in narrow or topics for f in facts_on(t, persona, phrases)))
    is_personal = phrases.found("personal", text) or (
        phrases.found("how_long", text) if names else 0 < len(besides) <= 2 and phrases.found("self", text)
    )
    if topics and not besides and (narrow or (reading.query == text and not is_personal)):
        return facts

    lines = [(fact.passage, fact.text) for fact in lines_naming(text, reading.terms, persona, index)]
    follows_a_fact = not topics and set(topics_asked(reading.query, phrases)[0]) - set(_BROAD)
    if is_personal or follows_a_fact:  # a post that has "old" in it does not say how old its author is
        hits = [hit for hit in hits if hit.passage.document.kind != "post"]
    found = _excerpts(text, reading, hits, index, demanding=bool(narrow or (topics and not names)))
    in_posts = [quote for quote in found if quote[0].document.kind != "persona"]
    if narrow and len(besides) <= 6 and not (in_posts and len(besides) > 1):
        return facts
    if lines and reading.route != "opinion" and (is_personal or _asks_for_a_record(text, reading, phrases)):
        if any(phrases.found(kind, line) for _, line in lines for kind in ("denial", "wish")):
            return lines  # what the persona disowns, no post can claim
        return in_posts if in_posts and len(besides) > max(len(names), 1) else lines + in_posts[:1]
    if found or is_personal:
        return found
    is_general = not names and len(besides) <= 2 and not phrases.found("with_a_subject", text)
    return facts if is_general else []


def _asks_for_a_record(text: str, reading: Reading, phrases: Phrases) -> bool:
    """ "Have you used Kafka?" and "Kafka?" ask what is on the CV; "Why Kafka?" does not."""
    return phrases.found("have_you", text) or phrases.found("employer", text) or _is_bare(text, reading)


def _is_bare(text: str, reading: Reading) -> bool:
    words = [run or word for run, word in WORD.findall(fold(text))]
    return len(words) == 1 and {term.word for term in reading.terms if term.subject} == set(words)


def _excerpts(text: str, reading: Reading, hits: Sequence[Hit], index: Index, *, demanding: bool) -> list[Quote]:
    phrases, names = index.corpus.profile.phrases, [term for term in reading.terms if term.name]
    if reading.route == "opinion":
        hits = _stating_a_view(hits, index.corpus)
    found = excerpts(hits, reading.terms, index, 0.8 if demanding else ENOUGH)
    if not names and phrases.found("have_you", text):
        found = [excerpt for excerpt in found if holds_as_asked(excerpt, reading.terms)]
    if not found and phrases.found("either", text):  # "React or Vue?"
        found = [e for term in names for e in excerpts(hits, [term], index)[:1]]
    if not found and _is_bare(text, reading):
        found = excerpts(hits, reading.terms, index, in_passing=True)[:1]
    if names and phrases.found("employer", text):
        found = [e for e in found if any(_tells_of_a_job(e, name.word, phrases) for name in names)]
    best = {excerpt.passage.document: excerpt for excerpt in reversed(found)}  # one from each document
    return [(excerpt.passage, excerpt.text) for excerpt in found if excerpt in best.values()][:_MOST_EXCERPTS]


def _tells_of_a_job(excerpt: Excerpt, company: str, phrases: Phrases) -> bool:
    """A post about Google's products is no job at Google."""
    text = fold(excerpt.text)
    return excerpt.passage.document.kind != "post" or any(
        text[said.end() :].lstrip().removeprefix("the ").startswith(company) or text[: said.start()].endswith(company)
        for said in phrases["employment"].finditer(text)
    )


def _stating_a_view(hits: Sequence[Hit], corpus: Corpus) -> list[Hit]:
    """Opinions that the owner approved, else posts that take a stand."""
    phrases = corpus.profile.phrases
    approved = [hit for hit in hits if hit.passage.document.kind in ("opinion", "answer") and hit.coverage > 0.5]
    return approved or [h for h in hits if phrases.found("stance", " ".join(own_sentences(h.passage.text)))]


def known_passages(reading: Reading, index: Index) -> list[Passage]:
    """What answers without sharing a word with the question: the owner's own answer, or the persona's lines."""
    text, locale = reading.query, reading.locale
    if written := _written_answer(text, locale, index):
        return [written]
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(locale).document
    topics, rest = topics_asked(text, phrases)
    if any(term.subject for term in index.vocabulary.terms(rest, locale, correct=False)):
        topics = [topic for topic in topics if topic not in _BROAD]
    anchors = {fact.passage.section.anchor for topic in topics for fact in facts_on(topic, persona, phrases)}
    return [Passage(persona, section) for section in persona.sections if section.anchor in anchors]


def _written_answer(text: str, locale: str, index: Index) -> Passage | None:
    """The answer that the owner wrote to this very question, give or take a word."""
    by_locale = _written.setdefault(index, {})
    if locale not in by_locale:
        answers = [Passage(d, s) for d in index.corpus.profile.notes if d.kind == "answer" for s in d.sections]
        answers.reverse()  # a later answer corrects an earlier one
        answers.sort(key=lambda passage: passage.document.locale != locale)
        by_locale[locale] = [(passage, _Wording.of(passage.section.heading, locale, index)) for passage in answers]
    if not by_locale[locale]:
        return None
    asked = _Wording.of(text, locale, index)
    return next((passage for passage, heading in by_locale[locale] if asked.is_like(heading)), None)
