"""Replaces code samples with placeholders and drops comments, in one pass, since each can hold the other."""

import html
import re
import textwrap
from collections import deque
from itertools import accumulate
from typing import NamedTuple

from cloneapp.corpus import privacy
from cloneapp.corpus.privacy import find_private_spans, judge_attributes, judge_name, remove_private_wrappers
from cloneapp.corpus.tags import format_omission
from cloneapp.markup import INLINE_CODE, Block, BlockKind, find_fences, make_closing_line, read_blocks

_OPENING = re.compile(
    rf"""(?=[`<{{%\[\#])(?:  # only for speed: most places can open nothing
        (?P<inline>(?<!(?<!\\)\\){INLINE_CODE})
      | (?P<stray>`+)
      | (?P<sample>\{{\{{[<%]\ *(?:highlight|code)\b[^}}\n]{{0,300}}(?<!/)[>%]\}}\}}
                 | \{{%-?\ *(?:highlight|codeblock|code)\b[^}}\n]{{0,300}}%\}} | <pre\b[^<>]{{0,300}}>
                 | <(?-i:Terminal)\b[^<>]{{0,300}}+(?<!/)>)
      | (?P<code>(?P<tag><code\b[^<>]{{0,300}}>)(?P<words>(?:(?!</?code\b).){{0,1000}}+)</code>)
      | (?P<anchor>(?<=[\ \\])\{{\#(?![\ \t])(?P<id>(?:(?!\{{\#|\#\}}|\ [.]|\ [\w-]{{1,30}}=|<!--).){{1,300}})
                   (?=(?:\ [^{{}}\n]{{1,300}})?(?<!\#)\}}[\ \t]*+$))
      | (?P<comment>{privacy.COMMENT_OPENING})
      | (?P<note>(?:^|(?<=^[ ])|(?<=^[ >][ ])|(?<=^[ ]{{3}}))
                 (?:\[[^\[\]\n]{{0,50}}\]:\ *+(?:\#(?!\S)|<>|\#(?=[("']))|\[(?://|comment)\]:)
                 (?:\ *+\((?:[^()\n]|\n(?!\n)){{0,2000}}+\)|\ *+"(?:[^"\n]|\n(?!\n)){{0,2000}}+")?.*))""",
    re.M | re.X | re.I,
)
_COMMENT = re.compile(privacy.COMMENT_OPENING, re.X | re.I)
_COMMENT_IN_SAMPLE = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.S)
_SAMPLE_END = r"\{\{[<%] */(?:highlight|code) *[>%]\}\}|\{%-? *end(?:highlight|code)\w* *-?%\}"
_TEMPLATE_LITERAL = re.compile(r"\s*+\{`(.*)`\}\s*+", re.S)  # how MDX spares a component's text
_INDENTED = re.compile(r"\n[ \t]*+\n(?: {4}| {0,3}\t)")
_UNSHOWN_CELL = re.compile(r"^#\| *(?:include|echo): *false", re.M | re.I)  # in Quarto
_CONTROLS = re.compile(r"\x1b\[[\d;]{0,40}+m|[\x00-\x08\x0e-\x1f\x7f]")  # with the colours of a pasted terminal
_HELD = re.compile("\0([0-9]+)\0")
_MAX_PARSES = 8  # each fence inside a comment costs another parse of the rest


class _Sample(NamedTuple):
    start: int  # in characters
    end: int
    block: Block


def hold_code(text: str, *, indented_code: bool) -> tuple[str, list[str]]:
    """Drop the comments, and replace each code sample with a placeholder. Return the text and the samples."""
    text = _CONTROLS.sub("", text)  # the first few mark held code and quotations from here on
    return _Scanner(re.sub(r"\r\n?", "\n", text), indented_code).run()


def restore_code(text: str, held: list[str]) -> str:
    """Return the text with each sample back in its place."""
    lines = []
    for line in text.split("\n"):
        restored = _HELD.sub(lambda found: held[int(found[1])], line)
        lines.append(restored.replace("\n", "\n> ") if line.startswith("> ") else restored)
    return "\n".join(lines)


class _Scanner:
    """One walk through a text: whichever opens first, code or a comment, runs to its own end."""

    def __init__(self, text: str, indented_code: bool) -> None:
        self._text, self._indented_code = text, indented_code
        self._closings = privacy.ClosingFinder(text)
        self._out: list[str] = []
        self._held: list[str] = []
        self._parse_count = 0
        self._doubtful_until = 0  # after a stray backtick, the paragraph's other backticks may pair differently

    def run(self) -> tuple[str, list[str]]:
        text, position = self._text, 0
        samples = self._find_samples(0)
        while position < len(text):
            found = _OPENING.search(text, position, samples[0].start if samples else len(text))
            if found:
                self._out.append(text[position : found.start()])
                position = self._take_opening(found)
            elif samples:
                self._out.append(text[position : samples[0].start])
                position = self._take_block(samples.popleft())
            else:
                break
            while samples and samples[0].start < position:
                if samples.popleft().end > position:  # a fence opened inside a comment, and misled the parser
                    samples = self._find_samples(position)
        return "".join([*self._out, text[position:]]), self._held

    def _find_samples(self, position: int) -> deque[_Sample]:
        """Find the blocks of code from the next line on. After too many parses, nothing more is treated as code."""
        self._parse_count += 1
        if self._parse_count > _MAX_PARSES:
            return deque()
        start = 0
        if position:
            line_end = self._text.find("\n", position)
            start = len(self._text) if line_end < 0 else line_end + 1
        rest = self._text[start:]
        starts = list(accumulate((len(line) + 1 for line in rest.split("\n")), initial=start))
        if self._indented_code and _INDENTED.search(rest):
            blocks = list(read_blocks(rest, indented_code=True))
        else:
            blocks = find_fences(rest)
        code = (block for block in blocks if block.kind is BlockKind.CODE)
        return deque(_Sample(starts[block.start], starts[block.end] - 1, block) for block in code)

    def _hold(self, sample: str) -> str:
        """Keep a sample, and return its placeholder."""
        self._held.append(sample)
        return f"\0{len(self._held) - 1}\0"

    def _take_block(self, sample: _Sample) -> int:
        """Hold a block of code, or drop a private one, and return the position after it."""
        written, fence = self._text[sample.start : sample.end], sample.block.fence
        if not fence:
            self._out.append(self._hold(_add_fence(written)))
            return sample.end
        opening_line = written.partition("\n")[0]
        if _is_private_fence(opening_line.partition(fence)[2], written):
            return sample.end
        if not sample.block.is_open:
            self._out.append(self._hold(written))
            return sample.end
        # Not every generator takes an unclosed fence for code, so it shelters nothing private.
        private = _find_first_private(written)
        code = written[:private].rstrip()
        if fence in code:
            self._out.append(self._hold(f"{code}\n{make_closing_line(opening_line, fence)}"))
        if private < len(written):
            self._out.append("\n")
        return sample.start + (private if private < len(written) else len(code))

    def _take_opening(self, found: re.Match[str]) -> int:
        """Handle the code or comment that `found` opens, and return the position after it."""
        opening, end = found[0], found.end()
        if found["comment"]:
            if comment_end := self._closings.find_comment_end(found.start(), opening):
                return comment_end
        elif found["note"]:
            return end
        elif found["anchor"]:
            is_of_a_div = self._text.startswith("::", self._text.rfind("\n", 0, end) + 1)  # its id may be "private"
            opening = opening if is_of_a_div else "{#" + self._hold(found["id"])
        elif found["stray"] and end > self._doubtful_until:
            blank = self._closings.find(r"\n[ \t]*+\n", end)
            self._doubtful_until = blank.start() if blank else len(self._text)
        elif found["inline"]:
            if self._may_be_stray(found) and _find_first_private(opening) < len(opening):
                opening, end = found["ticks"], found.end("ticks")
            else:
                opening = self._hold(opening)
        elif found["code"]:
            opening = (
                "" if find_private_spans(f"{found['tag']}</code>") else self._hold(f"`{_strip_tags(found['words'])}`")
            )
        elif found["sample"] and (closing := self._closings.find(_get_closing_pattern(opening), end)):
            code = _extract_code(opening, self._text[end : closing.start()])
            if find_private_spans(opening + closing[0]):
                opening = ""
            elif opening.startswith("<Terminal") and not code.strip():
                opening = format_omission("Terminal")
            else:
                opening = f"\n\n{self._hold(_add_fence(code))}\n\n"
            end = closing.end()
        self._out.append(opening)
        return end

    def _may_be_stray(self, code: re.Match[str]) -> bool:
        """Return whether the backtick that opens inline code may be a slip, or an apostrophe as in "it`s"."""
        before, after = self._text[max(code.start() - 1, 0) : code.start()], self._text[code.end("ticks")]
        is_odd = code["ticks"] == "`" and (after == " " or (before.isascii() and before.isalnum()))
        return is_odd or code.end() <= self._doubtful_until


def _find_first_private(text: str) -> int:
    """Return where the first comment or private wrapper starts, or the text's length."""
    comment = _COMMENT.search(text)
    return min([comment.start() if comment else len(text), *(start for start, _ in find_private_spans(text)[:1])])


def _is_private_fence(info: str, written: str) -> bool:
    """Return whether code is marked private, as by `{r include=FALSE}`, `{.hidden}` or `ad-secret` after its fence."""
    name, attributes = re.split(r"(?![\w-])", info.strip().lstrip("{"), maxsplit=1)
    has_attributes = "{" in info or "=" in info or attributes.startswith(" ")
    is_unshown_cell = info.startswith("{") and _UNSHOWN_CELL.search(written)
    is_named_so = name != "ignore" and judge_name(name)  # to rustdoc, `ignore` is code that is shown but not run
    attributes = attributes.replace("ignore", "")
    return bool(is_named_so or is_unshown_cell or (has_attributes and judge_attributes(attributes)))


def _get_closing_pattern(opening: str) -> str:
    if opening.startswith("<"):
        return "</Terminal>" if opening.startswith("<Terminal") else "</pre>"
    return _SAMPLE_END


def _extract_code(opening: str, sample: str) -> str:
    """Return what a reader sees of the sample that follows the tag or shortcode `opening`."""
    if not opening.startswith("<"):
        return sample
    if not opening.startswith("<Terminal"):
        return _strip_tags(sample)
    if literal := _TEMPLATE_LITERAL.fullmatch(sample):
        return literal[1]
    return re.sub(r"(?m)^[ \t]*+```.*\n?", "", _strip_tags(sample))


def _strip_tags(sample: str) -> str:
    """Return the text of an HTML sample. A browser shows no comment or hidden element there either."""
    shown = remove_private_wrappers(_COMMENT_IN_SAMPLE.sub("", sample))
    return html.unescape(re.sub(r"</?(?:code|span|b|i|em|strong|a|samp|kbd)\b[^<>]*>", "", shown))


def _add_fence(sample: str) -> str:
    mark = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", sample))])
    code = textwrap.dedent(sample).strip("\n")
    return f"{mark}\n{code}\n{mark}"
