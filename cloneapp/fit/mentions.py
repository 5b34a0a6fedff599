"""Finds where the owner's writing names a skill, and tells a use from a wish, a denial or a passing word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from cloneapp.answering.persona_lines import Fact, read_facts
from cloneapp.corpus.documents import Document, Passage
from cloneapp.fit.claims import is_evidence
from cloneapp.fit.evidence import quotable
from cloneapp.fit.skills import Lexicon, Skill
from cloneapp.languages.folding import fold
from cloneapp.retrieval.search import Index

_PASSAGES_READ = 16  # for each skill
_SHORTEST_STATEMENT = 25  # bytes
_MOST_SUBJECTS = 3  # a title that names more tools is about none of them
_CLAUSE_END = re.compile(r"[;；。]|\.\s|,? (?:but|though|although|mais) |, (?=never|jamais|not |no )|(?<=[すた])が、")
_PAUSE = re.compile(r"[,;:、]|\s[-–—]\s| (?:because|so|which|that|but|when) ")


class Strength(IntEnum):
    """How much a mention says for the owner, least first."""

    DISOWNED = 0  # the persona says "never" or "I want to learn"
    TOLD = 1  # a post's sentence in the first person
    SUBJECT = 2  # a post that is about the skill
    LISTED = 3  # a line of the persona


@dataclass(frozen=True)
class Mention:
    text: str
    passage: Passage
    strength: Strength


class Mentions:
    """What one snapshot of the writing says of each skill, for a reader of `locale`."""

    def __init__(self, index: Index, locale: str, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._index = index
        self._locale = locale
        self._phrases = index.corpus.profile.phrases
        self._in_personas: dict[Skill, list[Mention]] = {}
        self._best: dict[Skill, Mention | None] = {}
        own = index.corpus.persona(locale).document
        for persona in (own, *index.corpus.untranslated_personas(locale)):
            self._read_persona(persona, tools_only=False)
        # A translation may list one more tool. Its other lines would only repeat these in the wrong language.
        for persona in index.corpus.other_personas(own.locale):
            self._read_persona(persona, tools_only=True)

    def in_persona(self, skill: Skill) -> list[Mention]:
        """The persona's lines that claim the skill by name."""
        return [mention for mention in self._in_personas.get(skill, ()) if mention.strength is Strength.LISTED]

    def best(self, skill: Skill) -> Mention | None:
        """The mention to show. The persona's line, even one that says "never", comes before any post."""
        if skill not in self._best:
            self._best[skill] = self._find_best(skill)
        return self._best[skill]

    def in_posts(self, skill: Skill) -> Mention | None:
        """The best sentence on a skill, among the passages that a search for its names finds."""
        terms = self._index.vocabulary.terms(", ".join(("", *skill.names)), self._locale, correct=False)
        hits = self._index.rank(self._locale, terms, _PASSAGES_READ)
        passages = [hit.passage for hit in hits if hit.passage.document.kind == "post"]
        found = [mention for passage in passages for mention in self._in_passage(skill, passage)]
        return max(found, key=lambda mention: self._preference(skill, mention), default=None)

    def _find_best(self, skill: Skill) -> Mention | None:
        """Tries the persona, a post about the skill, then the tools that show it and the posts that tell of it."""
        if lines := self._in_personas.get(skill):
            return max(lines, key=lambda line: line.strength)
        tools = self.lexicon.shown_by(skill)
        in_a_post = self.in_posts(skill)
        if in_a_post and in_a_post.strength is Strength.SUBJECT:
            return in_a_post
        listed = [line for tool in tools for line in self.in_persona(tool)]
        if listed:
            return listed[0]
        if in_a_post or not skill.is_tool:  # a post on a tool is seldom about the way of working that it serves
            return in_a_post
        posts = filter(None, map(self.in_posts, tools))
        return next((post for post in posts if post.strength is Strength.SUBJECT), None)

    def _read_persona(self, persona: Document, *, tools_only: bool) -> None:
        """Note each skill of a persona, unless one that was read before it already speaks of that skill."""
        settled = set(self._in_personas)
        for fact in read_facts(persona):
            for skill, strength in self._in_fact(fact):
                if (skill.is_tool or not tools_only) and skill not in settled:
                    self._in_personas.setdefault(skill, []).append(Mention(fact.text, fact.passage, strength))

    def _in_fact(self, fact: Fact) -> Iterator[tuple[Skill, Strength]]:
        """The skills in a persona's line. "Python daily, but never Rust" claims one and disowns the other."""
        if self._phrases.topics["contact"].label.search(fact.label):  # an address at GitHub is no skill
            return
        clauses = {clause: self.lexicon.named_in(clause) for clause in _CLAUSE_END.split(fact.text)}
        is_a_gap = self._phrases.found("denial_label", fact.label or fact.topic_heading)
        is_taken_back = any(self._phrases.found("denial", clause) for clause, named in clauses.items() if not named)
        for clause, named in clauses.items():
            is_claimed = is_evidence(clause, fact.passage, self._phrases) and not (is_a_gap or is_taken_back)
            for skill in named:
                is_used = is_claimed and not self._is_negated(skill, clause)
                yield skill, Strength.LISTED if is_used else Strength.DISOWNED

    def _in_passage(self, skill: Skill, passage: Passage) -> Iterator[Mention]:
        """The sentences of a post's passage that show the skill."""
        document = passage.document
        if self._has_another_sense(skill, document.title):
            return
        titles = (document.title, *document.tags, *document.categories)
        subjects = (skill, *self.lexicon.shown_by(skill))
        is_subject = any(self._affirms(subject, title) for subject in subjects for title in titles)
        sentences = [sentence for sentence in quotable(passage) if self._is_a_statement(sentence, passage)]
        for sentence in sentences:
            if skill not in self.lexicon.named_in(sentence, "prose") or self._is_negated(skill, sentence):
                continue
            if is_subject:
                yield Mention(sentence, passage, Strength.SUBJECT)
            elif skill.is_tool and self._tells_of_using(skill, sentence):
                yield Mention(sentence, passage, Strength.TOLD)
        if is_subject and sentences and self._affirms(skill, document.title):
            yield Mention(sentences[0], passage, Strength.SUBJECT)

    def _has_another_sense(self, skill: Skill, title: str) -> bool:
        """Whether a title uses the skill's name for something else. After "DGX Spark", "the Spark" is that too."""
        has_the_word = not skill.ordinary_words.isdisjoint(re.findall(r"\w+", title))
        return has_the_word and skill not in self.lexicon.named_in(title)

    def _tells_of_using(self, skill: Skill, sentence: str) -> bool:
        """Whether one clause holds both the skill and words such as "I used"."""
        clauses = (clause for clause in _PAUSE.split(sentence) if self._phrases.found("offer_own_work", clause))
        return any(skill in self.lexicon.named_in(clause) for clause in clauses)

    def _affirms(self, skill: Skill, title: str) -> bool:
        """Whether a title or a tag names the skill, and not as a wish, as what was done without, or as one of many."""
        if len(self.lexicon.tools_in(title)) > _MOST_SUBJECTS:
            return False
        is_denied = self._phrases.found("denial", title) or self._phrases.found("wish", title)
        return skill in self.lexicon.named_in(title) and not is_denied and not self._is_negated(skill, title)

    def _is_a_statement(self, sentence: str, passage: Passage) -> bool:
        is_whole = len(sentence.encode()) >= _SHORTEST_STATEMENT and not sentence.endswith(("?", "？"))
        return is_whole and "://" not in sentence and is_evidence(sentence, passage, self._phrases)

    def _is_negated(self, skill: Skill, text: str) -> bool:
        """Whether the text names the skill as what was done without: "works without JavaScript"."""
        for found in self._phrases["denial_around"].finditer(fold(text)):
            if any(re.search(rf"(?<![a-z]){re.escape(fold(name))}(?![a-z])", found[0]) for name in skill.names):
                return True
        return False

    def _preference(self, skill: Skill, mention: Mention) -> tuple[int, ...]:
        """A sort key: the greatest is the best sentence to quote."""
        return (
            mention.strength,
            mention.passage.document.locale == self._locale,
            not mention.text.endswith((":", "：")),  # it leads to code, which is not quoted
            skill in self.lexicon.named_in(mention.text, "prose"),
            _stands_alone(skill, mention.text),
            self.lexicon.named_in(mention.passage.document.title) == [skill],
            self._phrases.found("offer_own_work", mention.text),
            not mention.passage.section.heading,  # a post's opening says what was done
        )


def _stands_alone(skill: Skill, sentence: str) -> bool:
    """Whether the sentence names the skill itself, and not only a thing named after it, such as `pytest-django`."""
    names = "|".join(map(re.escape, skill.names))
    return bool(re.search(rf"(?<![A-Za-z`/-])(?i:{names})(?![A-Za-z`/-]| [A-Z])", sentence))
