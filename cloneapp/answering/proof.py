"""Finds the lines of a source that bear on an answer, for a visitor who taps its citation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cloneapp.answering.events import Source
from cloneapp.answering.quotes.evidence import quotable, run_together
from cloneapp.answering.quotes.facts import read_facts
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.corpus.prose import own_paragraphs, own_sentences, shorten
from cloneapp.markup import Kind, read_blocks
from cloneapp.rendering.citations import claims_by_source
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize

_SHORT_SECTION = 600  # characters: up to this, a section is shown whole
_LONGEST = 900  # characters, of one paragraph or of the code
_MOST_LINES, _MOST_CLAIMS = 8, 12
_OPENING_LINES = 3
_ENOUGH_WORDS = 2  # shared by a claim and a line
_SHORTEST_CODE = 12  # characters: a shorter line, such as a brace, is in any code


@dataclass(frozen=True)
class Proof:
    """What a source says, as plain text. It has no paragraphs when no line can be shown to bear on the answer."""

    number: int  # as the answer cites it
    source: Source
    language: str = ""
    paragraphs: tuple[str, ...] = ()
    code: str = ""


def proofs(answer: str, sources: Sequence[Source], index: Index, skip: int = 0) -> list[Proof]:
    """A proof for each source after the first `skip`, from the writing as it is now. `answer` has its citations."""
    if not sources:
        return []
    corpus, claims = index.corpus, claims_by_source(answer)
    documents = {document.path: document for document in (*corpus.blog.posts, *corpus.profile.documents)}
    found = []
    for number, source in enumerate(sources[skip:], skip + 1):
        proof = Proof(number, source)
        if document := documents.get(source.path):
            proof = _filled(proof, document, "\n\n".join(claims.get(number, ())), answer, index)
        found.append(proof)
    return found


def _filled(proof: Proof, document: Document, claimed: str, answer: str, index: Index) -> Proof:
    source, proof = proof.source, replace(proof, language=document.locale)
    if document.kind == "persona":
        lines = [fact.text for fact in read_facts(document) if source.heading in ("", fact.passage.section.heading)]
        chosen = _bearing_on(claimed, lines, document.locale, index)
        return replace(proof, paragraphs=tuple(shorten(lines[at], _LONGEST) for at in chosen))

    passages = [passage for passage in passages_of(document) if _is_cited(passage, source)]
    passages = passages or passages_of(document)[:1]  # a post that is cited whole may open with a heading
    lines = list(dict.fromkeys(line for passage in passages for line in quotable(passage)))
    if sum(map(len, lines)) <= _SHORT_SECTION:
        chosen = list(range(len(lines)))
    else:
        chosen = _bearing_on(claimed, lines, document.locale, index) or list(range(len(lines)))[:_OPENING_LINES]
    return replace(proof, paragraphs=_paragraphs(lines, chosen, passages), code=_code_in(passages, answer))


def _is_cited(passage: Passage, source: Source) -> bool:
    return passage.url == source.url and passage.section.heading == source.heading


def _bearing_on(claimed: str, lines: Sequence[str], language: str, index: Index) -> list[int]:
    """The positions of the lines that back each sentence of `claimed`, in their own order."""
    tokens = [frozenset(tokenize(line, language)) for line in lines]
    chosen: list[int] = []
    # The sentences nearest to a citation are the likeliest to rest on it.
    for sentence in reversed(own_sentences(claimed.replace("\n>", "\n").lstrip(">"))[-_MOST_CLAIMS:]):
        terms = [term for term in index.vocabulary.terms(sentence, language, correct=False) if term.subject]
        chosen += _backing(terms, tokens)
    return sorted(list(dict.fromkeys(chosen))[:_MOST_LINES])


def _backing(terms: Sequence[Term], lines: Sequence[frozenset[str]]) -> list[int]:
    """The line that holds most of a claim's words, then any that hold enough of the rest."""
    held = [held_words(terms, line) for line in lines]
    left = words_of(terms)
    telling = words_of(term for term in terms if term.name or term.word.isdigit())  # the same in any language
    chosen: list[int] = []
    while lines and left:
        best = max(range(len(lines)), key=lambda at: (len(held[at] & left), -len(lines[at])))
        shared = held[best] & left
        is_enough_alone = bool(shared & telling) or (shared == left and not chosen)
        if len(shared) < _ENOUGH_WORDS and not is_enough_alone:
            break
        chosen.append(best)
        left = left - shared
    return chosen


def _paragraphs(lines: Sequence[str], chosen: Sequence[int], passages: Sequence[Passage]) -> tuple[str, ...]:
    """The chosen sentences, run together where they follow each other in one paragraph, item or row."""
    written = [paragraph for passage in passages for paragraph in own_paragraphs(passage.text)]
    runs: list[list[str]] = []
    for at in chosen:
        if at - 1 not in chosen or any(paragraph.startswith(lines[at]) for paragraph in written):
            runs.append([])
        runs[-1].append(lines[at])
    return tuple(shorten(run_together(run), _LONGEST) for run in runs)


def _code_in(passages: Sequence[Passage], answer: str) -> str:
    """The first block of code of which the answer repeats a line."""
    for passage in passages:
        lines = passage.text.split("\n")
        for block in read_blocks(passage.text):
            if block.kind is not Kind.CODE:
                continue
            code = [line for line in lines[block.start : block.end] if not (block.fence and block.fence in line)]
            if any(len(line.strip()) >= _SHORTEST_CODE and line.strip() in answer for line in code):
                return shorten("\n".join(code), _LONGEST)
    return ""
