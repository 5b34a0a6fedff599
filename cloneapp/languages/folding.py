"""Makes text comparable whatever its case, accents and character width."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")  # not the Japanese voicing marks, which change the word


def unaccent(text: str) -> str:
    if text.isascii():
        return text
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    bare = bare[: 2 * len(text) + 20]  # one sign can stand for eighteen letters, and would outgrow every limit
    return bare.replace("’", "'").replace("œ", "oe")


def fold(text: str) -> str:
    """Lower case, with no accents and one width."""
    return unaccent(text).lower()
