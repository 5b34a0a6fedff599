"""A site's robots.txt: where its sitemaps are, and what a crawl must leave alone."""

from protego import Protego

from cloneapp.sync.fetching import AGENT


class Robots:
    """The rules of one robots.txt. An empty one allows everything."""

    def __init__(self, body: bytes = b"") -> None:
        self._rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))

    @property
    def sitemaps(self) -> list[str]:
        """The sitemaps' addresses, as written."""
        return list(self._rules.sitemaps)

    def allows(self, address: str) -> bool:
        """Return whether the rules for `cloneapp-sync`, or else those for every agent, allow the address."""
        return self._rules.can_fetch(address, AGENT)
