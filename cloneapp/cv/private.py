"""Finds what a CV tells an employer but a public page should not: phone, address, birth date, family."""

import re
from dataclasses import dataclass

from cloneapp.answering.review.phones import DIGIT_RUN, has_usual_shape, is_phone
from cloneapp.corpus.prose import sentences
from cloneapp.cv.model import PrivateDetail
from cloneapp.languages.headings import HeadingKind, kind_of

PRIVATE_LABELS = frozenset(("phone", "address", "birth", "personal", "referees"))
EMAIL = re.compile(r"[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63})+")
LINK = re.compile(
    r"(?:https?://|www\.)[^\s|,<>()（）\"]*[^\s|,.<>()（）\"]"
    r"|(?<![\w@.-])(?:[a-z0-9-]{1,63}\.){1,3}(?!js\b)[a-z]{2,12}(?:/[\w./%@~-]*[\w/])?(?![\w@])"
)
_DIGITS = re.compile(DIGIT_RUN, re.X)
_LOCAL_NUMBER = re.compile(r"\b\d{3}[-.]\d{4}\b")
_PHONE_WORD = re.compile(r"\b(?:t[eé]l\w*|phone|mobile?|cell|call me|whatsapp|wa\.me)\b.{0,8}$|電話.{0,4}$", re.I)
_NAME = r"[A-ZÀ-Þ][\w'’.-]*"
_HOUSE = r"\d{1,4}[ -]?[a-zA-Z]?(?:[-/]\d{1,4})?\b"
_STREET_WORD = (
    "(?=[A-Z])(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|row|way|close|court|ct|place|pl|terrace|crescent"
    "|square|boulevard|blvd|gardens|grove|mews|parkway|pkwy|highway|hwy|circle|walk|quay|cottage|house|apartments)"
)
_UNNUMBERED_STREET = re.compile(rf"(?:{_NAME} ){{1,3}}{_STREET_WORD}\.?")
_LEADS_TO_AN_ADDRESS = re.compile(r"(?:^|[^\w ]|\d|\b(?:at|au|à|in|der|on|is|address|adresse)) *$", re.I)
_STREET = re.compile(
    rf"""\b(?!(?:19|20)\d\d,) \d{{1,5}}[a-zA-Z]?(?:[-/]\d+)?,?\ (?:(?:{_NAME}|\d+(?:st|nd|rd|th))\ ){{1,4}}
           {_STREET_WORD}\b(?:\ [NS][EW]\b)?
       | \b\d{{1,4}}(?:\ ?(?:bis|ter|[a-dA-D]))?,?
           \ (?i:rue|avenue|av\.|boulevard|bd|allée|impasse|chemin|quai|route\ de
              |(?:place|cours|passage)(?=\ (?:d[eu']\w?\ ?(?:la\ |l')?)?(?-i:[A-ZÉ])))\ [^,\d|·•–(]{{2,50}}
       | \b(?:{_NAME}\ )?[\w-]{{0,40}}
           (?i:stra(?:ß|ss)e|str\.|weg|gasse|allee|platz|damm|ufer|straat|gracht|laan|gatan)\ ?(?!\d{{4}}){_HOUSE}
       | \b(?:Calle|C/|Avenida|Avda\.|Plaza|Paseo|Viale|Via|Piazza|Corso|Rua)\ (?:de\ |del\ |la\ )*
           {_NAME}(?:\ {_NAME}){{0,3}},?\ (?!\d{{4}}){_HOUSE}
       | \bP\.?\ ?O\.?\ Box\ \d+""",
    re.X,
)
_EASTERN_ADDRESS = re.compile(
    r"(?P<town>[\u4e00-\u9fff]{2,3}[都道府県省][^\s\d]{1,7}?[市区町村]"
    r"|[\u4e00-\u9fff]{1,5}市(?:[^\s\d]{1,4}?区)?|[\u4e00-\u9fff]{1,4}区)"
    r"[^\s\d、。]{0,12} ?(?:\d{1,4}(?:[-−ー‐]\d|丁目|番地?|号)|[一二三四五六七八九]丁目)"
)
_POSTCODE = re.compile(
    r"〒 ?\d{3}[-−ー‐]?\d{4}|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b|\b[A-Z]\d\d [A-Z\d]{4}\b"
    r"|(?:^|(?<=[,–-] ))(?:[A-Z]{1,2}-)?(?!(?:19|20)\d\d\b)"
    r"(?:\d{4,5}(?: [A-Z]{2}|-\d{3})?|\d\d-\d{3}|\d{3} \d\d)(?= [A-ZÀ-Þ])"
    r"|(?<=\b[A-Z]{2} )\d{5}(?:-\d{4})?\b|\(\d{5}\)|(?<=[a-z] )\d{5,6}(?=,|$)"
)
_FLAT = re.compile(r"(?i:flat|apt|apartment|appt|appartement|suite|unit|bât(?:iment)?)\.? ?#?[A-Z]?\d*[A-Z]?")
_NUMBERED_PLACE = re.compile(rf"{_HOUSE},? {_NAME}(?: {_NAME}){{0,2}}|{_NAME}(?: [\w.-]+){{0,3}} {_HOUSE}")
_STARTS_WITH_A_NAME = re.compile(rf" *(?:{_NAME} {_NAME}|[\u4e00-\u9fff])")
_BIRTH = re.compile(
    r"\b(?:born|d\.?o\.?b|date of birth|n[ée]e?(?:\(e\))? (?:le|en)|geboren|geb\.|nacid[oa]|nat[oa] (?:il|a))"
    r"(?!\w).{0,30}\d{2}"
    r"|\d+日 ?生|生年月日|\d年(?:\d+月)?生まれ",
    re.I,
)
_AGE_OR_BIRTHDAY = re.compile(
    r"\(?(?:aged? \d\d|\d\d (?:ans|years old|Jahre(?: alt)?|años|anni)|満? ?\d\d ?[歳岁])\)?"
    r"|\*? ?\d\d?[./]\d\d?[./](?:19\d|200)\d(?: in .+)?|\d\d?\.? \w+ (?:19\d|200)\d|(?:19\d|200)\d-\d\d-\d\d",
    re.I,
)
_FAMILY = re.compile(r"(?:married|single|mariée?|célibataire|pacsée?|verheiratet|ledig|男性?|女性?)(?:,.*)?", re.I)


@dataclass(frozen=True)
class Address:
    """A street address that was found in a text."""

    town: str  # what may stay, or empty


def phones_in(text: str, *, in_contact_details: bool) -> list[str]:
    """The phone numbers in a text.

    Among the contact details any long number is one. Elsewhere it must look like one, or be called one.
    """
    text = EMAIL.sub("|", text)
    text = LINK.sub(lambda link: link[0] if "wa.me/" in link[0] else "|", text)  # WhatsApp's links hold the number
    if in_contact_details and not _DIGITS.search(text):
        return _LOCAL_NUMBER.findall(text)
    phones = []
    for digits in _DIGITS.finditer(text):
        is_expected = in_contact_details or _PHONE_WORD.search(text[: digits.start()])
        looks_like_a_phone = is_phone if is_expected else has_usual_shape
        if looks_like_a_phone(digits[0]):
            phones.append(digits[0])
    return phones


def address_in(text: str, *, in_contact_details: bool) -> Address | None:
    """A street address or part of one. A postcode or a flat's number counts only among the contact details."""
    if eastern := _EASTERN_ADDRESS.search(text):
        return Address(eastern["town"])
    streets = [street for street in _STREET.finditer(text) if in_contact_details or _reads_as_an_address(street)]
    if streets:
        return Address(town_of(text[streets[-1].end() :]))
    parts = [part.strip() for part in text.split(",")]
    has_street = any(map(is_numbered_place, parts[:-1])) or any(map(_UNNUMBERED_STREET.fullmatch, parts))
    if in_contact_details and (has_street or _POSTCODE.search(text) or any(map(_FLAT.fullmatch, parts))):
        return Address(town_of(text))
    return None


def _reads_as_an_address(street: re.Match[str]) -> bool:
    """Whether the words around it are those of an address, unlike in "Moved 40 Google Drive accounts"."""
    before, after = street.string[: street.start()], street.string[street.end() :]
    return bool(_LEADS_TO_AN_ADDRESS.search(before[-20:]) or re.match(r",? (?:[A-Z]|\d{4})", after))


def is_numbered_place(text: str) -> bool:
    """Whether the text could be a street with no word for "street": "14 Kingsway", "Am Markt 3"."""
    return bool(_NUMBERED_PLACE.fullmatch(text)) and not re.search(r"\b(?:19|20)\d\d\b|\b(?:Years?|[ABC][12])\b", text)


def town_of(address: str) -> str:
    """The parts of an address that come after its street, without the postcode."""
    if eastern := _EASTERN_ADDRESS.search(address):
        return eastern["town"]
    parts = [_POSTCODE.sub("", part.strip()).strip(" .–-") for part in re.split(r",| [–-] ", address)]
    streets = [
        index for index, part in enumerate(parts) if re.search(r"\d", part) or _UNNUMBERED_STREET.fullmatch(part)
    ]
    after = parts[streets[-1] + 1 :] if streets else parts
    return ", ".join(part for part in after if part and not part[0].islower() and len(part.split()) <= 4)


def personal_kind(text: str) -> HeadingKind | None:
    """`birth` or `personal` for a piece of the contact details that gives one with no label."""
    if _BIRTH.search(text) or _AGE_OR_BIRTHDAY.fullmatch(text):
        return "birth"
    if _FAMILY.fullmatch(text):
        return "personal"
    return None


def split_private(text: str) -> tuple[str, list[PrivateDetail]]:
    """The text without the sentences that hold a private detail, and those sentences."""
    public_sentences = []
    details = []
    for sentence in sentences(text):
        if kind := _private_kind(sentence):
            details.append(PrivateDetail(kind, sentence))
        else:
            public_sentences.append(sentence)
    if not details:
        return text, []
    return " ".join(public_sentences), details


def private_label_kind(label: str, value: str) -> HeadingKind | None:
    """The label's kind, if that alone makes its value private. Phones go by their shape: "Mobile: Swift" is a skill."""
    kind = kind_of(label)
    if kind in ("birth", "personal") or (kind == "referees" and _STARTS_WITH_A_NAME.match(value)):
        return kind
    return None


def _private_kind(sentence: str) -> HeadingKind | None:
    label, *value = re.split("[:：]", sentence, maxsplit=1)
    if value and (kind := private_label_kind(label, value[0])):
        return kind
    if phones_in(sentence, in_contact_details=False):
        return "phone"
    if address_in(sentence, in_contact_details=False):
        return "address"
    return "birth" if _BIRTH.search(sentence) else None
