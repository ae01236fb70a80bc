"""Running the rules that need both sides, and listing the suppressions that a change adds."""

from collections import Counter
from collections.abc import Collection, Iterable
from time import perf_counter

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import Checkpoint, describe
from sergeant_lsp.core.findings import Location, Officer
from sergeant_lsp.core.learning import WATCHMAN
from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.report import AddedSuppression, Gap
from sergeant_lsp.core.settings import SETTINGS_FILES, Settings
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.review.change.sides import ProjectSide
from sergeant_lsp.review.file_review import Candidate, finding_of, fingerprint
from sergeant_lsp.review.learning.learned import Personal
from sergeant_lsp.review.outcome import Outcome, merged, officers_for, sort_into
from sergeant_lsp.review.suppressions import Suppression, is_suppressed, suppressions_in
from sergeant_lsp.rules.comparing import ChangeHit, Comparison
from sergeant_lsp.rules.rule import Rule


def run_change_rules(
    comparison: Comparison,
    before: ProjectSide,
    after: ProjectSide,
    officers: Collection[Officer] | None,
    personal: Personal,
    checkpoint: Checkpoint,
) -> Outcome:
    outcome = Outcome()
    resettled = any(file.path.endswith(SETTINGS_FILES) for file in comparison.files)
    for rule in after.reviewer.roster.rules:
        if rule.check_change is None:
            continue
        settings = before.own_settings if rule.id == WATCHMAN and resettled else after.settings
        if not any(_is_on(rule, settings(file.path), officers) for file in comparison.files):
            continue
        checkpoint()
        started = perf_counter()
        try:
            found = [_candidate(rule, hit, before, after) for hit in rule.check_change(comparison)]
        except Exception as crash:
            outcome.failures.append(Gap(".", f"the rule {rule.id} failed: {describe(crash)}"))
            outcome.failed_rules.add(rule.id)
            continue
        finally:
            after.reviewer.roster.seconds[rule.id] += perf_counter() - started
        for candidate in merged(found):
            if rule.in_tests or not is_test(candidate.finding.path):
                sort_into(outcome, candidate, settings(candidate.finding.path), officers, personal)
    return outcome


def _is_on(rule: Rule, settings: Settings, officers: Collection[Officer] | None) -> bool:
    return rule.officer in officers_for(settings, officers) and settings.rules.get(rule.id) != "off"


def _candidate(rule: Rule, found: ChangeHit, before: ProjectSide, after: ProjectSide) -> Candidate:
    path, hit = found.path, found.hit
    is_gone = path not in after.paths
    source = (before if is_gone else after).reviewer.sources.source(path)
    place, scope, suppressed = Location(path, 1, 1, 1, 1), TOP_LEVEL, False
    if source is not None:
        place = source.text.locate(path, hit.start, hit.end)
        units = source.outline.module.units.values() if source.outline else ()
        scope = next((unit.name for unit in units if unit.start <= hit.start < unit.end), scope)
        if not is_gone and rule.id != WATCHMAN:
            suppressed = is_suppressed(source, suppressions_in(source), rule.id, hit.start, hit.end)
    signature = fingerprint(rule.id, hit.identity or hit.message)
    return Candidate(finding_of(rule, hit, place, scope, signature), suppressed)


def added_suppressions(
    files: Iterable[ChangedFile], before: ProjectSide, after: ProjectSide
) -> list[AddedSuppression]:
    """One that only moved, within a file or between two, is not added."""
    removed: Counter[tuple[tuple[str, ...], str]] = Counter()
    written: list[tuple[str, Suppression]] = []
    for file in files:
        went = _on_lines(before, file.old_path, [(it.old_line, it.content) for it in file.removed])
        came = _on_lines(after, file.new_path, [(it.new_line, it.content) for it in file.added])
        removed.update((it.rules, it.reason) for it in went)
        written += ((file.path, it) for it in came)
    added = []
    for path, it in written:
        removed[it.rules, it.reason] -= 1
        if removed[it.rules, it.reason] < 0 and (text := after.program.text(path)):
            line = text.line(it.line)
            span = path, it.line, line.lower().find("sergeant:") + 1, it.line, len(line) + 1
            added.append(AddedSuppression(*span, it.rules, it.reason))
    return added


def _on_lines(
    side: ProjectSide, path: str | None, lines: list[tuple[int | None, str]]
) -> list[Suppression]:
    numbers = {number for number, content in lines if "sergeant:" in content.lower()}
    source = side.reviewer.sources.source(path) if path and numbers else None
    if source is None:
        return []
    found = [it for it in suppressions_in(source) if it.line in numbers]
    if not is_document(source.path):
        return found
    # A manual may only be showing how to write one.
    side.reviewer.review_file(source.path)
    hiding = {c.finding.rule for c in side.reviewer.reviews[source.path].candidates if c.suppressed}
    return [it for it in found if any(rule in hiding for rule in it.rules)]
