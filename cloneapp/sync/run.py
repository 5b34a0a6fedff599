"""Brings one source's folder up to date: visits every page, and only then writes, so that a wall replaces nothing."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version

from cloneapp import SetupError
from cloneapp.corpus.headers import MAX_FILE_BYTES
from cloneapp.corpus.urls import page_key
from cloneapp.settings import Settings, SyncSource
from cloneapp.sync import limits
from cloneapp.sync.false_posts import MANY_ADDRESSES, MANY_DEMOS, find_reachable_pages, find_walls, is_demo_text
from cloneapp.sync.fetching import FetchFailed, make_size_error
from cloneapp.sync.folder import HomeLinks, SavedPost, SourceFolder, SyncState, Visit, format_post
from cloneapp.sync.github import RepositoryListing, RepositoryVisitor
from cloneapp.sync.listing import Listing, Method, add_owner_pages, read_home_links
from cloneapp.sync.page.reading import LeftOut, Post
from cloneapp.sync.page_visitor import Finding, PageVisitor, Unchanged
from cloneapp.sync.papers import PaperVisitor
from cloneapp.sync.sitemaps import ListedPage

_READER_REVISION = 2  # raise it when the same page would give another file
# A page's own validators say nothing of these: they depend on another page, or on a feed's copy.
_ALWAYS_READ = (LeftOut.NO_TEXT, LeftOut.MOVED, LeftOut.MOVED_TEMPORARILY, LeftOut.WALL, LeftOut.DEMO_UNLINKED)


@dataclass
class SyncReport:
    """What was added, changed, removed and left out. Each list holds addresses, unless it says otherwise."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: dict[str, LeftOut] = field(default_factory=dict)  # taken out of use by this run, and why
    deleted: list[str] = field(default_factory=list)  # for good, by --force
    unchanged: int = 0
    left_out: defaultdict[LeftOut, list[str]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)  # a sentence for each page that could not be read
    error: str = ""  # what is wrong with the source as a whole
    is_urgent: bool = False  # the error is no passing outage
    had_posts: bool = False  # before this run, in use or kept aside
    languages: Counter[str] = field(default_factory=Counter)  # of the posts that were read
    authors: Counter[str] = field(default_factory=Counter)

    @property
    def post_count(self) -> int:
        """How many posts the source gave in this run."""
        return len(self.added) + len(self.changed) + self.unchanged

    @property
    def found_nothing(self) -> bool:
        """Whether the source has never given a post, and has none that another source holds."""
        is_kept_from_it = self.left_out.keys() & {LeftOut.OTHER_SOURCE, LeftOut.HELD_BACK}
        return not (self.post_count or self.had_posts or is_kept_from_it)


@dataclass(frozen=True)
class SyncOptions:
    """The flags of `cloneapp sync`."""

    dry_run: bool = False
    force: bool = False  # delete what is withdrawn, and go on without a sitemap that has gone
    refresh: bool = False  # read every page, changed or not


class SourceSync:
    """One run over one source. Posts and pages go by their `page_key`."""

    def __init__(self, settings: Settings, source: SyncSource, listing: Listing, options: SyncOptions) -> None:
        self._source, self._listing, self._options = source, listing, options
        self._folder = SourceFolder.for_source(settings, source)
        self._saved = self._folder.read_posts()
        self._saved_elsewhere = _read_other_sources(settings, self._folder)
        self._last_state = self._folder.read_state()
        self._in_use = {key for key, post in self._saved.items() if not post.is_withdrawn}
        self._home = page_key(listing.scope.root)
        self._visitor: PageVisitor | PaperVisitor | RepositoryVisitor
        if isinstance(listing, RepositoryListing):
            self._visitor = RepositoryVisitor(settings, listing, self._in_use)
        elif listing.method is Method.PDFS:
            self._visitor = PaperVisitor(settings, listing)
        else:
            self._visitor = PageVisitor(settings, listing, source.selector, self._in_use)
        filters = (settings.include, settings.exclude)
        self._recipe = repr((version("cloneapp"), _READER_REVISION, source.url, source.selector, *filters))
        self._home_links = HomeLinks()
        self._findings: dict[str, Finding] = {}
        self._visits: dict[str, Visit] = {}  # of the findings that have been applied
        self._report = SyncReport(error=listing.error, had_posts=bool(self._saved))

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> SyncReport:
        """Sync the source, calling `progress` with the pages done and the pages known.

        Raise OSError, or ServerBusy before anything has changed.
        """
        if self._listing.method in (Method.SITEMAP, Method.FEED):
            self._add_owner_pages()
        for key, (address, reason) in self._listing.left_out.items():
            self._findings[key] = Finding(address, reason)
        self._add_known_addresses()
        try:
            self._visit_all(progress)
        except SetupError as error:
            self._report.error = self._report.error or str(error)
        finally:  # after Ctrl-C too, so that the next run goes on from here
            self._report.failures += self._listing.failures
            self._apply_findings()
        return self._report

    def _add_owner_pages(self) -> None:
        """Add pages such as "About" that the home page links to. Many sitemaps, and all feeds, list only posts."""
        last = self._last_state.home_links
        if self._options.refresh or self._last_state.recipe != self._recipe:
            last = HomeLinks(last.addresses)
        self._home_links = read_home_links(self._listing, self._source, last)
        add_owner_pages(self._listing, self._home_links.addresses, self._in_use)

    def _add_known_addresses(self) -> None:
        """Handle the saved posts that the source no longer names.

        Those that a complete list leaves out are withdrawn. For any other list, the post's page is asked for.
        """
        listing = self._listing
        if listing.method is Method.LINKS:
            for visit in self._last_state.visits.values():
                if listing.scope.match_address(visit.address):
                    listing.add(ListedPage(visit.address))
        for key, post in self._saved.items():
            if key in listing.pages or key in listing.left_out:
                continue
            if listing.method is Method.SITEMAP:
                self._findings[key] = Finding(post.address, LeftOut.UNLISTED)
            elif listing.method in (Method.GITHUB, Method.PDFS):
                self._findings[key] = Finding(post.address, LeftOut.WITHDRAWN)
            else:
                listing.add(ListedPage(post.address))

    def _visit_all(self, progress: Callable[[int, int], None]) -> None:
        waiting = deque(self._listing.pages.values())
        failures_in_a_row = 0
        while waiting:
            listed = waiting.popleft()
            try:
                finding = self._findings[page_key(listed.address)] = self._visit(listed)
            except FetchFailed as error:
                self._report.failures.append(f"{listed.address} {error}.")
                failures_in_a_row += 1
                if failures_in_a_row >= limits.MAX_FAILURES_IN_A_ROW:
                    last = self._report.failures[-1]
                    raise SetupError(f"Stopped after {failures_in_a_row} failures in a row. {last}") from None
            else:
                failures_in_a_row = 0
                waiting += [ListedPage(target) for target in finding.leads_to if self._listing.add_target(target)]
                self._findings[page_key(listed.address)] = replace(finding, leads_to=())
            progress(len(self._listing.pages) - len(waiting), len(self._listing.pages))

    def _visit(self, listed: ListedPage) -> Finding:
        """Find what one address gives now. Raise FetchFailed."""
        key = page_key(listed.address)
        saved, elsewhere = self._saved.get(key), self._saved_elsewhere.get(key)
        if any(post and post.is_held_back for post in (saved, elsewhere)):
            return Finding(listed.address, LeftOut.HELD_BACK)
        if elsewhere and not elsewhere.is_withdrawn and (not saved or saved.is_withdrawn):
            return Finding(listed.address, LeftOut.OTHER_SOURCE)
        last_visit = self._last_state.visits.get(key) or Visit(listed.address)
        if elsewhere and elsewhere.is_withdrawn:  # a stale feed may not bring it back
            last_visit = replace(last_visit, had_page=True, had_text=True)
        if self._must_read_again(key, last_visit):
            last_visit = last_visit.forget_result()
        try:
            return self._visitor.visit(listed, last_visit, saved.title if saved else "")
        except (FetchFailed, SetupError):
            raise
        except Exception as error:  # one page that a library cannot read never stops the rest
            raise FetchFailed(f"cannot be read ({error!r})") from None

    def _must_read_again(self, key: str, last_visit: Visit) -> bool:
        """Return whether the last visit's result cannot be used, even if the page has not changed."""
        if self._options.refresh or self._last_state.recipe != self._recipe:
            return True
        if last_visit.left_out and self._is_taken_in(key):
            return True
        is_in_use = key in self._in_use
        return (is_in_use or last_visit.left_out in _ALWAYS_READ) if last_visit.left_out else not is_in_use

    def _apply_findings(self) -> None:
        """Withdraw first, since that must happen even if nothing can be written."""
        self._use_feed_copies()
        self._hold_back_moved_posts()
        is_site_walled = False
        if isinstance(self._visitor, PageVisitor):
            is_site_walled = self._mark_wall(self._visitor)
            self._mark_demos(self._visitor)
        if self._has_lost_all_posts():
            self._report_loss()
        for key, finding in self._findings.items():
            if isinstance(finding.result, LeftOut) and not (is_site_walled and finding.result is LeftOut.WALL):
                self._leave_out(key, finding.address, finding.result)
                self._keep_visit(key, finding)
        if is_site_walled or self._listing.error:
            return
        for key, finding in self._findings.items():
            if isinstance(finding.result, Unchanged):
                self._report.unchanged += 1
                self._keep_visit(key, finding)
            elif isinstance(finding.result, Post):
                try:
                    self._save_post(key, finding.result)
                    self._keep_visit(key, finding)
                except FetchFailed as error:
                    self._report.failures.append(f"{finding.address} {error}.")
        if self._report.failures and not (self._report.post_count or self._report.error):
            self._report.error = f"None of its pages could be read. {self._report.failures[0]}"
        self._save_state()

    def _keep_visit(self, key: str, finding: Finding) -> None:
        if finding.visit:
            left_out = finding.result if isinstance(finding.result, LeftOut) else None
            self._visits[key] = replace(finding.visit, left_out=left_out)

    def _use_feed_copies(self) -> None:
        """Use the feed's own text of each post, if none of the feed's pages can be fetched.

        If some can, a page that is missing or refused has been withdrawn.
        """
        posts = self._findings.keys() - set(map(page_key, self._home_links.addresses))
        if not any((visit := self._findings[key].visit) and visit.had_page for key in posts):
            for key, finding in self._findings.items():
                if finding.feed_copy:
                    self._findings[key] = replace(finding, result=finding.feed_copy)

    def _hold_back_moved_posts(self) -> None:
        """Leave out a post that the owner has held back, when it appears at a new address."""
        held_back = {(post.title, post.date) for post in self._saved.values() if post.is_held_back}
        for key, finding in self._findings.items():
            post = finding.result
            if not isinstance(post, Post) or key in self._saved:
                continue
            if (post.metadata.title, str(post.metadata.date or "")) in held_back:
                self._findings[key] = Finding(finding.address, LeftOut.HELD_BACK)

    def _mark_wall(self, visitor: PageVisitor) -> bool:
        """Mark the pages that are a wall, and return whether it hides the whole site."""
        hashes = {key: finding.page_hash for key, finding in self._findings.items() if finding.page_hash}
        walled = find_walls(hashes, visitor.fetch_catch_all)
        has_posts = any(self._gives_post(key) for key in self._findings.keys() - walled)
        is_site_walled = not has_posts and bool(walled) and (not self._saved or not walled.isdisjoint(self._in_use))
        if not is_site_walled:
            walled.discard(self._home)  # some hosts serve the home page in place of any that is missing
        for key in walled:
            self._findings[key] = replace(self._findings[key], result=LeftOut.WALL)
        covered = walled if is_site_walled else walled & self._saved.keys()
        if is_site_walled or (len(covered) >= MANY_ADDRESSES and not self._options.force):
            example = self._findings[min(covered - {self._home}, default=self._home)].address
            outcome = (
                "The posts from before stay in use. To drop them, delete the source from site.toml."
                if is_site_walled
                else "Their posts are out of use until they return. If they are gone, run cloneapp sync --force."
            )
            self._report.error = (
                f"The same page, such as a maintenance, login or parked page, is served at {example} and "
                f"{len(covered) - 1} more. Nothing was overwritten. {outcome}"
            )
            self._report.is_urgent = True
        return is_site_walled

    def _mark_demos(self, visitor: PageVisitor) -> None:
        """Leave out a theme's sample pages.

        If many of them are linked from nowhere, the other unlinked pages are left out too, unless they name the owner.
        """
        judged = {key: found for key, found in self._findings.items() if not self._is_taken_in(key)}
        for key, finding in judged.items():
            if isinstance(finding.result, Post) and is_demo_text(finding.result.markdown):
                judged[key] = self._findings[key] = replace(finding, result=LeftOut.DEMO)
        demos = {key for key, finding in judged.items() if finding.result is LeftOut.DEMO}
        read = {key: finding.result for key, finding in judged.items() if isinstance(finding.result, Post)}
        if len(demos) < MANY_DEMOS or not read or self._listing.method is not Method.SITEMAP:
            return
        kept = {key for key, finding in judged.items() if not isinstance(finding.result, LeftOut)}
        posts = {key for key in kept if not self._is_page(key)}
        try:
            reached = find_reachable_pages(self._listing.scope.root, posts | demos, visitor.fetch_links)
        except (FetchFailed, SetupError):  # in doubt, nothing new is taken
            reached = self._in_use
        hidden = read.keys() - reached
        if len(demos - reached) >= max(MANY_DEMOS, len(kept - reached) * limits.MIN_DEMO_SHARE):
            for key in hidden:
                if not visitor.names_owner(read[key]):
                    self._findings[key] = replace(judged[key], result=LeftOut.DEMO_UNLINKED)

    def _is_taken_in(self, key: str) -> bool:
        return key in self._saved and self._saved[key].is_taken_in

    def _is_page(self, key: str) -> bool:
        result = self._findings[key].result
        return (result if isinstance(result, Post) else self._saved[key]).genre == "page"

    def _gives_post(self, key: str) -> bool:
        """Return whether the address gives a post. A page such as the home page counts only if no post is saved."""
        is_kept = not isinstance(self._findings[key].result, LeftOut)
        return is_kept and (not self._is_page(key) or self._holds_only_pages)

    @cached_property
    def _holds_only_pages(self) -> bool:
        return all(post.genre == "page" for post in self._saved.values())

    def _has_lost_all_posts(self) -> bool:
        """Return whether the source has had posts and has none, other than by the owner's own settings."""
        by_owner = (LeftOut.EXCLUDED, LeftOut.HELD_BACK, LeftOut.OTHER_SOURCE, LeftOut.WALL)
        results = {key: finding.result for key, finding in self._findings.items() if key != self._home}
        saved_results = [results.get(key) for key in self._saved if key != self._home]
        is_all_withdrawn = all(isinstance(result, LeftOut) and result not in by_owner for result in saved_results)
        has_new_posts = not all(isinstance(result, LeftOut) for result in results.values())
        return bool(saved_results) and is_all_withdrawn and not has_new_posts

    def _report_loss(self) -> None:
        """Say that every post has gone, and distrust a new home page: a parked domain may have nothing else."""
        home = self._findings.get(self._home)
        if home and isinstance(home.result, Post) and not self._is_already_saved(self._home, home.result):
            self._findings[self._home] = replace(home, result=LeftOut.WALL)
        if len(self._saved) > 1 and not self._options.force:
            loss = "All its posts are out of use until they return. If they are gone, run cloneapp sync --force."
            self._report.error = f"{self._report.error} {loss}".lstrip()
            self._report.is_urgent = True

    def _leave_out(self, key: str, address: str, reason: LeftOut) -> None:
        """Report an address that gives no post, and take its saved post out of use."""
        saved = self._saved.get(key)
        if saved is None or saved.is_held_back:
            self._report.left_out[reason].append(address)
            return
        if saved.is_withdrawn:
            self._report.left_out[reason].append(address)
        else:
            self._report.removed[saved.address] = reason
        if self._options.force:
            self._report.deleted.append(saved.address)
            if not self._options.dry_run:
                self._folder.delete_post(saved)
        elif not (saved.is_withdrawn or self._options.dry_run):
            self._folder.set_aside(saved, reason)

    def _is_already_saved(self, key: str, post: Post) -> bool:
        """Return whether a file in use holds this very post."""
        if key not in self._in_use:
            return False
        saved = self._saved[key]
        return saved.file.read_bytes() == format_post(post, is_taken_in=saved.is_taken_in).encode()

    def _save_post(self, key: str, post: Post) -> None:
        file = self._folder.locate_post(key)
        text = format_post(post, is_taken_in=self._is_taken_in(key))
        is_in_use = key in self._in_use
        if len(text.encode()) > MAX_FILE_BYTES:
            raise make_size_error(MAX_FILE_BYTES)
        if not is_in_use and (file.exists() or file.is_symlink()):
            raise FetchFailed(f"would replace {file}, which sync did not write")
        self._report.languages[post.metadata.language] += 1
        if post.genre == "post":
            self._report.authors.update(post.metadata.authors[:1] or [""])
        if self._is_already_saved(key, post):
            self._report.unchanged += 1
            return
        (self._report.changed if is_in_use else self._report.added).append(post.address)
        if not self._options.dry_run:
            self._folder.write_post(key, text)

    def _save_state(self) -> None:
        if self._options.dry_run or not self._folder.path.exists():
            return
        self._folder.remove_partial_files()
        visits = {key: self._choose_visit(key, listed) for key, listed in self._listing.pages.items()}
        method = self._listing.method
        self._folder.write_state(
            SyncState(
                recipe=self._recipe,
                has_sitemap=method is Method.SITEMAP,
                is_feed=method is Method.FEED,
                is_pdfs=method is Method.PDFS,
                visits=visits,
                home_links=self._home_links,
            )
        )

    def _choose_visit(self, key: str, listed: ListedPage) -> Visit:
        """Return this run's visit, or else the last run's if it still holds, or else one that has the page read."""
        if key in self._visits:
            return self._visits[key]
        last_visit = self._last_state.visits.get(key) or Visit(listed.address)
        still_holds = key not in self._findings and self._last_state.recipe == self._recipe
        return last_visit if still_holds else last_visit.forget_result()


def _read_other_sources(settings: Settings, own_folder: SourceFolder) -> dict[str, SavedPost]:
    """Return the posts of the other sources by key. Of two with one key, the one that is in use wins."""
    folders = [SourceFolder.for_source(settings, source) for source in settings.sources]
    posts = [item for folder in folders if folder.path != own_folder.path for item in folder.read_posts().items()]
    return dict(sorted(posts, key=lambda item: not item[1].is_withdrawn))
