"""What `cloneapp check` says about the owner's files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from urllib.parse import urljoin

from cloneapp import SetupError
from cloneapp.cli.output import echo, echo_json, echo_table
from cloneapp.corpus.blog import Blog, describe_unmatched_globs, describe_unread
from cloneapp.corpus.documents import Document
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.synced import held_twice, is_synced
from cloneapp.corpus.urls import page_key
from cloneapp.languages.plurals import counted

_STATUSES = ("published", "draft", "skipped", "error")
_MAX_FOLDERS = 12
_EXAMPLE_LINKS = 3
_SYNCED_FOLDER_DEPTH = 3  # data/synced/SOURCE


def check_files(corpus: Corpus, *, as_json: bool) -> None:
    """Print the counts, a few links, what is left out and what to fix.

    With `as_json`, standard output gets a line for each file, and all the rest goes to standard error.
    """
    files = corpus.blog.files
    if as_json:
        for file in files:
            echo_json(_json_line(file))
    echo(_counts_line(corpus), err=as_json)
    if files:
        echo_table(["folder", *_STATUSES], _counts_by_folder(files), err=as_json)
    for line in (*_example_links(corpus), *_left_out(corpus), *_blog_warnings(corpus), _persona_line(corpus)):
        echo(line, err=as_json)
    for problem in corpus.problems:
        severity = "error" if problem.fatal else "warning"
        echo(f"{severity}: {problem}", err=as_json)


def check_sitemap(blog: Blog, sitemap: str, say: Callable[[str], None]) -> bool:
    """Name each post whose address the sitemap does not list. Returns whether it lists them all."""
    from cloneapp.sync.sitemaps import listed_addresses

    if blog.posts and all(is_synced(post.path) for post in blog.posts):
        say("\nEvery post was synced from its own address, so there is no guess to compare with the sitemap.")
        return True
    unlisted = _unlisted_posts(blog, listed_addresses(sitemap))
    if not unlisted:
        say("\nThe sitemap lists every post's address.")
        return True
    say(f"\nerror: Not in the sitemap ({len(unlisted)}). Fix post_url, exclude what is unpublished, or use sync.")
    for post in unlisted:
        say(f"  {post.path} -> {post.url}")
    return False


def _json_line(file: PostFile) -> dict[str, object]:
    post = file.post
    return {
        "path": file.path,
        "status": file.status,
        "locale": post.locale if post else None,
        "slug": post.slug if post else None,
        "url": post.url if post else None,
        "title": post.title if post else None,
        "date": post.date.isoformat() if post and post.date else None,
        "tags": list(post.tags) if post else [],
        "problem": f"line {file.problem.line}: {file.problem.message}" if file.problem else None,
        "reason": file.reason or None,
    }


def _counts_line(corpus: Corpus) -> str:
    """How many files there are, and how many posts in each language."""
    counts = Counter(post.locale for post in corpus.blog.posts)
    languages = ", ".join(f"{count} {locale}" for locale, count in counts.most_common())
    synced = sum(is_synced(file.path) for file in corpus.blog.files)
    own = len(corpus.blog.files) - synced
    holds = f"{corpus.settings.posts} holds {counted(own, 'file')}"
    if synced:
        holds += f", and data/synced {synced}"
    return f"{holds}. Published: {languages or 'none'}."


def _counts_by_folder(files: tuple[PostFile, ...]) -> list[list[object]]:
    """A row for each of the largest folders, with its number of files of each status."""
    top_folders = {file.path.partition("/")[0] for file in files}
    depth = 2 if len(top_folders) == 1 else 1
    folders = [_folder_of(file.path, depth) for file in files]
    largest = dict(Counter(folders).most_common(_MAX_FOLDERS))
    counts: Counter[tuple[str, str]] = Counter()
    for folder, file in zip(folders, files, strict=True):
        row_name = folder if folder in largest else "(others)"
        counts[row_name, file.status] += 1
    names = sorted({name for name, _ in counts}, key=lambda name: (name not in largest, name))
    return [[name, *(counts[name, status] or "" for status in _STATUSES)] for name in names]


def _folder_of(path: str, depth: int) -> str:
    """The first `depth` folders of the path. A synced file goes by its source's folder."""
    if is_synced(path):
        depth = _SYNCED_FOLDER_DEPTH
    folders = path.split("/")[:-1]
    return "/".join(folders[:depth]) or "."


def _example_links(corpus: Corpus) -> Iterator[str]:
    """The addresses of a few posts, spread over the blog."""
    posts = corpus.blog.posts
    step = max(1, len(posts) // _EXAMPLE_LINKS)
    for post in posts[::step][:_EXAMPLE_LINKS]:
        yield f"{post.path} -> {post.url}"
    if corpus.settings.post_url and _posts_with_guessed_links(corpus.blog):
        yield "Links made from Markdown files are a guess. Test them with check --sitemap, or use cloneapp sync."


def _blog_warnings(corpus: Corpus) -> Iterator[str]:
    """Files in formats that are not read, globs that match nothing, and posts that are held twice."""
    if unread := describe_unread(corpus.settings):
        yield f"\n{unread}"
    for unmatched in describe_unmatched_globs(corpus.settings):
        yield f"\nwarning: {unmatched}"
    if twice := held_twice(corpus.blog.posts):
        yield f"\nwarning: posts_dir and data/synced hold the same posts ({len(twice)}), such as {twice[0][0].path}."
        yield "Each is searched twice. Point posts_dir at an empty folder, or remove the source."


def _persona_line(corpus: Corpus) -> str:
    personas = corpus.profile.personas
    states = [code if persona.document.sections else f"{code} (not filled in)" for code, persona in personas.items()]
    return f"\nPersona: {', '.join(states) or 'none in use'}."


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


def _unlisted_posts(blog: Blog, listed: Collection[str]) -> list[Document]:
    """The posts under `posts_dir` whose addresses are not among a sitemap's. Raises SetupError when none has one."""
    posts = _posts_with_guessed_links(blog)
    if not posts:
        raise SetupError("No post under posts_dir links to your site, so there is nothing to compare. Set post_url.")
    sites = {urljoin(post.url, "/") for post in posts}
    # Some sitemaps give paths alone.
    pages = {page_key(urljoin(site, address)) for site in sites for address in listed}
    return [post for post in posts if page_key(post.url) not in pages]


def _posts_with_guessed_links(blog: Blog) -> list[Document]:
    return [post for post in blog.posts if not is_synced(post.path) and not post.url.startswith("/")]
