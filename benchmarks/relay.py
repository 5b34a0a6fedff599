"""The baseline: a bare Flask app that relays the model's stream through the same SDK."""

from collections.abc import Iterator

import anthropic
from flask import Flask, Response, request

from benchmarks.services import REFUSED

app = Flask(__name__)
client = anthropic.Anthropic(max_retries=0)


@app.post("/<locale>/ask")
def ask(locale: str) -> Response:
    question = request.form["question"]
    if question == REFUSED:
        return Response("Busy", status=503, headers={"Retry-After": "5"})

    def relay() -> Iterator[str]:
        with client.messages.stream(
            model="m", max_tokens=1024, messages=[{"role": "user", "content": question}]
        ) as stream:
            yield from stream.text_stream

    return Response(relay(), mimetype="text/plain")
