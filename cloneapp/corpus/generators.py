"""Detects the site generator that builds a folder, and reads the rules by which its configuration hides files."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml

from cloneapp.corpus import flags
from cloneapp.corpus.documents import Problem
from cloneapp.corpus.headers import Header, flatten

Generator = Literal["hugo", "zola", "jekyll", "quartz", "qiita", "obsidian", ""]
_LEVELS_UP = 3  # `content/en/posts` is that far under its site's configuration
_MARKS: dict[Generator, tuple[str, ...]] = {
    "hugo": ("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config/_default", "archetypes", ".hugo_build.lock"),
    "zola": ("zola.toml",),
    "quartz": ("quartz.config.ts", "quartz.config.yaml"),
    "qiita": ("qiita.config.json",),
}
_BUILD_FILES = ("package.json", "deno.json", "_config.yml", "_quarto.yml", "mkdocs.yml", "pelicanconf.py", "conf.py")
_SHARED_NAMES = ("config.toml", "config.yaml", "config.yml", "config.json")
_OWN_KEYS: dict[Generator, str] = {"hugo": "baseurl", "zola": "base_url"}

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


def find_generator(posts: Path) -> tuple[Generator, Path]:
    """Return the generator whose configuration is nearest, and the folder that holds it."""
    is_vault = False
    for folder in _list_enclosing_folders(posts):
        with suppress(OSError):
            if found := _detect_generator(folder):
                return found, folder
            is_vault = is_vault or (folder / ".obsidian").exists()
    return "obsidian" if is_vault else "", posts


def is_bare_vault(posts: Path) -> bool:
    """Return whether the folder is a whole Obsidian vault, with no sign that a site is built from it."""
    signs = (folder / name for folder in _list_enclosing_folders(posts) for name in _BUILD_FILES)
    return _exists(posts / ".obsidian") and not any(map(_exists, signs))


def _list_enclosing_folders(posts: Path) -> Iterator[Path]:
    """Yield `posts` and the folders above it, within its repository."""
    for folder in (posts, *posts.parents[:_LEVELS_UP]):
        yield folder
        if _exists(folder / ".git"):
            return


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (`Path.exists` raises for a folder that may not be entered)


def _detect_generator(folder: Path) -> Generator:
    for generator, names in _MARKS.items():
        if any((folder / name).exists() for name in names):
            return generator
    for file in (folder / name for name in _SHARED_NAMES):
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        for generator, key in _OWN_KEYS.items():
            if re.search(rf'^[ \t{{"]*+{key}\b', text, re.I | re.M):
                return generator
    # Hexo has a _config.yml too.
    if not (folder / "Gemfile").exists() and any((folder / name).is_dir() for name in ("source", "scaffolds")):
        return ""
    if any((folder / name).exists() for name in ("_config.yml", "_config.yaml")):
        return "jekyll"
    return ""


class _Loader(yaml.SafeLoader):
    """Passes over the values that only the generator's own language can read, such as `!ruby/regexp`."""


_Loader.add_multi_constructor("", lambda *_: None)


@dataclass(frozen=True)
class ConfigRule:
    """Files that the generator ignores, or to which it gives default header values."""

    origin: str  # such as "ignoreFiles in hugo.toml"
    pattern: str  # searched for in a file's path from the site's root, which starts with a slash
    defaults: dict[str, Any] | None = None  # None when the files are ignored


@dataclass(frozen=True)
class GeneratorConfig:
    """The generator of a folder of posts, and what its configuration says about publishing them."""

    generator: Generator = ""
    prefix: str = "/"  # the path from the site's root to the posts, such as `/content/blog/`
    rules: tuple[ConfigRule, ...] = ()  # of two defaults for one key, the later wins
    opt_in_key: str = ""
    problem: Problem | None = None

    def inherit_defaults(self, path: str, header: Header) -> Header:
        """Return the default values that a file gets, because its own header lacks them."""
        values: dict[str, Any] = {}
        for rule in self._match_rules(path):
            values |= rule.defaults or {}
        return Header(values).without(header.values)

    def explain_unpublished(self, path: str, inherited: Header) -> str:
        """Return why the configuration keeps a file unpublished, or an empty text."""
        if self.problem:
            return f"{Path(self.problem.path).name} cannot be read, and may keep it unpublished."
        rules = self._match_rules(path)
        if ignoring := next((rule for rule in rules if rule.defaults is None), None):
            return f"It matches {ignoring.origin}."
        flag = flags.find_draft_flag(inherited) or ("clone: false" if flags.is_unset(inherited, "clone") else "")
        return f"It gets {flag} from {rules[-1].origin}." if flag else ""

    def _match_rules(self, path: str) -> list[ConfigRule]:
        return [rule for rule in self.rules if re.search(rule.pattern, self.prefix + path)]


def read_generator_config(posts: Path) -> GeneratorConfig:
    """Read the configuration of the generator that builds `posts`. It is cheap while no file has changed."""
    generator, root = find_generator(posts)
    config = GeneratorConfig(generator, "/".join(("", *posts.relative_to(root).parts, "")))
    for name in _FILES.get(generator, ()):
        try:
            text = (root / name).read_text(encoding="utf-8-sig", errors="replace")
            config = replace(config, rules=config.rules + _read_rules(generator, root, name, text))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            message = f"The file cannot be read ({error}). Fix it: until then no post is used, since it may hide some."
            return replace(config, rules=(), problem=Problem(str(root / name), message, fatal=True))
        if generator == "quartz" and "ExplicitPublish(" in _strip_comments(text):
            config = replace(config, opt_in_key="publish")
    return config


@lru_cache(maxsize=16)
def _read_rules(generator: Generator, root: Path, name: str, text: str) -> tuple[ConfigRule, ...]:
    """Return the rules in one file. Raise ValueError for a damaged file that may hold some."""
    if not _MAY_HOLD_RULES.search(name + text):
        return ()
    try:
        values = _parse_config(name, text)
        if generator == "jekyll":
            rules = list(_read_jekyll_rules(values, name))
        elif generator == "hugo":
            rules = list(_read_hugo_rules(values, name, root))
        else:
            rules = list(_read_ignored_globs(values, name))
        for rule in rules:
            re.compile(rule.pattern)
    except (ValueError, yaml.YAMLError, re.error, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())[:200]) from None
    return tuple(rules)


def _parse_config(name: str, text: str) -> dict[str, Any]:
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    if suffix == "ts":
        listed = re.search(r"""ignorePatterns\s*:\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*+)\]""", _strip_comments(text))
        strings = re.findall(r"""(["'`])(.+?)\1""", listed[1]) if listed else []
        return {"configuration": {"ignorePatterns": [string for _, string in strings]}}
    values: Any
    if suffix == "toml":
        values = tomllib.loads(text)
    elif suffix == "json":
        values = json.loads(text)
    else:
        values = next(yaml.load_all(text, _Loader), None)
    is_one_table = stem in ("module", "cascade") and stem not in _read_table(values)
    return {stem: values} if is_one_table else _read_table(values)


def _strip_comments(script: str) -> str:
    return re.sub(r"(?m)(?:^|\s)//.*", "", script)


def _read_jekyll_rules(values: dict[str, Any], name: str) -> Iterator[ConfigRule]:
    """Yield the rules of `exclude` and `defaults`. Of two defaults, Jekyll prefers the narrower scope."""
    source = _translate_folder(values.get("source"))
    collections = _translate_folder(values.get("collectionsdir"))
    included = "".join(f"(?!{_translate_glob(path)}(?:/|$))" for path in _read_texts(values.get("include")))
    for path in filter(None, map(_translate_glob, _read_texts(values.get("exclude")))):
        yield ConfigRule(f"exclude in {name}", f"^/{source}{included}{path.replace('[^/]*', '.*')}(?:/|$)")
    scoped = [(_read_table(entry.get("scope")), entry.get("values")) for entry in _read_tables(values.get("defaults"))]
    for scope, defaults in sorted(scoped, key=lambda pair: (len(str(pair[0].get("path") or "")), "type" in pair[0])):
        path = _translate_glob(str(scope.get("path") or ""))
        pattern = f"^/{source}(?:{collections})?{_translate_jekyll_type(scope.get('type'))}" + (
            f"{path}(?:/|$)" if path else ""
        )
        yield from _make_defaults_rule(f"defaults in {name}", pattern, defaults)


def _translate_jekyll_type(written: object) -> str:
    """Return a lookahead for the paths of one type of document."""
    if not written:
        return ""
    if written in ("pages", "page"):
        return "(?!(?:.*/)?_)"
    return "(?=(?:.*/)?_posts/)" if written in ("posts", "post") else f"(?=_{re.escape(str(written))}/)"


def _read_hugo_rules(values: dict[str, Any], name: str, root: Path) -> Iterator[ConfigRule]:
    """Yield the rules of `ignoreFiles`, of the mounts' exclusions, and of the site's `cascade`."""
    for pattern in _read_texts(values.get("ignorefiles")):
        # Hugo searches the absolute path. The folders above the site are this machine's, and must match nothing.
        relative = re.sub(r"^\^", "^/?", pattern.replace(f"{root}/", "/", 1))
        yield ConfigRule(f"ignoreFiles in {name}", relative.replace(r"\z", "$"))
    for mount in _read_tables(_read_table(values.get("module")).get("mounts")):
        negated = [glob[2:] for glob in _read_texts(mount.get("files")) if glob.startswith("! ")]
        for glob in (*_read_texts(mount.get("excludefiles")), *negated):
            yield ConfigRule(
                f"module.mounts in {name}", f"^/{_translate_folder(mount.get('source'))}{_translate_glob(glob)}(?:/|$)"
            )
    for cascade in reversed(_read_tables(values.get("cascade"))):  # Hugo prefers the first
        target = _read_table(cascade.get("target"))
        applies = (("kind", "page"), ("environment", "production"))
        if all(re.fullmatch(_translate_glob(str(target.get(key, "*"))), value) for key, value in applies):
            path = _translate_glob(str(target.get("path", "**")))
            pattern = rf"(?i)^/{_CONTENT_FOLDER}{path}(?:/index)?(?:\.[\w-]+)+$"
            yield from _make_defaults_rule(f"cascade in {name}", pattern, cascade)


def _read_ignored_globs(values: dict[str, Any], name: str) -> Iterator[ConfigRule]:
    """Yield the rules of Zola's `ignored_content` and Quartz's `ignorePatterns`."""
    for glob in _read_texts(values.get("ignoredcontent")):
        yield ConfigRule(f"ignored_content in {name}", f"/{_translate_glob(glob).replace('[^/]*', '.*')}(?:/|$)")
    for glob in _read_texts(_read_table(values.get("configuration")).get("ignorepatterns")):
        yield ConfigRule(f"ignorePatterns in {name}", f"^/[^/]+/{_translate_glob(glob)}(?:/|$)")


def _make_defaults_rule(origin: str, pattern: str, values: object) -> Iterator[ConfigRule]:
    if defaults := {key: value for key, value in _read_table(values).items() if key in _INHERITED_KEYS}:
        yield ConfigRule(origin, pattern, defaults)


def _translate_glob(glob: str) -> str:
    """Translate a glob, with `**` and `{a,b}`, into a regular expression."""

    def translate(part: re.Match[str]) -> str:
        if part["choices"]:
            return f"(?:{'|'.join(map(_translate_glob, part['choices'].split(',')))})"
        return _GLOB_PARTS.get(part[0]) or re.escape(part[0])

    bare = "" if glob == "." else glob.removeprefix("./").strip("/")
    return re.sub(r"\{(?P<choices>[^{}]+)\}|\*\*/?|.", translate, bare)


def _translate_folder(written: object) -> str:
    folder = _translate_glob(str(written or ""))
    return f"{folder}/" if folder else ""


def _read_table(value: object) -> dict[str, Any]:
    return flatten(value) if isinstance(value, dict) else {}


def _read_tables(value: object) -> list[dict[str, Any]]:
    return [_read_table(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _read_texts(value: object) -> list[str]:
    return Header({"value": value}).listed("value")
