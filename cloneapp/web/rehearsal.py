"""The rehearsal's page. While it is open it has one question asked after another, and the store keeps each result."""

from flask import render_template, request, url_for
from markupsafe import Markup
from werkzeug.wrappers import Response

from cloneapp.answering import approved
from cloneapp.answering.events import Done
from cloneapp.answering.examples import find_same_topic
from cloneapp.answering.status import current_status
from cloneapp.corpus.decisions import name_decisions_file
from cloneapp.owner import answers, decisions, moving, rehearsal
from cloneapp.owner.answer_files import Draft
from cloneapp.owner.editing import NotSaved
from cloneapp.owner.rehearsal import Card
from cloneapp.rendering.citations import remove_citations
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.store import rehearsals
from cloneapp.web.answers import show_form
from cloneapp.web.context import clone, corpus, index, is_htmx, typed
from cloneapp.web.studio import redirect_page


def language() -> str:
    """Return the language that is being rehearsed: the one in the address, or else the site's first."""
    code = request.args.get("lang", "")
    return code if code in corpus().locales else corpus().written_locales[0]


def restore_reply(card: Card) -> Done | None:
    return approved.restore(card.reply, language(), corpus()) if card.reply else None


def render_reply(card: Card, done: Done) -> Markup:
    """Render a reply whose citations lead to the evidence on its card."""
    citations = {number: (f"#lines-{card.id}-{number}", one.label) for number, one in enumerate(done.sources, 1)}
    return render(done.text, Rules(link=lambda target: target if target in done.links else None, citations=citations))


def is_movable(card: Card) -> bool:
    """Tell whether a card asks for a fact that can be moved to "only when asked"."""
    return find_same_topic(card.question, index()) in moving.TOPICS


def show(stopped: str = "") -> str:
    problems = [one for one in corpus().profile.problems if one.path == name_decisions_file(language())]
    return _render("owner/teach/rehearsal.html", problems=problems, stopped=stopped)


def start() -> Response:
    """Queue the questions that are due, or else ask one of them again."""
    cards = [_find_card(typed("id"))] if typed("id") else [card for card in _list_cards() if card.is_due]
    rehearsals.enqueue(clone().store, language(), [card.id for card in cards])
    return _reload()


def step() -> str | Response:
    """Ask one question. Return the progress, with the cards of all that were waiting on the page and no longer are."""
    stopped, is_idle = "", False
    try:
        is_idle = not rehearsal.ask_next(clone(), language(), index())
    except rehearsal.Stopped as error:
        stopped = str(error)
    if not is_htmx():
        return show(stopped) if stopped else _reload()
    return _render("owner/teach/step.html", expected=typed("ids").split(), stopped=stopped, is_idle=is_idle)


def stop() -> Response:
    rehearsals.dequeue(clone().store, language())
    return _reload()


def add_questions() -> Response:
    rehearsal.add_questions(corpus(), language(), typed("questions"))
    return _reload()


def remove_question() -> Response:
    decisions.remove_question(clone().settings, language(), typed("id"))
    return _reload()


def approve() -> str | Response:
    rehearsal.approve(clone(), language(), index(), request.form.getlist("covers"))
    return _show_card_again() if typed("id") else _reload()


def decline() -> str | Response:
    decisions.decline(clone().settings, language(), [_find_card(typed("id")).question])
    return _show_card_again()


def take_back() -> str | Response:
    card = _find_card(typed("id"))
    decisions.take_back(corpus(), language(), card.question)
    return _show_card_again()


def edit(key: str) -> str:
    """Show the form of a written answer, which starts from what the clone said."""
    card = _find_card(key)
    back = {"back": "rehearsal", "lang": language(), "card": card.id}
    if stored := answers.find_answer_to(corpus(), card.question):
        return show_form(answers.open_answer(clone().settings, stored), stored, back=back)
    text = ""
    if card.reply and card.state not in ("gap", "fixed"):
        text = "\n\n".join(one.quote for one in card.reply.sources) if card.is_quotation else card.reply.answer
    return show_form(Draft(card.question, remove_citations(text).strip()), back=back, is_question_fixed=True)


def _list_cards() -> list[Card]:
    """Return the cards as they are now, after whatever this request has changed."""
    return rehearsal.list_cards(clone(), language(), clone().library.index())


def _find_card(key: str) -> Card:
    if not (card := next((card for card in _list_cards() if card.id == key), None)):
        raise NotSaved("That question is no longer in the rehearsal. Reload the page.")
    return card


def _render(template: str, **values: object) -> str:
    site, cards = clone(), _list_cards()
    due = [card for card in cards if card.is_due]
    return render_template(
        template,
        cards=cards,
        due=due,
        status=current_status(site),
        has_key=site.model is not None,
        cost=rehearsal.estimate_cost(site, language(), index(), len(due)),
        cost_of_one=rehearsal.estimate_cost(site, language(), index(), 1),
        money_left=max(site.budget.for_month - site.budget.spent_this_month(), 0),
        **values,
    )


def _show_card_again() -> str | Response:
    if not is_htmx():
        return redirect_page(url_for("owner.rehearsal", lang=language(), _anchor=f"card-{typed('id')}"))
    return _render("owner/teach/decided.html", key=typed("id"))


def _reload() -> Response:
    return redirect_page(url_for("owner.rehearsal", lang=language()))
