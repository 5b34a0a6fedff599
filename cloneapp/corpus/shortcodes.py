"""Replaces shortcodes and template tags with the Markdown that they stand for, which is mostly none."""

import re
from urllib.parse import quote

from cloneapp.corpus.references import BY_NAME
from cloneapp.corpus.tags import QUOTE_END, QUOTE_START, attribute, image_markdown, is_quoting, omission_mark

SHORTCODE = re.compile(
    r"""\{\{[<%]-?\s*+(?P<slash>/?)\s*+(?P<hugo>[\w./-]*+)(?:[^{}]|\{[^{}]{0,200}+\}){0,3000}?[>%]\}\}
      | \{%-?\s*+(?P<end>end)?(?P<liquid>\w*+)(?:(?!\{%|%\})(?s:.))*+%\}
      | \{\{-?\s*+(?P<call>\w++)\((?P<arguments>(?:"[^"]{0,9000}+"|'[^']{0,9000}+'|[^"'(){}]++){0,40}+)\)\s*+-?\}\}
      | \{\{[^{}]{0,1000}+\}\} | \{:[^{}\n]{1,200}+\} | <%[^%]{0,1000}+%>""",
    re.X,
)
_REFERENCE = re.compile(  # Hugo's and Jekyll's, as the target of a link
    r"""\{(?:(?<=\]\(\{)|(?<=\]:\ \{)|(?<=\}\}\{))
        (?:\{[<%]\ *+(?:rel)?ref\ ++(?:path=)?"(?P<hugo>[^"\n]{1,300}+)"\ *+[>%]\}\}
          |%\ *+(?:post_url|link)\ ++(?P<jekyll>[^\s%]{1,300}+)\ *+%\})""",
    re.X,
)
_WIKILINK = re.compile(r"\[\[(?<!!\[\[)(?P<name>[^\[\]|\n]{1,300}+)(?:\|(?P<label>[^\[\]|\n]{1,300}+))?\]\](?!\()")
_INCLUDES_A_FILE = re.compile(r"gist|readfile|snippet|include[-_](?:code|relative|file)")
_IMAGE_NAMES = ("figure", "image", "img")


def link_by_name(text: str) -> str:
    """The text with a Markdown link for each `[[wikilink]]`, and for each generator's reference to a post."""

    def target(name: str) -> str:
        return BY_NAME + quote(name.strip().removesuffix("\\"), safe="/#", errors="replace")

    text = _REFERENCE.sub(lambda found: target(found["hugo"] or found["jekyll"]), text)
    return _WIKILINK.sub(lambda found: f"[{found['label'] or found['name']}]({target(found['name'])})", text)


def convert_shortcodes(text: str) -> str:
    """The text with marks around what a shortcode quotes, an image for a figure, and nothing for the others."""
    closed = set(re.findall(r"\{\{[<%] */ *([\w-]+)|\{%-? *end(\w*)", text))
    closed_names = {name for pair in closed for name in pair if name}
    in_zola_quote = False  # Zola closes every shortcode with a bare `{% end %}`

    def replace(found: re.Match[str]) -> str:
        nonlocal in_zola_quote
        name = found["hugo"] or found["liquid"] or found["call"] or ""
        if found["end"] and not name:
            was_quote, in_zola_quote = in_zola_quote, False
            return QUOTE_END if was_quote else ""
        if name in _IMAGE_NAMES:
            return _figure(found[0])
        if _INCLUDES_A_FILE.fullmatch(name) and not (found["slash"] or found["end"] or name in closed_names):
            return omission_mark(name)
        if not is_quoting(name):
            return ""
        if found["call"]:
            quoted = attribute(found["arguments"], "text|body|quote|content")
            return f"{QUOTE_START}{quoted}{QUOTE_END}" if quoted else ""
        if found["slash"] or found["end"]:
            return QUOTE_END
        in_zola_quote = f"{name}(" in found[0]
        return QUOTE_START if in_zola_quote or name in closed_names else ""

    return SHORTCODE.sub(replace, text)


def _figure(shortcode: str) -> str:
    source, link = attribute(shortcode, "src|path"), attribute(shortcode, "link")
    if not source:
        return ""
    caption = attribute(shortcode, "caption") or attribute(shortcode, "title")
    image = image_markdown(source, attribute(shortcode, "alt"), caption)
    return f"[{image}]({link.replace(' ', '%20')})" if link else image
