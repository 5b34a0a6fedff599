"""Read by gunicorn from the current folder, so that a bare `gunicorn wsgi:app` is right."""

from cloneapp.gunicorn_conf import *  # noqa: F403
