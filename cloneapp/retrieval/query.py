"""Turns a visitor's words into weighted terms: what is asked about, and what is only the asking."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from cloneapp.languages.folding import fold, unaccent
from cloneapp.languages.locales import Locale
from cloneapp.retrieval.keywords import Keywords
from cloneapp.retrieval.terms import (
    HIRAGANA,
    KANJI,
    KATAKANA,
    RELATED_WORD,
    SAME_WORD,
    UNSPACED,
    WORD,
    beginning,
    pairs,
    stemmer,
)

MAX_TERMS = 160
_MAX_CORRECTIONS = 3
_FILLER_WEIGHT = 0.3
_BEGINNING_WEIGHT = 0.5
_SAME_NAMES = (
    ("kubernetes", "k8s"), ("javascript", "js"), ("typescript", "ts"), ("golang", "go"), ("rails", "ror"),
    ("nodejs", "node"), ("reactjs", "react"), ("vuejs", "vue"),
)  # fmt: skip
_OTHER_NAME = {one: other for pair in _SAME_NAMES for one, other in (pair, pair[::-1])}
_SUBJECT_RUN = re.compile(f"[{KANJI}]+|[{KATAKANA}]{{2,}}|[^{KANJI}{KATAKANA}{HIRAGANA}\0]+")


@dataclass(frozen=True, slots=True)
class Term:
    word: str  # the word, or the Japanese run, that the term comes from
    spellings: frozenset[str]  # its stem in each of the site's languages
    weight: float = 1.0
    subject: bool = True  # False for "experience", "written" and particles
    name: bool = False  # written like a name: `Kafka`, `AWS`, `C++`
    corrected: bool = False


def _unspaced_among(words: Iterable[str]) -> re.Pattern[str]:
    unspaced = sorted((word for word in words if re.match(f"[{UNSPACED}]", word)), key=lambda w: (-len(w), w))
    return re.compile("|".join(map(re.escape, unspaced)) or "(?!)")


class Vocabulary:
    """Reads questions, given the site's word lists and the terms that it holds."""

    def __init__(self, locales: Mapping[str, Locale], languages: Iterable[str], keywords: Keywords) -> None:
        self._keywords = keywords
        self._stemmers = list({stemmer(language) for language in {*languages, "en"}})
        self._stops = {code: set(fold(locale.stop_words).split()) for code, locale in locales.items()}
        self._fillers = {code: set(fold(locale.filler_words).split()) for code, locale in locales.items()}
        self._without_fillers = {code for code, words in self._fillers.items() if not words}
        fillers = set().union(*self._fillers.values())
        self._unspaced_fillers = {
            code: _unspaced_among(fillers | self._stops[code] if code in self._without_fillers else fillers)
            for code in locales
        }

    def language_by_common_words(self, text: str, otherwise: str) -> str:
        words = [word for _, word in WORD.findall(fold(text)) if len(word) > 1]
        counts = {c: sum(w in self._stops[c] or w in self._fillers[c] for w in words) for c in self._stops}
        best = max(counts, key=lambda code: (counts[code], code == otherwise))
        return best if counts[best] else otherwise

    def terms(self, text: str, locale: str, *, correct: bool = True) -> list[Term]:
        found: dict[frozenset[str], Term] = {}
        for term in self._read(text, self.language_by_common_words(text, locale)):
            if term.spellings not in found or found[term.spellings].weight < term.weight:
                found[term.spellings] = term
        terms = sorted(found.values(), key=lambda term: not term.subject)[:MAX_TERMS]
        unknown = [term for term in terms if correct and term.subject and not self.frequency(term)][:_MAX_CORRECTIONS]
        return [self._corrected(term) if term in unknown else term for term in terms]

    def frequency(self, term: Term) -> int:
        return int(self._keywords.frequencies(list(term.spellings)).max())

    def rarity(self, term: Term) -> float:
        return self._keywords.rarity(self.frequency(term))

    def _read(self, text: str, language: str) -> Iterator[Term]:
        text = unaccent(text)
        shouting = text.isupper()
        for found in WORD.finditer(text):
            if found[1]:
                yield from self._read_run(found[1], language)
                continue
            written, word = found[2], found[2].lower()
            before = text[max(0, found.start() - 3) : found.start()].rstrip(" \"'«(")
            starts_sentence = not before or before[-1] in ".?!:\n"
            in_japanese = re.search(f"[{UNSPACED}]", text[max(0, found.start() - 1) : found.end() + 1])
            capitalised = written[1:] != word[1:] or (written != word and not starts_sentence)
            stands_out = capitalised and not shouting and written not in ("I", "OK")
            name = bool(in_japanese) or word[-1] in "+#" or stands_out
            spellings = frozenset(stem(word) for stem in self._stemmers)
            # Some languages give a capital to "you". In ours, a stop word with a capital is a name, like `IT`.
            if word in self._stops[language] and (not name or language in self._without_fillers):
                continue
            if word in self._fillers[language] and written != "Go":
                yield Term(word, spellings, _FILLER_WEIGHT, subject=False)
            else:
                yield Term(word, spellings.union(beginning(word, SAME_WORD)), name=name and not word.isdigit())
                for start in beginning(word, RELATED_WORD):
                    yield Term(word, frozenset([start]), _BEGINNING_WEIGHT, subject=False)

    def _read_run(self, run: str, language: str) -> Iterator[Term]:
        for pair in pairs(run):
            only_kana = not re.search(f"[^{HIRAGANA}]", pair)
            yield Term(pair, frozenset([pair]), _FILLER_WEIGHT if only_kana else 0.5, subject=False)
        for word in _SUBJECT_RUN.findall(self._unspaced_fillers[language].sub("\0", run)):
            if word in self._stops.get("ja", ()):
                continue
            is_loanword = bool(re.match(f"[{KATAKANA}]", word))
            for pair in pairs(word):
                if len(pair) == 2 or len(word) == 1:
                    # A loanword is one word however many pairs it has.
                    weight = min(1.0, 3 / len(word)) if is_loanword else 1.0
                    yield Term(word, frozenset([pair]), max(weight, 0.55), name=is_loanword and len(word) > 3)

    def _corrected(self, term: Term) -> Term:
        """A word that the site never uses may be another name for one that it does, or one slip away from it."""
        word = term.word
        if other := _OTHER_NAME.get(word):
            renamed = Term(other, frozenset(stem(other) for stem in self._stemmers), name=True)
            return renamed if self.frequency(renamed) else term
        if not (4 <= len(word) <= 20 and word.isascii() and word.isalpha()):
            return term
        cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
        slips = {left + right[1:2] + right[:1] + right[2:] for left, right in cuts}
        slips |= {left + letter + right for left, right in cuts for letter in string.ascii_lowercase}
        if len(word) > 5:
            slips |= {left + c + right[1:] for left, right in cuts for c in ("", *string.ascii_lowercase)}
        stemmed = {stem(slip): slip for slip in sorted(slips) for stem in self._stemmers}
        stems = [stem for stem in stemmed if len(stem) >= len(word) - 3]
        frequencies = self._keywords.frequencies(stems)
        if not frequencies.any():
            return term
        meant = stemmed[stems[frequencies.argmax()]]
        return replace(term, spellings=frozenset(stem(meant) for stem in self._stemmers), weight=0.7, corrected=True)


def held_words(terms: Sequence[Term], tokens: Set[str]) -> set[str]:
    """The words of `terms` that a text holds, given the text's tokens."""
    pieces: dict[str, list[str]] = {}
    for term in terms:
        pieces.setdefault(term.word, []).extend(term.spellings & tokens)
    return {word for word, found in pieces.items() if found and _is_covered(word, found)}


def _is_covered(word: str, pieces: list[str]) -> bool:
    """Text with no spaces is held when its pairs leave out no character, bar a final long vowel."""
    return not re.match(f"[{UNSPACED}]", word) or set(word.rstrip("ー")) <= set("".join(pieces))


def words_of(terms: Iterable[Term]) -> set[str]:
    return {term.word for term in terms}


def joined(first: Iterable[Term], others: Iterable[Term]) -> list[Term]:
    """Both lists as one. A term that is in both keeps the weight that it has in the first."""
    by_spelling = {term.spellings: term for term in first}
    for term in others:
        by_spelling.setdefault(term.spellings, term)
    return list(by_spelling.values())
