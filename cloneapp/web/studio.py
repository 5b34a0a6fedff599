"""What every form of the studio shares: its version, its way on after a save, its refusals, and Undo."""

from flask import make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.owner import editing
from cloneapp.owner.editing import Change, Conflict, NotSaved
from cloneapp.owner.uploads import MAX_UPLOAD_MB
from cloneapp.web.context import clone, is_htmx, typed


def form_version() -> str:
    """Return the version that the form was opened at, or the later one that the owner chose to replace."""
    return typed("replace") or typed("version")


def uploaded(field: str) -> bytes | None:
    """Return the file that was chosen in a field, if any. Raises NotSaved for one that is too large."""
    file = request.files.get(field)
    if not file or not file.filename:
        return None
    data = file.stream.read()
    if len(data) > MAX_UPLOAD_MB * 1_000_000:
        raise NotSaved(f"Not saved: {file.filename} is over {MAX_UPLOAD_MB} MB. Choose a smaller file.")
    return data


def redirect_page(url: str) -> Response:
    """Load a whole page after a save, with or without htmx."""
    return Response(headers={"HX-Redirect": url}) if is_htmx() else redirect(url, 303)


def refuse(message: str, status: int, conflict: Conflict | None = None) -> Response:
    """Say why a form was not taken, and keep what was typed in it.

    With htmx the form stays as it is, and owner.js puts the message in it. Without, a page repeats its fields.
    """
    template = "owner/refusal.html" if is_htmx() else "owner/not_saved.html"
    response = make_response(render_template(template, message=message, conflict=conflict), status)
    if is_htmx():
        response.headers.update({"HX-Retarget": "#notice", "HX-Reswap": "innerHTML"})
    return response


def explain_not_saved(error: NotSaved) -> Response:
    if isinstance(error, Conflict):
        return refuse(str(error), 409, error)
    return refuse(str(error), 400)


def last_change() -> Change | None:
    return editing.find_last_change(clone().settings)


def show_undo() -> str:
    return render_template("owner/undo.html")


def undo() -> Response:
    """Take back the last change, and load the page again."""
    editing.undo(clone().settings, typed("change"))
    if is_htmx():
        return Response(headers={"HX-Refresh": "true"})
    is_ours = (request.referrer or "").startswith(url_for("owner.home", _external=True))
    return redirect(str(request.referrer) if is_ours else url_for("owner.home"), 303)
