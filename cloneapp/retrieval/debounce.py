"""Reads the blog once its files stop changing, since a checkout may write posts before the file that hides them."""

from time import sleep

from cloneapp.background import offload
from cloneapp.corpus.blog import Blog, apply_removals_only, read_blog
from cloneapp.corpus.dates import now
from cloneapp.corpus.profile import Profile
from cloneapp.settings import Settings

DEBOUNCE_SECONDS = 0.7
_MOST_WAITS = 4


def read_blog_debounced(settings: Settings, profile: Profile, before: Blog) -> Blog:
    """Read the blog until two readings agree. Return `before` itself when nothing has changed.

    While files keep changing, apply removals only. Additions wait for the next call.
    """

    def read_again(blog: Blog) -> Blog:
        return offload(lambda: read_blog(settings, profile.locales, now(), blog, profile.names))

    latest = read_again(before)
    if latest.stamps == before.stamps and not before.is_behind:
        return latest
    for _ in range(_MOST_WAITS):
        sleep(DEBOUNCE_SECONDS)
        earlier, latest = latest, read_again(latest)
        if latest.stamps == earlier.stamps:
            return latest
    return offload(lambda: apply_removals_only(before, latest))
