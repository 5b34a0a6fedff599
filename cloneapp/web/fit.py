"""The page where a recruiter pastes a job offer."""

from collections.abc import Iterable, Iterator

from flask import Blueprint, Response, render_template
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from cloneapp.answering.events import MAX_OFFER_CHARS, Done, Question
from cloneapp.fit import analysis
from cloneapp.fit.report import Report
from cloneapp.web import errors, streams
from cloneapp.web.botcheck import may_spend
from cloneapp.web.context import clone, is_htmx, locale, say, typed
from cloneapp.web.security import visitor

blueprint = Blueprint("fit", __name__, url_prefix="/<locale:locale>")


def _render_form(notice: str = "") -> str:
    return render_template("fit/page.html", offer=typed("offer"), limit=MAX_OFFER_CHARS, notice=notice)


@blueprint.get("/fit")
def form() -> str:
    return _render_form()


@blueprint.post("/fit/new")
def carry_over() -> str:
    """Show the form, filled with an offer that was pasted into the chat."""
    return _render_form()


@blueprint.post("/fit")
def analyse() -> Response:
    text = typed("offer")
    if not text:
        raise errors.TurnedAway(400, say("fit_empty"))
    if len(text) > MAX_OFFER_CHARS:
        raise errors.TurnedAway(413, say("too_long", limit=MAX_OFFER_CHARS))
    offer = Question(text, locale(), visitor=visitor(), may_spend=may_spend())
    events = streams.add_heartbeat(analysis.analyse(clone(), offer), offer.cancelled)
    if is_htmx():
        return streams.streamed(_stream_fragments(events, offer), "text/event-stream", events)
    page = streams.stream_page("fit/page.html", offer=text, limit=MAX_OFFER_CHARS, blocks=_stream_blocks(events, offer))
    return streams.streamed(page, "text/html", events)


def _render_reports(events: Iterable[analysis.FitEvent | None], offer: Question) -> Iterator[Markup]:
    """Yield the HTML of each state of the report, and empty HTML for each pause between them."""
    report = Report(say("fit_working"), finished=False)
    yield Markup(render_template("fit/report.html", report=report))
    for event in events:
        if isinstance(event, Report):
            report = event
        if isinstance(event, Done):
            yield Markup(render_template("fit/report.html", report=report, offer=offer, done=event))
        elif event is report and not report.finished:
            yield Markup(render_template("fit/report.html", report=report))
        else:
            yield Markup()


def _stream_fragments(events: Iterable[analysis.FitEvent | None], offer: Question) -> Iterator[str]:
    """Yield each state of the report as a server-sent event, for htmx."""
    yield from (streams.sse(html) if html else streams.KEEP_ALIVE for html in _render_reports(events, offer))
    yield streams.sse("fit", "chat:done")


def _stream_blocks(events: Iterable[analysis.FitEvent | None], offer: Question) -> Iterator[Markup]:
    """Yield each state of the report for a browser with no script. The style sheet shows only the last."""
    return (html + streams.FLUSH for html in _render_reports(events, offer))


@blueprint.errorhandler(HTTPException)
def _keep_the_offer(error: HTTPException) -> Response:
    return errors.respond(error, None if error.code == 404 else _render_form)
