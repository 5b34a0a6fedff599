"""Reads the rules by which a generator's own configuration keeps files unpublished."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from cloneapp.corpus import flags
from cloneapp.corpus.documents import Problem
from cloneapp.corpus.generators import Generator, find_generator
from cloneapp.corpus.headers import Header, flatten

_SUFFIXES = ("toml", "yaml", "yml", "json")
_HUGO_FILES = [
    f"{folder}{name}.{suffix}"
    for folder, names in (("", "config hugo"), ("config/_default/", "config hugo module cascade"))
    for name in names.split()
    for suffix in _SUFFIXES
]
_FILES: dict[Generator, list[str]] = {
    "jekyll": ["_config.yml", "_config.yaml"],
    "hugo": _HUGO_FILES + [name.replace("_default", "production") for name in _HUGO_FILES if "/" in name],
    "zola": ["config.toml", "zola.toml"],
    "quartz": ["quartz.config.ts", "quartz.config.yaml"],
}
# Not `share`, `status` and the like: as a default for a whole site, those configure its theme.
_INHERITED_KEYS = {*flags.HIDING_FLAGS, "published", "build", "clone", "author", "authors"} - {"hide", "protected"}
_MAY_HOLD_RULES = re.compile("defaults|exclude|ignore|cascade|mounts", re.I)
_CONTENT_FOLDER = r"[^/]+/(?:[a-z]{2}(?:-\w+)?/)?"  # `content/`, or `content/en/`
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class _Loader(yaml.SafeLoader):
    """Passes over the values that only the generator's own language can read, such as `!ruby/regexp`."""


_Loader.add_multi_constructor("", lambda *_: None)


@dataclass(frozen=True)
class Rule:
    """Files that the generator ignores, or to which it gives default header values."""

    origin: str  # such as "ignoreFiles in hugo.toml"
    pattern: str  # searched for in a file's path from the site's root, which starts with a slash
    defaults: dict[str, Any] | None = None  # None when the files are ignored


@dataclass(frozen=True)
class SiteConfig:
    """The generator of a folder of posts, and what its configuration says about publishing them."""

    generator: Generator = ""
    prefix: str = "/"  # the path from the site's root to the posts, such as `/content/blog/`
    rules: tuple[Rule, ...] = ()  # of two defaults for one key, the later wins
    opt_in_key: str = ""
    problem: Problem | None = None

    def inherited(self, path: str, header: Header) -> Header:
        """Return the default values that a file gets, because its own header lacks them."""
        values: dict[str, Any] = {}
        for rule in self._rules_for(path):
            values |= rule.defaults or {}
        return Header(values).without(header.values)

    def why_unpublished(self, path: str, inherited: Header) -> str:
        """Return why the configuration keeps a file unpublished, or an empty text."""
        if self.problem:
            return f"{Path(self.problem.path).name} cannot be read, and may keep it unpublished."
        rules = self._rules_for(path)
        if ignoring := next((rule for rule in rules if rule.defaults is None), None):
            return f"It matches {ignoring.origin}."
        flag = flags.header_flag(inherited) or ("clone: false" if flags.is_unset(inherited, "clone") else "")
        return f"It gets {flag} from {rules[-1].origin}." if flag else ""

    def _rules_for(self, path: str) -> list[Rule]:
        return [rule for rule in self.rules if re.search(rule.pattern, self.prefix + path)]


def read_site_config(posts: Path) -> SiteConfig:
    """Read the configuration of the generator that builds `posts`. It is cheap while no file has changed."""
    generator, root = find_generator(posts)
    config = SiteConfig(generator, "/".join(("", *posts.relative_to(root).parts, "")))
    for name in _FILES.get(generator, ()):
        try:
            text = (root / name).read_text(encoding="utf-8-sig", errors="replace")
            config = replace(config, rules=config.rules + _read_rules(generator, root, name, text))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            message = f"The file cannot be read ({error}). Fix it: until then no post is used, since it may hide some."
            return replace(config, rules=(), problem=Problem(str(root / name), message, fatal=True))
        if generator == "quartz" and "ExplicitPublish(" in _without_comments(text):
            config = replace(config, opt_in_key="publish")
    return config


@lru_cache(maxsize=16)
def _read_rules(generator: Generator, root: Path, name: str, text: str) -> tuple[Rule, ...]:
    """Return the rules in one file. Raise ValueError for a damaged file that may hold some."""
    if not _MAY_HOLD_RULES.search(name + text):
        return ()
    try:
        values = _parse(name, text)
        if generator == "jekyll":
            rules = list(_jekyll_rules(values, name))
        elif generator == "hugo":
            rules = list(_hugo_rules(values, name, root))
        else:
            rules = list(_ignored_globs(values, name))
        for rule in rules:
            re.compile(rule.pattern)
    except (ValueError, yaml.YAMLError, re.error, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())[:200]) from None
    return tuple(rules)


def _parse(name: str, text: str) -> dict[str, Any]:
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    if suffix == "ts":
        listed = re.search(r"""ignorePatterns\s*:\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*+)\]""", _without_comments(text))
        strings = re.findall(r"""(["'`])(.+?)\1""", listed[1]) if listed else []
        return {"configuration": {"ignorePatterns": [string for _, string in strings]}}
    values: Any
    if suffix == "toml":
        values = tomllib.loads(text)
    elif suffix == "json":
        values = json.loads(text)
    else:
        values = next(yaml.load_all(text, _Loader), None)
    is_one_table = stem in ("module", "cascade") and stem not in _table(values)
    return {stem: values} if is_one_table else _table(values)


def _without_comments(script: str) -> str:
    return re.sub(r"(?m)(?:^|\s)//.*", "", script)


def _jekyll_rules(values: dict[str, Any], name: str) -> Iterator[Rule]:
    """Yield the rules of `exclude` and `defaults`. Of two defaults, Jekyll prefers the narrower scope."""
    source = _folder_pattern(values.get("source"))
    collections = _folder_pattern(values.get("collectionsdir"))
    included = "".join(f"(?!{_glob(path)}(?:/|$))" for path in _texts(values.get("include")))
    for path in filter(None, map(_glob, _texts(values.get("exclude")))):
        yield Rule(f"exclude in {name}", f"^/{source}{included}{path.replace('[^/]*', '.*')}(?:/|$)")
    scoped = [(_table(entry.get("scope")), entry.get("values")) for entry in _tables(values.get("defaults"))]
    for scope, defaults in sorted(scoped, key=lambda pair: (len(str(pair[0].get("path") or "")), "type" in pair[0])):
        path = _glob(str(scope.get("path") or ""))
        pattern = f"^/{source}(?:{collections})?{_jekyll_type(scope.get('type'))}" + (f"{path}(?:/|$)" if path else "")
        yield from _defaults_rule(f"defaults in {name}", pattern, defaults)


def _jekyll_type(written: object) -> str:
    """Return a lookahead for the paths of one type of document."""
    if not written:
        return ""
    if written in ("pages", "page"):
        return "(?!(?:.*/)?_)"
    return "(?=(?:.*/)?_posts/)" if written in ("posts", "post") else f"(?=_{re.escape(str(written))}/)"


def _hugo_rules(values: dict[str, Any], name: str, root: Path) -> Iterator[Rule]:
    """Yield the rules of `ignoreFiles`, of the mounts' exclusions, and of the site's `cascade`."""
    for pattern in _texts(values.get("ignorefiles")):
        # Hugo searches the absolute path. The folders above the site are this machine's, and must match nothing.
        relative = re.sub(r"^\^", "^/?", pattern.replace(f"{root}/", "/", 1))
        yield Rule(f"ignoreFiles in {name}", relative.replace(r"\z", "$"))
    for mount in _tables(_table(values.get("module")).get("mounts")):
        negated = [glob[2:] for glob in _texts(mount.get("files")) if glob.startswith("! ")]
        for glob in (*_texts(mount.get("excludefiles")), *negated):
            yield Rule(f"module.mounts in {name}", f"^/{_folder_pattern(mount.get('source'))}{_glob(glob)}(?:/|$)")
    for cascade in reversed(_tables(values.get("cascade"))):  # Hugo prefers the first
        target = _table(cascade.get("target"))
        applies = (("kind", "page"), ("environment", "production"))
        if all(re.fullmatch(_glob(str(target.get(key, "*"))), value) for key, value in applies):
            path = _glob(str(target.get("path", "**")))
            pattern = rf"(?i)^/{_CONTENT_FOLDER}{path}(?:/index)?(?:\.[\w-]+)+$"
            yield from _defaults_rule(f"cascade in {name}", pattern, cascade)


def _ignored_globs(values: dict[str, Any], name: str) -> Iterator[Rule]:
    """Yield the rules of Zola's `ignored_content` and Quartz's `ignorePatterns`."""
    for glob in _texts(values.get("ignoredcontent")):
        yield Rule(f"ignored_content in {name}", f"/{_glob(glob).replace('[^/]*', '.*')}(?:/|$)")
    for glob in _texts(_table(values.get("configuration")).get("ignorepatterns")):
        yield Rule(f"ignorePatterns in {name}", f"^/[^/]+/{_glob(glob)}(?:/|$)")


def _defaults_rule(origin: str, pattern: str, values: object) -> Iterator[Rule]:
    if defaults := {key: value for key, value in _table(values).items() if key in _INHERITED_KEYS}:
        yield Rule(origin, pattern, defaults)


def _glob(glob: str) -> str:
    """Translate a glob, with `**` and `{a,b}`, into a regular expression."""

    def translate(part: re.Match[str]) -> str:
        if part["choices"]:
            return f"(?:{'|'.join(map(_glob, part['choices'].split(',')))})"
        return _GLOB_PARTS.get(part[0]) or re.escape(part[0])

    bare = "" if glob == "." else glob.removeprefix("./").strip("/")
    return re.sub(r"\{(?P<choices>[^{}]+)\}|\*\*/?|.", translate, bare)


def _folder_pattern(written: object) -> str:
    folder = _glob(str(written or ""))
    return f"{folder}/" if folder else ""


def _table(value: object) -> dict[str, Any]:
    return flatten(value) if isinstance(value, dict) else {}


def _tables(value: object) -> list[dict[str, Any]]:
    return [_table(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _texts(value: object) -> list[str]:
    return Header({"value": value}).listed("value")
