"""Shows the `$…$` and `$$…$$` formulas of a page as MathML, which browsers draw with no script."""

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown.inlinepatterns import InlineProcessor
from markdown.preprocessors import Preprocessor
from markdown.util import STX, AtomicString

TAGS = frozenset(
    "math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup "
    "mtable mtd mtext mtr munder munderover".split()
)
ATTRIBUTES = ["display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness", "width"]

# Pandoc's rule, so that "$5 and $10" and "$HOME/$USER" stay text.
_FORMULA = (
    r"(?<![\\$])\$\$(?P<block>[^$]{1,3000}+)\$\$"
    r"|(?<![\\$A-Za-z0-9])\$(?![\s({])(?P<inline>[^$\n]{1,300}+)(?<![\s\\])\$(?![A-Za-z0-9$({])"
)
_OVER_SEVERAL_LINES = re.compile(r"^ *+\$\$[^$]{1,3000}+\$\$ *+$", re.M)
_DEFINES_A_MACRO = re.compile(r"\\(?:def|(?:re)?new|Declare)")  # a few nested ones expand without end


class JoinFormulaLines(Preprocessor):
    """Puts each displayed formula on one line, so that a line of it that starts with `-` opens no list."""

    def run(self, lines: list[str]) -> list[str]:
        return _OVER_SEVERAL_LINES.sub(lambda found: found[0].replace("\n", " "), "\n".join(lines)).split("\n")


class Formulas(InlineProcessor):
    """Turns a formula into a `math` element, or into code if it cannot be read."""

    def __init__(self) -> None:
        super().__init__(_FORMULA)

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element | None, int | None, int | None]:  # type: ignore[override]
        latex = (m["block"] or m["inline"]).strip()
        if STX in latex:  # it holds inline code, so it is no formula
            return None, None, None
        element = _mathml(latex, "block" if m["block"] else "inline")
        if element is None:
            element = Element("code")
            element.text = AtomicString(html.escape(m[0], quote=False))
        return element, m.start(), m.end()


def _mathml(latex: str, display: str) -> Element | None:
    if _DEFINES_A_MACRO.search(latex):
        return None
    try:
        formula = convert_to_element(html.unescape(latex), display=display)
    except Exception:  # the converter's errors share no base class
        return None
    for element in formula.iter():
        element.text = AtomicString(element.text or "")
    return formula
