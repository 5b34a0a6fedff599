"""Saves and withdraws written answers, and finds what a new one might contradict."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from cloneapp.answering.card import make_card
from cloneapp.answering.examples import rank_topics
from cloneapp.answering.passages import weigh_terms
from cloneapp.answering.persona_lines import Fact
from cloneapp.answering.reading import Reading
from cloneapp.answering.subjects import find_answers_on_subject
from cloneapp.answering.topics import find_facts
from cloneapp.answering.wording import find_search_terms
from cloneapp.background import offload
from cloneapp.corpus import headers
from cloneapp.corpus.answers import Answer, identify_question
from cloneapp.corpus.profile import explain_left_out
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.identify import score_languages
from cloneapp.owner import decisions
from cloneapp.owner.answer_files import Draft, Unwritable, put_answer, read_draft, remove_answer
from cloneapp.owner.editing import Conflict, Edit, NotSaved, SiteFile, change_files, compute_version, read_file
from cloneapp.retrieval.search import Index
from cloneapp.settings import Settings

_Result = TypeVar("_Result")
MAX_QUESTION_CHARS = 300
_MOST_WORDINGS = 200
_TELLING_LETTERS = 10  # with fewer, as in "Yes." or "£650", an answer does not show its language
_DEFAULT_ODDS = 2  # a list of names is in no language, and stays in the site's
_MOST_NEAREST = 3
_COMPARED_CHARS = 400
_SURE_TOPIC = 0.65  # likeness to a topic's example questions


@dataclass(frozen=True)
class Stored:
    """A written answer, and where it is."""

    answer: Answer
    locale: str
    path: str
    url: str

    @property
    def version(self) -> str:
        return compute_version(repr(self.answer))


@dataclass(frozen=True)
class Nearest:
    """What the owner has already written on the subject of a draft."""

    replaced: Stored | None  # the answer to the same question
    answers: list[Stored]
    lines: list[Fact]  # of the persona


def list_answers(corpus: Corpus) -> list[Stored]:
    """Return every written answer, the latest of each file first."""
    return [
        Stored(answer, passage.document.locale, passage.document.path, passage.url)
        for passage, answer in reversed(list(corpus.profile.answers.items()))
    ]


def find_answer(corpus: Corpus, key: str, locale: str = "") -> Stored | None:
    """Return the answer with this id: in this language, if one is given."""
    return next((one for one in list_answers(corpus) if one.answer.id == key and locale in ("", one.locale)), None)


def find_answer_to(corpus: Corpus, question: str) -> Stored | None:
    """Return the answer whose own question this is, or one of its other wordings."""
    key = identify_question(question)
    covering = (one for one in list_answers(corpus) if key in map(identify_question, one.answer.wordings))
    return find_answer(corpus, key) or next(covering, None)


def is_saved(corpus: Corpus, draft: Draft) -> bool:
    """Tell whether a draft already stands in a file, as after a form that was sent twice."""
    stored = find_answer(corpus, draft.id)
    return stored is not None and open_answer(corpus.settings, stored) == draft


def open_answer(settings: Settings, stored: Stored) -> Draft:
    """Return an answer as it stands in its file, to edit. Raise NotSaved."""
    draft = _work_on(read_file(settings, stored.path), partial(read_draft, key=stored.answer.id))
    if not draft:
        raise NotSaved(f"That answer is no longer in {stored.path}.")
    return draft


def choose_language(draft: Draft, corpus: Corpus) -> str:
    """Return the language that the owner answered in, whichever one they were asked in."""
    is_telling = len(re.findall(r"[^\W\d_]", draft.text)) >= _TELLING_LETTERS
    default = corpus.settings.default_locale
    likelihoods = score_languages(draft.text if is_telling else f"{draft.question} {draft.text}")
    if default not in likelihoods:  # the identifier would name one of its neighbours
        return default
    return max(corpus.locales, key=lambda code: likelihoods.get(code, 0) * (_DEFAULT_ODDS if code == default else 1))


def save_answer(corpus: Corpus, draft: Draft, locale: str, edited: Stored | None = None) -> None:
    """Save an answer in place of the one that was edited, and of any other to its question. Raise NotSaved.

    It takes over the wordings of those others. A question that has an answer is no longer declined.
    """
    settings, key = corpus.settings, draft.id
    _check_draft(draft, max(settings.section_chars, len(open_answer(settings, edited).text) if edited else 0))
    # An answer in another language to a question such as "Python?" is a translation, unless this one is new.
    same = [one for one in list_answers(corpus) if one.answer.id == key and one != edited]
    same = [one for one in same if not edited or one.locale == locale]
    draft = replace(draft, wordings=(*(text for one in same for text in one.answer.wordings), *draft.wordings))
    replaced = [*filter(None, [edited]), *same]
    path = next((one.path for one in replaced if one.locale == locale), name_answers_file(locale))
    edits = [plan_answer(settings, path, draft, edited.answer.id if edited and edited.path == path else "")]
    edits += [_plan_removal(settings, one) for one in {one.path: one for one in replaced if one.path != path}.values()]
    edits += decisions.plan_undeclining(corpus, [draft.question, *draft.wordings])
    change_files(settings, "Replaced an answer" if replaced else "Saved an answer", *edits)


def withdraw_answer(settings: Settings, stored: Stored) -> None:
    """Remove an answer from its file, with its other wordings. Raise NotSaved."""
    change_files(settings, "Withdrew an answer", _plan_removal(settings, stored))


def set_discretion(settings: Settings, stored: Stored, *, is_unlisted: bool) -> None:
    """Put an answer on the page, or have it told only when asked. Raise NotSaved."""
    draft = replace(open_answer(settings, stored), is_unlisted=is_unlisted)
    summary = "Took an answer off your page" if is_unlisted else "Put an answer on your page"
    change_files(settings, summary, plan_answer(settings, stored.path, draft, stored.answer.id))


def read_version(settings: Settings, stored: Stored | None) -> str:
    """Return the version of all that an answer's form holds, with the comments that the clone does not read."""
    return compute_version(repr(open_answer(settings, stored)) if stored else None)


def check_version(stored: Stored | None, current: str, opened_at: str) -> None:
    """Raise Conflict unless an answer is as it was when its form was opened."""
    if opened_at != current:
        shown = f"{stored.answer.question}\n\n{stored.answer.text}" if stored else "(It has been withdrawn.)"
        raise Conflict("this answer", shown, current)


def name_answers_file(locale: str) -> str:
    return f"content/answers/{locale}.md"


def plan_answer(settings: Settings, path: str, draft: Draft, in_place_of: str = "") -> Edit:
    """Return the edit that puts an answer in a file. Raise NotSaved if the clone would not read it there."""
    file = read_file(settings, path)
    written = _work_on(file, partial(put_answer, draft=draft, in_place_of=in_place_of))
    if explain_left_out("answer", *headers.parse(written, bare=False), settings):
        raise NotSaved(f"Not saved in {path}. The file's header keeps it from the clone. Remove that flag.")
    return Edit(path, written, file.version)


def find_nearest(draft: Draft, locale: str, index: Index, edited: Stored | None = None) -> Nearest:
    """Return the answers and the persona's lines that are nearest to a draft's question, then to its text."""
    stored = {one.url + one.answer.id: one for one in list_answers(index.corpus)}
    answers: list[Stored] = []
    lines: list[Fact] = []
    for text in filter(None, (draft.question[:MAX_QUESTION_CHARS], draft.text[:_COMPARED_CHARS])):
        near = find_answers_on_subject(text, locale, index)[:_MOST_NEAREST]
        answers += [stored[passage.url + index.corpus.profile.answers[passage].id] for passage in near]
        lines += _find_related_lines(text, locale, index)
    replaced = next((one for one in stored.values() if one.answer.id == draft.id and one != edited), None)
    others = [one for one in dict.fromkeys(answers) if one not in (edited, replaced)]
    return Nearest(replaced, others[: _MOST_NEAREST + 1], list(dict.fromkeys(lines)))


def add_golden(settings: Settings, locale: str, question: str) -> None:
    """Add a question to those that `cloneapp eval` asks. Raise NotSaved."""
    expect = [name_answers_file(locale)]
    case = {"question": " ".join(question.split()), "locale": locale, "kind": "inbox", "expect": expect}
    file = read_file(settings, "data/golden.jsonl")
    lines = dict.fromkeys([*file.text.splitlines(), json.dumps(case, ensure_ascii=False)])
    change_files(settings, "Added an evaluation question", Edit(file.name, "\n".join(lines) + "\n", file.version))


def _check_draft(draft: Draft, most_chars: int) -> None:
    if not draft.question or not draft.text:
        raise NotSaved("Write both the question, in your own words, and the answer.")
    if len(draft.text) > most_chars or any(
        len(text) > MAX_QUESTION_CHARS for text in (draft.question, *draft.wordings)
    ):
        raise NotSaved(f"Keep each question under {MAX_QUESTION_CHARS} characters, and the answer under {most_chars}.")
    if len(draft.wordings) > _MOST_WORDINGS:
        raise NotSaved(f"Keep to {_MOST_WORDINGS} other wordings.")


def _plan_removal(settings: Settings, stored: Stored) -> Edit:
    file = read_file(settings, stored.path)
    written = _work_on(file, partial(remove_answer, key=stored.answer.id))
    return Edit(file.name, written if written.strip() else None, file.version)


def _work_on(file: SiteFile, work: Callable[[str], _Result]) -> _Result:
    try:
        return offload(lambda: work(file.text))
    except Unwritable as error:
        raise NotSaved(f"Not saved in {file.name}. {error}") from None


def _find_related_lines(text: str, locale: str, index: Index) -> list[Fact]:
    """Return the nearest lines that are on the text's topic or share a word of its subject. Nearness alone is noise."""
    terms = tuple(find_search_terms(text, locale, index))
    card = make_card(Reading("ok", "experience", locale, locale, text, terms), index)
    subject = [term for term in terms if term.subject]
    topics = [topic for topic, likeness in rank_topics(text, index).items() if likeness >= _SURE_TOPIC]
    on_topic = find_facts(topics[0], locale, index) if topics else ()
    return [
        fact
        for fact in (card.ranked if card else ())
        if fact in on_topic or weigh_terms(fact.text, fact.passage.document.locale, subject, index)
    ][:_MOST_NEAREST]
