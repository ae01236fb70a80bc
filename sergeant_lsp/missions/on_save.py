"""The model's review of what has changed in one saved file. It takes no gate, and is not kept."""

from functools import cache

from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.missions.conduct import Conducted
from sergeant_lsp.missions.jobs import Job, Result
from sergeant_lsp.missions.model_pass import ModelWish, add_model_review
from sergeant_lsp.missions.placing import placed
from sergeant_lsp.missions.subject import by_the_rules, change_for, local_files
from sergeant_lsp.review.secrecy import quoting


def review_saved(job: Job) -> Result | None:
    """None if the file is no part of the change."""
    local = local_files(job)
    change = change_for(job, local, is_evidence=lambda _: False)
    if change is None or not change.files:
        return None
    reviewed = by_the_rules(job, local, change, lambda *_: None)
    wish = ModelWish(job.caller.settings if job.caller else {})
    add_model_review(reviewed, wish, keep_going, None)
    read_text = cache(quoting(change.after, reviewed.reviewer.candidates()))
    return placed(Conducted(reviewed.report, read_text, local, change.after))
