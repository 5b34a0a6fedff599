"""The routes with which the owner corrects and teaches the clone."""

from flask import Blueprint

from cloneapp.web import inbox


def add_routes(blueprint: Blueprint) -> None:
    """Add them to the owner's blueprint, which checks the session and the CSRF token."""
    blueprint.add_url_rule("/inbox", view_func=inbox.unanswered)
    blueprint.add_url_rule("/inbox", view_func=inbox.answer, methods=["POST"])
    blueprint.add_url_rule("/inbox/preview", view_func=inbox.preview, methods=["POST"])
    blueprint.add_url_rule("/inbox/dismiss", view_func=inbox.dismiss, methods=["POST"])
    blueprint.add_url_rule("/golden", view_func=inbox.add_golden, methods=["POST"])
