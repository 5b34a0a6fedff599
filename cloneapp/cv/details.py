"""Reads the top of a CV and its contact details: the name, the headline, the town, links and loose facts."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from zoneinfo import available_timezones

from cloneapp.corpus.prose import sentences
from cloneapp.cv import private
from cloneapp.cv.dates import is_date
from cloneapp.cv.model import CV, WIDE_CHARACTER, Item, Line, PrivateDetail
from cloneapp.languages.folding import fold
from cloneapp.languages.headings import kind_of
from cloneapp.languages.locales import Phrases, built_in, read_locale

_SEPARATOR = re.compile(r" ?[|｜•·●◆♦⋅∙] ?|(?<![\d)]) / | / (?!\d)|／| — ")
_LABELLED = re.compile(r"([^:：,\d@]{1,35}?) ?(?::(?!//)|：) ?(.*)")
_CONDITIONS = ("visa", "remote", "availability", "contract", "pay", "relocation", "languages", "seeking")
_OCCUPATION = re.compile(
    r"engineer|develop|design|manager|scientist|analyst|architect|consult|lead|director|officer|special|research"
    r"|writer|head of|ingenieur|entwickl|chef|responsable|berater|devops|\bsre\b|\bcto\b|student|エンジニア|工程师"
)
_PLACE = re.compile(r"[A-ZÀ-Þ][^\s\d,]*(?:,? (?:[A-ZÀ-Þ(][^\s\d,]*|am|upon|de|sur|of)){0,4}|\w{2,3}[都道府県]\w{0,8}")
_CONTACT_SIGN = re.compile(r"@|\d{3}|\w\.\w+/")  # of an e-mail address, a phone number or a link
_USER_NAME = re.compile(r"@?[a-z0-9_-]+")
_LONGEST_HEADLINE = 90


def read_details(lines: Sequence[Line], *, name: str) -> CV:
    """A CV with no sections, from the lines that are above every heading, or under "Contact" or "Personal details".

    `name` is empty when it is still to be found among them.
    """
    cv = CV(name=name)
    pieces: list[Item] = []
    for line in lines:
        if _is_prose(line.text) and len(line.cells) == 1:
            pieces += _add_to_summary(line, cv)
        else:
            pieces += _split_into_pieces(line)
    pieces = list(_with_labels_joined(pieces))
    for index, piece in enumerate(pieces):
        following = pieces[index + 1].text if index + 1 < len(pieces) else ""
        if private.is_numbered_place(piece.text) and private.address_in(following, in_contact_details=True):
            cv.left_out.append(PrivateDetail("address", piece.text))
        elif not _leave_out_if_private(piece, cv):
            neighbours = " ".join(other.text for other in pieces[max(0, index - 1) : index + 2])
            _add_public(piece, cv, among_contacts=bool(_CONTACT_SIGN.search(neighbours)))
    return cv


def _is_prose(text: str) -> bool:
    """Whether the text is sentences, rather than a row of details or a labelled one."""
    labelled = _LABELLED.match(text)
    if _SEPARATOR.search(text) or (labelled and kind_of(labelled[1])):
        return False
    lower_case_words = re.findall(r"(?<!\S)[a-zà-ÿ]+(?![\w@.]\w)|[ぁ-ん]", text)
    if not text.endswith((".", "。", "!")):
        return len(lower_case_words) >= 9
    return len(lower_case_words) >= 2 or (len(text) > 40 and "@" not in text)


def _add_to_summary(line: Line, cv: CV) -> list[Item]:
    """Add the paragraph to the summary. Returns its sentences that are really contact details."""
    kept: list[str] = []
    details: list[Item] = []
    for sentence in sentences(line.text):
        _, private_details = private.split_private(sentence)
        if not private_details:
            kept.append(sentence)
        elif not _is_prose(sentence):
            details += _split_into_pieces(Line((sentence.rstrip("."),)))
        else:
            cv.left_out += private_details
            cv.emails += private.EMAIL.findall(sentence)
            address = private.address_in(sentence, in_contact_details=False)
            if address and not cv.location:
                cv.location = address.town
    if kept:
        space = "" if re.match(WIDE_CHARACTER, line.text[-1]) else " "
        cv.summary.append(Item(space.join(kept), is_paragraph=not line.is_bullet))
    return details


def _split_into_pieces(line: Line) -> Iterator[Item]:
    """Each detail on the line. A label with no value yet has an empty text."""
    for cell in line.cells:
        if kind_of(cell) == "name":
            yield Item("", label=cell)
            continue
        cell = re.sub(r"(?<=\S) (?=(\S+) ?[:：](?!//))", _gap_before_label, cell)
        for part in filter(None, _SEPARATOR.split(cell)):
            labelled = _LABELLED.fullmatch(part)
            first_word, _, rest = part.partition(" ")
            if labelled:
                yield Item(labelled[2], label=labelled[1])
            elif kind_of(part) or (len(line.cells) == 2 and part == line.cells[0] and _is_a_label(line)):
                yield Item("", label=part)
            elif kind_of(first_word) == "name" or (kind_of(first_word) == "address" and re.match(WIDE_CHARACTER, part)):
                yield Item(rest, label=first_word)
            else:
                yield from _split_at_contacts(part)


def _gap_before_label(space: re.Match[str]) -> str:
    """In "Tel: 0123 Email: a@b.org", a second label starts a new piece."""
    is_second = re.search(r"[:：\d]", space.string[: space.start()])
    return "|" if is_second and kind_of(space[1]) else " "


def _is_a_label(line: Line) -> bool:
    """Whether the first of two cells is one word that labels the second."""
    first = line.cells[0]
    is_word = len(first.split()) == 1 and not re.search(r"[\d@.]", first)
    return is_word and not re.search(r"@|\d{3}", line.cells[1])


def _split_at_contacts(text: str) -> Iterator[Item]:
    """Set apart each address and phone number, where only a comma or a space did."""
    text = re.sub(rf"(?<!\S)\w+ \(({private.LINK.pattern}|{private.EMAIL.pattern})\)", r"\1", text)
    text = re.sub(rf"{private.EMAIL.pattern}|{private.LINK.pattern}", r"|\g<0>|", text)
    if "wa.me" not in text:  # a WhatsApp link stays whole
        for phone in private.phones_in(text, in_contact_details=True):
            text = text.replace(phone, f"|{phone}|")
    for part in text.split("|"):
        part = part.strip(" ,;–-")
        only_names_the_last = part.startswith("(") and kind_of(part)  # "0123 456789 (mobile)"
        if re.search(r"\w", part) and not only_names_the_last:
            yield Item("", label=part) if kind_of(part) else Item(part)


def _with_labels_joined(pieces: list[Item]) -> Iterator[Item]:
    """Give a label that stands alone to the piece after it."""
    label = ""
    for piece in pieces:
        if piece.text:
            yield Item(piece.text, label=piece.label or label)
        is_title = kind_of(piece.label) == "noise" and not re.match("ふりがな|フリガナ", piece.label)
        label = "" if piece.text or is_title else piece.label


def _leave_out_if_private(piece: Item, cv: CV) -> bool:
    """Add the piece to `cv.left_out` if it is private, keeping an address's town. Returns whether it was."""
    kind, text = kind_of(piece.label), piece.text
    if private.EMAIL.fullmatch(text) and kind != "referees":
        return False
    address = private.address_in(text, in_contact_details=True)
    if kind == "address" or (address and kind not in ("birth", "pay", "referees")):
        town = address.town if address else private.town_of(text)
        cv.location = cv.location or town
        if town != text:
            cv.left_out.append(PrivateDetail("address", text))
    elif kind and kind in private.PRIVATE_LABELS:
        cv.left_out.append(PrivateDetail(kind, text))
    elif unlabelled := private.personal_kind(text):
        cv.left_out.append(PrivateDetail(unlabelled, text))
    elif kind != "pay" and private.phones_in(text, in_contact_details=True):
        cv.left_out.append(PrivateDetail("phone", text))
    else:
        return False
    if kind != "referees":
        cv.emails += private.EMAIL.findall(text)
    return True


def _add_public(piece: Item, cv: CV, *, among_contacts: bool) -> None:
    """Put a public piece where it belongs in `cv`."""
    kind, text = kind_of(piece.label), piece.text
    if private.EMAIL.fullmatch(text):
        cv.emails.append(text)
    elif private.LINK.fullmatch(text):
        cv.links.append(text)
    elif kind == "name":
        cv.name = cv.name or text
    elif kind == "location" and not cv.location:
        cv.location = text
    elif kind == "noise" or text == cv.name or (is_date(text) and not piece.label):
        return
    elif piece.label or _states_a_condition(text):
        cv.facts.append(piece)
    else:
        _add_unlabelled(piece, cv, among_contacts=among_contacts)


def _add_unlabelled(piece: Item, cv: CV, *, among_contacts: bool) -> None:
    """Take a piece with no label for the town, the headline, the country or a loose fact."""
    text = piece.text
    names_an_occupation = bool(_OCCUPATION.search(fold(text)))
    fits_the_headline = len(cv.tagline + text) <= _LONGEST_HEADLINE
    is_past_the_headline = bool(cv.tagline or cv.emails)
    if not cv.location and _is_a_place(text, among_contacts=among_contacts and is_past_the_headline):
        cv.location = text
    elif fits_the_headline and (names_an_occupation or not is_past_the_headline):
        cv.tagline = f"{cv.tagline} · {text}" if cv.tagline else text
    elif _USER_NAME.fullmatch(text):  # only an icon told which site it is on
        return
    elif cv.location and _is_a_country(text) and text not in cv.location:
        cv.location += f", {text}"
    else:
        cv.facts.append(piece)


@cache
def built_in_phrases() -> Phrases:
    """The built-in languages' words for the usual recruiter topics."""
    return Phrases(map(read_locale, built_in()))


def _states_a_condition(text: str) -> bool:
    """Whether it is a fact such as "EU citizen", and not a headline such as "Freelance designer"."""
    is_a_condition = any(built_in_phrases().topics[topic].says.search(fold(text)) for topic in _CONDITIONS)
    return is_a_condition and not _OCCUPATION.search(fold(text)) and not _is_a_place(text, among_contacts=False)


def _is_a_place(text: str, *, among_contacts: bool) -> bool:
    town = re.sub(r" \(.*\)$", "", text)
    if not _PLACE.fullmatch(town) or _OCCUPATION.search(fold(town)):
        return False
    parts = town.split(", ")
    if _is_a_country(parts[-1]) or not _large_cities().isdisjoint(parts) or re.match(WIDE_CHARACTER, town):
        return True
    return among_contacts and (len(town.split()) <= 2 or "," in town)


def _is_a_country(text: str) -> bool:
    return bool(built_in_phrases().topics["location"].says.search(fold(f"town, {text}"))) and len(text.split()) <= 3


@cache
def _large_cities() -> frozenset[str]:
    """The cities that time zones are named after."""
    return frozenset(zone.rpartition("/")[2].replace("_", " ") for zone in available_timezones() if "/" in zone)
