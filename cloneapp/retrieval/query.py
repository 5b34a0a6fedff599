"""Turns a question into weighted terms, and tells its subject from the words that only ask."""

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
    load_stemmer,
    make_prefix_terms,
    pairs,
)

MAX_TERMS = 160
_MAX_CORRECTIONS = 3
_FILLER_WEIGHT = 0.3
_BEGINNING_WEIGHT = 0.5
_PAIR_WEIGHT = 0.5  # of any two characters of a text with no spaces
_LEAST_SUBJECT_PAIR_WEIGHT = 0.55  # so that a pair in a subject word outweighs the same pair as any two characters
_CORRECTED_WEIGHT = 0.7
_SAME_NAMES = (
    ("kubernetes", "k8s"), ("javascript", "js"), ("typescript", "ts"), ("golang", "go"), ("rails", "ror"),
    ("nodejs", "node"), ("reactjs", "react"), ("vuejs", "vue"),
)  # fmt: skip
_OTHER_NAME = {one: other for pair in _SAME_NAMES for one, other in (pair, pair[::-1])}
_SUBJECT_RUN = re.compile(f"[{KANJI}]+|[{KATAKANA}]{{2,}}|[^{KANJI}{KATAKANA}{HIRAGANA}\0]+")


@dataclass(frozen=True, slots=True)
class Term:
    """One thing to look for in a passage, and how much it counts."""

    word: str  # the word, or the Japanese run, that the term comes from
    spellings: frozenset[str]  # its stem in each of the site's languages
    weight: float = 1.0
    subject: bool = True  # False for "experience", "written" and particles
    name: bool = False  # written like a name: `Kafka`, `AWS`, `C++`
    corrected: bool = False


def _compile_unspaced_pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that matches those of `words` that are in a script with no spaces, longest first."""
    unspaced = sorted((word for word in words if re.match(f"[{UNSPACED}]", word)), key=lambda word: (-len(word), word))
    return re.compile("|".join(map(re.escape, unspaced)) or "(?!)")


class Vocabulary:
    """Reads questions, given the site's word lists and the terms that it holds."""

    def __init__(self, locales: Mapping[str, Locale], languages: Iterable[str], keywords: Keywords) -> None:
        self._keywords = keywords
        self._stemmers = list({load_stemmer(language) for language in {*languages, "en"}})
        self._stops = {code: set(fold(locale.stop_words).split()) for code, locale in locales.items()}
        self._fillers = {code: set(fold(locale.filler_words).split()) for code, locale in locales.items()}
        self._without_fillers = {code for code, words in self._fillers.items() if not words}
        fillers = set().union(*self._fillers.values())
        self._unspaced_fillers = {
            code: _compile_unspaced_pattern(fillers | self._stops[code] if code in self._without_fillers else fillers)
            for code in locales
        }

    def guess_language(self, text: str, otherwise: str) -> str:
        """Return the locale with the most stop words and fillers in the text, or `otherwise` for a tie or none."""
        words = [word for _, word in WORD.findall(fold(text)) if len(word) > 1]
        counts = {
            code: sum(word in self._stops[code] or word in self._fillers[code] for word in words)
            for code in self._stops
        }
        best = max(counts, key=lambda code: (counts[code], code == otherwise))
        return best if counts[best] else otherwise

    def terms(self, text: str, locale: str, *, correct: bool = True) -> list[Term]:
        """Return the text's distinct terms, its subject first. With `correct`, respell a few that the site lacks."""
        found: dict[frozenset[str], Term] = {}
        for term in self._read(text, self.guess_language(text, locale)):
            if term.spellings not in found or found[term.spellings].weight < term.weight:
                found[term.spellings] = term
        terms = sorted(found.values(), key=lambda term: not term.subject)[:MAX_TERMS]
        if not correct:
            return terms
        unknown = [term for term in terms if term.subject and not self.frequency(term)][:_MAX_CORRECTIONS]
        return [self._correct(term) if term in unknown else term for term in terms]

    def frequency(self, term: Term) -> int:
        """Return how many passages hold the term's commonest spelling."""
        return int(self._keywords.frequencies(list(term.spellings)).max())

    def rarity(self, term: Term) -> float:
        """Return BM25's weight for the term: the fewer passages hold it, the higher."""
        return self._keywords.rarity(self.frequency(term))

    def _stem(self, word: str) -> frozenset[str]:
        """Return the word's stem in each of the site's languages."""
        return frozenset(stem(word) for stem in self._stemmers)

    def _read(self, text: str, language: str) -> Iterator[Term]:
        text = unaccent(text)
        is_all_capitals = text.isupper()
        for found in WORD.finditer(text):
            run, written = found.groups()
            if run:
                yield from self._read_run(run, language)
            else:
                yield from self._read_word(written, language, is_name=_is_written_as_name(found, is_all_capitals))

    def _read_word(self, written: str, language: str, *, is_name: bool) -> Iterator[Term]:
        word = written.lower()
        # Some languages give a capital to "you". In ours, a stop word with a capital is a name, like `IT`.
        if word in self._stops[language] and (not is_name or language in self._without_fillers):
            return
        spellings = self._stem(word)
        if word in self._fillers[language] and written != "Go":
            yield Term(word, spellings, _FILLER_WEIGHT, subject=False)
            return
        yield Term(word, spellings.union(make_prefix_terms(word, SAME_WORD)), name=is_name and not word.isdigit())
        for start in make_prefix_terms(word, RELATED_WORD):
            yield Term(word, frozenset([start]), _BEGINNING_WEIGHT, subject=False)

    def _read_run(self, run: str, language: str) -> Iterator[Term]:
        """Yield every character pair of a text with no spaces, then the pairs of its possible subject words."""
        for pair in pairs(run):
            only_kana = not re.search(f"[^{HIRAGANA}]", pair)
            yield Term(pair, frozenset([pair]), _FILLER_WEIGHT if only_kana else _PAIR_WEIGHT, subject=False)
        for word in _SUBJECT_RUN.findall(self._unspaced_fillers[language].sub("\0", run)):
            if word in self._stops.get("ja", ()):
                continue
            is_loanword = bool(re.match(f"[{KATAKANA}]", word))
            weight = 1.0
            if is_loanword:  # it is one word, however many pairs it has
                weight = max(min(1.0, 3 / len(word)), _LEAST_SUBJECT_PAIR_WEIGHT)
            for pair in pairs(word):
                if len(pair) == 2 or len(word) == 1:
                    yield Term(word, frozenset([pair]), weight, name=is_loanword and len(word) > 3)

    def _correct(self, term: Term) -> Term:
        """Replace a word that the site never uses with an alias that it does use, or with a word one typo away."""
        word = term.word
        if other := _OTHER_NAME.get(word):
            renamed = Term(other, self._stem(other), name=True)
            return renamed if self.frequency(renamed) else term
        if not (4 <= len(word) <= 20 and word.isascii() and word.isalpha()):
            return term
        stemmed = {stem(typo): typo for typo in sorted(_list_typos(word)) for stem in self._stemmers}
        stems = [stem for stem in stemmed if len(stem) >= len(word) - 3]
        frequencies = self._keywords.frequencies(stems)
        if not frequencies.any():
            return term
        meant = stemmed[stems[frequencies.argmax()]]
        return replace(term, spellings=self._stem(meant), weight=_CORRECTED_WEIGHT, corrected=True)


def _is_written_as_name(found: re.Match[str], is_all_capitals: bool) -> bool:
    """Return whether a word touches Japanese text, ends like `C++`, or has a capital that nothing else explains."""
    text, written, word = found.string, found[0], found[0].lower()
    with_neighbours = text[max(0, found.start() - 1) : found.end() + 1]
    if re.search(f"[{UNSPACED}]", with_neighbours) or word[-1] in "+#":
        return True
    if is_all_capitals or written in ("I", "OK"):
        return False
    before = text[max(0, found.start() - 3) : found.start()].rstrip(" \"'«(")
    starts_sentence = not before or before[-1] in ".?!:\n"
    return written[1:] != word[1:] or (written != word and not starts_sentence)


def _list_typos(word: str) -> set[str]:
    """Return the word with two letters swapped or one added, and a long word also with one dropped or changed."""
    typos = set()
    for at in range(1, len(word) + 1):  # the first letter is trusted
        left, right = word[:at], word[at:]
        typos.add(left + right[1:2] + right[:1] + right[2:])
        typos.update(left + letter + right for letter in string.ascii_lowercase)
        if len(word) > 5:
            typos.update(left + letter + right[1:] for letter in ("", *string.ascii_lowercase))
    return typos


def find_held_words(terms: Sequence[Term], tokens: Set[str]) -> set[str]:
    """Return the words of `terms` that a text holds, given the text's tokens."""
    pieces: dict[str, list[str]] = {}
    for term in terms:
        pieces.setdefault(term.word, []).extend(term.spellings & tokens)
    return {word for word, found in pieces.items() if found and _is_covered(word, found)}


def _is_covered(word: str, pieces: list[str]) -> bool:
    """Return whether `pieces` make up the word. With no spaces, only a final long vowel may be left out."""
    return not re.match(f"[{UNSPACED}]", word) or set(word.rstrip("ー")) <= set("".join(pieces))


def collect_words(terms: Iterable[Term]) -> set[str]:
    """Return the words that the terms come from."""
    return {term.word for term in terms}


def joined(first: Iterable[Term], others: Iterable[Term]) -> list[Term]:
    """Merge two lists of terms. A term that is in both keeps the weight that it has in the first."""
    by_spelling = {term.spellings: term for term in first}
    for term in others:
        by_spelling.setdefault(term.spellings, term)
    return list(by_spelling.values())
