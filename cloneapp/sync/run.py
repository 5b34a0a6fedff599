"""Brings one source's folder up to date: adds and changes as it goes, and removes only at the end."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version

from cloneapp import SetupError
from cloneapp.corpus.headers import MAX_FILE_BYTES
from cloneapp.settings import Settings, Source
from cloneapp.sync import limits
from cloneapp.sync.addresses import key_of
from cloneapp.sync.fetching import FetchFailed, too_large
from cloneapp.sync.folder import SourceFolder, State, Visit, file_text
from cloneapp.sync.listing import Listing, Method
from cloneapp.sync.page.reading import LeftOut, Post
from cloneapp.sync.report import Report
from cloneapp.sync.sitemaps import Listed
from cloneapp.sync.visiting import Finding, Visitor

# A post that now reads so may only be caught in a broken build, so it is kept.
_NO_PROOF = (LeftOut.NO_TEXT, LeftOut.NOT_HTML, LeftOut.OTHER_HOST, LeftOut.DIVERTED)
_ALWAYS_READ = (*_NO_PROOF, LeftOut.MOVED)  # where a redirect leads is not remembered


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    force: bool = False  # remove however much was unpublished
    refresh: bool = False  # read every page, changed or not


class Run:
    def __init__(self, settings: Settings, source: Source, listing: Listing, options: Options) -> None:
        self._source, self._listing, self._options = source, listing, options
        self._folder = SourceFolder(settings, source)
        self._visitor = Visitor(settings, listing, source.selector)
        self._held = self._folder.held()
        others = (SourceFolder(settings, other) for other in settings.sources)
        self._held_elsewhere = {key for other in others if other.path != self._folder.path for key in other.held()}
        self._before = self._folder.read_state()
        self._recipe = repr((version("cloneapp"), source.url, source.selector, settings.include, settings.exclude))
        self._visits: dict[str, Visit] = {}
        self._unpublished: dict[str, LeftOut] = {}
        self._has_answer = False  # some page was there
        self._report = Report()

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Report:
        """Raises SetupError when the source fails as a whole. Nothing is removed then."""
        self._check_listing()
        for address, reason in self._listing.left_out.values():
            self._leave_out(address, reason)
        self._add_known_addresses()
        try:
            self._visit_all(progress)
        finally:
            self._save_state()
        self._check_answers()
        self._remove_unpublished()
        return self._report

    def _check_listing(self) -> None:
        if not self._listing.pages:
            raise SetupError("The source lists no page.")
        has_lost_sitemap = self._before.has_sitemap and self._listing.method in (Method.FILES, Method.LINKS)
        if has_lost_sitemap and not self._options.force:
            raise SetupError("The site's sitemap is missing. Put it back, or use --force to go on without one.")

    def _add_known_addresses(self) -> None:
        """Only a sitemap or a folder is a whole list. Elsewhere, a post that is no longer named is asked for."""
        listing = self._listing
        if listing.method is Method.LINKS:
            for visit in self._before.visits.values():
                if listing.scope.own(visit.address):
                    listing.add(Listed(visit.address))
        for key, address in self._held.items():
            if key in listing.pages or key in listing.left_out:
                continue
            if listing.method is Method.SITEMAP:
                self._unpublished[key] = LeftOut.UNLISTED
            else:
                listing.add(Listed(address))

    def _visit_all(self, progress: Callable[[int, int], None]) -> None:
        waiting = deque(self._listing.pages.values())
        failures_in_a_row = 0
        while waiting:
            listed = waiting.popleft()
            try:
                leads_to = self._visit(listed)
                waiting += [Listed(target) for target in leads_to if self._listing.add_target(target)]
                failures_in_a_row = 0
            except FetchFailed as error:
                self._report.failures.append(f"{listed.address} {error}.")
                failures_in_a_row += 1
            if failures_in_a_row >= limits.MAX_FAILURES_IN_A_ROW:
                raise SetupError(f"Stopped after {failures_in_a_row} failures in a row. {self._report.failures[-1]}")
            progress(len(self._listing.pages) - len(waiting), len(self._listing.pages))

    def _visit(self, listed: Listed) -> tuple[str, ...]:
        """Deal with one address, and return those that it leads to."""
        key = key_of(listed.address)
        self._unpublished.pop(key, None)  # the sitemap may list it under an address that redirects here
        if key in self._held_elsewhere and key not in self._held:
            self._has_answer = True
            self._leave_out(listed.address, LeftOut.OTHER_SOURCE)
            return ()
        finding = self._find(listed, key)
        if finding.result is None:
            self._report.unchanged += 1
        elif isinstance(finding.result, Post):
            self._keep(key, finding.result)
        else:
            self._leave_out(listed.address, finding.result)
        if finding.visit:
            self._visits[key] = finding.visit
            self._has_answer |= finding.result not in (LeftOut.GONE, *_NO_PROOF)
        return finding.leads_to

    def _find(self, listed: Listed, key: str) -> Finding:
        before = self._before.visits.get(key)
        is_outdated = self._options.refresh or self._before.recipe != self._recipe
        if before and (is_outdated or before.left_out in _ALWAYS_READ or not (before.left_out or key in self._held)):
            before = Visit(before.address, had_page=before.had_page)
        try:
            return self._visitor.visit(listed, before)
        except (FetchFailed, SetupError):
            raise
        except Exception as error:  # one page that a library cannot read never stops the rest
            raise FetchFailed(f"cannot be read ({error!r})") from None

    def _keep(self, key: str, post: Post) -> None:
        text, file = file_text(post), self._folder.file_of(key)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise too_large(MAX_FILE_BYTES)
        if key not in self._held and (file.exists() or file.is_symlink()):
            raise FetchFailed(f"would replace {file}, which sync did not write")
        self._report.languages[post.about.language] += 1
        self._report.authors[post.about.author] += 1
        if key in self._held and file.read_bytes() == text.encode():
            self._report.unchanged += 1
            return
        (self._report.changed if key in self._held else self._report.added).append(post.address)
        if not self._options.dry_run:
            self._folder.write(key, text)

    def _leave_out(self, address: str, reason: LeftOut) -> None:
        key = key_of(address)
        if key not in self._held:
            self._report.left_out[reason].append(address)
        elif reason is LeftOut.OTHER_HOST and self._listing.method is Method.FEED:
            self._report.unchanged += 1  # it rolled off the feed, and its page may not be asked for
        elif reason in _NO_PROOF:
            self._report.failures.append(f"{address}: {reason.value}.")
        else:
            self._unpublished[key] = reason

    def _check_answers(self) -> None:
        only_excluded = self._unpublished and set(self._unpublished.values()) == {LeftOut.EXCLUDED}
        if self._held and not (self._has_answer or self._report.post_count or only_excluded):
            raise SetupError(" ".join(["None of the source's pages could be read.", *self._report.failures[:1]]))

    def _remove_unpublished(self) -> None:
        excluded = [key for key, reason in self._unpublished.items() if reason is LeftOut.EXCLUDED]
        count = len(self._unpublished) - len(excluded)
        is_too_many = count > limits.FEW_REMOVALS and count > len(self._held) * limits.MAX_REMOVED_SHARE
        for key, reason in self._unpublished.items():
            if is_too_many and not self._options.force and reason is not LeftOut.EXCLUDED:
                self._report.withheld.append(self._held[key])
                continue
            self._report.removed.append(self._held[key])
            if not self._options.dry_run:
                self._folder.file_of(key).unlink(missing_ok=True)

    def _save_state(self) -> None:
        """Also after a failure or Ctrl-C, so that the next run goes on from here."""
        if self._options.dry_run or not self._folder.path.exists():
            return
        visits = {}
        for key, listed in self._listing.pages.items():
            before = self._before.visits.get(key)
            unread = Visit(listed.address, had_page=bool(before and before.had_page))
            is_valid = before and self._before.recipe == self._recipe
            visits[key] = self._visits.get(key) or (before if before and is_valid else unread)
        has_sitemap = self._listing.method is Method.SITEMAP
        self._folder.write_state(State(recipe=self._recipe, has_sitemap=has_sitemap, visits=visits))
