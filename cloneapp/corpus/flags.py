"""The flags that mark a draft: in a header that was read, and in text that should have been read as one."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import dropwhile, islice, takewhile

from cloneapp.corpus.headers import MAX_HEADER_CHARS, Header, normalize_key
from cloneapp.markup import scan_lines

_NO = {"false", "no", "off", "0", "n", "non"}
_YES = {"true", "yes", "on", "1", "y", "oui"}
HIDING_FLAGS = (
    "draft", "isdraft", "private", "isprivate", "hidden", "hide", "unlisted", "unpublished", "secret", "wip",
    "password", "encrypt", "encrypted", "protected", "confidential", "ignorepublish",
    "eleventyexcludefromcollections", "brouillon",
)  # fmt: skip
_PUBLISHING_FLAGS = ("published", "ispublished", "publish", "dgpublish")  # each takes yes, or a date
_SHOWING_FLAGS = ("public", "visible", "share", "permalink", "render")  # each has other uses too
_STATUS_KEYS = ("status", "poststatus", "visibility")
_PUBLIC_STATUSES = {
    "published", "publish", "public", "live", "released", "done", "final", "publié", "公開",
    "seed", "seedling", "sprout", "sapling", "budding", "growing", "evergreen", "🌱", "🌿", "🌳", "🌲",
}  # fmt: skip
_DRAFT_STATE = re.compile(
    r"\b(?:draft\w*|private|hidden|secret|unpublished|unlisted|wip|progress|review\w*|pending|todo|idea|scheduled"
    r"|queued?|future|archived|trash|deleted|brouillon)\b|下書き|非公開"
)
DRAFT_TAGS = {"draft", "drafts", "private", "unpublished", "unlisted", "encrypted", "brouillon", "下書き", "非公開"}
_TAG_KEYS = ("tags", "tag", "categories", "category")

_ABOUT_A_PART = {"hidden", "hide", *_SHOWING_FLAGS}  # in a nested table, as in `cover: {hidden: true}`
_TOP_LINES = 30
_DEEPEST_INDENT = 12
_PAIR = re.compile(
    r"""(?<![\w`.-])(?P<key>[A-Za-z][\w-]{0,40}+)["'*]{0,2}+[ \t]{0,40}+(?:::?|=)"""
    r"""(?=[ \t"'*\[]{0,40}+(?P<value>[^\n"',;#{}\])]{0,80}+))"""
)
_ONE_VALUE = re.compile(r"""^[^\w#\n]*+(?P<key>[\w-]++)["' \t]*+(?P<sign>[:=])[^\w\n]*+\w++[^\w\n]*+$""", re.M)
_HEADER_LIKE = re.compile(r"""[\W_]*+(?:$|[\w-]++["'*]*+\s*+[:=\]])|\s*+[#<=>-]|\s""")
_TAG_LIST = re.compile(r"^[^\w\n]*+(?:tags?|categor(?:y|ies))[\"' ]*+[:=].*+(?:\n[ \t]*+- .*+)*+", re.I | re.M)
_MDX_EXPORT = re.compile(r"^export +(?:const|let|var) .*+(?:\n++[ \t\]}].*+|\n\S.*+)*+", re.M)


def is_set(header: Header, key: str) -> bool:
    """Return whether the key's value is a word for yes."""
    return _normalize_value(header.text(key)) in _YES


def is_unset(header: Header, key: str) -> bool:
    """Return whether the key's value is a word for no."""
    return _normalize_value(header.text(key)) in _NO


def is_yes_or_no(value: str) -> bool:
    """Return whether the value is a word for yes or for no, such as `true` or `off`."""
    return _normalize_value(value) in _YES | _NO


def find_hiding_flag(header: Header, keys: Collection[str] = HIDING_FLAGS) -> str:
    """Return the first of the flags that is not off, as `key: value`; empty when there is none."""
    for key in keys:
        values = set(map(_normalize_value, header.listed(key)))
        if key == "hide" and isinstance(header.values.get(key), list):
            values &= _YES  # MkDocs lists the parts of the page to hide
        if values - _NO:
            return f"{key}: true" if values & _YES else f"a value for {key}"  # which may be a password
    return ""


def find_draft_flag(header: Header) -> str:
    """Return what marks the header as a draft's, as `key: value`, or empty."""
    return find_hiding_flag(header) or next(_list_other_flags(header), "")


def _list_other_flags(header: Header) -> Iterator[str]:
    for key in (*_PUBLISHING_FLAGS, *_SHOWING_FLAGS, *_STATUS_KEYS, "state"):
        for value in map(_normalize_value, header.listed(key)):
            if _withholds(key, value):
                yield f"{key}: {value[:40]}"
    build = header.values.get("build")
    if isinstance(build, dict) and Header(build).text("render").lower() in ("never", "false"):
        yield "build.render: never"
    if is_set(header, "headless"):
        yield "headless: true"
    yield from (f"the tag {tag}" for tag in header.words(*_TAG_KEYS) if is_draft_tag(tag))


def _withholds(key: str, value: str) -> bool:
    """Return whether this value of a publishing, showing or status key keeps a post unpublished."""
    if key in _PUBLISHING_FLAGS:
        return value in _NO or not (value in _YES or re.search(r"\d", value))
    if key in _STATUS_KEYS:
        return not set(re.findall(r"\w+|[^\w\s,;#-]", value)) <= _PUBLIC_STATUSES
    if key == "state":
        return bool(_DRAFT_STATE.search(value.replace("_", " ")))
    return value in _NO or value == "draft"


def is_draft_tag(tag: str) -> bool:
    """Return whether a tag marks a draft, alone or as a part of a nested one such as `status/draft`."""
    return not DRAFT_TAGS.isdisjoint(_normalize_value(tag).split("/"))


def find_stray_flag(header: Header, body: str, ignored: Collection[str] = ()) -> str:
    """Find a draft flag that the header's parser missed, and return it, or empty.

    It may be in a damaged or second header, under a repeated key, or in an MDX export.
    """
    passed_over = set(map(normalize_key, ignored))
    own_lines = _extract_flag_lines(header)
    for text in (own_lines, _extract_top(body, has_header=bool(header.values)), _extract_exports(body)):
        for found in _PAIR.finditer(text):
            key, value = normalize_key(found["key"]), found["value"].strip()
            if key not in passed_over and _looks_like_flag(key, value, is_own_line=_starts_line(found)):
                return f"{key}: {value[:40]}" if key != "password" else "a password"
        if "tags" in passed_over or text == own_lines:
            continue
        for tags in _TAG_LIST.findall(text):
            if marked := DRAFT_TAGS.intersection(re.findall(r"[\w-]+", tags)):
                return f"the tag {min(marked)}"
    return ""


def has_stray_draft_line(text: str) -> bool:
    """Return whether a line near the top says `draft: true`, for files in which any other line may be a fact."""
    return bool(re.search(r"^[^\w#\n]*+draft[^\w\n]*+(?:true|yes)\b", _extract_top(text, has_header=False), re.M))


def _extract_flag_lines(header: Header) -> str:
    """Return the header's lines that each hold one plain value."""
    nested = _list_nested_keys(header) & _ABOUT_A_PART
    lines = []
    for found in _ONE_VALUE.finditer(_normalize_value(header.source)):
        is_at_margin = found.start("key") == found.start() and found["sign"] != "="  # TOML's tables are not indented
        if is_at_margin or normalize_key(found["key"]) not in nested:
            lines.append(found[0])
    return "\n".join(lines)


def _list_nested_keys(header: Header) -> set[str]:
    keys: set[str] = set()
    values = list(header.values.values())
    while values:
        value = values.pop()
        if isinstance(value, dict):
            keys.update(map(normalize_key, value))
            values += value.values()
        elif isinstance(value, list):
            values += value
    return keys


def _starts_line(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - _DEEPEST_INDENT) : found.start()]
    return not before.rpartition("\n")[2].strip(" \t>\"'#+")


def _looks_like_flag(key: str, value: str, *, is_own_line: bool) -> bool:
    """Return whether a key and its value mark a draft.

    Within a sentence or a line of code, only a plain yes, no or `draft` counts.
    """
    word = next(iter(re.findall(r"\w+", value)), "")
    if is_own_line and key in ("draft", "isdraft", "password"):
        return bool(word) and word not in {*_NO, "null"}
    if key in HIDING_FLAGS:
        return word in _YES
    if key in (*_STATUS_KEYS, "state"):
        return bool(_DRAFT_STATE.search(value)) if is_own_line else word in DRAFT_TAGS
    return key in (*_PUBLISHING_FLAGS, *_SHOWING_FLAGS, "clone") and word in _NO


def _extract_top(body: str, *, has_header: bool) -> str:
    """Return the part of a body that may hold a header which was not read as one.

    That is its first lines, and the header-like lines that follow them. Below a header that was read, it is only
    header-like lines, up to any code.
    """
    lines = _normalize_lines(body[:MAX_HEADER_CHARS])
    first = [] if has_header else list(islice(lines, _TOP_LINES))
    if not all(map(_HEADER_LIKE.match, first[_TOP_LINES - 3 :])):
        return "\n".join(first)
    return "\n".join([*first, *takewhile(_continues_header, lines)])


def _continues_header(line: str) -> bool:
    return bool(_HEADER_LIKE.match(line)) and not line.startswith(("```", "~~~"))


def _normalize_lines(text: str) -> Iterator[str]:
    """Yield the lines of `_plain(text)`, each made only when it is needed."""
    lines = dropwhile(lambda line: not line.strip(), map(_normalize, text.split("\n")))
    yield next(lines, "").lstrip()
    yield from lines


def _extract_exports(body: str) -> str:
    """Return the lines of MDX's `export const meta = {…}`, wherever it stands outside code."""
    if not re.search(r"^export ", body, re.M):
        return ""
    text = "\n".join("" if in_code else line for line, in_code in scan_lines(body))
    return _normalize_value("\n".join(_MDX_EXPORT.findall(text)))


def _normalize_value(text: str) -> str:
    return _normalize(text).strip()


def _normalize(text: str) -> str:
    """Return lower-case text with ordinary spaces and colons, and without invisible characters or curly quotes."""
    text = re.sub(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]", "", text)
    return re.sub(r"[“”‘’]", '"', unicodedata.normalize("NFKC", text)).lower()
