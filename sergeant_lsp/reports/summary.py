"""The sentences that open and close a report, in every format that people read."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sergeant_lsp.core.findings import SEVERITIES, Finding
from sergeant_lsp.core.report import Gap, Report, Risk

EXAMPLES = 3
RISKS_SHOWN = 15


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def verdict_of(report: Report) -> str:
    if report.verdict is None:
        return "INCOMPLETE"
    return report.verdict if report.complete else f"{report.verdict} (incomplete)"


def tally(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    by_severity = ", ".join(f"{counts[level]} {level}" for level in SEVERITIES if counts[level])
    found = f"{counted(counts.total(), 'finding')} ({by_severity})" if counts else "no findings"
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


def change_lists(report: Report) -> list[tuple[str, list[tuple[str, str]]]]:
    """Under each heading, places and what to say of them. Nothing in these is left out."""
    suppressions = [
        (f"{it.path}:{it.line}", f"{', '.join(it.rules)}: {it.reason or 'no reason given'}")
        for it in report.suppressions_added
    ]
    lists = (
        ("Fixed", [(f"{it.path}:{it.line}", f"{it.rule} ({it.severity})") for it in report.fixed]),
        ("Suppressions added", suppressions),
        ("Newly excluded", [(gap.path, gap.reason) for gap in report.newly_excluded]),
    )
    return [(heading, items) for heading, items in lists if items]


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
    return "" if semantic.status == "disabled" else f"{semantic.status}. {semantic.detail}"


def evidence(finding: Finding) -> str:
    weaknesses = (f"CWE-{number}" for number in finding.cwe)
    origin = () if finding.origin == "rule" else (f"origin {finding.origin}",)
    return ", ".join((f"confidence {finding.confidence}", *weaknesses, *origin, f"id {finding.id}"))
