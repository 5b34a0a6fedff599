"""A strict loopback fake of the three GitHub routes that sync uses, written from GitHub's OpenAPI description."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "github_pat_0123"
_PARAMETERS = {
    "type": {"all", "owner", "member"},
    "sort": {"created", "updated", "pushed", "full_name"},
    "direction": {"asc", "desc"},
}


class FakeGitHub:
    """Holds the account `Ada`. Without a token it allows `remaining` requests."""

    def __init__(self):
        self.repositories, self.readmes, self.languages = {}, {}, {}
        self.requests, self.faults = [], []
        self.failures = []  # a status and headers for each of the next requests
        self.remaining = 60
        self.has_account = True
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, readme=None, languages=None, **fields):
        number = len(self.repositories) + 1
        self.repositories[name] = {
            "id": number, "node_id": f"R_{number}", "name": name, "full_name": f"Ada/{name}", "owner": {"login": "Ada"},
            "private": False, "fork": False, "description": None, "html_url": f"https://github.com/Ada/{name}",
            "url": f"{self.url}/repos/Ada/{name}", "mirror_url": None, "language": next(iter(languages or ()), None),
            "created_at": "2021-03-04T10:00:00Z", "pushed_at": "2024-05-06T10:00:00Z", "topics": [], **fields,
        }  # fmt: skip
        self.readmes[name], self.languages[name] = readme, languages or {}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server.fake
        fake.requests.append((self.path, self.headers["Authorization"]))
        status, headers, body = self._answer(fake)
        if status in (400, 415, 422):
            fake.faults.append((self.path, body))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _answer(self, fake):
        if fake.failures:
            return *fake.failures.pop(0), {"message": "Failed"}
        if not self.headers["User-Agent"] or self.headers["X-GitHub-Api-Version"] not in ("2022-11-28", "2026-03-10"):
            return 400, {}, {"message": "Bad User-Agent or API version"}
        if self.headers["Authorization"] not in (None, f"Bearer {TOKEN}"):
            return 401, {}, {"message": "Bad credentials"}
        if not self.headers["Authorization"]:
            if not fake.remaining:
                limits = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 1800}
                return 403, limits, {"message": "API rate limit exceeded"}
            fake.remaining -= 1
        address = urlsplit(self.path)
        match address.path.strip("/").split("/"), self.headers["Accept"]:
            case ["users", user, "repos"], "application/vnd.github+json":
                if user.lower() == "ada" and fake.has_account:
                    return self._list(fake, dict(parse_qsl(address.query)))
            case ["repos", "Ada", name, "readme"], "application/vnd.github.raw+json":
                if fake.readmes.get(name) is not None:
                    return 200, {"Content-Type": "application/vnd.github.raw+json"}, fake.readmes[name].encode()
            case ["repos", "Ada", name, "languages"], "application/vnd.github+json":
                return 200, {}, fake.languages[name]
            case _:
                return 415, {}, {"message": "No such route or media type"}
        return 404, {}, {"message": "Not Found"}

    def _list(self, fake, query):
        page, size = int(query.pop("page", 1)), int(query.pop("per_page", 30))
        if size > 100 or any(value not in _PARAMETERS.get(name, ()) for name, value in query.items()):
            return 422, {}, {"message": "Validation Failed"}
        repositories = [fake.repositories[name] for name in sorted(fake.repositories)]
        following = f"{fake.url}/users/Ada/repos?{urlencode({**query, 'per_page': size, 'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(repositories) > page * size else {}
        return 200, headers, repositories[(page - 1) * size : page * size]

    def log_message(self, *arguments):
        pass
