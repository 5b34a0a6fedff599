"""What `cloneapp check` says about the owner's files."""

from collections import Counter
from collections.abc import Collection, Iterator
from urllib.parse import unquote, urljoin, urlsplit

from cloneapp import SetupError
from cloneapp.corpus.blog import Blog, describe_unread
from cloneapp.corpus.documents import Document
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.synced import held_twice, is_synced
from cloneapp.languages.plurals import counted

STATUSES = ("published", "draft", "skipped", "error")
_MOST_FOLDERS = 12
_EXAMPLES = 3


def describe(file: PostFile) -> dict[str, object]:
    """The file's line in `check --json`."""
    post = file.post
    return {
        "path": file.path,
        "status": file.status,
        **{key: post and getattr(post, key) for key in ("locale", "slug", "url", "title")},
        "date": post.date.isoformat() if post and post.date else None,
        "tags": list(post.tags) if post else [],
        "problem": file.problem and f"line {file.problem.line}: {file.problem.message}",
        "reason": file.reason or None,
    }


def counts_line(corpus: Corpus) -> str:
    """How many files there are, and how many posts in each language."""
    counts = Counter(post.locale for post in corpus.blog.posts)
    languages = ", ".join(f"{count} {locale}" for locale, count in counts.most_common())
    synced = sum(is_synced(file.path) for file in corpus.blog.files)
    own = len(corpus.blog.files) - synced
    holds = f"{corpus.settings.posts} holds {counted(own, 'file')}"
    if synced:
        holds += f", and data/synced {synced}"
    return f"{holds}. Published: {languages or 'none'}."


def counts_by_folder(files: tuple[PostFile, ...]) -> list[list[object]]:
    """A row for each of the largest folders, with its number of files of each status."""
    depth = 2 if len({file.path.partition("/")[0] for file in files}) == 1 else 1
    folders = ["/".join(file.path.split("/")[:-1][: 3 if is_synced(file.path) else depth]) or "." for file in files]
    largest = dict(Counter(folders).most_common(_MOST_FOLDERS))
    counts: Counter[tuple[str, str]] = Counter()
    for folder, file in zip(folders, files, strict=True):
        counts[folder if folder in largest else "(others)", file.status] += 1
    names = sorted({name for name, _ in counts}, key=lambda name: (name not in largest, name))
    return [[name, *(counts[name, status] or "" for status in STATUSES)] for name in names]


def findings(corpus: Corpus) -> Iterator[str]:
    """Each line after the counts: a few addresses, what is left out and why, and what to mend."""
    blog = corpus.blog
    for post in blog.posts[:: max(1, len(blog.posts) // _EXAMPLES)][:_EXAMPLES]:
        yield f"{post.path} -> {post.url}"
    if corpus.settings.post_url and _linked_from_markdown(blog):
        yield "Links made from Markdown files are a guess. Test them with check --sitemap, or use cloneapp sync."
    yield from _left_out(corpus)
    if unread := describe_unread(corpus.settings):
        yield f"\n{unread}"
    authors = Counter(" & ".join(file.authors) for file in blog.files if file.authors)
    if len(authors) > 1:
        named = ", ".join(f"{name} ({count})" for name, count in authors.most_common(5))
        yield f"\nwarning: The posts have several authors: {named}. All are quoted as yours."
        yield "Give other people's posts clone: false, or exclude them."
    if twice := held_twice(blog.posts):
        yield f"\nwarning: posts_dir and data/synced hold the same posts ({len(twice)}), such as {twice[0][0].path}."
        yield "Each is searched twice. Point posts_dir at an empty folder, or remove the source."
    personas = corpus.profile.personas
    states = [code if persona.document.sections else f"{code} (not filled in)" for code, persona in personas.items()]
    yield f"\nPersona: {', '.join(states) or 'none'}."
    for problem in corpus.problems:
        yield f"{'error' if problem.fatal else 'warning'}: {problem}"


def _left_out(corpus: Corpus) -> Iterator[str]:
    """Each reason once, over the files that it applies to."""
    paths: dict[tuple[str, str], list[str]] = {}
    for file in corpus.blog.files:
        if file.reason:
            paths.setdefault((file.status, file.reason), []).append(file.path)
    for path, reason in corpus.profile.left_out.items():
        paths.setdefault(("draft", reason), []).append(path)
    for status, reason in sorted(paths):
        yield f"\n{status}: {reason}"
        yield from (f"  {path}" for path in paths[status, reason])


def unlisted_posts(blog: Blog, listed: Collection[str]) -> list[Document]:
    """The posts under `posts_dir` whose addresses are not among a sitemap's. Raises SetupError when none has one."""
    posts = _linked_from_markdown(blog)
    if not posts:
        raise SetupError("No post under posts_dir links to your site, so there is nothing to compare. Set post_url.")
    sites = {urljoin(post.url, "/") for post in posts}
    pages = {_page(urljoin(site, address)) for site in sites for address in listed}  # some sitemaps give paths alone
    return [post for post in posts if _page(post.url) not in pages]


def _linked_from_markdown(blog: Blog) -> list[Document]:
    return [post for post in blog.posts if not is_synced(post.path) and not post.url.startswith("/")]


def _page(address: str) -> tuple[str, str, str]:
    """The address without what servers redirect: its scheme, `www.`, a last slash or `index.html`."""
    parts = urlsplit(address)
    path = unquote(parts.path).removesuffix("/index.html").rstrip("/")
    return parts.netloc.lower().removeprefix("www."), path, parts.query
