"""Reads a Markdown file's header, in the forms that site generators use."""

import datetime
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import BaseHandler

NOTEBOOKS = (".qmd", ".rmd", ".rmarkdown")
MARKDOWN = (".md", ".markdown", ".mdx", *NOTEBOOKS)
MAX_FILE_BYTES = 2_000_000
MAX_HEADER_CHARS = 50_000
_MAX_ALIASES = 20  # each may stand for a list that holds more of them
_BARE_KEYS = "title|date|modified|tags|category|slug|authors?|summary|status|lang|layout|draft|published|private"
_FLAGS = ("draft", "published", "private", "status")
_NESTED = ("taxonomies", "extra", "params")  # Zola and Hugo keep ordinary keys in these tables
_SCALAR_TYPES = (str, int, float, datetime.date)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


class Unreadable(Exception):
    """A file cannot be used. The message tells the owner what is wrong and what to do."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Header:
    """A file's front matter.

    Keys match in any case and with any separator: `pubDate` is `pub_date`. Ask for each as `normalize_key` spells it.
    """

    values: dict[str, Any]
    source: str = ""  # the text that it was read from; empty when the file has no header

    def texts(self, *keys: str) -> list[str]:
        """Return the value of each key that has a single one."""
        return _convert_to_texts(self.values.get(key) for key in keys)

    def text(self, *keys: str) -> str:
        """Return the first of `texts`, on one line; empty when there is none."""
        return " ".join(next(iter(self.texts(*keys)), "").split())

    def listed(self, *keys: str) -> list[str]:
        """Return the value of each key, with a list's items one by one."""
        return _convert_to_texts(item for key in keys if key in self.values for item in _list_items(self.values[key]))

    def words(self, *keys: str) -> tuple[str, ...]:
        """Return tags and the like, written as a list or as one string."""
        words: list[str] = []
        for key in keys:
            if isinstance(self.values.get(key), str):
                text = self.text(key)
                words += re.split(r"[,;、]", text) if re.search(r"[,;、]", text) else text.split()
            elif isinstance(self.values.get(key), list):
                words += self.listed(key)
        return tuple(dict.fromkeys(filter(None, (" ".join(word.split()).lstrip("#") for word in words))))

    def without(self, keys: Iterable[str]) -> "Header":
        """Return the header as if it lacked `keys`."""
        dropped = set(map(normalize_key, keys))
        return Header({key: value for key, value in self.values.items() if key not in dropped}, self.source)

    def find_line(self, value: str) -> int:
        """Return the number of the first line that holds `value`."""
        return self.source.count("\n", 0, max(self.source.find(value), 0)) + 1


def normalize_key(written: object) -> str:
    """Return a key in lower case, without separators or anything invisible."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(written))).lower()


def make_printable(text: str) -> str:
    """Remove control characters, and join an escaped pair such as `\\uD83D\\uDE80` into its one character."""
    return _CONTROLS.sub("", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _convert_to_texts(values: Iterable[object]) -> list[str]:
    scalars = (value for value in values if isinstance(value, _SCALAR_TYPES))
    texts = (make_printable(str(scalar)).strip() for scalar in scalars)
    return [text for text in texts if text.lower() not in ("", "null", "~")]


def _list_items(value: object) -> list[object]:
    """Return a list's items, or the value alone. An item may be `{name: …}`, or Obsidian's `[[link]]`."""
    items: list[object] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, list):
            items += item
        else:
            items.append(item.get("name") if isinstance(item, dict) else item)
    return items


class _TextLoader(yaml.BaseLoader):
    """Every scalar stays text, so `no`, `3.10` and `12:30` mean what the author typed."""

    _aliases = 0

    def fetch_alias(self) -> None:
        self._aliases += 1
        if self._aliases > _MAX_ALIASES:
            raise yaml.MarkedYAMLError(problem=f"it has over {_MAX_ALIASES} aliases")
        super().fetch_alias()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        names = (normalize_key(key.value) for key, _ in node.value)
        flags = [name for name in names if name in _FLAGS]
        if len(flags) > len(set(flags)):
            raise yaml.MarkedYAMLError(problem="a draft flag is given twice", problem_mark=node.start_mark)
        return mapping


class _Fenced(BaseHandler):
    def split(self, text: str) -> tuple[str, str]:
        assert self.FM_BOUNDARY is not None
        opening, _, rest = text.partition("\n")
        closing = self.FM_BOUNDARY.search(rest, 0, MAX_HEADER_CHARS)
        if not closing:
            raise Unreadable(f"The header is never closed. Add a line with {opening.strip()} after it.")
        return "\n" + rest[: closing.start()], rest[closing.end() :]


class _Yaml(_Fenced):
    FM_BOUNDARY = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*$", re.M)

    def detect(self, text: str) -> bool:
        return bool(re.match(r"-{3,}[ \t]*(?:ya?ml|json|js|toml)?[ \t]*\n", text))

    def load(self, fm: str) -> dict[str, Any]:
        try:
            values = yaml.load(fm.expandtabs(2), _TextLoader)
        except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:  # the middle two: a bad escape
            mark = getattr(error, "problem_mark", None)
            raise Unreadable(
                f"The header is not valid YAML ({getattr(error, 'problem', 'unreadable text')}). "
                'Put values that hold a colon in quotes, like title: "A: b", and give each key once.',
                mark.line + 1 if mark else 1,
            ) from None
        if values and not isinstance(values, dict):
            raise Unreadable("The header has no keys. Write key: value, with a space after the colon.", 2)
        return values or {}


class _Toml(_Fenced):
    FM_BOUNDARY = re.compile(r"^\+{3,}[ \t]*$", re.M)

    def load(self, fm: str) -> dict[str, Any]:
        try:
            return tomllib.loads(fm)
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            message = f'The header is not valid TOML ({error}). Write each line as key = "value".'
            raise Unreadable(message, int(line[1]) if line else 1) from None


class _Json(BaseHandler):
    FM_BOUNDARY = re.compile(r'\{\s*"')

    def split(self, text: str) -> tuple[str, str]:
        try:
            _, end = json.JSONDecoder().raw_decode(text[:MAX_HEADER_CHARS])
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"The header is not valid JSON ({error}). Fix it.") from None
        return text[:end], text[end:]

    def load(self, fm: str) -> dict[str, Any]:
        return dict(json.loads(fm))


class _HexoJson(_Yaml):
    """JSON without its braces, closed by `;;;`. YAML can read it."""

    FM_BOUNDARY = re.compile(r"^;{3,}[ \t]*$", re.M)

    def detect(self, text: str) -> bool:
        return bool(re.match(r';;;|"\w+" ?:', text) and self.FM_BOUNDARY.search(text, 0, MAX_HEADER_CHARS))

    def split(self, text: str) -> tuple[str, str]:
        header, body = super().split(text if text.startswith(";") else f";;;\n{text}")
        return header if header.lstrip().startswith("{") else f"{{{header}}}", body


class _Unopened(_Yaml):
    """Hexo allows YAML with a closing line only."""

    def detect(self, text: str) -> bool:
        lines = re.match(r"(?:(?:[\w-]+:|[ \t]|- ).*\n)+-{3,}[ \t]*$", text[:MAX_HEADER_CHARS], re.M)
        return bool(lines and re.search(rf"^(?:{_BARE_KEYS}):", lines[0], re.I | re.M))

    def split(self, text: str) -> tuple[str, str]:
        header, body = super().split("---\n" + text)
        return header[1:], body


class _Bare(BaseHandler):
    """Pelican's `Key: value` lines, up to the first blank one."""

    FM_BOUNDARY = re.compile(r"(?:[A-Za-z][\w-]*:.*(?:\n|$)(?:[ \t]+\S.*(?:\n|$))*)+")

    def detect(self, text: str) -> bool:
        return bool(re.search(rf"^(?:{_BARE_KEYS}):", self.split(text)[0], re.I | re.M))

    def split(self, text: str) -> tuple[str, str]:
        assert self.FM_BOUNDARY is not None
        found = self.FM_BOUNDARY.match(text, 0, MAX_HEADER_CHARS)
        return (found[0], text[found.end() :]) if found else ("", text)

    def load(self, fm: str) -> dict[str, Any]:
        pairs = (line.partition(":") for line in re.sub(r"\n[ \t]+", " ", fm).splitlines())
        return {key: value.lstrip(":").strip().strip("\"'") for key, _, value in pairs}


_HANDLERS: tuple[BaseHandler, ...] = (_Yaml(), _Toml(), _Json(), _HexoJson())
_BARE_HANDLERS = (_Unopened(), _Bare())


def flatten(values: dict[str, Any]) -> dict[str, Any]:
    """Return the values under their `normalize_key`, with those of a generator's nested tables beside them."""
    flat = {normalize_key(key): value for key, value in values.items()}
    if isinstance(dates := flat.get("date"), dict):  # Material for MkDocs
        flat["date"] = dates.get("created") or dates.get("published")
    for table in _NESTED:
        if isinstance(nested := flat.get(table), dict):
            lifted = {key: value for key, value in flatten(nested).items() if key not in ("url", "path", "slug")}
            flat = lifted | flat
    return flat


def parse(text: str, *, bare: bool = True) -> tuple[Header, str]:
    """Return the header and the body. Without `bare`, a header needs its fences. Raise Unreadable for a damaged one."""
    # A comment above the header would otherwise hide it, and a draft flag with it.
    above = re.match(r"\s*(?:<!--.*?-->\s*(?=---|\+\+\+))?", text, re.S)
    start = above.end() if above else 0
    handler = frontmatter.detect_format(text[start:], _HANDLERS + _BARE_HANDLERS if bare else _HANDLERS)
    if handler is None:
        return Header({}), text.strip("\n")
    try:
        values, body = frontmatter.parse(text[start:], handler=handler)
    except Unreadable as error:
        raise Unreadable(str(error), error.line + text.count("\n", 0, start)) from None
    return Header(flatten(values), text[: len(text.rstrip()) - len(body)]), body


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file of at most 2 MB. Raise Unreadable for any other."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable("The file is over 2 MB. Split it, or move its inline images to files.")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise Unreadable("The file has NUL characters, as one that is not UTF-8 has. Save it as plain UTF-8.")
    except UnicodeError:
        raise Unreadable("The file is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise Unreadable(f"The file cannot be read ({error.strerror}). Check its permissions.") from None
    return text
