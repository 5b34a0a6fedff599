"""Reads a job offer's requirements without a model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cloneapp.corpus.prose import sentences, shorten
from cloneapp.fit.conditions import labelled_condition
from cloneapp.fit.offer_layout import LABEL, Line, OfferSection, SectionKind, sections_of
from cloneapp.languages.folding import fold
from cloneapp.languages.locales import PhraseList, Phrases

LONGEST_REQUIREMENT = 320  # characters
_FEWEST_STATED = 2  # with fewer stated requirements, what the job is says what it takes
_FEWEST_IN_A_LIST = 3  # a single comma more often adds a detail than a second need
_QUALIFICATIONS: tuple[PhraseList, ...] = ("offer_qualification", "offer_spoken", "offer_degree", "offer_permit")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_CLAUSE_END = re.compile(r"[;；。]|\.\s|\s[-–—]\s")
_PART_END = re.compile(r"[,、，;；。]|\.\s|\s[-–—]\s| but | mais ")
_COMMA = re.compile(r"[,、，]\s*(?![^(]*\))")


@dataclass(frozen=True)
class Requirement:
    text: str
    essential: bool
    searches: tuple[str, ...] = ()  # a model's keywords for it, in the blog's languages


def read_requirements(offer: str, phrases: Phrases) -> list[Requirement]:
    """Everything that the offer asks for, the essential first."""
    sections = sections_of(offer, phrases)
    optional = _items(sections, "optional", phrases)
    listed = _items(sections, "essential", phrases)
    asked = listed.copy()
    for demand in _demands(sections, phrases):
        if not any(demand in item for item in (*listed, *optional)):
            asked.append(demand)
    if len(set(asked)) < _FEWEST_STATED:
        asked += _items(sections, "duties", phrases) or _items(sections, "other", phrases)
    essential = dict.fromkeys(text for text in asked if not _is_optional(text, phrases))
    texts = dict.fromkeys([*essential, *asked, *optional])
    return [Requirement(shorten(text, LONGEST_REQUIREMENT), essential=text in essential) for text in texts]


def is_waived(sentence: str, phrases: Phrases) -> bool:
    """Whether each part of a sentence says that something is not needed: "No degree is required"."""
    parts = [part for part in _PART_END.split(_ASIDE.sub("", sentence)) if part.strip()]
    return bool(parts) and all(phrases.found("offer_waived", part) for part in parts)


def _items(sections: Sequence[OfferSection], kind: SectionKind, phrases: Phrases) -> list[str]:
    """The bullets under one kind of heading, or its plain lines: pasting from a page often loses the bullets."""
    lines = [line for section in sections if section.kind == kind for line in section.lines]
    if kind == "other" or any(line.is_item for line in lines):
        lines = [line for line in lines if line.is_item]
    items = []
    for line in lines:
        if _is_a_field(line, phrases) or line.text.endswith((":", "：")):
            continue
        text = line.text.removeprefix("title: ")  # a nested list in a YAML header
        is_a_paragraph = len(text) > LONGEST_REQUIREMENT or not line.is_item
        items += sentences(text) if is_a_paragraph else [text]
    return [text for text in items if _may_be_asked(text, phrases)]


def _is_a_field(line: Line, phrases: Phrases) -> bool:
    """Whether a line is one of a form's fields: place, pay, dates."""
    label = LABEL.fullmatch(line.text)
    if not label:
        return False
    return bool(labelled_condition(line.text, phrases)) or (label[1].islower() and not line.is_item)


def _may_be_asked(text: str, phrases: Phrases) -> bool:
    """False for a placeholder, for how to apply, for a perk, and for what the company says of itself."""
    if not re.search(r"[^\W\d]", text) or phrases.found("offer_placeholder", text):
        return False
    if phrases.found("offer_applying", text) or is_waived(text, phrases):
        return False
    if phrases.found("offer_perk", text) and not phrases.found("offer_filler", text):
        return phrases.found("offer_essential", text)  # "experience in health insurance"
    return not phrases.found("offer_company", text) or _is_a_demand(text, phrases)


def _is_a_demand(sentence: str, phrases: Phrases) -> bool:
    """Whether a sentence asks for something outright, or calls a qualification obligatory or optional."""
    if is_waived(sentence, phrases):
        return False
    if phrases.found("offer_demand", sentence) or phrases.found("offer_need", sentence):
        return True
    names_a_qualification = any(phrases.found(words, sentence) for words in _QUALIFICATIONS)
    is_ranked = phrases.found("offer_obligatory", sentence) or phrases.found("offer_optional", sentence)
    return names_a_qualification and is_ranked


def _demands(sections: Sequence[OfferSection], phrases: Phrases) -> Iterator[str]:
    """The sentences outside lists that ask for something."""
    for section in sections:
        if section.kind == "boilerplate":
            continue
        for line in section.lines:
            if not line.is_item and not _is_a_field(line, phrases):
                yield from _demands_in(line.text, phrases)


def _demands_in(paragraph: str, phrases: Phrases) -> Iterator[str]:
    """What a paragraph asks for. "You should know one of these" keeps the sentence before it."""
    before = ""
    for sentence in sentences(paragraph):
        if _is_a_demand(sentence, phrases) and _may_be_asked(sentence, phrases) and not sentence.endswith(":"):
            if before and phrases.found("offer_points_back", sentence):
                yield f"{before} {sentence}"
            else:
                yield from _each_need(sentence, phrases)
        before = sentence


def _each_need(sentence: str, phrases: Phrases) -> list[str]:
    """A letter's "They need A, B and C" as a requirement for each. Alternatives and examples stay together."""
    opening = re.search(phrases["offer_need"].pattern, sentence, re.IGNORECASE)
    if not opening or phrases.found("either", sentence) or phrases.found("offer_examples", sentence):
        return [sentence]
    needs = _COMMA.split(sentence[opening.end() :].strip(" :."))
    has_a_plus = phrases.found("offer_optional", sentence) or phrases.found("offer_ideally", sentence)
    if len(needs) < _FEWEST_IN_A_LIST or has_a_plus:
        return [sentence]
    needs = [re.sub(r"^(?:and|et) ", "", need) for need in needs]
    return [need for need in needs if re.search(r"[^\W\d]", need)]


def _is_optional(text: str, phrases: Phrases) -> bool:
    """Whether "a plus" is said of the whole line, and not only of something that it adds."""
    remarks = [*_ASIDE.findall(text), *_CLAUSE_END.split(text)[1:]]
    if any(_says_only_optional(remark, phrases) for remark in remarks):  # "Rust (optional)"
        return True
    clause = _CLAUSE_END.split(_ASIDE.sub("", text))[0]
    first, *others = _COMMA.split(clause)
    if phrases["offer_ideally"].match(fold(first)):  # "Ideally some Rust"
        return True
    if phrases.found("offer_optional", phrases["offer_ideally"].sub(" ", fold(first))):  # "Rust is a plus"
        return True
    if not others or not phrases.found("offer_optional", others[-1]):
        return False
    if _says_only_optional(others[-1], phrases):  # "Rust, preferred"
        return True
    # "Kafka, Redis or NATS is a plus" is one list. "Strong SQL, sharding is a plus" is two statements.
    ends_a_list = "、" in clause or phrases.found("either", others[-1]) or phrases.found("offer_and", others[-1])
    is_a_detail = phrases.found("offer_ideally", " ".join(others))
    return ends_a_list and not is_a_detail and not phrases.found("offer_strong", first)


def _says_only_optional(text: str, phrases: Phrases) -> bool:
    rest, count = phrases["offer_optional"].subn(" ", fold(text))
    return count > 0 and not re.search(r"\w", rest)
