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
ATTRIBUTES = "accent columnalign display displaystyle fence form linethickness mathvariant stretchy width".split()

# The converter puts these environments on one line, so each is read as the nearest one that it gives rows.
_STAND_INS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "eqnarray", "flalign"), "align*"),
    **dict.fromkeys(("gather", "gathered", "multline", "equation"), "matrix"),
    "dcases": "cases",
}
_NAMES = "|".join(_STAND_INS)
_ENVIRONMENT = rf"\\begin\{{(?P<name>(?:{_NAMES})\*?)\}}[^$]{{1,3000}}?\\end\{{(?P=name)\}}"  # it needs no dollars
_ENVIRONMENT_EDGE = re.compile(
    rf"\\(?P<edge>begin|end)\{{(?P<name>{_NAMES})\*?\}}(?:(?<=at\}})\{{\d\}}|(?<=at\*\}})\{{\d\}})?"
)
# Pandoc's rule, so that "$5 and $10" and "$HOME/$USER" stay text.
_FORMULA = (
    r"(?<![\\$])\$\$(?P<block>[^$]{1,3000}+)\$\$"
    rf"|(?<!\\)(?P<environment>{_ENVIRONMENT})"
    r"|(?<![\\$A-Za-z0-9])\$(?![\s({])(?P<inline>[^$\n]{1,300}+)(?<![\s\\])\$(?![A-Za-z0-9$({])"
)
_OVER_SEVERAL_LINES = re.compile(rf"^ *+(?:\$\$[^$]{{1,3000}}+\$\$|{_ENVIRONMENT}) *+$", re.M)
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
        latex = (m["block"] or m["environment"] or m["inline"]).strip()
        if STX in latex:  # it holds inline code, so it is no formula
            return None, None, None
        element = _convert_to_mathml(latex, "inline" if m["inline"] else "block")
        if element is None:
            element = Element("code")
            element.text = AtomicString(html.escape(m[0], quote=False))
        return element, m.start(), m.end()


def _convert_to_mathml(latex: str, display: str) -> Element | None:
    if _DEFINES_A_MACRO.search(latex):
        return None
    latex = _ENVIRONMENT_EDGE.sub(lambda found: f"\\{found['edge']}{{{_STAND_INS[found['name']]}}}", latex)
    if "\\\\" in latex and "\\begin" not in latex and "\\substack" not in latex:
        latex = f"\\begin{{matrix}}{latex}\\end{{matrix}}"
    try:
        formula = convert_to_element(html.unescape(latex), display=display)
    except Exception:  # the converter's errors share no base class
        return None
    for element in formula.iter():
        if element.text == "&" or element.get("linebreak"):  # columns or rows that the converter did not set apart
            return None
        element.text = AtomicString(element.text or "")
    return formula
