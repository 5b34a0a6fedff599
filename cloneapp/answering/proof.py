"""Finds the lines of a source that bear on an answer, for a visitor who taps its citation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cloneapp.answering.events import Source
from cloneapp.answering.quotes.evidence import quotable, run_together
from cloneapp.answering.quotes.persona_lines import read_facts
from cloneapp.corpus.documents import Document, Passage, passages_of
from cloneapp.corpus.prose import own_paragraphs, own_sentences, shorten
from cloneapp.markup import Kind, read_blocks
from cloneapp.rendering.citations import claims_by_source
from cloneapp.retrieval.query import Term, held_words, words_of
from cloneapp.retrieval.search import Index
from cloneapp.retrieval.terms import tokenize

_SHORT_SECTION_CHARS = 600  # up to this, a section is shown whole
_MOST_CHARS = 900  # of one paragraph, or of the code
_MOST_LINES = 8
_MOST_CLAIMS = 12
_OPENING_LINES = 3
_ENOUGH_WORDS = 2  # shared by a claim and a line
_SHORTEST_CODE_CHARS = 12  # a shorter line, such as a brace, is in any code
_SHORTEST_FIGURE_DIGITS = 2  # a lone digit is in too many lines, and may only number a step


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
        claimed = "\n\n".join(claims.get(number, ()))
        document = documents.get(source.path)
        if not document:
            found.append(Proof(number, source))
        elif document.kind == "persona":
            paragraphs = _persona_lines(document, source, claimed, index)
            found.append(Proof(number, source, language=document.locale, paragraphs=paragraphs))
        else:
            passages = [passage for passage in passages_of(document) if _is_cited(passage, source)]
            passages = passages or passages_of(document)[:1]  # a post that is cited whole may open with a heading
            paragraphs = _section_paragraphs(passages, document.locale, claimed, index)
            code = _code_to_show(passages, answer, paragraphs)
            found.append(Proof(number, source, language=document.locale, paragraphs=paragraphs, code=code))
    return found


def _persona_lines(persona: Document, source: Source, claimed: str, index: Index) -> tuple[str, ...]:
    """The lines that bear on what was claimed, from the cited section or, if none was named, the whole persona."""
    facts = read_facts(persona)
    lines = [fact.text for fact in facts if not source.heading or fact.passage.section.heading == source.heading]
    return tuple(shorten(lines[at], _MOST_CHARS) for at in _bearing_on(claimed, lines, persona.locale, index))


def _section_paragraphs(passages: Sequence[Passage], language: str, claimed: str, index: Index) -> tuple[str, ...]:
    """A short section whole. Of a long one, the sentences that bear on what was claimed, or else its opening."""
    lines = list(dict.fromkeys(line for passage in passages for line in quotable(passage)))
    chosen = list(range(len(lines)))
    if sum(map(len, lines)) > _SHORT_SECTION_CHARS:
        chosen = _bearing_on(claimed, lines, language, index) or chosen[:_OPENING_LINES]
    return _paragraphs(lines, chosen, passages)


def _is_cited(passage: Passage, source: Source) -> bool:
    return passage.url == source.url and passage.section.heading == source.heading


def _bearing_on(claimed: str, lines: Sequence[str], language: str, index: Index) -> list[int]:
    """The positions of the lines that back each sentence of `claimed`, in their own order."""
    tokens = [frozenset(tokenize(line, language)) for line in lines]
    unquoted = claimed.replace("\n>", "\n").lstrip(">")
    chosen: list[int] = []
    # The sentences nearest to a citation are the likeliest to rest on it.
    for sentence in reversed(own_sentences(unquoted)[-_MOST_CLAIMS:]):
        terms = [term for term in index.vocabulary.terms(sentence, language, correct=False) if term.subject]
        chosen += _backing(terms, tokens)
    return sorted(list(dict.fromkeys(chosen))[:_MOST_LINES])


def _backing(terms: Sequence[Term], lines: Sequence[frozenset[str]]) -> list[int]:
    """The position of the line that holds most of a claim's words, then of any that hold enough of the rest."""
    held = [held_words(terms, line) for line in lines]
    unbacked = words_of(terms)
    names_and_figures = words_of(term for term in terms if term.name or _is_figure(term.word))
    chosen: list[int] = []
    while lines and unbacked:
        best = max(range(len(lines)), key=lambda at: (len(held[at] & unbacked), -len(lines[at])))
        shared = held[best] & unbacked
        is_whole_claim = shared == unbacked and not chosen
        # One name or figure is enough, since it is all that a claim in another language can share.
        if len(shared) < _ENOUGH_WORDS and not shared & names_and_figures and not is_whole_claim:
            break
        chosen.append(best)
        unbacked = unbacked - shared
    return chosen


def _is_figure(word: str) -> bool:
    return word.isdigit() and len(word) >= _SHORTEST_FIGURE_DIGITS


def _paragraphs(lines: Sequence[str], chosen: Sequence[int], passages: Sequence[Passage]) -> tuple[str, ...]:
    """The chosen sentences, run together where they follow each other in one paragraph, item or row."""
    written = [paragraph for passage in passages for paragraph in own_paragraphs(passage.text)]
    runs: list[list[str]] = []
    for at in chosen:
        if at - 1 not in chosen or any(paragraph.startswith(lines[at]) for paragraph in written):
            runs.append([])
        runs[-1].append(lines[at])
    return tuple(shorten(run_together(run), _MOST_CHARS) for run in runs)


def _code_to_show(passages: Sequence[Passage], answer: str, paragraphs: Sequence[str]) -> str:
    """The first block of code of which the answer repeats a line, or else the one that the paragraphs lead up to."""
    blocks = [block for passage in passages for block in _code_blocks(passage)]
    for _, code in blocks:
        lines = [line.strip() for line in code.split("\n")]
        if any(len(line) >= _SHORTEST_CODE_CHARS and line in answer for line in lines):
            return shorten(code, _MOST_CHARS)
    for lead_in, code in blocks:
        if paragraphs and lead_in.endswith((":", "：")) and paragraphs[-1].endswith(lead_in):
            return shorten(code, _MOST_CHARS)
    return ""


def _code_blocks(passage: Passage) -> Iterator[tuple[str, str]]:
    """For each block of code, the sentence just above it, if any, and the code without its fences."""
    lines = passage.text.split("\n")
    prose_start = 0
    for block in read_blocks(passage.text):
        if block.kind is not Kind.CODE:
            continue
        above = own_sentences("\n".join(lines[prose_start : block.start]))
        code = [line for line in lines[block.start : block.end] if not (block.fence and block.fence in line)]
        yield above[-1] if above else "", "\n".join(code)
        prose_start = block.end
