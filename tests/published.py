"""A published site for the tests of `cloneapp sync`: pages, sitemaps and a loopback server."""

import contextlib
import hashlib
import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from hypothesis import strategies as st

from cloneapp.corpus.blog import Blog, read_blog
from cloneapp.corpus.dates import now
from cloneapp.settings import load_settings
from tests.support import run

PROSE = "We moved the parcel tracker to a queue, because the nightly job had grown too slow for our couriers."
MARKERS = [
    *"`*_~[]()<>#|\\!&-+=.:{}$1a é語\n", "---", "```", "<!--", "-->", "{% if false %}", "{#", "{#id}", "%%", "&amp;",
    "<p hidden>", "::: hidden", "draft: true", "[^1]", "](x)", "1. ", "{{< x >}}", "\u2028", "\x85",
]  # fmt: skip
TRICKY = st.lists(st.sampled_from(MARKERS), max_size=12).map("".join)


def page(title, body=f"<p>{PROSE}</p>", head="", lang="en", date="2024-03-04"):
    published = f'<meta property="article:published_time" content="{date}T10:00:00Z">' if date else ""
    return f"""<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title} | Ada's blog</title>
    {published}{head}</head><body><nav><a href="/">Home</a> <a href="/tags/">MENU</a></nav>
    <main><article><h1>{title}</h1><div class="post-content">{body}</div></article></main>
    <footer>FOOTER</footer></body></html>"""


def sitemap(*addresses, modified=""):
    lastmod = f"<lastmod>{modified}</lastmod>" if modified else ""
    entries = "".join(f"<url><loc>{address}</loc>{lastmod}</url>" for address in addresses)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def sitemap_index(*addresses):
    entries = "".join(f"<sitemap><loc>{address}</loc></sitemap>" for address in addresses)
    return f'<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</sitemapindex>'


def rss(url, *items):
    entries = "".join(
        f"<item><title>Entry {name}</title><link>{url}/{name}/?utm_source=rss</link><category>queues</category>"
        f"<pubDate>Mon, 04 Mar 2024 23:30:00 -0800</pubDate><description>Only a summary…</description>{more}</item>"
        for name, more in items
    )
    namespace = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    return f'<rss version="2.0" {namespace}><channel><title>Blog</title><link>{url}</link>{entries}</channel></rss>'


def held_posts(folder):
    """The posts of the site in `folder` as the clone reads them, by their address."""
    blog = read_blog(load_settings(folder), ("en", "fr", "ja"), now(), Blog())
    assert not blog.problems
    return {post.url: post for post in blog.posts}


def names(site):
    return sorted(address.rstrip("/").rpartition("/")[2] for address in held_posts(site.path))


def sync(*arguments, exit_code=0):
    result = run("sync", *arguments)
    assert result.exit_code == exit_code, result.output
    return result.output


class Published:
    """Serves `pages` by path: a text, or a status with headers, or a list of those to give in turn."""

    def __init__(self):
        self.pages = {"/": page("Welcome", date="")}
        self.missing = (404, {})
        self.requests = []  # each path, with the status that it got
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, *names, modified=""):
        """A post for each name, and a sitemap of just these."""
        for name in names:
            self.pages.setdefault(f"/{name}/", page(f"Post {name}"))
        self.pages["/sitemap.xml"] = sitemap(*(f"{self.url}/{name}/" for name in names), modified=modified)

    def serve_folder(self, folder):
        self.pages = {}
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            path = f"/{file.relative_to(folder).as_posix()}"
            self.pages[path] = self.pages[path.removesuffix("index.html")] = file.read_bytes()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        answer = site.pages.get(unquote(self.path), site.missing)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        status, headers, body = (*answer, b"")[:3] if isinstance(answer, tuple) else (200, {}, answer)
        body = body.encode() if isinstance(body, str) else body
        etag = f'"{hashlib.sha256(body + repr(headers).encode()).hexdigest()}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        site.requests.append((self.path, status))
        self.send_response(status)
        media_type = mimetypes.guess_type(self.path)[0] or "text/html"
        for name, value in {"Content-Type": media_type, "Content-Length": len(body), "ETag": etag, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
