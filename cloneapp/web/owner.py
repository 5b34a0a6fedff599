"""`/owner`: its routes, and the pages of the overview, conversations and leads."""

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from werkzeug.wrappers import Response

from cloneapp.clone import Clone
from cloneapp.owner import overview
from cloneapp.owner.editing import NotSaved, erase_expired_copy, undo_key
from cloneapp.owner.exports import format_leads_csv, utc_time
from cloneapp.owner.sign_in import check_address
from cloneapp.owner.uploads import MAX_UPLOAD_MB
from cloneapp.store import leads, questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web import errors, login, owner_profile, owner_setup, owner_sources, studio, teaching
from cloneapp.web.context import clone, is_htmx

_PAGE_SIZE = 50
_LAST_PAGE = 100_000

blueprint = Blueprint("owner", __name__, url_prefix="/owner")
blueprint.before_request(login.require_owner)
blueprint.add_app_template_filter(utc_time)
blueprint.add_url_rule("/login", view_func=login.sign_in, methods=["GET", "POST"])
blueprint.add_url_rule("/login/send", view_func=login.send_link, methods=["POST"])
blueprint.add_url_rule("/logout", view_func=login.sign_out, methods=["POST"])
blueprint.add_url_rule("/undo", view_func=studio.show_undo)
blueprint.add_url_rule("/undo", view_func=studio.undo, methods=["POST"])
blueprint.add_app_template_global(studio.last_change)
blueprint.register_error_handler(NotSaved, studio.explain_not_saved)
for part in (owner_setup, owner_profile, owner_sources, teaching):
    part.add_routes(blueprint)


@blueprint.record_once
def _init_app(state: BlueprintSetupState) -> None:
    site: Clone = state.app.extensions["cloneapp"]
    check_address(site)
    site.chores.append(lambda: erase_expired_copy(site.settings))
    state.app.jinja_env.globals["max_upload_mb"] = MAX_UPLOAD_MB


@blueprint.teardown_request
def _forget_undo_key(_: BaseException | None) -> None:
    undo_key.set(None)


@blueprint.errorhandler(413)
def _explain_size(_: Exception) -> Response:
    message = login.TOO_LARGE if "csrf" in g else login.SIGNED_OUT
    if is_htmx():
        return studio.refuse(message, 413)
    return errors.respond(errors.TurnedAway(413, f"{message} Go back to find what you typed."))


@blueprint.errorhandler(StoreUnavailable)
def _explain_outage(_: StoreUnavailable) -> Response:
    return studio.refuse("The database cannot be reached, or its disk is full. Try again in a moment.", 503)


@blueprint.after_request
def _add_headers(response: Response) -> Response:
    response.headers.update({"X-Robots-Tag": "noindex, nofollow", "Cache-Control": "no-store"})
    if is_htmx() and "csrf" in g:  # a page that was loaded in an earlier session can then keep what was typed
        response.headers["X-CSRF-Token"] = g.csrf
    return response


@blueprint.get("", strict_slashes=False)
def home() -> str:
    return render_template("owner/overview.html", overview=overview.overview(clone()), outcomes=overview.OUTCOMES)


@blueprint.get("/conversations")
def conversations() -> str:
    """Show one page of the questions that match the search, or only their list for htmx."""
    page = min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
    words = request.args.get("q", "").replace("\0", "")
    outcome = request.args.get("outcome", "").replace("\0", "")
    found = questions.search(clone().store, words, outcome, limit=_PAGE_SIZE + 1, offset=(page - 1) * _PAGE_SIZE)
    template = "owner/questions.html" if is_htmx() else "owner/conversations.html"
    more = len(found) > _PAGE_SIZE
    return render_template(template, records=found[:_PAGE_SIZE], page=page, has_more=more, outcomes=overview.OUTCOMES)


@blueprint.get("/conversations/<conversation_id>")
def conversation(conversation_id: str) -> str | tuple[str, int]:
    if records := questions.list_conversation(clone().store, conversation_id):
        return render_template("owner/conversation.html", records=records)
    return render_template("owner/deleted.html"), 404


@blueprint.post("/conversations/<conversation_id>/delete")
def delete_conversation(conversation_id: str) -> Response:
    questions.delete_conversation(clone().store, conversation_id)
    return redirect(url_for("owner.conversations"), 303)


@blueprint.get("/leads")
def lead_list() -> str:
    store = clone().store
    return render_template(
        "owner/leads.html", leads=leads.list_all(store), deleted=leads.list_deleted_conversations(store)
    )


@blueprint.post("/leads/<lead_id>/delete")
def delete_lead(lead_id: str) -> Response:
    leads.remove(clone().store, lead_id)
    return redirect(url_for("owner.lead_list"), 303)


@blueprint.get("/leads.csv")
def export_leads() -> Response:
    download = {"Content-Disposition": "attachment; filename=leads.csv"}
    return Response(format_leads_csv(leads.list_all(clone().store)), mimetype="text/csv", headers=download)
