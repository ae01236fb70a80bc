"""Replays one fixture, and holds what the reviewer found against its labels."""

from collections.abc import Callable, Sequence

from sergeant_lsp.core.battles import Agreement, Battle, BattleScore, Sought
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, at_least
from sergeant_lsp.core.report import Report
from sergeant_lsp.core.wording import some_of
from sergeant_lsp.harness.battle.fixtures import Fixture, Label
from sergeant_lsp.harness.battle.replay import change_between, narrowed
from sergeant_lsp.harness.battle.stores import Store
from sergeant_lsp.harness.matching import Expectation, Matching, match
from sergeant_lsp.workspace.changes.change import Change

Review = Callable[[Change], Report]
"""The reviewer under test. It is given the change alone."""


def unfought(name: str, fixture: Fixture, reason: str) -> Battle:
    return Battle(
        name=name,
        repository=fixture.repository,
        base=fixture.base,
        head=fixture.head,
        about=fixture.about,
        labelled=fixture.labelled,
        status="failed",
        detail=reason,
    )


def fight(name: str, fixture: Fixture, store: Store, review: Review) -> Battle:
    """Raises SergeantError for whatever would make the score untrue."""
    old, new = store.tree(fixture.base), store.tree(fixture.head)
    base = fixture.base, narrowed(old, new, fixture.paths)
    with change_between(store, base, (fixture.head, new)) as change:
        if not change.files:
            raise SergeantError("no file differs between its commits")
        for label in fixture.expect:
            if label.path not in new:
                raise SergeantError(f"it expects a finding in {label.path}, which its head lacks")
            _check_lines(label, change)
        report = review(change)
        unread = sorted({it.path for it in fixture.expect} - change.after.versions.keys())
    if not report.complete or report.semantic.status == "failed":
        causes = some_of([f"{gap.path}: {gap.reason}" for gap in report.failures])
        raise SergeantError(f"the review is incomplete: {causes or report.semantic.detail}")
    battle = unfought(name, fixture, f"Read from {store.name}.")
    if unread:
        battle.detail += f" Left out of the review: {some_of(unread)}."
    if report.semantic.status == "partial":
        battle.detail += f" The model read only a part. {report.semantic.detail}"
    _judge(battle, fixture.expect, report)
    return battle


def _check_lines(label: Label, change: Change) -> None:
    after, line = change.after, label.lines[0]
    if label.path in after.versions and line > len(after.text(label.path).data.splitlines()):
        raise SergeantError(f"it expects a finding at {label.path}:{line}, past the file's end")


def _judge(battle: Battle, labels: Sequence[Label], report: Report) -> None:
    expected = [Expectation(it.path, *it.lines, it.rule, it.officer, it.tag) for it in labels]
    # Two labels may be equal in all but their words.
    sought = {
        id(expectation): Sought(label.path, *label.lines, label.says)
        for expectation, label in zip(expected, labels, strict=True)
    }
    matching = _matching(expected, [it for it in report.findings if it.standing != "refuted"])
    battle.agreed = [
        Agreement(sought[id(it.expected)], it.finding, it.likeness, it.distance)
        for it in matching.matches
    ]
    battle.missed = [sought[id(it)] for it in matching.missed]
    battle.extra = matching.extra
    # An extra finding may well be true, but a reviewer that flags everything must not win.
    loud = sum(at_least(finding.severity, "medium") for finding in battle.extra)
    battle.status = "lost" if battle.missed or loud > len(battle.agreed) else "won"


def _matching(expected: list[Expectation], findings: list[Finding]) -> Matching:
    """Labels that name a kind choose first. The others take no remark that any edit could draw."""
    named = match([it for it in expected if it.owner or it.tag], findings)
    pointed = [finding for finding in named.extra if not _is_routine(finding)]
    unnamed = match([it for it in expected if not (it.owner or it.tag)], pointed)
    taken = [it.finding for it in unnamed.matches]
    extra = [finding for finding in named.extra if finding not in taken]
    return Matching(named.matches + unnamed.matches, named.missed + unnamed.missed, extra)


def _is_routine(finding: Finding) -> bool:
    is_style = finding.origin == "rule" and finding.officer in ("quality", "polish")
    return is_style or finding.rule == "untested-change"


def score_of(battles: Sequence[Battle]) -> BattleScore | None:
    if any(battle.status == "failed" for battle in battles):
        return None
    agreed = sum(len(battle.agreed) for battle in battles)
    missed = sum(len(battle.missed) for battle in battles)
    return BattleScore(
        fixtures=len(battles),
        won=sum(battle.status == "won" for battle in battles),
        expected=agreed + missed,
        agreed=agreed,
        missed=missed,
        extra=sum(len(battle.extra) for battle in battles),
        agreement=round(agreed / (agreed + missed), 3) if agreed + missed else None,
    )
