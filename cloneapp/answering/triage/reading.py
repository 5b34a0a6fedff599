"""What a question means. It is worked out once, and every later step uses it as it is."""

from dataclasses import dataclass
from typing import Literal

from cloneapp.retrieval.query import Term

Safety = Literal["ok", "off_topic", "unsafe"]
RouteName = Literal["experience", "meta", "opinion", "fit", "greeting", "thanks", "url"]


@dataclass(frozen=True)
class Reading:
    safety: Safety
    route: RouteName
    language: str
    locale: str  # the language's, or the page's when the site has no strings for it
    query: str = ""
    terms: tuple[Term, ...] = ()
    settled: bool = True  # a model could add nothing
    by: str = "local"
