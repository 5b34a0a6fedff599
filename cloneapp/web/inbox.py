"""The owner's inbox: its cards, and answering, declining and dismissing from one."""

import math

from flask import abort, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.owner import answers, decisions, inbox, reach
from cloneapp.owner.editing import NotSaved
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.answers import choose_locale, mark_answered, posted_ids, posted_wordings, read_form
from cloneapp.web.context import clone, corpus, index, is_htmx, typed
from cloneapp.web.studio import redirect_page

_CARDS_ON_A_PAGE = 50


def unanswered() -> str:
    """Show one page of the inbox's cards."""
    found = inbox.inbox(clone())
    pages = max(math.ceil(len(found.groups) / _CARDS_ON_A_PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), pages)
    groups = found.groups[(page - 1) * _CARDS_ON_A_PAGE : page * _CARDS_ON_A_PAGE]
    return render_template("owner/inbox.html", groups=groups, inbox=found, page=page, pages=pages)


def answer() -> str:
    """Save an answer under the question as the owner typed it. Only the wordings that get it leave the inbox."""
    wordings = posted_wordings()
    draft = read_form(wordings)
    locale, fault = choose_locale(draft), ""
    answers.save_answer(corpus(), draft, locale)
    try:
        mark_answered(wordings, draft)
    except StoreUnavailable:
        fault = "The answer is in use, but the store is unavailable, so the question stays here. Dismiss it later."
    answered = reach.list_answered(wordings, draft.id, clone().library.index())
    left = [wording for wording in wordings if wording not in answered]
    ids = " ".join(record.id for wording in left for record in wording.records)
    ticked = request.form.getlist("covers")
    saved = {"draft": draft, "code": locale, "answered": answered, "fault": fault}
    return _card("owner/published.html", wordings=left, ids=ids, ticked=ticked, **saved)


def decline() -> Response:
    """Give the fixed reply to a card's ticked wordings or, with none ticked, to the one that heads it."""
    wordings = posted_wordings()
    chosen = [wording for wording in wordings if wording.id in request.form.getlist("covers")] or wordings[:1]
    if not (texts := reach.coverable(chosen, index())):
        raise NotSaved("That wording is too long, or is not taken as a question. Dismiss it instead.")
    locale = chosen[0].records[0].locale
    decisions.decline(clone().settings, locale if locale in corpus().locales else corpus().written_locales[0], texts)
    if request.args.get("back") == "interview":
        return redirect_page(url_for("owner.interview", lang=request.args.get("lang"), at=request.args.get("at")))
    return redirect_page(url_for("owner.unanswered"))


def dismiss() -> str:
    """Take a card's questions out of the inbox, unanswered. The card stays on the page, with its Undo."""
    questions.mark_handled(clone().store, posted_ids())
    return _card("owner/teach/dismiss.html", ids=typed("ids"), is_dismissed=True)


def restore() -> str | Response:
    questions.mark_handled(clone().store, posted_ids(), handled=False)
    return _card("owner/teach/dismiss.html") if is_htmx() else redirect_page(url_for("owner.unanswered"))


def add_golden() -> str:
    """Add a question that was just answered to those that `cloneapp eval` asks."""
    draft = read_form()
    if typed("locale") not in corpus().locales or not draft.question:
        abort(400)
    answers.add_golden(clone().settings, typed("locale"), draft.question)
    return _card("owner/answered.html", draft=draft, code=typed("locale"), in_golden=True)


def _card(template: str, **values: object) -> str:
    """Render a part of a card for htmx, or else a page around it."""
    return render_template(template if is_htmx() else "owner/card.html", card=template, **values)
