"""Sets code samples aside and drops comments, in one pass, since each can hold the other."""

import html
import re
import textwrap
from collections import deque
from itertools import accumulate
from typing import NamedTuple

from cloneapp.corpus import comments
from cloneapp.corpus.privacy import attributes_mark, name_mark
from cloneapp.corpus.tags import omission_mark
from cloneapp.corpus.wrappers import private_spans, without_private_wrappers
from cloneapp.markup import INLINE_CODE, Block, Kind, closing_line, fences, read_blocks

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
      | (?P<comment>{comments.OPENING})
      | (?P<note>(?:^|(?<=^[ ])|(?<=^[ >][ ])|(?<=^[ ]{{3}}))
                 (?:\[[^\[\]\n]{{0,50}}\]:\ *+(?:\#(?!\S)|<>|\#(?=[("']))|\[(?://|comment)\]:)
                 (?:\ *+\((?:[^()\n]|\n(?!\n)){{0,2000}}+\)|\ *+"(?:[^"\n]|\n(?!\n)){{0,2000}}+")?.*))""",
    re.M | re.X | re.I,
)
_COMMENT = re.compile(comments.OPENING, re.X | re.I)
_COMMENT_IN_SAMPLE = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.S)
_SAMPLE_END = r"\{\{[<%] */(?:highlight|code) *[>%]\}\}|\{%-? *end(?:highlight|code)\w* *-?%\}"
_TEMPLATE_LITERAL = re.compile(r"\s*+\{`(.*)`\}\s*+", re.S)  # how MDX spares a component's text
_INDENTED = re.compile(r"\n[ \t]*+\n(?: {4}| {0,3}\t)")
_UNSHOWN_CELL = re.compile(r"^#\| *(?:include|echo): *false", re.M | re.I)  # in Quarto
_CONTROLS = re.compile(r"\x1b\[[\d;]{0,40}+m|[\x00-\x08\x0e-\x1f\x7f]")  # with the colours of a pasted terminal
_HELD = re.compile("\0([0-9]+)\0")
_MOST_READINGS = 8


class _Sample(NamedTuple):
    start: int  # in characters
    end: int
    block: Block


def hold_code(text: str, *, indented_code: bool) -> tuple[str, list[str]]:
    """The text with no comments and a placeholder for each code sample, and the samples."""
    text = _CONTROLS.sub("", text)  # the first few mark held code and quotations from here on
    return _Scan(re.sub(r"\r\n?", "\n", text), indented_code).run()


def restore_code(text: str, held: list[str]) -> str:
    """The text with each sample back in its place."""
    lines = []
    for line in text.split("\n"):
        restored = _HELD.sub(lambda found: held[int(found[1])], line)
        lines.append(restored.replace("\n", "\n> ") if line.startswith("> ") else restored)
    return "\n".join(lines)


class _Scan:
    """One walk through a text: whichever opens first, code or a comment, runs to its own end."""

    def __init__(self, text: str, indented_code: bool) -> None:
        self._text, self._indented_code = text, indented_code
        self._closings = comments.Closings(text)
        self._out: list[str] = []
        self._held: list[str] = []
        self._readings = 0
        self._doubtful_until = 0  # after a stray backtick, the paragraph's other backticks may pair differently

    def run(self) -> tuple[str, list[str]]:
        text, position = self._text, 0
        samples = self._samples_from(0)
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
                    samples = self._samples_from(position)
        return "".join([*self._out, text[position:]]), self._held

    def _samples_from(self, position: int) -> deque[_Sample]:
        """The blocks of code from the next line on. With too many readings, nothing more is spared as code."""
        self._readings += 1
        if self._readings > _MOST_READINGS:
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
            blocks = fences(rest)
        code = (block for block in blocks if block.kind is Kind.CODE)
        return deque(_Sample(starts[block.start], starts[block.end] - 1, block) for block in code)

    def _hold(self, sample: str) -> str:
        """Keep a sample, and return its placeholder."""
        self._held.append(sample)
        return f"\0{len(self._held) - 1}\0"

    def _take_block(self, sample: _Sample) -> int:
        """Hold a block of code, or drop a private one, and return the position after it."""
        written, fence = self._text[sample.start : sample.end], sample.block.fence
        if not fence:
            self._out.append(self._hold(_fenced(written)))
            return sample.end
        opening_line = written.partition("\n")[0]
        if _is_private_fence(opening_line.partition(fence)[2], written):
            return sample.end
        if not sample.block.is_open:
            self._out.append(self._hold(written))
            return sample.end
        # Not every generator takes an unclosed fence for code, so it shelters nothing private.
        private = _first_private(written)
        code = written[:private].rstrip()
        if fence in code:
            self._out.append(self._hold(f"{code}\n{closing_line(opening_line, fence)}"))
        if private < len(written):
            self._out.append("\n")
        return sample.start + (private if private < len(written) else len(code))

    def _take_opening(self, found: re.Match[str]) -> int:
        """Deals with what `found` opens, and returns the position after it."""
        opening, end = found[0], found.end()
        if found["comment"]:
            if comment_end := self._closings.comment_end(found.start(), opening):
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
            if self._may_be_stray(found) and _first_private(opening) < len(opening):
                opening, end = found["ticks"], found.end("ticks")
            else:
                opening = self._hold(opening)
        elif found["code"]:
            opening = "" if private_spans(f"{found['tag']}</code>") else self._hold(f"`{_untagged(found['words'])}`")
        elif found["sample"] and (closing := self._closings.find(_sample_end(opening), end)):
            code = _sample_code(opening, self._text[end : closing.start()])
            if private_spans(opening + closing[0]):
                opening = ""
            elif opening.startswith("<Terminal") and not code.strip():
                opening = omission_mark("Terminal")
            else:
                opening = f"\n\n{self._hold(_fenced(code))}\n\n"
            end = closing.end()
        self._out.append(opening)
        return end

    def _may_be_stray(self, code: re.Match[str]) -> bool:
        """Whether the backtick that opens inline code may be a slip, or an apostrophe as in "it`s"."""
        before, after = self._text[max(code.start() - 1, 0) : code.start()], self._text[code.end("ticks")]
        is_odd = code["ticks"] == "`" and (after == " " or (before.isascii() and before.isalnum()))
        return is_odd or code.end() <= self._doubtful_until


def _first_private(text: str) -> int:
    """Where the first comment or private wrapper starts, or the text's length."""
    comment = _COMMENT.search(text)
    return min([comment.start() if comment else len(text), *(start for start, _ in private_spans(text)[:1])])


def _is_private_fence(info: str, written: str) -> bool:
    """Whether code is marked private, as by `{r include=FALSE}`, `{.hidden}` or `ad-secret` after its fence."""
    name, attributes = re.split(r"(?![\w-])", info.strip().lstrip("{"), maxsplit=1)
    has_attributes = "{" in info or "=" in info or attributes.startswith(" ")
    is_unshown_cell = info.startswith("{") and _UNSHOWN_CELL.search(written)
    is_named_so = name != "ignore" and name_mark(name)  # to rustdoc, `ignore` is code that is shown but not run
    attributes = attributes.replace("ignore", "")
    return bool(is_named_so or is_unshown_cell or (has_attributes and attributes_mark(attributes)))


def _sample_end(opening: str) -> str:
    if opening.startswith("<"):
        return "</Terminal>" if opening.startswith("<Terminal") else "</pre>"
    return _SAMPLE_END


def _sample_code(opening: str, sample: str) -> str:
    """What a reader sees of the sample that follows the tag or shortcode `opening`."""
    if not opening.startswith("<"):
        return sample
    if not opening.startswith("<Terminal"):
        return _untagged(sample)
    if literal := _TEMPLATE_LITERAL.fullmatch(sample):
        return literal[1]
    return re.sub(r"(?m)^[ \t]*+```.*\n?", "", _untagged(sample))


def _untagged(sample: str) -> str:
    """The text of an HTML sample. A browser shows no comment or hidden element there either."""
    shown = without_private_wrappers(_COMMENT_IN_SAMPLE.sub("", sample))
    return html.unescape(re.sub(r"</?(?:code|span|b|i|em|strong|a|samp|kbd)\b[^<>]*>", "", shown))


def _fenced(sample: str) -> str:
    mark = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", sample))])
    code = textwrap.dedent(sample).strip("\n")
    return f"{mark}\n{code}\n{mark}"
