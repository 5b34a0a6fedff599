"""A loopback stand-in for the Hugging Face hub, which serves one model from a folder."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "example/tiny"
_COMMIT = "a" * 40


class FakeHub:
    def __init__(self, folder):
        self.downloads = []
        self.names_errors = True  # as the hub does; a mirror may send a bare 404
        self.is_open = threading.Event()  # while it is clear, the weights are held back
        self.is_open.set()
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                name, _, rest = self.path[1:].partition("/resolve/")
                file = folder / rest.partition("/")[2]
                is_found = name == NAME and file.is_file()
                data = file.read_bytes() if is_found else b""
                self.send_response(200 if is_found else 404)
                if not is_found and hub.names_errors:
                    self.send_header("X-Error-Code", "EntryNotFound" if name == NAME else "RepoNotFound")
                self.send_header("X-Repo-Commit", _COMMIT)
                self.send_header("ETag", hashlib.sha256(data).hexdigest())
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                return data

            def do_GET(self):
                if self.path.endswith(".safetensors"):
                    hub.is_open.wait(60)
                hub.downloads.append(self.path.rpartition("/")[2])
                self.wfile.write(self.do_HEAD())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.is_open.set()
        self._server.shutdown()
        self._server.server_close()
