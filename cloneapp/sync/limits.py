"""The limits of one run. The manual states those that an owner can run into."""

MAX_ADDRESSES = 20_000
MAX_PAGE_BYTES = 10_000_000
MAX_LIST_BYTES = 20_000_000  # a sitemap or a feed, once unpacked
MAX_PDF_BYTES = 50_000_000
MAX_PDF_PAGES = 500
MAX_PHOTO_BYTES = 5_000_000
MAX_SITEMAP_DEPTH = 3
MAX_SITEMAPS = 500
MAX_FEED_PAGES = 500
MAX_REDIRECTS = 5

REQUEST_SECONDS = 60
PAUSE_SECONDS = 0.25  # between requests to another machine
MAX_RETRY_AFTER_SECONDS = 120
DEFAULT_RETRY_SECONDS = 5
MAX_TRIES = 3
MAX_FAILURES_IN_A_ROW = 10
PATIENCE_SECONDS = 24 * 3600  # how long a source may be out of reach before the site counts as degraded
MIN_DEMO_SHARE = 0.25  # sample pages for each other unlinked page, before those count as samples too
FEW_REMOVALS = 5  # more in one run send an alert
