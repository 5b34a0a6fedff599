"""Sorts the technologies that an offer names into those that the owner has written about and the rest."""

from cloneapp.answering.review.checks import cite
from cloneapp.answering.triage.offer_layout import sections_of
from cloneapp.corpus.snapshot import Corpus
from cloneapp.fit.mentions import Mentions, Strength
from cloneapp.fit.report import FoundSkill
from cloneapp.languages.locales import Phrases

_MOST_SKILLS = 60  # each one is a search


def sort_skills(
    offer: str, mentions: Mentions, locale: str, corpus: Corpus
) -> tuple[tuple[FoundSkill, ...], tuple[str, ...]]:
    """The skills found, each with its source, and the names of those not found, both in the offer's order."""
    sections = sections_of(offer, corpus.profile.phrases)
    lines = [line.text for section in sections if section.kind != "boilerplate" for line in section.lines]
    named = dict.fromkeys(skill for line in lines for skill in mentions.lexicon.named_in(line) if skill.is_tool)
    found, not_found = [], []
    for skill in list(named)[:_MOST_SKILLS]:
        mention = mentions.best(skill)
        if mention and mention.strength is not Strength.DISOWNED:
            found.append(FoundSkill(skill.name, cite(mention.passage, corpus, locale)))
        else:
            not_found.append(skill.name)
    return tuple(found), tuple(not_found)


def is_listed(requirement: str, mentions: Mentions, phrases: Phrases) -> bool:
    """Whether the persona claims every technology that a requirement names, or one of its alternatives."""
    tools = [skill for skill in mentions.lexicon.named_in(requirement) if skill.is_tool]
    claimed = [tool for tool in tools if mentions.in_persona(tool)]
    return bool(claimed) and (claimed == tools or phrases.found("either", requirement))
