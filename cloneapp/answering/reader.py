"""The reader: the reply when Claude does not write one. It shows the owner's text, and claims nothing about it.

Its outcome is `answer` only where the owner or the site wrote the question too. Anything else gets the nearest writing
under a neutral lead-in, as a `deflect`, since no score tells whether a passage answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from cloneapp.answering import examples, written
from cloneapp.answering.actions import find_passage_links, list_site_actions
from cloneapp.answering.card import Card, make_card, score_section
from cloneapp.answering.cleaning import find_links
from cloneapp.answering.events import Action, Done, Question, Source, cite
from cloneapp.answering.lists import answer_with_list
from cloneapp.answering.passages import (
    one_for_each_section,
    shorten_section,
    weigh_terms,
    whole_section,
    whole_sections,
)
from cloneapp.answering.reading import Reading
from cloneapp.answering.suggestions import is_suggested
from cloneapp.answering.topics import find_facts, is_labelled
from cloneapp.answering.verbatim import escape_line, own_words, quote_answer, quote_block, with_inline_links
from cloneapp.corpus.documents import Passage
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold
from cloneapp.retrieval.search import Hit, Index

_MOST_PASSAGES = 3
_SCREEN_CHARS = 1100  # of all the passages together, past which no further one is added
_FIRST_TOKENS, _LATER_TOKENS = 400, 200  # past which a section is cut to its best stretch
_CARD_CHARS = (350, 700, 1100)  # after a section, before one, and alone
_FAR_BEHIND = 0.13  # a section whose score trails the card's by this much is only noise beside it
_MOST_LEADING_ANSWERS = 2
_MOST_PASSAGE_LINKS = 3


def show_nearest(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Done:
    """Reply with the owner's own words: what surely answers, or else what is nearest."""
    corpus, actions = index.corpus, _find_site_actions(question, reading, index)
    if done := _answer_surely(question, reading, index):
        return replace(done, links=find_links(done.text, corpus), actions=(*actions, *done.actions))
    shown = _choose_passages(question, reading, hits, index)
    if actions and actions[0].kind == "cv":
        lead_in, shown = "handing_over", []
    elif shown:
        lead_in = "nearest"
    else:
        lead_in = "handing_over" if actions else "deflect_opinion" if reading.route == "opinion" else "deflect"
    links = [link for passage, text in shown[:1] for link in _find_links(passage, text)]
    return replace(
        reading.reply("deflect", corpus.say(reading.locale, lead_in), writer="quotes"),
        related=tuple(cite(passage, corpus, reading.locale, text) for passage, text in shown),
        actions=(*actions, *links),
    )


def find_nearest(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> tuple[Source, ...]:
    """Return the passages to offer under Claude's deflection."""
    shown = _choose_passages(question, reading, hits, index)
    return tuple(cite(passage, index.corpus, reading.locale, text) for passage, text in shown)


def language_note(language: str, locale: str, corpus: Corpus) -> str:
    """Return the words that tell a reader in `locale` that a text is in another language."""
    if translated := corpus.locales[locale].text.get(f"written_in_{language}"):
        return translated
    own_name = corpus.locales[language].name if language in corpus.locales else language
    return corpus.say(locale, "written_in", language=own_name)


def _answer_surely(question: Question, reading: Reading, index: Index) -> Done | None:
    """Answer the owner's own question, a suggested one, a request for a list, or one of a topic's examples."""
    if answer := written.find_answer(question, reading, index):
        return _quote([(answer, quote_answer(answer, "[1]"), answer.text)], reading, index.corpus)
    if reading.passage and is_suggested(question, index.corpus):
        section = whole_section(reading.passage)
        if text := _excerpt(section, reading.passage, _FIRST_TOKENS, reading, index):
            quoted = quote_block(with_inline_links(text, section.document), "[1]")
            done = _quote([(section, quoted, text)], reading, index.corpus)
            return replace(done, actions=tuple(_find_links(section, text)))
    if reading.picks and not reading.is_routed:
        return None
    return answer_with_list(reading, index) or _answer_topic(question, reading, index)


def _answer_topic(question: Question, reading: Reading, index: Index) -> Done | None:
    topic = examples.find_same_topic(reading.query, index)
    if not topic:
        return None
    facts = find_facts(topic, reading.locale, index)
    if not facts or not (is_suggested(question, index.corpus) or is_labelled(topic, facts, index)):
        return None
    quotations = []
    for number, (passage, group) in enumerate(groupby(facts, key=lambda fact: fact.passage), 1):
        text = "\n\n".join(escape_line(fact.text) for fact in group)
        quotations.append((passage, quote_block(text, f"[{number}]"), text))
    done = _quote(quotations, reading, index.corpus)
    near = [near for near in written.find_near(reading, index)[:1] if near.is_clear]
    return replace(
        done, related=tuple(cite(one.passage, index.corpus, reading.locale, one.passage.text) for one in near)
    )


def _quote(quotations: Sequence[tuple[Passage, str, str]], reading: Reading, corpus: Corpus) -> Done:
    """Return an answer made of quotations, each given as its passage, its block, and the text under its citation."""
    blocks = [corpus.say(reading.locale, "quoting")]
    for passage, block, _ in quotations:
        if passage.document.locale != reading.locale:
            blocks.append(language_note(passage.document.locale, reading.locale, corpus))
        blocks.append(block)
    sources = tuple(cite(passage, corpus, reading.locale, text) for passage, _, text in quotations)
    return replace(reading.reply("answer", "\n\n".join(blocks), writer="quotes"), sources=sources)


def _choose_passages(
    question: Question, reading: Reading, hits: Sequence[Hit], index: Index
) -> list[tuple[Passage, str]]:
    """Return about a screenful of the nearest writing, as passages with the Markdown to show of each."""
    shown: dict[Passage, str] = {}
    candidates = list(_rank_candidates(question, reading, hits, index))
    for candidate in candidates:
        if isinstance(candidate, Card):
            after_a_section, before_one, alone = _CARD_CHARS
            chars = after_a_section if shown else before_one if len(candidates) > 1 else alone
            passage, text = candidate.passage, candidate.write(chars)
        else:
            passage = whole_section(candidate)
            text = _excerpt(passage, candidate, _LATER_TOKENS if shown else _FIRST_TOKENS, reading, index)
        if not text or passage in shown:
            continue
        if len(shown) == _MOST_PASSAGES:  # short ones have left room, which more of a post that is shown may take
            if host := next((one for one in shown if one.document is passage.document and one.text), None):
                heading = passage.section.heading or passage.document.title
                shown[host] += f"\n\n**{escape_line(heading)}**\n\n{text}"
                break
            continue
        shown[passage] = text
        if len(shown) > 1 and sum(map(len, shown.values())) > _SCREEN_CHARS:
            break
    return list(shown.items())


def _rank_candidates(
    question: Question, reading: Reading, hits: Sequence[Hit], index: Index
) -> Iterator[Passage | Card]:
    """Yield what is in view, the owner's answers to like questions, then the persona's card among what search found."""
    sections = [hit for hit in hits if hit.passage.document.kind in ("post", "opinion")]
    if reading.picks and reading.picks[0].kind != "answer":
        yield from _list_sections_in_view(question, reading, sections, index)
    yield from (near.passage for near in written.find_near(reading, index)[:_MOST_LEADING_ANSWERS])
    others = [hit for hit in sections if hit.passage.document not in reading.picks[:1]]
    if card := make_card(reading, index):
        ahead = list(takewhile(lambda hit: score_section(hit, index) >= card.score, others))[: _MOST_PASSAGES - 1]
        yield from (hit.passage for hit in ahead)
        yield card
        others = [hit for hit in others[len(ahead) :] if score_section(hit, index) > card.score - _FAR_BEHIND]
    yield from (hit.passage for hit in others)
    current = {answer.passage for answer in written.list_answers(reading.locale, index)}
    yield from (hit.passage for hit in hits if hit.passage in current)


def _list_sections_in_view(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> list[Passage]:
    """Return the two best sections of the first pick. What was shown earlier returns only if it holds the subject."""
    pick = reading.picks[0]
    seen = {heading for turn in question.history for path, heading in turn.sections if path == pick.path}
    subject = [term for term in reading.terms if term.subject]
    own = [hit.passage for hit in hits if hit.passage.document is pick]
    ranked = [
        one for one in own if one.section.heading not in seen or weigh_terms(one.text, pick.locale, subject, index)
    ]
    unseen = [passage for passage in whole_sections(pick) if passage.section.heading not in seen]
    return one_for_each_section([*ranked, *unseen] or own)[:2]


def _excerpt(section: Passage, window: Passage, tokens: int, reading: Reading, index: Index) -> str:
    """Return a section's own words and code: whole, or the stretch of a long one that best matches the question."""
    own = replace(section, section=replace(section.section, text=own_words(section.text)))
    return shorten_section(own, window.text, tokens, reading.terms, index) if own.text else ""


def _find_links(passage: Passage, shown: str) -> list[Action]:
    return [] if passage.document.kind == "persona" else list(find_passage_links(passage, shown))[:_MOST_PASSAGE_LINKS]


def _find_site_actions(question: Question, reading: Reading, index: Index) -> list[Action]:
    """Return the CV, the ways to reach the owner, or one of their links, if the question seems to ask for it."""
    asked_for = {"cv": ("cv",), "contact": ("booking", "contact")}.get(
        examples.find_likeliest(reading.query, index), ()
    )
    words = {term.word for term in reading.terms if term.subject}
    return [
        action
        for action in list_site_actions(index.corpus, reading.locale)
        if action.kind in asked_for or (action.kind == "link" and fold(action.label) in words)
    ]
