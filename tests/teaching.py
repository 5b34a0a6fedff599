"""The owner at the studio's forms, through the test client."""

import html
import re
from urllib.parse import urlencode

import lxml.html

from tests.support import HTMX, sign_in


class Owner:
    """Reads pages, and presses their buttons as htmx would."""

    def __init__(self, client):
        self.client, self.csrf = client, sign_in(client)

    def open(self, path, **query):
        response = self.client.get(f"{path}?{urlencode(query)}" if query else path)
        assert response.status_code == 200, response.text
        return lxml.html.fromstring(response.text)

    def follow(self, part, label):
        return self.open(part.xpath(".//a[normalize-space()=$label]/@href", label=label)[0])

    def press(self, part, label, **typed):
        """Send the form of the first button whose label starts so, and return the response."""
        button = part.xpath(".//button[starts-with(normalize-space(), $label)]", label=label)[0]
        form = next(button.iterancestors("form"))
        outside = part.xpath("//input[@form=$id][@checked]", id=form.get("id", "none"))
        data = {}
        for name, value in [*form.form_values(), *((box.name, box.get("value")) for box in outside)]:
            data.setdefault(name, []).append(value)
        return self.client.post(button.get("formaction") or form.action, data=data | typed, headers=HTMX)

    def do(self, part, label, **typed):
        response = self.press(part, label, **typed)
        assert response.status_code == 200, response.text
        return response

    def write(self, question, answer, **typed):
        return self.do(self.open("/owner/answers/new"), "Save", question=question, answer=answer, **typed)

    def card(self, question, path="/owner/rehearsal", **query):
        return self.open(path, **query).xpath("//article[.//h2[normalize-space()=$text]]", text=question)[0]

    def state(self, question):
        """The label on a question's card in the rehearsal, or None if it has no card."""
        badges = "//article[header/h2[normalize-space()=$text]]//*[contains(@class, 'badge')]/text()"
        return next(iter(self.open("/owner/rehearsal").xpath(badges, text=question)), None)

    def step(self):
        return self.client.post("/owner/rehearsal/step", data=self.csrf, headers=HTMX).text

    def rehearse(self):
        """Ask all that is due, and return the last step's text."""
        self.do(self.open("/owner/rehearsal"), "Rehearse")
        while "Asking:" in (progress := self.step()):
            pass
        return progress

    def undo(self):
        self.do(self.open("/owner/answers"), "Undo")


def text_of(part):
    return " ".join(part.text_content().split())


def suggestions(page):
    return [html.unescape(text) for text in re.findall(r'name="preset" value="([^"]*)"', page)]
