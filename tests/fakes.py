"""Loopback stand-ins for Anthropic and Voyage that refuse what the real services refuse."""

import json
import re
import select
import threading
import time
import zlib
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cloneapp.corpus.prose import estimate_tokens

KEY = "sk-ant-test-0123456789"
VOYAGE_KEY = "pa-test-0123456789"
THINKING_TOKENS = {"low": 450, "medium": 1500, "high": 2500, "xhigh": 6000, "max": 12_000}


@dataclass(frozen=True)
class Rules:
    """What the service does for one model. Kept apart from the product's own table, so as to check it."""

    shortest_cached: int = 1024  # tokens
    effort: str = ""  # how hard it thinks when it is not told
    token_factor: float = 1.3
    no_thinking: str = ""  # the one `thinking` type that turns it off
    prices: tuple = (10, 50, 1)  # USD per million tokens of input, output and cache read


MODELS = {
    "claude-haiku-4-5": Rules(shortest_cached=4096, token_factor=1, prices=(1, 5, 0.1)),
    "claude-haiku-5-5": Rules(shortest_cached=512, effort="medium", no_thinking="disabled", prices=(0.1, 0.5, 0.01)),
    "claude-sonnet-4-6": Rules(token_factor=1, prices=(3, 15, 0.3)),
    "claude-sonnet-5-5": Rules(shortest_cached=512, effort="high", no_thinking="between_tools", prices=(2, 10, 0.1)),
    "claude-sonnet-5-6": Rules(effort="medium", prices=(2, 10, 0.1)),
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
# What the service answers for each state of an account: a status, a message and an error code. The messages of the
# 400s are those in users' public reports; the codes are the SDK's.
ACCOUNT_ERRORS = {
    "no_credit": (400, "Your credit balance is too low to access the Anthropic API.", None),
    "payment_failed": (402, "There is a problem with your billing.", None),
    "own_limit": (400, "You have reached your specified API usage limits.", None),
    "workspace_limit": (400, "You have reached your specified workspace API usage limits.", None),
    "tier_limit": (429, "The monthly threshold was crossed.", "enforced_spend_limit_reached"),
    "on_hold": (400, "This organization has been disabled.", "organization_on_hold"),
    "forbidden": (403, "The key may not use this resource.", None),
}


class Loopback:
    """An HTTP server that hands each POST to `handle`."""

    def __init__(self):
        self.requests = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                self.close_connection = True
                outer.handle(self, self.rfile.read(int(self.headers["Content-Length"])))

            def do_GET(self):
                self.close_connection = True
                outer.handle_get(self)

            def send(self, status, body, **headers):
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                headers = {"Content_Type": "application/json", "Connection": "close", **headers}
                for name, value in {"Content_Length": len(data), **headers}.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *_):
                pass  # a client that hangs up is part of many tests

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def handle(self, http, body):
        self.requests.append((http.headers, body))
        http.send(200, b"")

    def handle_get(self, http):
        http.send(404, b"")

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@dataclass
class Reply:
    """`then` is a stop reason, or one of: overloaded, cut, ends, hang, no_events."""

    deltas: list = field(default_factory=lambda: ["I picked Kafka ", "for its replay [1]."])
    then: str = "end_turn"
    status: int = 200
    retry_after: float | None = 3600  # sent with an error status
    pause: float = 0
    usage: dict = field(default_factory=lambda: {"input_tokens": 1000})
    silent: bool = False  # not even the headers are sent
    gate: threading.Event | None = None  # the last delta waits for it
    output_tokens: int = 100
    tokens_a_second: float | None = None  # a hang-up stops the bill at this pace; None: all the output is billed


class FakeClaude(Loopback):
    def __init__(self):
        super().__init__()
        self.script = []  # replies to answer requests; the last one repeats
        self.structured = {}  # by a property of the schema: a value, a Reply, or a function of the material
        self.lies = set()  # the checker rejects a sentence that holds one of these
        self.hung_up = threading.Event()
        self.hang_ups = 0
        self.counts_tokens = False  # True: usage is estimated from each request, with a cache, not taken from its Reply
        self.billed = []  # a model and a usage for each request
        self.charged = []  # USD for each request that has ended, output included
        self.account = None  # or a key of ACCOUNT_ERRORS
        self.workspace = None  # set: the key is not tied to a workspace, and may use this one
        self.retired = set()  # models that answer 404
        self.retiring = {}  # model: date
        self._cached = set()

    @property
    def answers(self):
        return [request for request in self.requests if "format" not in request.get("output_config", {})]

    @property
    def routed(self):
        return [request for request in self.requests if "posts" in _schema(request).get("properties", {})]

    @property
    def checks(self):
        return [request for request in self.requests if "verdicts" in _schema(request).get("properties", {})]

    def picks(self, *titles, **changes):
        """Has the router choose these titles from the catalogue that it is sent."""
        self.structured["verdict"] = lambda material: triaged(posts=numbers_of(titles, self.routed[-1]), **changes)

    def empty_cache(self):
        self._cached.clear()

    def says(self, *deltas, **options):
        self.script = [Reply(list(deltas), **options)]

    def handle(self, http, body):
        request = json.loads(body)
        if denial := self._denial(http, request["model"]):
            return _send_error(http, *denial)
        if http.path == "/v1/messages/count_tokens":
            return http.send(200, {"input_tokens": len(json.dumps(request)) // 4})
        if problem := _refusal(http, request):
            return _send_error(http, 400, problem)
        self.requests.append(request)
        usage = self._count(request) if self.counts_tokens else None
        reply = self._reply_to(request)
        if reply.status != 200:
            headers = {} if reply.retry_after is None else {"Retry_After": reply.retry_after}
            return _send_error(http, reply.status, "It failed.", **headers)
        output_tokens = min(reply.output_tokens, request["max_tokens"])
        reply = replace(reply, usage=usage or reply.usage, output_tokens=output_tokens)
        self.billed.append((request["model"], reply.usage))
        started = time.monotonic()
        try:
            self._stream(http, request, reply)
        except OSError:
            if reply.tokens_a_second:
                output_tokens = min(output_tokens, (time.monotonic() - started) * reply.tokens_a_second)
            self.hang_ups += 1
            self.hung_up.set()
        return self.charged.append(_usd(request["model"], reply.usage, output_tokens))

    def handle_get(self, http):
        model = http.path.removeprefix("/v1/models/")
        if denial := self._denial(http, model):
            return _send_error(http, *denial)
        about = {"type": "model", "id": model, "display_name": model, "created_at": "2026-01-01T00:00:00Z"}
        if model in self.retiring:
            return http.send(
                200, {**about, "lifecycle": "deprecated", "retires_at": f"{self.retiring[model]}T00:00:00Z"}
            )
        return http.send(200, {**about, "lifecycle": "active", "retires_at": None})

    def _denial(self, http, model):
        """Why the account may not use a model, as a status, a message and perhaps a code."""
        workspace = http.headers.get("anthropic-workspace-id")
        if http.headers.get("Authorization") != f"Bearer {KEY}":
            return 401, f"invalid key {http.headers['Authorization']}"
        if self.workspace and workspace is None:
            return 400, "anthropic-workspace-id is required when authenticating with an identity-linked API key."
        if workspace is not None and not workspace.startswith("wrkspc_"):
            return 400, "anthropic-workspace-id header must be a valid workspace ID."
        if self.workspace and workspace != self.workspace:
            return 404, f"Workspace {workspace} not found."
        if model in self.retired:
            return 404, f"model: {model}"
        return ACCOUNT_ERRORS.get(self.account)

    def _count(self, request):
        rules, system = MODELS.get(request["model"], Rules()), request["system"]
        marked = max((at for at, block in enumerate(system, 1) if "cache_control" in block), default=0)
        prefix = "".join(block["text"] for block in system[:marked])
        rest = [block["text"] for block in system[marked:]] + _message_texts(request)
        cached = round(estimate_tokens(prefix) * rules.token_factor)
        plain = round(estimate_tokens("".join(rest) + str(_schema(request) or "")) * rules.token_factor)
        if cached < rules.shortest_cached:
            return {"input_tokens": cached + plain}
        kind = "read" if (request["model"], prefix) in self._cached else "creation"
        self._cached.add((request["model"], prefix))
        return {"input_tokens": plain, f"cache_{kind}_input_tokens": cached}

    def _reply_to(self, request):
        schema = _schema(request)
        if not schema:
            return (self.script.pop(0) if len(self.script) > 1 else self.script[0]) if self.script else Reply()
        material = _material(request)
        default = triaged(query=material.get("question", ""))
        if "verdicts" in schema["properties"]:
            default = {"verdicts": [self.judge(sentence, request) for sentence in material["sentences"]]}
        value = next((v for key, v in self.structured.items() if key in schema["properties"]), default)
        value = value(material) if callable(value) else value
        return value if isinstance(value, Reply) else Reply([json.dumps(value)], usage={"input_tokens": 100})

    def judge(self, sentence, request):
        """Back a sentence with the line that shares most words, unless it holds one of `lies` or only deflects."""
        if any(lie in sentence for lie in self.lies):
            return {"verdict": "unsupported", "lines": []}
        if "can't find" in sentence:
            return {"verdict": "no_claim", "lines": []}
        words, lines = _words(sentence), numbered_lines(request)
        return {"verdict": "supported", "lines": [max(lines, key=lambda n: (len(words & _words(lines[n])), n))]}

    def _stream(self, http, request, reply):
        def emit(kind, **data):
            text = f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
            http.wfile.write(b"%x\r\n%s\r\n" % (len(text), text))

        def wait(seconds):
            if select.select([http.connection], [], [], seconds)[0]:
                raise ConnectionError

        effort = MODELS.get(request["model"], Rules()).effort
        thinking = THINKING_TOKENS[request.get("output_config", {}).get("effort", effort)] if effort else 0
        if "thinking" in request:
            thinking = 0
        if thinking >= request["max_tokens"]:
            reply = replace(reply, deltas=[], then="max_tokens")
        if reply.silent:
            wait(20)
        http.send_response(200)
        for header in ("Content-Type: text/event-stream", "Transfer-Encoding: chunked", "Connection: close"):
            http.send_header(*header.split(": "))
        http.end_headers()
        if reply.then != "no_events":
            message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "content": []}
            emit("message_start", message={**message, "usage": {"output_tokens": 1, **reply.usage}})
            emit("ping")
            if thinking:
                emit("content_block_start", index=0, content_block={"type": "thinking", "thinking": ""})
                emit("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": "PRIVATE THOUGHT"})
                emit("content_block_stop", index=0)
            index = 1 if thinking else 0
            emit("content_block_start", index=index, content_block={"type": "text", "text": ""})
            for number, delta in enumerate(reply.deltas, 1):
                wait(reply.pause)
                while reply.gate and number == len(reply.deltas) and not reply.gate.is_set():
                    wait(0.02)
                text = delta(request) if callable(delta) else delta
                emit("content_block_delta", index=index, delta={"type": "text_delta", "text": text})
        if reply.then == "cut":
            return
        if reply.then == "hang":
            wait(20)
        elif reply.then == "overloaded":
            emit("error", error={"type": "overloaded_error", "message": "UPSTREAM TEXT"})
        elif reply.then not in ("ends", "no_events"):
            emit("content_block_stop", index=index)
            emit("message_delta", delta={"stop_reason": reply.then}, usage={"output_tokens": reply.output_tokens})
            emit("message_stop")
        http.wfile.write(b"0\r\n\r\n")


def triaged(**changes):
    return {"verdict": "ok", "route": "experience", "language": "", "query": "", "terms": [], "posts": [], **changes}


def numbers_of(titles, request):
    """The numbers that a router's request gives to these titles, leaving out those that it does not list."""
    lines = re.findall(r"^(\d+) (.+)$", "\n".join(block["text"] for block in request["system"]), re.M)
    return [int(number) for title in titles for number, listed in lines if listed == title]


def numbered_lines(request):
    """The lines of a checker's request, by number."""
    system = "\n".join(block["text"] for block in request["system"])
    return {int(number): text for number, text in re.findall(r"^(\d+)\| (.*)$", system, re.M)}


def _words(text):
    return set(re.findall(r"\w{3,}", text.lower()))


def _message_texts(request):
    """The text of each message, without its documents."""
    contents = [message["content"] for message in request["messages"]]
    return [text if isinstance(text, str) else "".join(block.get("text", "") for block in text) for text in contents]


def _material(request):
    """A structured request's JSON message, or its plain text under `text`."""
    text = _message_texts(request)[0]
    return json.loads(text) if text.startswith("{") else {"text": text}


def _schema(request):
    return request.get("output_config", {}).get("format", {}).get("schema", {})


def canary_in(request):
    return re.search(r"zq[0-9a-f]{14}", request["system"][0]["text"])[0]


def _send_error(http, status, message, code=None, **headers):
    """Every message ends in a mark, by which a test can see it leak."""
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": f"{message} UPSTREAM TEXT"}
    if code:
        error["details"] = {"error_code": code}
    http.send(status, {"type": "error", "error": error, "request_id": "req_1"}, **headers)


def _usd(model, usage, output_tokens):
    per_input, per_output, per_read = MODELS.get(model, Rules()).prices
    written = usage.get("input_tokens", 0) + 1.25 * usage.get("cache_creation_input_tokens", 0)
    return (written * per_input + usage.get("cache_read_input_tokens", 0) * per_read + output_tokens * per_output) / 1e6


def _refusal(http, request):
    messages, config = request["messages"], request.get("output_config", {})
    texts = [block["text"] for block in request.get("system", [])] + _message_texts(request)
    schema = json.dumps(config.get("format", {}))
    rules = {
        "unknown path": http.path != "/v1/messages" or "anthropic-version" not in http.headers,
        "sampling parameters are gone": {"temperature", "top_p", "top_k"} & set(request),
        "max_tokens is required": "max_tokens" not in request,
        "the first and last turns must be the user's": {messages[0]["role"], messages[-1]["role"]} != {"user"},
        "empty text block": not all(text.strip() for text in texts),
        "effort is not supported": "effort" in config and "haiku-4-5" in request["model"],
        "thinking cannot be turned off": "thinking" in request
        and request["thinking"]["type"] != MODELS.get(request["model"], Rules()).no_thinking,
        "at most four cache marks": sum("cache_control" in block for block in request.get("system", [])) > 4,
        "objects must be closed": schema.count('"type": "object"') != schema.count('"additionalProperties": false'),
        "length limits are unsupported": "maxLength" in schema,
    }
    return next((problem for problem, broken in rules.items() if broken), None)


class FakeVoyage(Loopback):
    """Words hash to dimensions, and a few synonyms share one: enough to tell vectors from keywords."""

    SYNONYMS = (("automobile", "car"), ("voiture", "car"))

    def __init__(self):
        super().__init__()
        self.statuses = []  # one for each coming request
        self.always = 200
        self.delay = 0
        self.token_limit = 120_000
        self.dimensions = 256

    @property
    def texts(self):
        return [text for request in self.requests for text in request["input"]]

    def handle(self, http, body):
        request = json.loads(body)
        texts = request["input"]
        tokens = sum(len(text) // 4 + 1 for text in texts)
        time.sleep(self.delay)
        if http.headers.get("Authorization", f"Bearer {VOYAGE_KEY}") != f"Bearer {VOYAGE_KEY}":
            return http.send(401, {"detail": "Provided API key is invalid."})
        malformed = request["input_type"] not in ("query", "document") or not all(texts) or len(texts) > 1000
        if http.path != "/v1/embeddings" or malformed:
            return http.send(400, {"detail": "bad request"})
        status = self.statuses.pop(0) if self.statuses else 429 if tokens > self.token_limit else self.always
        if status != 200:
            return http.send(status, {"detail": "UPSTREAM TEXT"})
        self.requests.append(request)
        data = [{"object": "embedding", "index": n, "embedding": self._embed(text)} for n, text in enumerate(texts)]
        return http.send(200, {"object": "list", "data": data[::-1], "usage": {"total_tokens": tokens}})

    def _embed(self, text):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"\w{3,}", text.lower()):
            vector[zlib.crc32(dict(self.SYNONYMS).get(word, word).encode()) % self.dimensions] += 2
        return vector
