"""Tells which language a text or a code stands for, and what that language calls itself."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

# The languages that the identifier chooses from.
LANGUAGES = frozenset(
    "ar bg bn ca cs da de el en es et eu fa fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro ru "
    "sk sl sr sv ta th tr uk vi zh".split()
)
# Codes believed in a header even when the site has no strings for them. `lang: go` is not among them.
KNOWN_CODES = LANGUAGES | frozenset(
    "af am az be br bs cy eo fil fo fy ga gd gl gu ha hy is ka kk km kn ku ky la lb lo mk ml mn mr mt my nb ne nn "
    "oc pa ps si so sq sw te tg tl ur uz xh yo yue zu".split()
)
_CLEAR_PROBABILITY = 0.6
_CODE = re.compile(r"([a-z]{2,3})(?:[-_](?:han[st]|latn|cyrl))?(?:[-_](?:[a-z]{2}|\d{3}))?")
_SAMPLE_CHARS = 1500

_OWN_NAMES = {
    "ar": "العربية", "bg": "Български", "bn": "বাংলা", "ca": "Català", "cs": "Čeština", "da": "Dansk", "de": "Deutsch",
    "el": "Ελληνικά", "es": "Español", "et": "Eesti", "eu": "Euskara", "fa": "فارسی", "fi": "Suomi", "he": "עברית",
    "hi": "हिन्दी", "hr": "Hrvatski", "hu": "Magyar", "id": "Bahasa Indonesia", "it": "Italiano", "ko": "한국어",
    "lt": "Lietuvių", "lv": "Latviešu", "ms": "Bahasa Melayu", "nl": "Nederlands", "no": "Norsk", "pl": "Polski",
    "pt": "Português", "ro": "Română", "ru": "Русский", "sk": "Slovenčina", "sl": "Slovenščina", "sr": "Српски",
    "sv": "Svenska", "ta": "தமிழ்", "th": "ไทย", "tr": "Türkçe", "uk": "Українська", "vi": "Tiếng Việt", "zh": "中文",
}  # fmt: skip


@cache
def _load_identifier() -> Any:
    """Load the identifier once, limited to `LANGUAGES`."""
    whole = LanguageIdentifier.from_model_file(MODEL_FILE)
    whole.set_languages(sorted(LANGUAGES))
    # `whole` still holds the weights of a hundred other languages, which a new identifier frees.
    parts = (whole.nb_ptc, whole.nb_pc, whole.nb_classes, whole.tk_nextmove, whole.tk_output)
    return LanguageIdentifier(*parts, norm_probs=True, tk_row=whole.tk_row)


def score_languages(text: str) -> dict[str, float]:
    """Return how likely each language is, going by the start of the text."""
    return {str(code): float(probability) for code, probability in _load_identifier().rank(text[:_SAMPLE_CHARS])}


def identify(text: str) -> tuple[str, float]:
    """Return the likeliest language and its probability."""
    return max(score_languages(text).items(), key=lambda item: item[1])


def detect_language(text: str) -> str:
    """Return the language of a piece of writing; empty when it is too short or too mixed to tell."""
    language, probability = identify(text)
    return language if probability > _CLEAR_PROBABILITY else ""


def parse_language_code(name: str, known: Collection[str]) -> str:
    """Return `fr` for `fr`, `fr-FR` or `fr_CA`, or empty when the name is not a known language."""
    found = _CODE.fullmatch(name.strip().lower())
    return found[1] if found and found[1] in known else ""


def get_native_name(code: str) -> str:
    """Return the name of a language that has no locale file, or its code if we do not know it."""
    return _OWN_NAMES.get(code, code)
