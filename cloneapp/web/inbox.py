"""The owner's inbox: its cards, and previewing, publishing and dismissing from one."""

import math

from flask import abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.reporting import inbox, publishing, reach
from cloneapp.reporting.inbox import Wording
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import clone, corpus, index, is_htmx, typed

_CARDS_ON_A_PAGE = 50
_WORDINGS_ON_A_CARD = 20
_MAX_QUESTION_CHARS = 300


def unanswered() -> str:
    """One page of the inbox's cards."""
    found = inbox.inbox(clone())
    pages = max(math.ceil(len(found.groups) / _CARDS_ON_A_PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), pages)
    groups = found.groups[(page - 1) * _CARDS_ON_A_PAGE : page * _CARDS_ON_A_PAGE]
    return render_template(
        "owner/inbox.html", groups=groups, inbox=found, page=page, pages=pages, most_wordings=_WORDINGS_ON_A_CARD
    )


def preview() -> str:
    """Says beside each wording what it would get if the form were published as it stands."""
    if typed("locale") not in corpus().locales:
        abort(400)
    wordings = _wordings()
    reached = reach.preview(
        question=typed("question")[:_MAX_QUESTION_CHARS],
        answer=typed("answer")[: clone().settings.section_chars],
        wordings=wordings[:_WORDINGS_ON_A_CARD],
        ticked=request.form.getlist("covers"),
        locale=typed("locale"),
        index=index(),
    )
    return _card("owner/preview.html" if is_htmx() else "owner/answer_form.html", wordings, reached=reached)


def answer() -> str | tuple[str, int]:
    """Publishes an answer under the question as the owner typed it. Only the wordings that get it leave the inbox."""
    locale = typed("locale")
    wordings = _wordings()
    try:
        _publish(wordings)
    except publishing.AnswerRefused as error:
        return _card("owner/answer_form.html", wordings, fault=f"{error} Your text is still here."), 400
    fault = ""
    answered = reach.answered_by_latest(wordings, locale, clone().library.index())
    try:
        questions.mark_handled(clone().store, [record.id for wording in answered for record in wording.records])
    except StoreUnavailable:
        fault = "The answer is in use, but the store is unavailable, so the question stays here. Dismiss it later."
    left = [wording for wording in wordings if wording not in answered]
    ids = " ".join(record.id for wording in left for record in wording.records)
    return _card("owner/published.html", left, ids=ids, question=typed("question"), fault=fault)


def dismiss() -> str | Response:
    """Takes a card's questions out of the inbox, unanswered."""
    questions.mark_handled(clone().store, _ids())
    return "" if is_htmx() else redirect(url_for("owner.unanswered"), 303)


def add_golden() -> str:
    """Adds a question that was just answered to those that `cloneapp eval` asks."""
    if typed("locale") not in corpus().locales or not typed("question"):
        abort(400)
    fault = ""
    try:
        publishing.add_golden(clone().settings, typed("locale"), typed("question"))
    except OSError as error:
        fault = f"data/golden.jsonl cannot be written ({error.strerror})."
    return _card("owner/answered.html", wordings=[], question=typed("question"), in_golden=not fault, fault=fault)


def _ids() -> list[str]:
    """The ids of the questions on the card that was sent."""
    return typed("ids").split()[: inbox.MOST_READ]


def _wordings() -> list[Wording]:
    """The card's wordings. The form holds only ids, so that nothing but a visitor's own words can be ticked."""
    return inbox.by_wording(questions.with_ids(clone().store, _ids()))


def _publish(wordings: list[Wording]) -> None:
    """Writes the form's answer and its ticked wordings. Raises AnswerRefused, with the reason for the owner."""
    settings = clone().settings
    locale, question, text = typed("locale"), typed("question"), typed("answer")
    if locale not in corpus().locales or not question or not text:
        raise publishing.AnswerRefused("Write both the question, in your own words, and the answer.")
    if len(question) > _MAX_QUESTION_CHARS or len(text) > settings.section_chars:
        raise publishing.AnswerRefused(
            f"Keep the question under {_MAX_QUESTION_CHARS} characters and the answer under {settings.section_chars}."
        )
    ticked = [wording for wording in wordings if wording.id in request.form.getlist("covers")]
    try:
        publishing.add_answer(settings, locale, question, text, reach.coverable(ticked, locale, index()))
    except OSError as error:
        raise publishing.AnswerRefused(f"content/answers cannot be written ({error.strerror}).") from None


def _card(template: str, wordings: list[Wording], **values: object) -> str:
    """A part of a card for htmx, or else a page around it."""
    from_form = {"ids": typed("ids"), "code": typed("locale"), "most_wordings": _WORDINGS_ON_A_CARD}
    shown = template if is_htmx() else "owner/card.html"
    return render_template(shown, card=template, wordings=wordings, **(from_form | values))
