"""What a question means. It is worked out once, and every later step uses it as it is."""

from dataclasses import dataclass
from typing import Literal

from cloneapp.corpus.documents import Document, Passage
from cloneapp.retrieval.query import Term

Safety = Literal["ok", "off_topic", "unsafe"]
RouteName = Literal["experience", "meta", "opinion", "fit", "greeting", "thanks", "url"]
# What is asked for: a fact, the newest posts, what the blog is about, the posts on a subject, the owner's goals,
# what becomes of the visitor's questions, or more of the last answer.
Form = Literal["plain", "latest", "digest", "listing", "goals", "privacy", "more"]
# How it is asked: bare keywords, "why did you", "how do you", "have you used", "what is your", or "are you".
Manner = Literal["search", "why", "how", "has_used", "open", "yes_no"]


@dataclass(frozen=True)
class Reading:
    """A question as the local rules read it, or as the router then amended it."""

    safety: Safety
    route: RouteName
    language: str
    locale: str  # the language's, or the page's when the site has no strings for it
    query: str = ""  # what to search for by meaning
    terms: tuple[Term, ...] = ()  # what to search for by keyword
    text: str = ""  # the question, with the owner's name turned into "you"
    subject: tuple[Term, ...] = ()  # what the question itself is about, without the asking
    form: Form = "plain"
    manner: Manner = "search"
    topics: tuple[str, ...] = ()  # the usual recruiter topics that it may be about, likeliest first
    asks_only_topics: bool = False  # it surely asks about `topics`, and about nothing else
    follows_up: bool = False  # its subject is in an earlier question
    suspicious: bool = False  # it may be an attack, so no writer starts before the router has read it
    needs_router: bool = True
    picks: tuple[Document, ...] = ()  # the router's choice among the titles, best first
    named: Passage | None = None  # what it asks for, when it is a question about one post
    is_about_open_post: bool = False  # the post that the visitor has open, which is then the first pick
    by: Literal["local", "model"] = "local"
