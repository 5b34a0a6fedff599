"""Reads a person's own public repositories on GitHub as projects."""

import datetime
import hashlib
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from urllib.parse import quote

import httpx
from markdown_it import MarkdownIt
from pydantic import BaseModel, TypeAdapter, ValidationError

from cloneapp import SetupError
from cloneapp.corpus.fields import detect_prose_language, extract_opening
from cloneapp.corpus.publication import explain_filtered_address
from cloneapp.corpus.urls import Scope, get_host, page_key, resolve_url
from cloneapp.settings import Settings
from cloneapp.sync import limits
from cloneapp.sync.false_posts import is_demo_text
from cloneapp.sync.fetching import FetchFailed, ServerBusy, WebFetcher
from cloneapp.sync.folder import Visit
from cloneapp.sync.listing import Listing, Method
from cloneapp.sync.page.markdown import escape
from cloneapp.sync.page.metadata import Metadata, tidy_tags
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.tree import HEADINGS, collapse_whitespace, drop, get_body, get_text, parse_fragment, serialize
from cloneapp.sync.page_visitor import Finding, Unchanged
from cloneapp.sync.sitemaps import ListedPage, check_address_count

PREFIX = "github:"
_API = "https://api.github.com"
_API_VERSION = "2026-03-10"
_USER = re.compile(r"[a-z0-9][a-z0-9_-]{0,38}")
_PROFILE_ADDRESS = re.compile(r"https?://(?:www\.)?github\.com/([\w-]+)/?", re.I)
_README_BYTES = 500_000  # GitHub itself shows no more
_MIN_LANGUAGE_SHARE = 0.05  # a Makefile does not make a language of the project


class _Account(BaseModel):
    login: str


class Repository(BaseModel):
    """What GitHub's list says of one repository."""

    name: str
    owner: _Account
    html_url: str
    private: bool
    fork: bool
    description: str | None
    mirror_url: str | None = None
    archived: bool = False
    language: str | None = None
    topics: list[str] = []
    created_at: datetime.datetime | None = None
    pushed_at: datetime.datetime | None = None


_REPOSITORIES = TypeAdapter(list[Repository])
_LANGUAGES = TypeAdapter(dict[str, int])


def normalize_source(written: str) -> str:
    """Return `github:user` for any spelling of it or for a profile's address, and empty for another source."""
    if profile := _PROFILE_ADDRESS.fullmatch(written):
        return PREFIX + profile[1].lower()
    if not written.lower().startswith(PREFIX):
        return ""
    user = written[len(PREFIX) :].strip(" @/").lower()
    if not _USER.fullmatch(user):
        raise SetupError(f"{written} names no GitHub account. Write it like github:octocat, with no repository.")
    return PREFIX + user


class GitHub(WebFetcher):
    """GitHub's REST API. The token goes to no other host."""

    def __init__(self, client: httpx.Client, variables: dict[str, str]) -> None:
        variables = {**variables, **os.environ}
        self.root = resolve_url(variables.get("GITHUB_API_URL") or _API).rstrip("/")
        self._token = variables.get("GITHUB_TOKEN", "").strip()
        if not self.root:
            raise SetupError(f"GITHUB_API_URL is not an address. Write it like {_API}, or unset it.")
        if not re.fullmatch(r"[\w.-]*", self._token, re.A):
            raise SetupError("GITHUB_TOKEN has characters that no token has. Paste it again.")
        super().__init__(client, {get_host(self.root)})

    def list_repositories(self, user: str) -> list[Repository]:
        """Return all that the account owns. Raise FetchFailed, or SetupError."""
        repositories: list[Repository] = []
        address = f"{self.root}/users/{user}/repos?type=owner&per_page=100"
        while address:
            download = self.get(address, max_bytes=limits.MAX_LIST_BYTES)
            try:
                page = _REPOSITORIES.validate_json(download.body)
            except ValidationError:
                raise FetchFailed("did not give a list of repositories") from None
            repositories += page
            check_address_count(len(repositories))
            address = download.next_page if page else ""
        return repositories

    def fetch_readme(self, repository: Repository) -> str:
        """Return the README's source, or empty if there is none. Raise FetchFailed, or SetupError."""
        try:
            download = self.get(self._build_address(repository, "readme"), max_bytes=limits.MAX_PAGE_BYTES)
        except FetchFailed as error:
            if not error.is_refusal:
                raise
            return ""
        return download.body[:_README_BYTES].decode("utf-8-sig", errors="replace")

    def fetch_languages(self, repository: Repository) -> list[str]:
        """Return its programming languages, the most used first. Raise FetchFailed, or SetupError."""
        sizes = {repository.language: 1} if repository.language else {}
        try:
            with suppress(ValidationError):
                download = self.get(self._build_address(repository, "languages"), max_bytes=limits.MAX_PAGE_BYTES)
                sizes = _LANGUAGES.validate_json(download.body) or sizes
        except FetchFailed as error:
            if not error.is_refusal:
                raise
        ranked = sorted(sizes, key=lambda name: -sizes[name])
        return [name for name in ranked if sizes[name] >= _MIN_LANGUAGE_SHARE * sum(sizes.values())]

    def _build_address(self, repository: Repository, part: str) -> str:
        return f"{self.root}/repos/{quote(repository.owner.login, safe='')}/{quote(repository.name, safe='')}/{part}"

    def _send(self, address: str, cache_headers: dict[str, str]) -> httpx.Response:
        media_type = "application/vnd.github.raw+json" if address.endswith("/readme") else "application/vnd.github+json"
        headers = {"Accept": media_type, "X-GitHub-Api-Version": _API_VERSION}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        response = super()._send(address, headers)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            response.close()
            raise ServerBusy("GitHub refuses GITHUB_TOKEN. Make a new one, or unset it.")
        return response

    def _find_wait(self, response: httpx.Response) -> float | None:
        """Return how long GitHub asks us to wait. Raise ServerBusy once the hour's requests are spent."""
        is_limited = response.status_code in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
        if is_limited and "retry-after" not in response.headers:
            response.close()
            reset = response.headers.get("x-ratelimit-reset", "")
            is_spent = response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal()
            minutes = max(1, round((int(reset) - time.time()) / 60)) if is_spent else 1
            fix = "" if self._token else ", or set GITHUB_TOKEN in .env"
            raise ServerBusy(f"GitHub allows no more requests for now. Run it again in {minutes} min{fix}.")
        return super()._find_wait(response)


@dataclass
class RepositoryListing(Listing):
    """An account's projects, by the `page_key` of their pages."""

    repositories: dict[str, Repository] = field(default_factory=dict)


def list_projects(source: str, api: GitHub, *, has_posts: bool) -> Listing:
    """List the account's own public repositories, the last pushed first. Raise SetupError."""
    user = normalize_source(source).removeprefix(PREFIX)
    try:
        repositories = api.list_repositories(user)
    except FetchFailed as error:
        if not error.is_gone:
            raise SetupError(f"{get_host(api.root)} {error}.") from None
        if not has_posts:
            raise SetupError(f"GitHub has no account called {user}.") from None
        repositories = []
    listing = RepositoryListing(Method.GITHUB, Scope(f"https://github.com/{user}/"), api)
    for repository in sorted(repositories, key=lambda one: str(one.pushed_at or ""), reverse=True):
        address = resolve_url(repository.html_url)
        if repository.private or not address:
            continue
        if repository.fork or repository.mirror_url or repository.owner.login.lower() != user:
            listing.leave_out(address, LeftOut.NOT_OWN)
            continue
        # Even a 304 counts against the limit, so a repository is asked about only when its line has changed.
        listing.add(ListedPage(address, hashlib.sha256(repository.model_dump_json().encode()).hexdigest()[:16]))
        listing.repositories[page_key(address)] = repository
    return listing


class RepositoryVisitor:
    """Reads the repositories of a listing."""

    def __init__(self, settings: Settings, listing: RepositoryListing, in_use: set[str]) -> None:
        assert isinstance(listing.fetcher, GitHub)
        self._settings, self._listing, self._api, self._in_use = settings, listing, listing.fetcher, in_use

    def visit(self, listed: ListedPage, last_visit: Visit, saved_title: str) -> Finding:
        """Return the project. Past GitHub's limit, a new one has only its description until a later run."""
        address, key = listed.address, page_key(listed.address)
        repository = self._listing.repositories[key]
        if explain_filtered_address(address, self._settings):
            return Finding(address, LeftOut.EXCLUDED)
        if key in self._in_use and last_visit.modified == listed.modified:
            return Finding(address, Unchanged(), last_visit)
        if not self._listing.failures:
            try:
                readme, languages = self._api.fetch_readme(repository), self._api.fetch_languages(repository)
                return Finding(address, _make_project(repository, readme, languages), Visit(address, listed.modified))
            except ServerBusy as error:
                self._listing.failures.append(f"Some READMEs are not read yet. {error}")
        if key in self._in_use:
            return Finding(address, Unchanged())
        return Finding(address, _make_project(repository, "", [repository.language] if repository.language else []))


def _make_project(repository: Repository, readme: str, languages: list[str]) -> Post:
    """Return the repository as a project, or as a page about the owner if it is their profile's README."""
    address, description = resolve_url(repository.html_url), collapse_whitespace(repository.description)
    created, pushed = (moment and moment.date() for moment in (repository.created_at, repository.pushed_at))
    text = _convert_readme(readme, address, repository.name)
    metadata = Metadata(
        title=collapse_whitespace(repository.name),
        language=detect_prose_language(f"{description} {extract_opening(text)}"),
        description=description,
        tags=tidy_tags(repository.topics),
    )
    if repository.name.lower() == repository.owner.login.lower() and text:
        return Post(address, metadata, text, "page")
    names = tuple(map(collapse_whitespace, languages))
    facts = {
        "Languages": escape(", ".join(names)),
        "Created": created,
        "Last push": pushed,
        "Status": "archived" if repository.archived else "",
    }
    lines = "\n".join(f"- {label}: {value}" for label, value in facts.items() if value)
    markdown = "\n\n".join(filter(None, (escape(description), lines, text)))
    return Post(address, replace(metadata, date=created, updated=pushed, categories=names), markdown, "project")


def _convert_readme(source: str, address: str, name: str) -> str:
    """Return what GitHub shows of a README, without its badges. Empty for one that a project generator wrote."""
    root = parse_fragment(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))
    drop(root.iter("img"))
    for heading in root.iter(*HEADINGS):
        heading.set("id", re.sub(r"[^\w -]", "", get_text(heading).lower()).replace(" ", "-"))
    reader = PageReader(home=address)
    post = reader.read_entry(serialize(get_body(root)), f"{address}/blob/HEAD/", Metadata(title=name))
    return post.markdown if isinstance(post, Post) and not is_demo_text(post.markdown) else ""
