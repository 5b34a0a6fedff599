"""`/owner`: the overview, conversations, inbox and leads."""

import csv
import io
import re
import time

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.reporting import inbox, overview
from cloneapp.store import leads, questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web import login
from cloneapp.web.context import clone, corpus, is_htmx, typed

blueprint = Blueprint("owner", __name__, url_prefix="/owner")
blueprint.before_request(login.require_owner)
blueprint.add_url_rule("/login", view_func=login.sign_in, methods=["GET", "POST"])
blueprint.add_url_rule("/logout", view_func=login.sign_out, methods=["POST"])
_PAGE_SIZE = 50


@blueprint.after_request
def _keep_private(response: Response) -> Response:
    response.headers.update({"X-Robots-Tag": "noindex, nofollow", "Cache-Control": "no-store"})
    return response


@blueprint.app_template_filter()
def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(at))


@blueprint.get("", strict_slashes=False)
def home() -> str:
    return render_template("owner/overview.html", overview=overview.overview(clone()), outcomes=overview.OUTCOMES)


@blueprint.get("/conversations")
def conversations() -> str:
    page = min(max(request.args.get("page", 1, type=int), 1), 100_000)
    words, outcome = (request.args.get(name, "").replace("\0", "") for name in ("q", "outcome"))
    found = questions.search(clone().store, words, outcome, _PAGE_SIZE + 1, (page - 1) * _PAGE_SIZE)
    template = "owner/questions.html" if is_htmx() else "owner/conversations.html"
    more = len(found) > _PAGE_SIZE
    return render_template(template, records=found[:_PAGE_SIZE], page=page, has_more=more, outcomes=overview.OUTCOMES)


@blueprint.get("/conversations/<conversation_id>")
def conversation(conversation_id: str) -> str:
    records = questions.conversation(clone().store, conversation_id) or abort(404)
    return render_template("owner/conversation.html", records=records)


@blueprint.post("/conversations/<conversation_id>/delete")
def delete_conversation(conversation_id: str) -> Response:
    questions.delete_conversation(clone().store, conversation_id)
    return redirect(url_for("owner.conversations"), 303)


@blueprint.get("/inbox")
def unanswered() -> str:
    return render_template("owner/inbox.html", groups=inbox.inbox(clone())[:_PAGE_SIZE])


@blueprint.post("/inbox")
def answer() -> str | tuple[str, int]:
    """The question is saved only as the owner types it: a visitor's words never become theirs unread."""
    site, question, text, locale = clone(), typed("question"), typed("answer"), typed("locale")
    fault = ""
    if locale not in corpus().locales or not question or not text:
        fault = "Write both the question, in your own words, and the answer."
    elif len(question) > 300 or len(text) > site.settings.section_chars:
        fault = f"Keep the question under 300 characters and the answer under {site.settings.section_chars}."
    else:
        try:
            inbox.add_answer(site.settings, locale, question, text)
        except inbox.AnswerRefused as error:
            fault = f"{error} Your text is still here."
        except OSError as error:
            fault = f"content/answers cannot be written ({error.strerror}). Your text is still here."
    if fault:
        return _card("owner/answer_form.html", fault=fault, ids=typed("ids"), code=locale), 400
    try:
        questions.mark_handled(site.store, typed("ids").split())
    except StoreUnavailable:
        fault = "The answer is in use, but the store is unavailable, so the question stays here. Dismiss it later."
    return _card("owner/answered.html", question=question, code=locale, fault=fault)


@blueprint.post("/inbox/dismiss")
def dismiss() -> str | Response:
    questions.mark_handled(clone().store, typed("ids").split())
    return "" if is_htmx() else redirect(url_for("owner.unanswered"), 303)


@blueprint.post("/golden")
def add_golden() -> str:
    if typed("locale") not in corpus().locales or not typed("question"):
        abort(400)
    fault = ""
    try:
        inbox.add_golden(clone().settings, typed("locale"), typed("question"))
    except OSError as error:
        fault = f"data/golden.jsonl cannot be written ({error.strerror})."
    return _card(
        "owner/answered.html", question=typed("question"), code=typed("locale"), in_golden=not fault, fault=fault
    )


def _card(template: str, **values: object) -> str:
    return render_template(template if is_htmx() else "owner/card.html", card=template, **values)


@blueprint.get("/leads")
def lead_list() -> str:
    return render_template("owner/leads.html", leads=leads.everyone(clone().store))


@blueprint.post("/leads/<lead_id>/delete")
def delete_lead(lead_id: str) -> Response:
    leads.remove(clone().store, lead_id)
    return redirect(url_for("owner.lead_list"), 303)


@blueprint.get("/leads.csv")
def export_leads() -> Response:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(["received", "name", "email", "message", "locale", "conversation"])
    for lead in leads.everyone(clone().store):
        writer.writerow(
            map(_inert, (moment(lead.at), lead.name, lead.email, lead.message, lead.locale, lead.conversation))
        )
    # The byte order mark is how Excel learns that the file is UTF-8.
    download = {"Content-Disposition": "attachment; filename=leads.csv"}
    return Response(sheet.getvalue().encode("utf-8-sig"), mimetype="text/csv", headers=download)


def _inert(cell: str) -> str:
    """A spreadsheet that splits at semicolons, tabs or line ends starts a cell there too."""
    return re.sub(r"""(^|[;\t\n])(?=[ "]*+[=+\-@＝＋－＠])""", r"\1'", cell)
