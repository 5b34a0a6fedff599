"""Finds the blocks of a growing answer that are finished, for a page that cannot take any back."""

from cloneapp.markup import LIST_ITEM, scan_lines


def split_finished(text: str) -> tuple[str, str]:
    """Split Markdown into its finished blocks and the rest.

    A block ends at a blank line, if the next line cannot continue it.
    """
    finished = position = 0
    after_blank = in_list = False
    for line, in_code in scan_lines(text):
        is_item = bool(LIST_ITEM.match(line))
        may_continue = not line[:1].strip() or line.startswith(">") or (in_list and is_item)
        if after_blank and not may_continue:
            finished, in_list = position, False
        in_list = in_list or (is_item and not in_code)
        after_blank = not line.strip() and not in_code
        position += len(line) + 1
    return text[:finished], text[finished:]
