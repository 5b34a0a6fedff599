"""What follows a reply's text where there is no page: in the terminal, for curl, and for agents."""

import textwrap
from collections.abc import Callable

from cloneapp.answering.events import Done
from cloneapp.corpus.snapshot import Corpus


def closing_paragraphs(done: Done, corpus: Corpus, address: Callable[[str], str] = str) -> list[str]:
    """Return the passages, notices, suggestions and sources of a reply. `address` makes a link fit to show."""

    def say(key: str) -> str:
        return corpus.say(done.locale, key)

    paragraphs = [done.text] if done.retracted and done.text else []
    if done.related and (done.writer, done.outcome) != ("quotes", "deflect"):  # the reader has its own lead-in
        paragraphs.append(say("related"))
    for source in done.related:
        paragraphs.append(f"- {source.label}: {address(source.url)}\n{textwrap.indent(source.text, '  ')}")
    if done.withheld:
        paragraphs.append(say("withheld"))
    if done.unverified:
        paragraphs.append(say("unverified"))
    if done.actions:
        paragraphs.append("\n".join(f"{action.label}: {address(action.url)}" for action in done.actions))
    if done.suggestions:
        paragraphs.append("\n".join([say("try_asking"), *(f"- {text}" for text in done.suggestions)]))
    if done.sources:
        sources = [f"[{number}] {source.label}: {address(source.url)}" for number, source in enumerate(done.sources, 1)]
        paragraphs.append("\n".join([say("sources_follow"), *sources]))
    return paragraphs
