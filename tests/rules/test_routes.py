"""What is remembered of routes follows edits, in this process and through the cache."""

import random
from pathlib import Path

import pytest
from reviewing import reviewer_of, snapshot_of

from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.harness.cases import read_archive
from sergeant_lsp.review import cache
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import settle

CASES = [
    case
    for file in sorted((Path(__file__).parents[1] / "cases" / "authz").glob("*.txt"))
    for case in read_archive(file.read_text("utf-8"), file.name)
]


def findings(reviewer):
    settle(reviewer, keep_going)
    outcome = reviewer.outcome()
    assert not outcome.failures
    return [found for found in outcome.findings if found.rule == "authz"]


def restarted(reviewer, files):
    knowledge = cache.decode(cache.encode(reviewer.knowledge()))
    return Reviewer(snapshot_of(files), knowledge=knowledge)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_edits_give_what_a_cold_review_gives(case):
    chance = random.Random(case.name)
    reviewer = reviewer_of(case.files)
    for step in range(8):
        path = chance.choice(sorted(case.files))
        lines = case.files[path].splitlines(keepends=True)
        lines[chance.randrange(len(lines))] = chance.choice(["", "\n\n"])
        files = case.files | {path: "".join(lines)}
        if step % 3:
            reviewer.move_to(snapshot_of(files))
        else:
            reviewer = restarted(reviewer, files)
        assert findings(reviewer) == findings(reviewer_of(files))


def test_a_finding_follows_a_guard_in_another_file():
    files = next(case.files for case in CASES if "a mount in another file" in case.name)
    reviewer = reviewer_of(files)
    assert [found.path for found in findings(reviewer)] == ["tags.js"]

    swapped = files["app.js"].replace("requireAuth, notes", "notes")
    swapped = swapped.replace('"/tags", tags', '"/tags", requireAuth, tags')
    reviewer.move_to(snapshot_of(files | {"app.js": swapped}))
    [found] = findings(reviewer)
    assert found.path == "notes.js"
    assert "`DELETE /notes/:id` lacks `requireAuth`, which protects `POST /notes`" in found.message
