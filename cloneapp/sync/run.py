"""Brings one source's folder up to date: adds and changes as it goes, and removes only at the end."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version

from cloneapp import SetupError
from cloneapp.corpus.headers import MAX_FILE_BYTES
from cloneapp.corpus.urls import page_key
from cloneapp.settings import Settings, Source
from cloneapp.sync import limits
from cloneapp.sync.fetching import FetchFailed, too_large
from cloneapp.sync.folder import SourceFolder, State, Visit, file_text
from cloneapp.sync.listing import Listing, Method
from cloneapp.sync.page.reading import LeftOut, Post
from cloneapp.sync.page_visitor import Finding, PageVisitor, Unchanged
from cloneapp.sync.report import Report
from cloneapp.sync.sitemaps import ListedPage

# These may come from a broken build, so a saved post is not removed for them.
_INCONCLUSIVE = (LeftOut.NO_TEXT, LeftOut.NOT_HTML, LeftOut.OTHER_HOST, LeftOut.MOVED_TEMPORARILY)
_ALWAYS_READ = (*_INCONCLUSIVE, LeftOut.MOVED)  # where a redirect leads is not remembered


@dataclass(frozen=True)
class Options:
    """The flags of `cloneapp sync`."""

    dry_run: bool = False
    force: bool = False  # remove however much was unpublished
    refresh: bool = False  # read every page, changed or not


class SourceSync:
    """One run over one source. Posts and pages go by their `page_key`."""

    def __init__(self, settings: Settings, source: Source, listing: Listing, options: Options) -> None:
        self._source, self._listing, self._options = source, listing, options
        self._folder = SourceFolder(settings, source)
        self._visitor = PageVisitor(settings, listing, source.selector)
        self._saved_posts = self._folder.post_addresses()
        self._keys_of_other_sources = _keys_of_other_sources(settings, self._folder)
        self._last_state = self._folder.read_state()
        self._recipe = repr((version("cloneapp"), source.url, source.selector, settings.include, settings.exclude))
        self._visits: dict[str, Visit] = {}
        self._unpublished: dict[str, LeftOut] = {}
        self._has_found_a_page = False
        self._report = Report()

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Report:
        """Sync the source, calling `progress` with the pages done and the pages known.

        Raises SetupError when the source fails as a whole. Nothing is removed then.
        """
        self._check_listing()
        for address, reason in self._listing.left_out.values():
            self._leave_out(address, reason)
        self._add_known_addresses()
        try:
            self._visit_all(progress)
        finally:
            self._save_state()
        self._check_some_page_was_found()
        self._remove_unpublished()
        return self._report

    def _check_listing(self) -> None:
        if not self._listing.pages:
            raise SetupError("The source lists no page.")
        has_lost_sitemap = self._last_state.has_sitemap and self._listing.method in (Method.FILES, Method.LINKS)
        if has_lost_sitemap and not self._options.force:
            raise SetupError("The site's sitemap is missing. Put it back, or use --force to go on without one.")

    def _add_known_addresses(self) -> None:
        """Deal with saved posts that the source no longer names.

        Those that a sitemap leaves out are unpublished. Other lists may be partial, so the post's page is asked for.
        """
        listing = self._listing
        if listing.method is Method.LINKS:
            for visit in self._last_state.visits.values():
                if listing.scope.address_within(visit.address):
                    listing.add(ListedPage(visit.address))
        for key, address in self._saved_posts.items():
            if key in listing.pages or key in listing.left_out:
                continue
            if listing.method is Method.SITEMAP:
                self._unpublished[key] = LeftOut.UNLISTED
            else:
                listing.add(ListedPage(address))

    def _visit_all(self, progress: Callable[[int, int], None]) -> None:
        waiting = deque(self._listing.pages.values())
        failures_in_a_row = 0
        while waiting:
            listed = waiting.popleft()
            try:
                for target in self._visit(listed):
                    if self._listing.add_target(target):
                        waiting.append(ListedPage(target))
                failures_in_a_row = 0
            except FetchFailed as error:
                self._report.failures.append(f"{listed.address} {error}.")
                failures_in_a_row += 1
            if failures_in_a_row >= limits.MAX_FAILURES_IN_A_ROW:
                raise SetupError(f"Stopped after {failures_in_a_row} failures in a row. {self._report.failures[-1]}")
            progress(len(self._listing.pages) - len(waiting), len(self._listing.pages))

    def _visit(self, listed: ListedPage) -> tuple[str, ...]:
        """Deal with one address, and return those that it leads to."""
        key = page_key(listed.address)
        self._unpublished.pop(key, None)  # the sitemap may list it under an address that redirects here
        if key in self._keys_of_other_sources and key not in self._saved_posts:
            self._has_found_a_page = True
            self._leave_out(listed.address, LeftOut.OTHER_SOURCE)
            return ()
        finding = self._find(listed, key)
        if isinstance(finding.result, Unchanged):
            self._report.unchanged += 1
        elif isinstance(finding.result, Post):
            self._save_post(key, finding.result)
        else:
            self._leave_out(listed.address, finding.result)
        if finding.visit:
            self._visits[key] = finding.visit
            if finding.result not in (LeftOut.GONE, *_INCONCLUSIVE):
                self._has_found_a_page = True
        return finding.leads_to

    def _find(self, listed: ListedPage, key: str) -> Finding:
        last_visit = self._last_state.visits.get(key)
        if last_visit and self._must_read_again(key, last_visit):
            last_visit = Visit(last_visit.address, had_page=last_visit.had_page)
        try:
            return self._visitor.visit(listed, last_visit)
        except (FetchFailed, SetupError):
            raise
        except Exception as error:  # one page that a library cannot read never stops the rest
            raise FetchFailed(f"cannot be read ({error!r})") from None

    def _must_read_again(self, key: str, last_visit: Visit) -> bool:
        """Whether the last visit's result cannot be used, even if the page has not changed."""
        if self._options.refresh or self._last_state.recipe != self._recipe:
            return True
        if last_visit.left_out:
            return last_visit.left_out in _ALWAYS_READ
        return key not in self._saved_posts  # its file was deleted

    def _save_post(self, key: str, post: Post) -> None:
        text, file = file_text(post), self._folder.post_file(key)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise too_large(MAX_FILE_BYTES)
        if key not in self._saved_posts and (file.exists() or file.is_symlink()):
            raise FetchFailed(f"would replace {file}, which sync did not write")
        self._report.languages[post.metadata.language] += 1
        self._report.authors[post.metadata.author] += 1
        if key in self._saved_posts and file.read_bytes() == text.encode():
            self._report.unchanged += 1
            return
        if key in self._saved_posts:
            self._report.changed.append(post.address)
        else:
            self._report.added.append(post.address)
        if not self._options.dry_run:
            self._folder.write_post(key, text)

    def _leave_out(self, address: str, reason: LeftOut) -> None:
        """Report an address that gives no post. If it has a saved one, decide whether that is to be removed."""
        key = page_key(address)
        if key not in self._saved_posts:
            self._report.left_out[reason].append(address)
        elif reason is LeftOut.OTHER_HOST and self._listing.method is Method.FEED:
            self._report.unchanged += 1  # it rolled off the feed, and its page may not be asked for
        elif reason in _INCONCLUSIVE:
            self._report.failures.append(f"{address}: {reason.value}.")
        else:
            self._unpublished[key] = reason

    def _check_some_page_was_found(self) -> None:
        """Raise SetupError if every page seems gone, which is likelier an outage than a wish."""
        only_excluded = self._unpublished and set(self._unpublished.values()) == {LeftOut.EXCLUDED}
        if self._saved_posts and not (self._has_found_a_page or self._report.post_count or only_excluded):
            raise SetupError(" ".join(["None of the source's pages could be read.", *self._report.failures[:1]]))

    def _remove_unpublished(self) -> None:
        excluded = [key for key, reason in self._unpublished.items() if reason is LeftOut.EXCLUDED]
        count = len(self._unpublished) - len(excluded)
        is_too_many = count > limits.FEW_REMOVALS and count > len(self._saved_posts) * limits.MAX_REMOVED_SHARE
        for key, reason in self._unpublished.items():
            if is_too_many and not self._options.force and reason is not LeftOut.EXCLUDED:
                self._report.withheld.append(self._saved_posts[key])
                continue
            self._report.removed.append(self._saved_posts[key])
            if not self._options.dry_run:
                self._folder.post_file(key).unlink(missing_ok=True)

    def _save_state(self) -> None:
        """Save what was learned, so that the next run goes on from here after a failure or Ctrl-C too."""
        if self._options.dry_run or not self._folder.path.exists():
            return
        visits = {key: self._visit_to_save(key, listed) for key, listed in self._listing.pages.items()}
        has_sitemap = self._listing.method is Method.SITEMAP
        self._folder.write_state(State(recipe=self._recipe, has_sitemap=has_sitemap, visits=visits))

    def _visit_to_save(self, key: str, listed: ListedPage) -> Visit:
        """This run's visit, or else the last run's if it still holds, or else one that has the page read again."""
        if key in self._visits:
            return self._visits[key]
        last_visit = self._last_state.visits.get(key)
        if last_visit is None:
            return Visit(listed.address)
        if self._last_state.recipe == self._recipe:
            return last_visit
        return Visit(listed.address, had_page=last_visit.had_page)


def _keys_of_other_sources(settings: Settings, own_folder: SourceFolder) -> set[str]:
    keys: set[str] = set()
    for source in settings.sources:
        folder = SourceFolder(settings, source)
        if folder.path != own_folder.path:
            keys.update(folder.post_addresses())
    return keys
