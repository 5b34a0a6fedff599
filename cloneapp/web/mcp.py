"""`POST /mcp`: the Model Context Protocol over Streamable HTTP, with JSON replies and no session.

Since 2026-07-28 each request names its own version. Older clients begin with `initialize`, which changes nothing here.
"""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from flask import Blueprint, Response, abort, g, jsonify, request
from pydantic import BaseModel, ConfigDict, ValidationError
from werkzeug.exceptions import HTTPException

from cloneapp.answering.events import Question
from cloneapp.web import mcp_tools
from cloneapp.web.agents import list_tools
from cloneapp.web.context import corpus, locale
from cloneapp.web.mcp_tools import BadArgument, Json

blueprint = Blueprint("mcp", __name__)
_VERSION = "2026-07-28"
_OLDER_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_META = "io.modelcontextprotocol/"
_CACHING = {"ttlMs": 300_000, "cacheScope": "public"}
_CAPABILITIES: Json = {"tools": {}}
_PARSE_ERROR, _BAD_REQUEST, _NO_METHOD, _BAD_PARAMS = -32700, -32600, -32601, -32602
_REFUSED, _HEADER_MISMATCH, _BAD_VERSION = -32000, -32020, -32022


class _Message(BaseModel):
    model_config = ConfigDict(strict=True)
    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    method: str
    params: Json | None = None

    def get(self, name: str) -> Any:
        return (self.params or {}).get(name)


class _RpcError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 400, data: Json | None = None) -> None:
        super().__init__(message)
        self.code, self.status, self.data = code, status, data


@blueprint.errorhandler(_RpcError)
def _explain(error: _RpcError) -> Response:
    detail = {"code": error.code, "message": str(error)} | ({"data": error.data} if error.data else {})
    response = jsonify(jsonrpc="2.0", id=g.mcp_message.id if "mcp_message" in g else None, error=detail)
    response.status_code = error.status
    return response


@blueprint.errorhandler(HTTPException)
def _explain_refusal(error: HTTPException) -> Response:
    status = error.code or 500
    message = f"Too many requests. Try again in {g.retry_after} seconds." if status == 429 else error.name
    response = _explain(_RpcError(_REFUSED, message, status=status))
    if status == 429:
        response.headers["Retry-After"] = str(g.retry_after)
    if status == 405:
        response.headers["Allow"] = "POST"
    return response


@blueprint.before_request
def _hide_when_off() -> None:
    if not corpus().settings.mcp:
        abort(404)


@blueprint.route("/mcp", methods=["GET", "DELETE"])
def refuse_stream() -> Response:
    """Tell an older client that there is no stream to listen to, and no session to end."""
    abort(405)


@blueprint.post("/mcp")
def serve() -> Response:
    message, is_current = _read_message()
    if message.id is None:
        return Response(status=202)
    result = _answer(message, is_current=is_current)
    if is_current:
        result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _identify()}}
    return jsonify(jsonrpc="2.0", id=message.id, result=result)


def find_paid_call() -> tuple[str, Question] | None:
    """Return the tool and the text that this request will put to the pipeline, for the rate limits."""
    with suppress(_RpcError, BadArgument):
        message, _ = _read_message()
        if message.id is not None and message.method == "tools/call":
            name, arguments = _read_call(message)
            if name != "profile":
                return name, mcp_tools.read_question(name, arguments)
    return None


def _read_message() -> tuple[_Message, bool]:
    """Return the request's message, and whether it is of the current version."""
    try:
        g.mcp_message = message = _Message.model_validate_json(request.get_data())
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise _RpcError(_PARSE_ERROR, "The body is not JSON.") from None
        raise _RpcError(_BAD_REQUEST, "The body must be one JSON-RPC 2.0 request or notification.") from None
    meta = message.get("_meta")
    named = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
    header = request.headers.get("MCP-Protocol-Version")
    if named is None and (header in (None, *_OLDER_VERSIONS) or message.method == "initialize"):
        return message, False
    if named is not None:
        _check_headers(message, named)
    if header != _VERSION:
        data = {"supported": [_VERSION, *_OLDER_VERSIONS], "requested": header}
        raise _RpcError(_BAD_VERSION, "Unsupported protocol version", data=data)
    if message.id is not None and (named is None or f"{_META}clientCapabilities" not in meta):
        raise _RpcError(_BAD_PARAMS, f"params._meta needs {_META}protocolVersion and {_META}clientCapabilities.")
    return message, True


def _check_headers(message: _Message, named_version: object) -> None:
    """Refuse headers that differ from the body, since a gateway may have routed by them."""
    expected = {"MCP-Protocol-Version": named_version, "Mcp-Method": message.method}
    if message.method == "tools/call":
        expected["Mcp-Name"] = message.get("name")
    for header, value in expected.items():
        if request.headers.get(header) != value:
            raise _RpcError(_HEADER_MISMATCH, f"The {header} header does not match the body.")


def _answer(message: _Message, *, is_current: bool) -> Json:
    match message.method:
        case "server/discover" if is_current:
            return {"supportedVersions": [_VERSION], **_introduce(), **_CACHING}
        case "initialize" if not is_current:
            asked = message.get("protocolVersion")
            agreed = asked if asked in _OLDER_VERSIONS else _OLDER_VERSIONS[0]
            return {"protocolVersion": agreed, "serverInfo": _identify(), **_introduce()}
        case "ping" if not is_current:
            return {}
        case "tools/list":
            return {"tools": mcp_tools.describe_tools(), **(_CACHING if is_current else {})}
        case "tools/call":
            return mcp_tools.call_tool(*_read_call(message))
    # To an older client, a 404 would mean that its session has ended.
    raise _RpcError(_NO_METHOD, "Method not found", status=404 if is_current else 200)


def _read_call(message: _Message) -> tuple[str, Json]:
    name, arguments = message.get("name"), message.get("arguments") or {}
    if name not in list_tools():
        raise _RpcError(_BAD_PARAMS, f"Unknown tool. Use one of {', '.join(list_tools())}.", status=200)
    if not isinstance(arguments, dict):
        raise _RpcError(_BAD_PARAMS, "arguments must be an object.", status=200)
    return name, arguments


def _introduce() -> Json:
    return {"capabilities": _CAPABILITIES, "instructions": mcp_tools.describe_server()}


def _identify() -> Json:
    return {"name": "cloneapp", "title": corpus().name(locale()), "version": _own_version()}


@cache
def _own_version() -> str:
    return version("cloneapp")
