"""Chooses the passage to show beside a requirement that no model has judged, or none when nothing bears on it."""

import re
from collections.abc import Sequence

from cloneapp.answering.topics import find_facts
from cloneapp.fit.claims import Finding, is_evidence
from cloneapp.fit.mentions import Mention, Mentions, Strength
from cloneapp.fit.similar import similar_sentence
from cloneapp.fit.skills import Skill
from cloneapp.languages.locales import PhraseList
from cloneapp.retrieval.search import Hit, Index

# Topics of the persona, and the words with which an offer asks for each.
_CREDENTIALS: dict[str, PhraseList] = {
    "languages": "offer_spoken",
    "education": "offer_degree",
    "visa": "offer_permit",
    "leadership": "offer_leading",
}
_PART_END = re.compile(r"[,;、；。]|\.\s| and | et ")


def closest(requirement: str, hits: Sequence[Hit], mentions: Mentions, locale: str, index: Index) -> Finding:
    """Tries the tools that a requirement names, then its ways of working, the persona's credentials, and meaning."""
    tools = mentions.lexicon.tools_in(requirement)
    mention = _best_mention(tools, mentions) or _best_mention(_practices(requirement, mentions), mentions)
    if mention:
        return Finding(None, mention.text, mention.passage)
    if credential := _credential(requirement, locale, index):
        return credential
    if tools:  # whatever is near in meaning is about some other tool
        return Finding(None)
    return similar_sentence(requirement, hits, locale, index)


def _practices(requirement: str, mentions: Mentions) -> list[Skill]:
    """The ways of working that are asked for by themselves. Tests in Python do not show "unit testing in React"."""
    found = []
    for part in _PART_END.split(requirement):
        if not mentions.lexicon.tools_in(part):
            found += mentions.lexicon.named_in(part)
    return found


def _best_mention(skills: Sequence[Skill], mentions: Mentions) -> Mention | None:
    """The strongest mention of any of the skills; among equals, the one that names most of them."""
    candidates = [line for skill in skills for line in mentions.in_persona(skill)]
    candidates += filter(None, map(mentions.best, skills))

    def preference(mention: Mention) -> tuple[Strength, int]:
        return mention.strength, len(set(skills).intersection(mentions.lexicon.named_in(mention.text)))

    return max(candidates, key=preference, default=None)


def _credential(requirement: str, locale: str, index: Index) -> Finding | None:
    """The persona's line on a spoken language, a degree, a work permit or leading a team."""
    phrases, persona = index.corpus.profile.phrases, index.corpus.persona(locale).document
    for topic, wording in _CREDENTIALS.items():
        if not phrases.found(wording, requirement):
            continue
        for fact in find_facts(topic, persona.locale, index):
            if is_evidence(fact.text, fact.passage, phrases):
                return Finding(None, fact.text, fact.passage)
    return None
