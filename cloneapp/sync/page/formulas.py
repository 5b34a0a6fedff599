"""Writes formulas as text that keeps their meaning: 10⁶ is not 106, nor ⅓ 13."""

import re

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import collapse_whitespace, get_text, is_inside

# How each MathML element joins its parts.
_LAYOUTS = {
    "mfrac": "{}/{}", "msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mroot": "{}^(1/{})",
    "mover": "{}^{}", "munder": "{}_{}", "munderover": "{}_{}^{}",
}  # fmt: skip
_SEPARATORS = {"mtable": "; ", "mtr": ", "}
_ONE_TERM = re.compile(r"[-−]?(?:[\d.,]+|[^\W\d]+|.)|\([^()]*\)")
_INVISIBLE_OPERATORS = str.maketrans({"\u2061": " ", "\u2062": "", "\u2063": ",", "\u2064": "+"})


def write_formulas(root: HtmlElement) -> None:
    """Replace each formula by its TeX source if the page has it, or else by its MathML on one line."""
    for formula in root.xpath("//math[not(ancestor::math)] | //script[starts-with(@type, 'math/tex')]"):
        annotation = formula if formula.tag == "script" else formula.find(".//annotation")
        source = collapse_whitespace(formula.get("alttext")) if annotation is None else get_text(annotation)
        text = source or collapse_whitespace(_linearize(formula).translate(_INVISIBLE_OPERATORS))
        formula.clear(keep_tail=True)
        formula.tag, formula.text = "code" if source else "span", text


def mark_raised_and_lowered(main: HtmlElement) -> None:
    """Mark `<sup>` and `<sub>` where their text would join a number or a name: `10^6`, `2^n`, `101_2`."""
    for element in main.iter("sup", "sub"):
        text, previous = get_text(element), element.getprevious()
        before = (previous.tail or previous.text_content()) if previous is not None else element.getparent().text  # type: ignore[union-attr]
        if is_inside(element, "pre") or (len(element) and element.find(".//a") is not None):
            continue
        if (element.tail or "").startswith(("/", "⁄")):  # the top of a fraction, as in 2½
            element.text = f" {element.text or ''}"
        elif element.tag == "sub":
            if (before or "")[-1:].isdigit() and text:
                _set_text(element, f"_{_group(text)}")
        elif re.fullmatch(r"[-−+]?(?:\d[\d.,/]*|[a-df-np-zA-Z])(?:[-−+*/ ]+\w+)*", text):  # not 1st, nor 2e
            _set_text(element, f"^{_group(text)}")


def _set_text(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text


def _linearize(element: HtmlElement) -> str:
    tag = str(element.tag)
    if tag in ("mphantom", "annotation-xml"):
        return ""
    if not len(element):
        return " " if tag == "mspace" else element.text or ""
    parts = [_linearize(child).strip() if tag in _LAYOUTS else _linearize(child) for child in element]
    if tag in _LAYOUTS and _LAYOUTS[tag].count("{}") == len(parts):
        text = _LAYOUTS[tag].format(*map(_group, parts))
        stands_alone = element.getprevious() is None and element.getnext() is None
        return text if stands_alone else f" {text} " if tag == "mfrac" else text + " " * _is_before_term(element)
    if tag == "mfenced":
        return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    text = _SEPARATORS.get(tag, "").join(parts)
    return f"√({text.strip()})" if tag == "msqrt" else text


def _is_before_term(element: HtmlElement) -> bool:
    following = element.getnext()
    return following is not None and following.tag != "mo"


def _group(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
