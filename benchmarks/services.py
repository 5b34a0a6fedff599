"""A cheap stand-in for the model, the embedding service and a trace collector: `services.py PORT [PICKS]`.

PICKS is a JSON file that gives, for each question, the fields of the router's reply.
"""

import asyncio
import itertools
import json
import random
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.sites import DIMENSIONS

FIRST_TOKEN_SECONDS, TOKENS, TOKENS_A_SECOND = 0.4, 300, 50
_BLOCKS = (
    "Yes, I have done that at work, on a system of some size [1]. I moved our **parcel tracking** to a queue, "
    "because the old jobs could not keep up and nobody "
    "could say where an event had gone [1]. It took most of a spring, and I would do it the same way again.\n\n"
    "- I kept the consumers *idempotent*, so that a replay is safe [2]\n- I watched the lag with `check_lag`\n"
    "- I wrote down what went wrong, and what it cost\n\n"
)
_DELTAS = re.findall(r"\s*[^\s]{1,5}", _BLOCKS * 5)[:TOKENS]
DISAGREE = "?!?"  # in a question: the router names another route, which cancels the early start
HURRY = "???"  # in a question: the whole answer comes at once
_ROUTED = {"verdict": "ok", "route": "experience", "language": "", "query": "queues", "terms": [], "posts": []}
_VECTOR = json.dumps([round(random.Random(n).gauss(0, 1), 6) for n in range(DIMENSIONS)])
_EMBEDDING = b'{"data": [{"index": 0, "embedding": %s}]}' % _VECTOR.encode()


def _event(kind: str, **data: object) -> bytes:
    text = f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(text), text)


def _delta(text: str) -> bytes:
    return _event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})


_MESSAGE = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
_START = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    + _event("message_start", message=_MESSAGE | {"usage": {"input_tokens": 9000, "output_tokens": 1}})
    + _event("content_block_start", index=0, content_block={"type": "text", "text": ""})
)
_END = (
    _event("content_block_stop", index=0)
    + _event("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": TOKENS})
    + _event("message_stop")
    + b"0\r\n\r\n"
)
_ANSWER = [_delta(text) for text in _DELTAS]
_streams: dict[asyncio.StreamWriter, Iterator[bytes]] = {}
_picks: dict[str, dict[str, Any]] = {}


def _structured_reply(request: bytes) -> dict[str, Any]:
    """Return the checker's reply, which backs every sentence, or the router's."""
    material = json.loads(json.loads(request)["messages"][0]["content"])
    if "sentences" in material:
        last_line = request.count(b"| ") and int(re.findall(rb"\\n(\d+)\| ", request)[-1])
        return {"verdicts": [{"verdict": "supported", "lines": [2, last_line - 1]} for _ in material["sentences"]]}
    question = material["question"]
    reply = _ROUTED | _picks.get(question.removesuffix(HURRY).removesuffix(DISAGREE), {})
    return reply | {"route": "opinion"} if DISAGREE in question else reply


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            body = await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
            if b"/messages" not in head:
                reply = _EMBEDDING if b"/embeddings" in head else b""
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))
                continue
            writer.write(_START)
            is_hurried = HURRY.encode() in body
            await asyncio.sleep(0 if is_hurried else FIRST_TOKEN_SECONDS)
            if b"json_schema" in body:
                writer.write(_delta(json.dumps(_structured_reply(body))) + _END)
            elif is_hurried:
                writer.write(b"".join(_ANSWER) + _END)
            else:
                writer.write(_ANSWER[0])
                _streams[writer] = iter([*_ANSWER[1:], _END])
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def _main(port: int) -> None:
    """One clock paces every stream, which leaves the two cores to the server under test."""
    await asyncio.start_server(_serve, "127.0.0.1", port, backlog=2048)
    started = time.monotonic()
    for tick in itertools.count():
        await asyncio.sleep(started + tick / TOKENS_A_SECOND - time.monotonic())
        for writer, deltas in list(_streams.items()):
            if not writer.is_closing() and (delta := next(deltas, None)):
                writer.write(delta)
            else:
                del _streams[writer]


if __name__ == "__main__":
    if len(sys.argv) > 2:
        _picks.update(json.loads(Path(sys.argv[2]).read_text()))
    asyncio.run(_main(int(sys.argv[1])))
