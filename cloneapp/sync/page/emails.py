"""Undoes Cloudflare's e-mail protection, as its script would."""

from contextlib import suppress

from lxml.html import HtmlElement

from cloneapp.sync.page.tree import one_line

_PROTECTED_LINK = "/cdn-cgi/l/email-protection"


def decode_protected_emails(root: HtmlElement) -> None:
    """Restore what Cloudflare replaced by "[email protected]", which may be `widget@2.1.0`."""
    for element in root.xpath("//*[@data-cfemail]"):
        if text := _decode(element.get("data-cfemail", "")):
            element.clear(keep_tail=True)
            element.tag, element.text = "span", text
    for link in root.xpath("//a[contains(@href, $path)]", path=_PROTECTED_LINK):
        address = _decode(link.get("href", "").partition("#")[2])
        link.set("href", f"mailto:{address}" if address else "#")


def _decode(protected: str) -> str:
    """Return the text: its bytes in hexadecimal, each XORed with the first. Empty if it is damaged."""
    with suppress(ValueError):
        key, *rest = bytes.fromhex(protected)
        return one_line(bytes(byte ^ key for byte in rest).decode())
    return ""
