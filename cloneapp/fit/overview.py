"""Sorts the technologies that an offer names into those that the owner has written about and the rest."""

from cloneapp.answering.events import cite
from cloneapp.corpus.prose import sentences
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.mentions import Mentions, Strength
from cloneapp.fit.offer_layout import sections_of
from cloneapp.fit.report import FoundSkill
from cloneapp.fit.requirements import is_waived
from cloneapp.fit.skills import Lexicon, Skill
from cloneapp.languages.locales import Phrases

_MOST_SKILLS = 60  # each one is a search


def sort_skills(
    offer: str, mentions: Mentions, locale: str, corpus: Corpus
) -> tuple[tuple[FoundSkill, ...], tuple[str, ...]]:
    """The skills found, each with its source, and the names of those not found, both in the offer's order."""
    found, not_found = [], []
    for skill in _tools_asked_for(offer, mentions.lexicon, corpus.profile.phrases)[:_MOST_SKILLS]:
        mention = mentions.best(skill)
        if mention and mention.strength is not Strength.DISOWNED:
            found.append(FoundSkill(skill.name, cite(mention.passage, corpus, locale)))
        else:
            not_found.append(skill.name)
    return tuple(found), tuple(not_found)


def _tools_asked_for(offer: str, lexicon: Lexicon, phrases: Phrases) -> list[Skill]:
    """The tools that an offer names, except in its boilerplate and where it says that one is not needed."""
    sections = [section for section in sections_of(offer, phrases) if section.kind != "boilerplate"]
    lines = [line.text for section in sections for line in section.lines]
    tools: list[Skill] = []
    for line in lines:
        for sentence in sentences(line):
            if not is_waived(sentence, phrases):
                tools += lexicon.tools_in(sentence)
    return list(dict.fromkeys(tools))


def is_listed(requirement: str, mentions: Mentions, phrases: Phrases) -> bool:
    """Whether the persona claims every technology that a requirement names, or one of its alternatives."""
    tools = mentions.lexicon.tools_in(requirement)
    claimed = [tool for tool in tools if mentions.in_persona(tool)]
    return bool(claimed) and (claimed == tools or phrases.found("either", requirement))
