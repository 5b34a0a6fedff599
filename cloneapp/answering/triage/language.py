"""Tells which language a question is in."""

import re

from cloneapp.languages.identify import identify
from cloneapp.retrieval.search import Index

_SAMPLE_CHARS = 1000


def language_of(text: str, page: str, index: Index) -> str:
    """The question decides, unless it is too short to tell."""
    text = text[:_SAMPLE_CHARS]
    locales, words = index.corpus.locales, re.findall(r"[^\W\d_]+", text)
    if (
        "ja" in locales
        and re.search(r"[\u3041-\u30ff]", text)
        and not re.search(r"(?<![A-Za-z])(?:[A-Za-z]++\W++){5}", text)
    ):
        return "ja"
    if len(words) >= 4 or any(len(word) > 7 and not word.isascii() for word in words):
        language, probability = identify(text)
        common = index.vocabulary.language_by_common_words(text, "")
        if language not in locales and probability > 0.9 and (len(words) >= 5 or not common):
            return language
        language, probability = identify(text, locales)
        if language == common or (probability > 0.98 and not common):
            return language
    if "ja" in locales and re.fullmatch(r"[\u3400-\u9fff\W]+", text) and words:
        return "ja"
    return index.vocabulary.language_by_common_words(text, page) if len(words) > 1 else page
