"""The `[n]` form of a citation in checked text. It never touches a name, where it would be a subscript."""

import re

from cloneapp.markup import INLINE_CODE, scan_lines

_ENDS_CODE = r"[A-Za-z0-9_$)\]]"
CITATION = rf" ?(?<!{_ENDS_CODE})\[(\d{{1,3}})\]"
_CODE_OR_CITATIONS = re.compile(rf"(?P<code>{INLINE_CODE})| ?(?<!{_ENDS_CODE})(?<!\\)(?:\[\d{{1,3}}\])+")


def needs_space(before: str) -> bool:
    """Return whether a citation that follows the character `before` must be set apart from it."""
    return bool(re.fullmatch(_ENDS_CODE, before))


def remove_citations(text: str) -> str:
    """Remove the citations from checked text, and leave its code and subscripts as they were."""
    return "\n".join(
        line if in_code else _CODE_OR_CITATIONS.sub(lambda found: found["code"] or "", line)
        for line, in_code in scan_lines(text)
    )
