"""The floor: a bare Flask app that streams through the same SDK, and makes one more call before its first words."""

import re
from collections.abc import Iterator

import anthropic
from flask import Flask, Response, request

app = Flask(__name__)
client = anthropic.Anthropic(max_retries=0)
_CHECK = {"format": {"type": "json_schema", "schema": {"type": "object", "properties": {"verdicts": {}}}}}


@app.post("/<locale>/ask")
def ask(locale: str) -> Response:
    question = request.form["question"]

    def relay() -> Iterator[str]:
        messages, text = [{"role": "user", "content": question}], ""
        with client.messages.stream(model="m", max_tokens=1024, messages=messages) as stream:
            while not re.search(r"\. \w", text):  # the second sentence has begun
                text += next(stream.text_stream)
            check = [{"role": "user", "content": '{"sentences": ["Yes."]}'}]
            with client.messages.stream(model="m", max_tokens=1024, messages=check, output_config=_CHECK) as checking:
                checking.until_done()
            yield text

    return Response(relay(), mimetype="text/plain")
