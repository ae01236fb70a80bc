"""What is fuzzed. A target has sample projects, and a check that lists what went wrong with one."""

import json
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reviewing import change_of, snapshot_of

from sergeant_lsp.core.errors import SergeantError, describe
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.harness.cases import read_archive
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.missions.evidence.findings import Witness
from sergeant_lsp.missions.evidence.gathering import Exhibit
from sergeant_lsp.missions.evidence.locating import Locator
from sergeant_lsp.review.change.comparison import compare
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.semantic.routes.answers import answer
from sergeant_lsp.semantic.routes.models import Server
from sergeant_lsp.semantic.routes.protocols import completion
from sergeant_lsp.semantic.routes.transport import Response
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.from_patch import patch_sides
from sergeant_lsp.workspace.changes.sides import WorkingTree
from sergeant_lsp.workspace.exclusions import Exclusions, excluded_by_path
from sergeant_lsp.workspace.results.reading import read_results

HERE = Path(__file__).parent


class Target(NamedTuple):
    samples: Callable[[], list[tuple[dict[str, str], str]]]
    """Each is a project's files, and the one to change."""
    check: Callable[[dict[str, str], str, dict[str, str]], list[str]]
    """Given the changed files, the changed path and the sample. It may raise SergeantError."""


@cache
def cases_in(*patterns):
    files = sorted(file for pattern in patterns for file in HERE.glob(pattern))
    return [case for it in files for case in read_archive(it.read_text("utf-8"), it.stem)]


def samples(wanted, *patterns):
    return lambda: [(c.files, p) for c in cases_in(*patterns) for p in c.files if wanted(p)]


def reviewed(files):
    reviewer = Reviewer(snapshot_of(files), asked=OFFICERS, cached=False)
    for path in files:
        reviewer.review_file(path)
    return reviewer.outcome(officers=OFFICERS)


def faults_of(outcome):
    misplaced = (it for it in outcome.findings if not (1, 1) <= it.span[1:3] <= it.span[3:])
    reasons = [gap.reason for gap in outcome.failures]
    # Code that is nested past the limit is refused on purpose.
    return [it for it in reasons if not re.search("RecursionError|too deeply", it)] + [
        f"{it.rule} is misplaced" for it in misplaced
    ]


def check_review(files, path, sample):
    return faults_of(reviewed(files))


def check_change(files, path, sample):
    return _compared(change_of(sample, files)) + _compared(change_of(files, sample))


def _compared(change):
    reviewer = Reviewer(change.after, asked=OFFICERS, cached=False)
    return faults_of(compare(reviewer, change, Earlier(), OFFICERS).outcome)


def check_settings(files, path, sample):
    exclusions = Exclusions.within(snapshot_of(files))
    for name in files:
        excluded_by_path(name, exclusions)
    faults = faults_of(reviewed(files))
    return [fault for fault in faults if not fault.startswith(("not a baseline", "a newer"))]


def check_patch(files, path, sample):
    working = WorkingTree(snapshot_of({name: files[name] for name in files if name != path}))
    sides = patch_sides(files[path].encode(), working)
    return _compared(assemble(sides, working, (), lambda: None))


def check_reply(files, path, sample):
    """However the network cuts a reply up, it means the same."""
    body, outcomes = files[path].encode(), []
    for size in (len(body) + 1, 1):
        pieces = (body[start : start + size] for start in range(0, len(body), size))
        try:
            whole = completion(
                Server("test", "nowhere"), Path(path).stem, Response(200, {}, pieces)
            )
            outcomes.append(json.dumps(answer(whole, {"required": ["findings"]}, 100, str)))
        except SergeantError as error:
            outcomes.append(str(error))
    return [] if outcomes[0] == outcomes[1] else ["the size of the pieces matters"]


def check_evidence(files, path, sample):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "evidence")).write_bytes(files[path].encode())
        exhibit = Exhibit(file, path, read_results(file, path), True)
    snapshot, results = snapshot_of(files), exhibit.results
    locator = Locator(snapshot)
    witness = Witness(locator, snapshot.buffers.get, set())
    found = [witness.failing_test(exhibit, test) for test in results.tests]
    found += filter(None, (witness.tool_result(exhibit, result) for result in results.findings))
    for spelled, lines in results.covered.items():
        found += witness.uncovered(locator.file(spelled, results.source_folders) or "", lines)
    return [f"{it.rule} is misplaced" for it in found if not (1, 1) <= it.span[1:3] <= it.span[3:]]


def is_settings(path):
    return path.endswith(
        ("sergeant.toml", "pyproject.toml", "baseline.json", "ignore", "attributes")
    )


CODE = "../cases/*/*.txt", "samples/syntax.txt"
TARGETS = {
    "code": Target(samples(language_name, *CODE), check_review),
    "change": Target(samples(lambda path: not is_settings(path), *CODE), check_change),
    "text": Target(
        samples(lambda p: not (language_name(p) or is_settings(p)), *CODE), check_review
    ),
    "settings": Target(samples(is_settings, *CODE, "samples/settings.txt"), check_settings),
    "patch": Target(samples(lambda p: p.endswith(".patch"), "samples/patches.txt"), check_patch),
    "reply": Target(samples(bool, "samples/replies.txt"), check_reply),
    "evidence": Target(samples(lambda p: "result" in p, "samples/evidence.txt"), check_evidence),
}


def faults(target, files, path, sample):
    """A clear refusal is no fault. A crash is named by its place."""
    try:
        with suppress(SergeantError):
            return target.check(files, path, sample)
    except Exception as crash:
        return [describe(crash)]
    return []
