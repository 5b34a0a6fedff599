"""The routes with which the owner corrects and teaches the clone."""

from flask import Blueprint

from cloneapp.answering.approved import rests_on_unlisted
from cloneapp.web import answers, inbox, interview, rehearsal


def add_routes(blueprint: Blueprint) -> None:
    """Add them to the owner's blueprint, which checks the session and the CSRF token."""
    pages = (
        ("/inbox", "unanswered", inbox.unanswered),
        ("/answers", "answers", answers.list_all),
        ("/answers/new", "write_answer", answers.write),
        ("/answers/facts", "list_facts", answers.list_facts),
        ("/answers/correct/<question_id>", "correct_reply", answers.correct),
        ("/answers/<code>/<key>", "edit_answer", answers.edit),
        ("/rehearsal", "rehearsal", rehearsal.show),
        ("/rehearsal/edit/<key>", "edit_reply", rehearsal.edit),
        ("/interview", "interview", interview.show),
    )
    forms = (
        ("/inbox", "answer", inbox.answer),
        ("/inbox/preview", "preview", answers.preview),
        ("/inbox/decline", "decline_wordings", inbox.decline),
        ("/inbox/dismiss", "dismiss", inbox.dismiss),
        ("/inbox/restore", "restore", inbox.restore),
        ("/golden", "add_golden", inbox.add_golden),
        ("/answers", "save_answer", answers.save),
        ("/answers/withdraw", "withdraw_answer", answers.withdraw),
        ("/answers/discretion", "set_discretion", answers.set_discretion),
        ("/answers/facts/<topic>", "move_fact", answers.move_fact),
        ("/rehearsal/start", "start_rehearsal", rehearsal.start),
        ("/rehearsal/step", "step_rehearsal", rehearsal.step),
        ("/rehearsal/stop", "stop_rehearsal", rehearsal.stop),
        ("/rehearsal/questions", "add_questions", rehearsal.add_questions),
        ("/rehearsal/questions/remove", "remove_question", rehearsal.remove_question),
        ("/rehearsal/approve", "approve_replies", rehearsal.approve),
        ("/rehearsal/decline", "decline_question", rehearsal.decline),
        ("/rehearsal/take-back", "take_back", rehearsal.take_back),
        ("/interview/decline", "decline_interview", interview.decline),
        ("/interview/questions", "write_questions", interview.write_questions),
    )
    for path, endpoint, page in pages:
        blueprint.add_url_rule(path, endpoint, page)
    for path, endpoint, form in forms:
        blueprint.add_url_rule(path, endpoint, form, methods=["POST"])
    blueprint.add_app_template_global(rehearsal.language, "rehearsed_language")
    blueprint.add_app_template_global(rehearsal.restore_reply)
    blueprint.add_app_template_global(rehearsal.render_reply)
    blueprint.add_app_template_global(rehearsal.is_movable)
    blueprint.add_app_template_global(lambda: answers.MOST_WORDINGS_SHOWN, "count_wordings_shown")
    blueprint.add_app_template_global(rests_on_unlisted)
