"""The report for a terminal."""

from collections.abc import Iterator

from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports import sections, summary
from sergeant_lsp.reports.colours import Paint, painter
from sergeant_lsp.reports.frames import ReadText, Row, frame
from sergeant_lsp.reports.printable import printable

_TONES = {"met": "PASS", "unmet": "BLOCK"}


def as_text(report: Report, read_text: ReadText, colour: bool) -> str:
    paint = painter(colour)
    lines = [line for found in report.findings for line in _finding(found, read_text, paint)]
    opening = [*_listed(sections.overview(report), paint), *[""] * bool(report.overview)]
    return "\n".join([*opening, *_risk(report, paint), *lines, *_closing(report, paint), ""])


def _listed(listed: list[sections.Section], paint: Paint) -> Iterator[str]:
    for heading, items in listed:
        yield paint(f"{heading}:", "bold")
        for label, words in items:
            lead = paint(label, _TONES[label]) if label in _TONES else printable(label)
            yield f"  - {lead}{': ' * bool(label)}{printable(words)}"


def _risk(report: Report, paint: Paint) -> Iterator[str]:
    named, rest = summary.riskiest(report)
    if named:
        yield paint("Risk:", "bold")
    for file in named:
        about = printable(f"{file.path} {summary.why_risky(file)}")
        yield f"  {paint(file.tier.ljust(8), file.tier)} {about}"
    if rest:
        yield f"  and {rest}" if named else f"{paint('Risk:', 'bold')} {rest}"
    if report.risk:
        yield ""


def place(location: Location) -> str:
    return f"{printable(location.path)}:{location.line}:{location.column}"


def _finding(finding: Finding, read_text: ReadText, paint: Paint) -> Iterator[str]:
    width = len(str(max(spot.end_line for spot in (finding, *finding.trace))))
    margin = " " * width
    bar = paint(f"{margin} |", "gutter")
    label = paint(f"{finding.severity}[{printable(finding.rule)}]", finding.severity)
    yield f"{label}: {paint(printable(finding.message), 'bold')}"
    yield f"{margin}{paint('-->', 'gutter')} {place(finding)}"
    if rows := frame(finding, read_text):
        yield bar
        yield from _rows(rows, width, finding.severity, paint)
    quoted = {(finding.path, row.number) for row in rows}
    for number, step in enumerate(finding.trace, 1):
        heading = paint(f"= step {number}:", "gutter")
        yield f"{margin} {heading} {place(step)}: {printable(step.note)}"
        if (step.path, step.line) not in quoted:
            quoted.add((step.path, step.line))
            yield from _rows(frame(step, read_text, most=1), width, "gutter", paint)
    for voice in summary.voices(finding):
        yield f"{margin} {paint('=', 'gutter')} {printable(voice)}"
    yield f"{margin} {paint('=', 'gutter')} {paint(printable(summary.evidence(finding)), 'dim')}"
    yield ""


def _rows(rows: list[Row], width: int, style: str, paint: Paint) -> Iterator[str]:
    for number, code, carets in rows:
        gutter = f"{number:>{width}} |" if number else f"{'':{width}} :"
        yield f"{paint(gutter, 'gutter')} {code}".rstrip()
        if carets:
            yield f"{paint(' ' * width + ' |', 'gutter')} {paint(carets, style)}"


def _closing(report: Report, paint: Paint) -> Iterator[str]:
    yield from _listed([*sections.change_lists(report), *sections.other_sources(report)], paint)
    if hidden := summary.hidden(report):
        yield f"{paint('Hidden:', 'bold')} {hidden}"
    if note := summary.model_note(report):
        yield f"{paint('Model review:', 'bold')} {printable(note)}"
    for heading, style, gaps in (
        ("Not checked:", "bold", report.skipped),
        ("Failed to review:", "high", report.failures),
    ):
        if gaps:
            yield paint(heading, style)
        for reason, paths, rest in summary.by_reason(gaps):
            yield printable(f"  - {reason}{summary.listed(paths, rest)}")
    yield from _listed([*sections.record(report), *sections.gate(report)], paint)
    if scores := summary.scores(report):
        yield f"{paint('Scores:', 'bold')} {scores}"
    verdict = paint(summary.verdict_of(report), report.verdict or "BLOCK")
    yield f"{verdict}: {summary.tally(report)}"
    yield from _listed(sections.to_do(report), paint)
