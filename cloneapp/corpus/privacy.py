"""Judges whether a wrapper's name and attributes mark its text as private, whatever its syntax."""

import html
import re
from enum import IntEnum


class Mark(IntEnum):
    """How surely a wrapper is private."""

    NONE = 0
    IF_CLOSED = 1  # a lone tag may say the same and wrap nothing, like `{{< icon name="secret" >}}`
    PRIVATE = 2  # to the end of the file, if it is never closed


_SURE = r"hidden|private|secret(?!ar)|encrypt|confidenti[ae]l|invisible|priv[ée]e?\b|caché|非公開|秘密"
_LIKELY = (
    r"hide|protect(?:ed)?|password|locked|restricted|redact(?:ed)?|drafts?|unpublished|internal|paywall(?:ed)?"
    r"|(?:members?|subscribers?|admins?)[-_ ]?only|comment|ignore|todo"
)
_SAYS_PRIVATE = re.compile(rf"{_SURE}|^(?:d-none|password(?:[-_]?protect\w*)?)$", re.I)
_MAY_SAY_PRIVATE = re.compile(rf"(?<![a-z])(?:{_LIKELY})(?![a-z])", re.I)
_IS_PRIVATE_WORD = re.compile(rf"{_SURE}|encrypted|{_LIKELY}", re.I)
_ABOUT_LAYOUT = re.compile(  # these hide from some screens only, or hide no text at all
    r"(?:overflow|backface)-.*|.*:hidden|hid(?:e|den)-(?:on-)?(?:xs|sm|md|lg|xl|print|phone|mobile|tablet|desktop).*"
)
_PASSWORD_KEY = re.compile(r"pass(?:word|wd|phrase|code)|^(?:data-)?(?:pass|pwd?)$")
_FLAG_KEY = re.compile(r"(?:data-|aria-|is[-_]?)?(?:hidden|hide|private|secret|encrypt(?:ed)?|protected|draft)")
_CLASS_KEYS = ("class", "classname", "class:list", "type", "variant", "visibility")
_LABEL_KEYS = ("id", "name", "kind", "status", "role", "access", "title", "when-profile", "when-meta")
_SHOWING_KEYS = ("v-if", "v-show", "x-show", "if", "when", "show", "visible", "published", "include", "echo")
_FALSE = ("false", "0", "no", "nil", "null", "none")
_UNSEEN_STYLE = re.compile(
    r"""(?<![\w-])(?:display["']?\s*+:\s*+["']?none|(?:content-)?visibility["']?\s*+:\s*+["']?(?:hidden|collapse)
        |(?:opacity|font-?size)["']?\s*+:\s*+["']?0(?![.\d]))""",
    re.I | re.X,
)
_ATTRIBUTE = re.compile(
    r"""(?P<key>[^\s=,"'(){}\[\]|]++)
        (?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^\s,)}]*+))?
      | (?P<text>"[^"]*+"|'[^']*+')""",
    re.X,
)
_NEVER_TRUE = re.compile(
    rf"""(?:^|\band\b|&&)[\s(]{{0,9}}(?:{"|".join(_FALSE)}|not\ true|!true|1\ ?==\ ?[02]|""|'')[\s)]*+(?:$|and\b|&&)
      | {_SURE} | password | draft | ==\s*+["']dev | !=\s*+["']prod | logged_?in | is_?(?:admin|server)""",
    re.I | re.X,
)


def name_mark(name: str) -> Mark:
    """What the name of a tag or a class says."""
    if _ABOUT_LAYOUT.fullmatch(name):
        return Mark.NONE
    if _SAYS_PRIVATE.search(name):
        return Mark.PRIVATE
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name)
    return Mark.IF_CLOSED if _MAY_SAY_PRIVATE.search(words) else Mark.NONE


def is_private_word(text: str) -> bool:
    """Whether `text` is one word such as "private", and no more: "Private keys" is a subject."""
    return bool(_IS_PRIVATE_WORD.fullmatch(text))


def attributes_mark(attributes: str, *, bare_words_are_flags: bool = False) -> Mark:
    """What a wrapper's attributes or arguments say. In HTML a bare word is a flag; elsewhere it may be a title's."""
    marks, words = [Mark.NONE], []
    for found in _ATTRIBUTE.finditer(attributes):
        key = (found["key"] or "").lower()
        if found["value"] is not None:
            marks.append(_pair_mark(key.lstrip(":"), html.unescape(found["value"]).strip("\"'{} ")))
        elif key.startswith("."):
            marks.append(name_mark(key[1:]))
        elif key and bare_words_are_flags:
            marks.append(_pair_mark(key.rstrip("/"), "true"))
        elif not key.startswith("#"):
            words.append(key or found["text"][1:-1])
    if 0 < len(words) <= 2 and is_private_word(words[-1]):
        marks.append(Mark.IF_CLOSED)
    return max(marks)


def _pair_mark(key: str, value: str) -> Mark:
    """What one attribute, such as `class="hidden"`, says."""
    is_false = value.lower() in _FALSE
    if _PASSWORD_KEY.search(key) or key == "hidden" or (_FLAG_KEY.fullmatch(key) and not is_false):
        return Mark.PRIVATE
    if key == "style" and _UNSEEN_STYLE.search(re.sub(r"/\*[^*]*+\*/", "", value)):
        return Mark.PRIVATE
    if key in _CLASS_KEYS:
        return max(map(name_mark, re.findall(r"[\w:-]+", value)), default=Mark.NONE)
    if key == "id" and name_mark(value) is Mark.PRIVATE:
        return Mark.IF_CLOSED
    if (key in _LABEL_KEYS and is_private_word(value)) or (key in _SHOWING_KEYS and is_false):
        return Mark.IF_CLOSED
    return Mark.NONE


def condition_mark(keyword: str, condition: str) -> Mark:
    """What the condition of a template's `if` or `unless` says."""
    condition = condition.strip(" \t\n-~")
    if keyword == "unless" and condition.lower() in ("true", "1"):
        return Mark.PRIVATE
    return Mark.PRIVATE if _NEVER_TRUE.search(condition) else Mark.NONE
