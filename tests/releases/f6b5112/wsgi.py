"""The entry point for `gunicorn wsgi:app`."""

from cloneapp import create_app

app = create_app()
