"""The owner's name and picture, as the pages and the bubble show them."""

import unicodedata
from dataclasses import dataclass

from cloneapp.web.assets import asset
from cloneapp.web.context import corpus, locale


@dataclass(frozen=True)
class Face:
    name: str
    initials: str
    photo: str  # its address on this site; empty when the owner has set none


def face(in_locale: str = "") -> Face:
    """Return the owner's name and picture in the given locale, or in the page's."""
    site = corpus()
    name = site.name(in_locale or locale())
    return Face(name, initials(name), asset(site.settings.photo) if site.settings.photo else "")


def initials(name: str) -> str:
    """Return the first letters of the first and last names, or only the first where the script has no capitals."""
    without_remarks = unicodedata.normalize("NFKC", name).partition("(")[0].partition(",")[0]
    words = ["".join(filter(str.isalpha, word)) for word in without_remarks.split()]
    letters = [word[0] for word in words if word] or list(name.strip()[:1])
    if len(letters) > 1 and letters[0].lower() != letters[0].upper():
        return (letters[0] + letters[-1]).upper()
    return "".join(letters[:1]).upper()
