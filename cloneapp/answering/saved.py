"""Claude's checked answers to the example questions, kept for a week or until the writing or the settings change."""

from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from cloneapp.answering.events import Done, Question
from cloneapp.answering.suggestions import list_examples, list_post_questions
from cloneapp.clone import Clone
from cloneapp.corpus.blog import fingerprint
from cloneapp.resources import read_prompt
from cloneapp.retrieval.search import Index
from cloneapp.store import saved_answers
from cloneapp.store.database import StoreUnavailable

_DONE = TypeAdapter(Done)


def find(clone: Clone, question: Question, index: Index) -> Done | None:
    """Return the saved answer, if a visitor asks an example question that has one."""
    if not clone.model or question.is_from_owner or not _is_example(question, index):
        return None
    with suppress(StoreUnavailable, ValidationError):
        if found := saved_answers.find(clone.store, _key(question), _fingerprint(index)):
            return replace(_DONE.validate_json(found), writer="saved", micros=0)
    return None


def save(clone: Clone, question: Question, index: Index, done: Done) -> None:
    """Save a whole answer, if it opened a conversation with an example question."""
    # By a history, one visitor could steer what all the others are told.
    if question.is_from_owner or question.history or not _is_example(question, index):
        return
    if done.outcome != "answer" or done.cut_short or done.unverified:
        return
    with suppress(StoreUnavailable):
        answer = _DONE.dump_json(done).decode()
        saved_answers.save(clone.store, _key(question), _fingerprint(index), answer, question.conversation)


def _is_example(question: Question, index: Index) -> bool:
    if question.post and question.text in list_post_questions(question.post, index.corpus, question.locale):
        return True
    return question.text in list_examples(index, question.locale)


def _key(question: Question) -> str:
    """Return what an answer is saved under. It names the open post, since "this post" differs on each."""
    if question.post:
        return f"{question.locale}/{fingerprint([question.post.path])}:{question.text}"
    return f"{question.locale}:{question.text}"


def _fingerprint(index: Index) -> str:
    """Return a hash of the writing, followed by one of all else that an answer depends on."""
    corpus = index.corpus
    vectors = sorted((locale, file.model, len(file.matrix)) for locale, file in index.vectors.items())
    prompts = [read_prompt(name) for name in ("rules", "triage", "open_post", "checker")]
    return corpus.fingerprint + fingerprint([corpus.settings.model_dump_json(), vectors, prompts])
