"""The report as GitHub Actions annotations. Every line is a command that Sergeant wrote."""

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports import sections, summary
from sergeant_lsp.reports.printable import printable

_LEVELS = {"critical": "error", "high": "error", "medium": "warning"}


def as_annotations(report: Report) -> str:
    named, others = summary.riskiest(report)
    risks = [f"{it.tier}: {it.path} {summary.why_risky(it)}" for it in named]
    risks += [others] if others else []
    lines = [_command("notice", {"title": "Sergeant: risk"}, risks)] if risks else []
    lines += [
        _command(
            "notice",
            {"title": f"Sergeant: {heading.lower()}"},
            [": ".join(filter(None, item)) for item in items],
        )
        for listed in (sections.change_lists, sections.other_sources, sections.gate)
        for heading, items in listed(report)
    ]
    lines += [
        _command("error", {"title": "Sergeant: unmet"}, [f"{it.title}: {it.evidence}", it.remedy])
        for it in report.gate
        if it.status == "unmet"
    ]
    lines += map(_annotation, report.findings)
    lines += [
        _command("error", {"title": "Sergeant failed to review"}, [f"{gap.path}: {gap.reason}"])
        for gap in report.failures
    ]
    closing = [f"{summary.verdict_of(report)}: {summary.tally(report)}"]
    if hidden := summary.hidden(report):
        closing.append(f"Hidden: {hidden}")
    if note := summary.model_note(report):
        closing.append(f"Model review: {note}")
    closing += [
        f"Not checked ({reason}){summary.listed(paths, rest)}"
        for reason, paths, rest in summary.by_reason(report.skipped)
    ]
    return "".join([*lines, _command("notice", {"title": "Sergeant"}, closing)])


def _annotation(finding: Finding) -> str:
    properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:  # GitHub refuses columns on a span of several lines.
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    properties["title"] = f"{finding.rule} ({finding.severity})"
    steps = (f"{n}. {s.path}:{s.line}: {s.note}" for n, s in enumerate(finding.trace, 1))
    level = _LEVELS.get(finding.severity, "notice") if finding.counts else "notice"
    return _command(level, properties, [finding.message, *steps, *summary.voices(finding)])


def _command(level: str, properties: dict[str, object], lines: list[str]) -> str:
    written = ",".join(
        f"{name}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {written}::{'%0A'.join(map(_data, lines))}\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")
