"""Other wordings of a question that the owner has answered, kept in the file of answers as comments.

They are visitors' words. As comments they reach no page, prompt or index, and are only compared with questions.
"""

import html
import re
import secrets
import sys

from cloneapp.corpus.prose import clean
from cloneapp.corpus.sections import split_sections
from cloneapp.markup import scan_lines

# Not an HTML comment, which would end the `<!-- -->` that an owner puts around an answer to withdraw it.
_LINE = re.compile(r"^ {0,3}\{#[ \t]++also asked[ \t]*+:(?P<wording>[^{}\n]*)#\}[ \t]*+$", re.I | re.M)
_MARKUP = re.compile(r"[<>{}`]|%(?=%)|&(?=[#\w])")


def wording_line(wording: str) -> str:
    """The line that stands for a wording in the file. Nothing in the wording can end the comment."""
    one_line = " ".join(wording.replace("\0", "").split())
    escaped = _MARKUP.sub(lambda found: f"&#{ord(found[0])};", one_line)
    return f"{{# also asked: {escaped} #}}"


def read_wordings(body: str) -> dict[str, tuple[str, ...]]:
    """The wordings under each question of a body that is not yet cleaned, by the anchor of its heading.

    A line inside code, another comment or a hidden block does not count.
    """
    # Each line is swapped for a numbered mark. Only the marks that are still in the prose after cleaning count.
    wordings: list[str] = []
    mark = secrets.token_hex(8)

    def numbered(found: re.Match[str]) -> str:
        wordings.append(html.unescape(found["wording"].strip()))
        return f"{mark}n{len(wordings) - 1}"

    marked = _LINE.sub(numbered, body)
    if not wordings:
        return {}
    by_anchor = {}
    for section in split_sections(clean(marked), sys.maxsize, 0):
        prose = "\n".join(line for line, in_code in scan_lines(section.text) if not in_code)
        if numbers := re.findall(rf"{mark}n(\d+)", prose):
            by_anchor[section.anchor] = tuple(wordings[int(number)] for number in numbers)
    return by_anchor
