"""Fills in the studio's forms as a browser would."""

from dataclasses import dataclass

from bs4 import BeautifulSoup
from werkzeug.datastructures import FileStorage
from werkzeug.test import stream_encode_multipart

from tests.support import HTMX


@dataclass
class Form:
    action: str
    fields: dict  # each name's values


def open_form(client, path, selector="form.stack"):
    form = BeautifulSoup(client.get(path, follow_redirects=True).text, "lxml").select_one(selector)
    fields = {}
    for field in form.select("input[name]:not([type=file], [form]), textarea"):
        if field.get("type") != "checkbox" or field.has_attr("checked"):
            value = field.text.removeprefix("\n") if field.name == "textarea" else field.get("value", "")
            fields.setdefault(field["name"], []).append(value)
    return Form(form["action"], fields)


def send(client, form, **fields):
    """Post the form. A file is given as its content and its name."""
    values = {
        name: FileStorage(*value) if isinstance(value, tuple) else value
        for name, value in (form.fields | fields).items()
    }
    body, _, boundary = stream_encode_multipart(values, use_tempfile=False)  # the client would leave a file open
    content_type = f'multipart/form-data; boundary="{boundary}"'
    return client.post(form.action, data=body.read(), content_type=content_type, headers=HTMX)
