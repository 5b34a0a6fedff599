"""How a citation stands in reviewed text: as `[n]`, never touching a name, where it would be a subscript."""

import re

from cloneapp.markup import INLINE_CODE, scan_lines

_ENDS_CODE = r"[A-Za-z0-9_$)\]]"
CITATION = rf" ?(?<!{_ENDS_CODE})\[(\d{{1,3}})\]"
_CODE_OR_CITATIONS = re.compile(rf"(?P<code>{INLINE_CODE})| ?(?<!{_ENDS_CODE})(?<!\\)(?:\[\d{{1,3}}\])+")


def needs_space(before: str) -> bool:
    """Whether a citation that follows the character `before` must be set apart from it."""
    return bool(re.fullmatch(_ENDS_CODE, before))


def without_citations(text: str) -> str:
    """Reviewed text with its citations taken out, and its code and subscripts as they were."""
    return "\n".join(
        line if in_code else _CODE_OR_CITATIONS.sub(lambda found: found["code"] or "", line)
        for line, in_code in scan_lines(text)
    )
