"""Where comments start and end, in HTML and in the template languages that wrap Markdown."""

import re

from cloneapp.corpus.privacy import is_private_word

OPENING = r"""
    <!-- | <!\[CDATA\[ | <%\# | %% | \{\s{0,20}/\* | \{\{-?\s?/\* | \{\{~?!(?:--)? | \{>> | \{::comment\}
  | \#\+(?i:begin_comment)
  | <!(?:[—–]|-(?!-))  # as a word processor, or a slip, leaves `<!--`
  | <\?(?=[\s=]|php) | \{%-?\s?\#
  | (?<!\{)\{\#(?:(?=[\s-])|(?![^{}\n]{0,300}+(?<!\#)\}))  # not `{#an-id}`
  | \{%-?\s*+comment\b[^%\n]{0,200}%\} | \{\{[<%]\s*+comment\s*+[>%]\}\}
  | <(?:script|style|svg|template)(?![\w-])(?![^<>]{0,500}/>)
"""
_ENDS = (
    ("<!--", r"-->"),
    ("<![", r"\]\]>"),
    ("<!", r"[-—–]>"),
    ("<?", r"\?>"),
    ("<%#", r"%>"),
    ("%%", r"%%"),
    ("#+", r"#\+end_comment"),
    ("{#", r"#\}"),
    ("{>>", r"<<\}"),
    ("{::", r"\{:/(?:comment)?\}"),
    ("{%", r"\{%-?\s*+endcomment\b[^%\n]{0,200}%\}"),
    ("{{<", r"\{\{<\s*+/\s*+comment\s*+>\}\}"),
    ("{{%", r"\{\{%\s*+/\s*+comment\s*+%\}\}"),
    ("{{!--", r"--~?\}\}"),
    ("{{!", r"\}\}"),
    ("{{~", r"\}\}"),
    ("{", r"\*/\s*+-?\}\}?"),
)
_MARKER = re.compile(r"<!--\s*+(?:(?:begin|start)[ :_-]*+)?([^\W_]++)(?:[ :_-]*+(?:begin|start))?\s*+-->", re.I)
_PAYWALL = re.compile(r"<!--\s*+(?:(?:members?|subscribers?|paid)[-_ ]only|paywall)\s*+-->", re.I)


class Closings:
    """Searches one text from left to right. What is once missing is not searched for again."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._missing: set[str] = set()

    def find(self, pattern: str, start: int) -> re.Match[str] | None:
        """The first match from `start` on, whatever its case."""
        found = None if pattern in self._missing else re.compile(pattern, re.I).search(self._text, start)
        if not found:
            self._missing.add(pattern)
        return found

    def comment_end(self, start: int, opening: str) -> int | None:
        """Where the comment that opens at `start` ends, or None if it was prose, such as "50%% off"."""
        after = start + len(opening)
        if _PAYWALL.match(self._text, start):  # as Ghost marks where the free part ends
            return len(self._text)
        marker = _MARKER.match(self._text, start)
        if marker and is_private_word(word := marker[1].lower()):  # `<!-- private -->` … `<!-- /private -->`
            closing_marker = rf"<!--\s*+(?:(?:/|end)[ :_-]*+{word}|{word}[ :_-]*+end)\s*+-->"
            if end := self.find(closing_marker, after):
                return end.end()
        closing = next((end for begins, end in _ENDS if opening.startswith(begins)), rf"</{opening[1:].lower()}\s*+>")
        if opening.startswith("{%") and opening.endswith("#"):  # Liquid's inline comment
            closing = r"%\}"
        if end := self.find(closing, after):
            return end.end()
        starts_line = self._text[max(start - 1, 0) : start] in ("", "\n")
        if starts_line or opening == "<!--" or "comment" in opening.lower():
            return len(self._text)  # an unclosed comment hides the rest, as it does in a browser
        return None
