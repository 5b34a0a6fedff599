"""Makes text comparable whatever its case, accents and character width."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")  # not the Japanese voicing marks, which change the word
# PDFs give radicals for the characters that look like them. These are Unicode's equivalents, which NFKD lacks;
# and for three that it has, it gives a form that Japanese does not use.
_RADICALS = (
    "⺁⺂⺃⺄⺅⺆⺈⺉⺊⺌⺍⺎⺏⺐⺒⺓⺔⺕⺖⺗⺘⺙⺛⺜⺝⺞⺠⺡⺢⺣⺤⺥⺦⺧⺨⺩⺫⺬⺭⺯⺰⺱⺲⺴⺶⺹⺺⺻⺼⺾⺿⻀"
    "⻁⻂⻃⻄⻅⻆⻈⻉⻋⻌⻍⻎⻏⻐⻑⻒⻓⻔⻖⻗⻘⻙⻚⻛⻜⻝⻟⻠⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲戶黑靑"
)
_CHARACTERS = (
    "厂乛乚乙亻冂刀刂卜小小兀尣尢巳幺彑彐忄心扌攵旡日月歺民氵氺灬爫爫丬牛犭王目示礻糹纟罓罒冗羊耂肀聿肉艹艹艹"
    "虎衤覀西见角讠贝车辶辶辶邑钅長镸长门阝雨青韦页风飞食飠饣马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀戸黒青"
)
_CHARACTER_OF = dict(zip(_RADICALS, _CHARACTERS, strict=True))
_RADICAL = re.compile(f"[{_RADICALS}]")
_ANY_RADICAL = re.compile("[\u2e80-\u2fd5]")


def unaccent(text: str) -> str:
    """Return the text with no accents and one width, in its own case."""
    if text.isascii():
        return text
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    # One character can expand to eighteen, so the result is cut before it outgrows the limits on input.
    bare = bare[: 2 * len(text) + 20]
    bare = _RADICAL.sub(lambda found: _CHARACTER_OF[found[0]], bare)
    return bare.replace("’", "'").replace("œ", "oe")


def replace_radicals(text: str) -> str:
    """Replace each CJK radical with the character that it stands for."""
    return _ANY_RADICAL.sub(lambda found: unaccent(found[0]), text)


def fold(text: str) -> str:
    """Return the text in lower case, with no accents and one character width."""
    return unaccent(text).lower()
