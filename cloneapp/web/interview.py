"""The interview's page: one question at a time, whose reply is saved as a written answer."""

from flask import render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.llm.requests import ModelFailed
from cloneapp.owner import decisions, interview
from cloneapp.owner.answer_files import Draft
from cloneapp.owner.editing import NotSaved
from cloneapp.owner.interview import Item
from cloneapp.web.answers import show_form
from cloneapp.web.context import clone, corpus, index
from cloneapp.web.rehearsal import language
from cloneapp.web.studio import redirect_page


def show() -> str:
    """Show the next question. `at` counts those that were skipped, which come back on the next visit."""
    model, items = clone().model, _list_items()
    at = min(max(request.args.get("at", 0, type=int), 0), len(items))
    cost = interview.estimate_cost(model, language(), corpus()) if model else None
    if at == len(items):
        return render_template("owner/teach/interview.html", items=items, at=at, cost=cost)
    item = items[at]
    return show_form(
        Draft(item.question, ""),
        wordings=item.group.by_wording if item.group else [],
        template="owner/teach/interview.html",
        back={"back": "interview", "lang": language(), "at": at},
        is_question_fixed=not item.group,  # a visitor's words become a heading only if the owner keeps them
        items=items,
        item=item,
        at=at,
        cost=cost,
    )


def decline() -> Response:
    if item := next((item for item in _list_items() if item.id == request.args.get("question")), None):
        decisions.decline(clone().settings, language(), [item.question])
    return _show_next_question(request.args.get("at", 0))


def write_questions() -> Response:
    """Have Claude write questions on the owner's work, and go to the first."""
    model = clone().model
    if not model:
        raise NotSaved("This needs a key. Put ANTHROPIC_API_KEY in .env, and restart.")
    try:
        count = interview.write_questions(clone(), model, language(), corpus())
    except ModelFailed as error:
        raise NotSaved(f"Claude wrote no questions: {error}.") from None
    if not count:
        raise NotSaved("Claude found no job or project to ask about. Add them under Profile.")
    return _show_next_question(next((at for at, item in enumerate(_list_items()) if item.origin == "work"), 0))


def _list_items() -> list[Item]:
    return interview.list_items(clone(), language(), index())


def _show_next_question(at: object) -> Response:
    return redirect_page(url_for("owner.interview", lang=language(), at=at))
