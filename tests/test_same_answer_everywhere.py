"""As test_same_answer.py, for every language and for every officer whose rules cross files."""

import random
import sys
from collections import Counter
from contextlib import suppress

import pytest
from polyglot import LANGUAGES, RULES, Project, seeds
from reviewing import change_of, compared, reviewer_of, snapshot_of
from test_cases import CASES
from test_same_answer import cancel_after, reported

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import Cancelled, keep_going
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.review import workers
from sergeant_lsp.review.change import ripples
from sergeant_lsp.review.change.one_edit import review_edit
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import RULES as ARMOURY

every_language = pytest.mark.parametrize("language", LANGUAGES)
TANGLED = [case for case in CASES if len(case.files) > 1]


def replay(history, rng):
    """Follows the history as an editor would, and gives the rules that it met."""
    live, met = None, set()
    for files in history:
        live = live or Reviewer(snapshot_of(files), asked=OFFICERS, cached=False)
        live.move_to(snapshot_of(files))
        with suppress(Cancelled):
            live.review_file(rng.choice([*files, "gone"]), cancel_after(rng.randrange(12)))
            workers.settle(live, cancel_after(rng.randrange(40)))
        if rng.random() < 0.2:
            continue
        workers.settle(live, keep_going)
        outcome = live.outcome(officers=OFFICERS)
        assert outcome == reviewer_of(files, OFFICERS).outcome(officers=OFFICERS)
        assert not outcome.failures
        met.update(it.rule for it in outcome.findings + outcome.minor)
    return met


def test_settled_equals_cold():
    met = set()
    for project in (Project(language, seed) for seed in seeds(4) for language in LANGUAGES):
        met |= replay((project.change() for _ in range(10)), project.rng)
    assert met >= RULES


def damaged(files, rng, times):
    """The files as lines are cut and put back, and as they are moved and put back."""
    now = files
    for _ in range(times):
        yield now
        path, now, chance = rng.choice(sorted(files)), dict(now), rng.random()
        lines = files[path].splitlines(keepends=True)
        if now.get(path) != files[path]:
            now[path] = files[path]
        elif chance < 0.6 and not path.endswith(".toml"):
            at = rng.randrange(len(lines))
            now[path] = "".join(lines[:at] + lines[at + rng.randint(1, 3) :])
        elif chance < 0.8:
            now[f"moved/{path}"] = now.pop(path)
        else:
            del now[path]
    yield files


@pytest.mark.parametrize("seed", seeds(1))
def test_settled_equals_cold_in_the_rules_own_cases(seed):
    rng = random.Random(seed)
    met = [replay(damaged(case.files, rng, 5), rng) for case in rng.sample(TANGLED, 12)]
    assert any(met)


@every_language
@pytest.mark.parametrize("seed", seeds(1))
def test_cached_equals_uncached(language, seed):
    project = Project(language, f"cached {seed}")
    for files in (project.change() for _ in range(10)):
        paths = project.rng.choice([None, (project.rng.choice(sorted(files)),)])
        asked = {"paths": paths, "officers": project.rng.choice([None, OFFICERS])}
        assert reported(files, **asked) == reported(files, **asked, cached=False)


@every_language
@pytest.mark.parametrize("seed", seeds(1))
def test_one_file_gets_the_findings_that_a_whole_review_puts_there(language, seed):
    project = Project(language, f"alone {seed}")
    for files in (project.change() for _ in range(4)):
        whole = reported(files, officers=OFFICERS, cached=False)[0]
        for path in files:
            alone = reported(files, paths=(path,), officers=OFFICERS, cached=False)[0]
            here = [[it for it in each if it.path == path] for each in (alone, whole)]
            assert [(it.id, it.span, it.severity) for it in here[0]] == [
                (it.id, it.span, it.severity) for it in here[1]
            ]


@pytest.mark.parametrize("seed", seeds(1))
def test_many_processes_equal_one(monkeypatch, seed):
    projects = [Project(language, f"shared {seed}") for language in LANGUAGES]
    history = [{k: v for it in projects for k, v in it.change().items()} for _ in range(3)]
    expected = [reported(files, officers=OFFICERS, cached=False) for files in history]
    monkeypatch.setattr(limits, "FILES_FOR_EACH_WORKER", 1)
    monkeypatch.setattr(limits, "TABLES_FOR_EACH_EXCHANGE", 1)
    monkeypatch.setattr(workers, "cores", lambda: 3)
    monkeypatch.setattr(workers, "can_fork", lambda: sys.platform == "linux")
    assert [reported(files, officers=OFFICERS) for files in history] == expected


@every_language
@pytest.mark.parametrize("seed", seeds(1))
def test_a_hook_in_a_large_project_misses_no_security_finding(monkeypatch, language, seed):
    """It may add one: a weak source, of a sink that a stronger one reaches from unedited code."""
    monkeypatch.setattr(ripples, "MAX_BYTES_REVIEWED_WHOLE", 0)
    project = Project(language, f"hook {seed}")
    files = project.files
    for path in project.rng.choices(project.paths[:-1], k=6):
        before, files = files, files | {path: project.edited(path)}
        if files != before:
            told = review_edit(change_of(before, files), ["security"]).introduced
            new = compared(before, files, ["security"]).outcome.findings
            assert {(it.span, it.rule) for it in told} >= {(it.span, it.rule) for it in new}


def mended_projects():
    mendable = {rule.id: rule.example for rule in ARMOURY.values() if rule.fix}
    yield from (it.others | {it.path: it.bad} for it in mendable.values())
    yield from (it.files for it in CASES if any(label.rule in mendable for label in it.labels))


def all_found(reviewer):
    outcome = reviewer.outcome(officers=OFFICERS)
    return outcome.findings + outcome.minor


def compiles(path, text):
    """Python's own compiler also refuses what the grammar allows, such as a stray `await`."""
    try:
        return not path.endswith(".py") or bool(compile(text, path, "exec"))
    except SyntaxError:
        return False


def test_every_fix_of_every_case_and_example_parses_and_removes_its_finding():
    """Each alone, and judged by a cold review, which shares nothing with the one that tried it."""
    tried = 0
    for files in mended_projects():
        before = reviewer_of(files, OFFICERS)
        found = all_found(before)
        for finding, fix in [(it, fix) for it in found for fix in before.fixes(it)]:
            path, tried = fix.path, tried + 1
            text = fix.applied_to(files[path].encode()).decode()
            after = reviewer_of(files | {path: text}, OFFICERS)
            assert len(after.unparsed(path)) <= len(before.unparsed(path)), text
            assert compiles(path, text) >= compiles(path, files[path]), text
            was, left = (Counter(it.rule for it in each) for each in (found, all_found(after)))
            assert left[finding.rule] < was[finding.rule], text
    assert tried > 200
