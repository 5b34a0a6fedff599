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
_TEXT_IS_KEPT = "Your text is still here."


def unanswered() -> str:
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
    if fault := _fault_in_form() or _publish(wordings):
        return _card("owner/answer_form.html", wordings, fault=fault), 400
    answered = reach.answered_by_latest(wordings, locale, clone().library.index())
    try:
        questions.mark_handled(clone().store, [record.id for wording in answered for record in wording.records])
    except StoreUnavailable:
        fault = "The answer is in use, but the store is unavailable, so the question stays here. Dismiss it later."
    left = [wording for wording in wordings if wording not in answered]
    ids = " ".join(record.id for wording in left for record in wording.records)
    return _card("owner/published.html", left, ids=ids, question=typed("question"), fault=fault)


def dismiss() -> str | Response:
    questions.mark_handled(clone().store, _ids())
    return "" if is_htmx() else redirect(url_for("owner.unanswered"), 303)


def add_golden() -> str:
    if typed("locale") not in corpus().locales or not typed("question"):
        abort(400)
    fault = ""
    try:
        publishing.add_golden(clone().settings, typed("locale"), typed("question"))
    except OSError as error:
        fault = f"data/golden.jsonl cannot be written ({error.strerror})."
    return _card("owner/answered.html", [], question=typed("question"), in_golden=not fault, fault=fault)


def _ids() -> list[str]:
    return typed("ids").split()[: inbox.MOST_READ]


def _wordings() -> list[Wording]:
    """The card's wordings. The form holds only ids, so that nothing but a visitor's own words can be ticked."""
    return inbox.by_wording(questions.with_ids(clone().store, _ids()))


def _fault_in_form() -> str:
    longest_answer = clone().settings.section_chars
    if typed("locale") not in corpus().locales or not typed("question") or not typed("answer"):
        return "Write both the question, in your own words, and the answer."
    if len(typed("question")) > _MAX_QUESTION_CHARS or len(typed("answer")) > longest_answer:
        return f"Keep the question under {_MAX_QUESTION_CHARS} characters and the answer under {longest_answer}."
    return ""


def _publish(wordings: list[Wording]) -> str:
    """Writes the form's answer and its ticked wordings. Returns why it could not, or nothing."""
    ticked = [wording for wording in wordings if wording.id in request.form.getlist("covers")]
    covered = reach.coverable(ticked, typed("locale"), index())
    try:
        publishing.add_answer(clone().settings, typed("locale"), typed("question"), typed("answer"), covered)
    except publishing.AnswerRefused as error:
        return f"{error} {_TEXT_IS_KEPT}"
    except OSError as error:
        return f"content/answers cannot be written ({error.strerror}). {_TEXT_IS_KEPT}"
    return ""


def _card(template: str, wordings: list[Wording], **values: object) -> str:
    """A part of a card for htmx, or else a page around it."""
    from_form = {"ids": typed("ids"), "code": typed("locale"), "most_wordings": _WORDINGS_ON_A_CARD}
    shown = template if is_htmx() else "owner/card.html"
    return render_template(shown, card=template, wordings=wordings, **(from_form | values))
