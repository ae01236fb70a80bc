"""What a reviewer other than the rules is given, from a review that the rules have made."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from sergeant_lsp.core.change import ChangedFile, Source
from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.report import Gap, Risk
from sergeant_lsp.review.change.risk import Activity, assess
from sergeant_lsp.review.outcome import is_within
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.semantic.disclosure import Disclosure
from sergeant_lsp.semantic.material import Material, whole_file
from sergeant_lsp.semantic.packet.hints import PROGRAMS, language_of

_RISKY = ("critical", "high")
_NOT_CODE = (None, "markdown", "json", "css")


def material_of(
    reviewed: Reviewed,
    lines: range | None = None,
    secrets: Iterable[str] = (),
    checkpoint: Checkpoint = keep_going,
) -> Material:
    """The review's change, or else its files whole. `lines` selects a part of its one file."""
    reviewer, change = reviewed.reviewer, reviewed.change
    findings = [found for found in reviewed.report.findings if found.origin == "rule"]
    files: Sequence[ChangedFile]
    if change:
        source, files = change.source, change.files
        changed = {file.path for file in files}
        left_out = [
            gap for gap in (*change.limits, *change.after.failures) if gap.path not in changed
        ]
    else:
        source = Source("files", ",".join(reviewed.request.paths or ["."]))
        files, left_out = _whole_files(reviewed, lines, checkpoint)
    # Churn and the count of dependents are left out: they vary with the day and with the cache.
    risks = assess(files, findings, {}, Activity())
    if not change:
        risks.sort(key=_aside)
    by_path = {file.path: file for file in files}
    return Material(
        source,
        [by_path[risk.path] for risk in risks],
        frozenset(risk.path for risk in risks if risk.tier in _RISKY),
        findings,
        left_out,
        reviewer.snapshot,
        change,
        reviewer.program,
        reviewer.settings,
        Disclosure(reviewer.snapshot, change, secrets, checkpoint),
        checkpoint,
    )


def _aside(risk: Risk) -> tuple[bool, bool]:
    """Of whole files, a long test or a long page is not risky for its length."""
    is_ordinary = risk.tier not in _RISKY
    return is_test(risk.path), is_ordinary and language_of(risk.path) not in PROGRAMS


def _whole_files(
    reviewed: Reviewed, lines: range | None, checkpoint: Checkpoint
) -> tuple[list[ChangedFile], list[Gap]]:
    snapshot, named = reviewed.reviewer.snapshot, reviewed.request.paths
    files = []
    left_out = [gap for gap in snapshot.skipped if is_within(gap.path.rstrip("/"), named)]
    for path in sorted(path for path in snapshot.versions if is_within(path, named)):
        checkpoint()
        if language_of(path) in _NOT_CODE and path not in (named or ()):
            left_out.append(Gap(path, "not code"))
            continue
        with suppress(OSError):  # The rules have met the same error, and reported it.
            file = whole_file(path, snapshot.text(path), lines)
            files += [file] if file.hunks else []
    return files, left_out
