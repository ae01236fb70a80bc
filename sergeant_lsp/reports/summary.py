"""The sentences that open and close a report, in every format that people read."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sergeant_lsp.core.battles import Battles
from sergeant_lsp.core.findings import SEVERITIES, Finding
from sergeant_lsp.core.report import Gap, Report, Risk
from sergeant_lsp.core.wording import EXAMPLES
from sergeant_lsp.core.wording import counted as counted

RISKS_SHOWN = 15


def verdict_of(report: Report) -> str:
    if report.verdict is None:
        return "INCOMPLETE"
    return report.verdict if report.complete else f"{report.verdict} (incomplete)"


def tally(report: Report) -> str:
    unmet = sum(clause.status == "unmet" for clause in report.gate)
    if report.battles:
        return _battles_tally(report.battles)
    if report.mission == "ide":
        return f"{unmet:,} of {counted(len(report.gate), 'check')} failed"
    return _findings_tally(report) + (f", {counted(unmet, 'clause')} unmet" if unmet else "")


def _battles_tally(battles: Battles) -> str:
    fixtures = counted(len(battles.fixtures), "fixture")
    if (score := battles.score) is None:
        failed = sum(battle.status == "failed" for battle in battles.fixtures)
        return f"no score, as {failed:,} of {fixtures} could not be replayed"
    return (
        f"the reviewer won {score.won:,} of {fixtures}, and agreed with {score.agreed:,} of "
        f"{counted(score.expected, 'label')}; {score.missed:,} missed, {score.extra:,} extra"
    )


def _findings_tally(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings if finding.counts)
    by_severity = ", ".join(f"{counts[level]} {level}" for level in SEVERITIES if counts[level])
    found = f"{counted(counts.total(), 'finding')} ({by_severity})" if counts else "no findings"
    if uncounted := len(report.findings) - counts.total():
        found += f" and {uncounted:,} not counted"
    reviewed = f"{counted(report.stats.files, 'file')} reviewed"
    if report.source is None:
        return f"{found}, {reviewed}"
    if not report.risk and not counts:
        return "no changes"
    fixed = f", {len(report.fixed):,} fixed" if report.fixed else ""
    return f"{found}{fixed}, {counted(len(report.risk), 'file')} changed"


def riskiest(report: Report) -> tuple[list[Risk], str]:
    """The files to name, and words for the rest."""
    named = [file for file in report.risk if file.tier != "low"][:RISKS_SHOWN]
    rest = Counter(file.tier for file in report.risk[len(named) :])
    return named, ", ".join(f"{counted(n, 'file')} of {tier} risk" for tier, n in rest.items())


def why_risky(file: Risk) -> str:
    status = "" if file.status == "modified" else f"{file.status}, "
    return f"({status}+{file.additions} -{file.deletions}) {'; '.join(file.reasons)}"


def scores(report: Report) -> str:
    scored = (it for it in report.officers if it.score is not None)
    return ", ".join(f"{it.officer} {it.score:g}" for it in scored)


def hidden(report: Report) -> str:
    counts = report.hidden
    parts = (
        (counts.suppressed, "suppressed"),
        (counts.dismissed, "dismissed"),
        (counts.baseline, "in the baseline"),
        (counts.below_threshold, "below the confidence threshold"),
        (counts.pre_existing, "there before the change"),
        (counts.not_asked_for, "minor (--officers shows them)"),
    )
    return ", ".join(f"{count:,} {label}" for count, label in parts if count)


def by_reason(gaps: Iterable[Gap]) -> list[tuple[str, list[str], str]]:
    """Each reason, commonest first, with its first few paths and words for the rest."""
    groups = defaultdict(list)
    for gap in gaps:
        groups[gap.reason].append(gap.path)
    return [
        (reason, paths[:EXAMPLES], f" and {rest:,} more" if rest > 0 else "")
        for reason, paths in sorted(groups.items(), key=lambda group: -len(group[1]))
        for rest in [len(paths) - EXAMPLES]
    ]


def listed(paths: list[str], rest: str) -> str:
    """To follow a reason. One that concerns the whole project needs no path."""
    return "" if paths == ["."] else f": {', '.join(paths)}{rest}"


def model_note(report: Report) -> str:
    semantic = report.semantic
    note = "" if semantic.status == "disabled" else f"{semantic.status}. {semantic.detail}"
    if usage := semantic.usage:
        tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        cached = f" and {usage.cached:,} from the cache" if usage.cached else ""
        note += f" {counted(usage.requests, 'request')}{cached}, {tokens}, {usage.seconds:.1f} s."
    return note


def evidence(finding: Finding) -> str:
    parts = [f"confidence {finding.confidence}", *(f"CWE-{number}" for number in finding.cwe)]
    parts += [f"origin {finding.origin}"] * (finding.origin != "rule")
    if finding.standing:
        parts.append(finding.standing + ("" if finding.counts else " and not counted"))
    return ", ".join((*parts, f"id {finding.id}"))


def voices(finding: Finding) -> list[str]:
    """What each source said, without repeating the finding's own message."""
    return [
        f"{it.source} {it.stance} it" + ("" if it.message in finding.message else f": {it.message}")
        for it in finding.voices or ()
    ]
