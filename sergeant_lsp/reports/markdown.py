"""The report for a pull request's comment or a job's summary."""

import re
from collections.abc import Iterator
from itertools import groupby

from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports import sections, summary
from sergeant_lsp.reports.frames import ReadText, excerpt, frame
from sergeant_lsp.reports.printable import printable

# Forges link, notify and draw emoji from such words even when escaped, but not inside code spans.
_CODE_OR_LIVE_WORD = re.compile(r"`([^`]+)`|([^\s`]*(?:@|://|www\.|#\d|:\w+:)[^\s`]*)", re.I)
_MARKUP = re.compile(r"[\\*_\[\]<>&|~#$]|^[-+=]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def as_markdown(report: Report, read_text: ReadText) -> str:
    blocks = [
        f"## Sergeant: {summary.verdict_of(report)}",
        f"{summary.tally(report).capitalize()}.",
    ]
    if report.title:
        blocks.append(
            f"{prose(report.title)}: the {code(report.mission)} mission {code(report.id)}."
        )
    blocks += _listed([*sections.overview(report), *sections.gate(report)])
    named, others = summary.riskiest(report)
    risks = [f"- **{it.tier}** {code(it.path)} {prose(summary.why_risky(it))}" for it in named]
    risks += [f"- {others}"] if others else []
    blocks += ["**Risk**", "\n".join(risks)] if risks else []
    blocks += _listed([*sections.change_lists(report), *sections.other_sources(report)])
    for heading, gaps in (("Failed to review", report.failures), ("Not checked", report.skipped)):
        items = [
            f"- {prose(reason)}"
            if paths == ["."]
            else f"- {', '.join(map(code, paths))}{rest}: {prose(reason)}"
            for reason, paths, rest in summary.by_reason(gaps)
        ]
        blocks += [f"**{heading}**", "\n".join(items)] if items else []
    if hidden := summary.hidden(report):
        blocks.append(f"**Hidden:** {hidden}.")
    if note := summary.model_note(report):
        blocks.append(f"**Model review:** {prose(note)}")
    if scores := summary.scores(report):
        blocks.append(f"**Scores:** {scores}.")
    blocks += [block for finding in report.findings for block in _finding(finding, read_text)]
    blocks += _listed([*sections.record(report), *sections.to_do(report)], "### {}")
    return "\n\n".join(blocks) + "\n"


def _listed(listed: list[sections.Section], heading_form: str = "**{}**") -> Iterator[str]:
    for heading, items in listed:
        yield heading_form.format(heading)
        yield "\n".join(
            f"- {f'{code(it.label)}: ' * bool(it.label)}{prose(it.words)}" for it in items
        )


def _finding(finding: Finding, read_text: ReadText) -> Iterator[str]:
    yield f"### {finding.severity.capitalize()}: {code(finding.rule)} at {_place(finding)}"
    yield prose(finding.message)
    if rows := frame(finding, read_text):
        yield fenced(excerpt(rows), finding.path)
    if steps := list(enumerate(finding.trace, 1)):
        yield "\n".join(f"{number}. {_place(step)}: {prose(step.note)}" for number, step in steps)
    yield from map(prose, summary.voices(finding))
    yield f"_{prose(summary.evidence(finding))}_"


def _place(location: Location) -> str:
    return code(f"{location.path}:{location.line}")


def prose(text: str) -> str:
    """One line in which only code spans keep their meaning."""
    pieces = _CODE_OR_LIVE_WORD.split(printable(text).strip())
    tagged = [(index % 3 > 0, piece) for index, piece in enumerate(pieces) if piece]
    return "".join(
        (code if is_code else _escaped)("".join(piece for _, piece in run))
        for is_code, run in groupby(tagged, key=lambda pair: pair[0])
    )


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", text).replace("`", "&#96;")
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped)


def code(text: str) -> str:
    text = printable(text)
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def fenced(source: str, path: str) -> str:
    fence = "`" * max(3, _longest_run(source) + 1)
    # Only languages that are merely coloured: forges draw or run blocks of some others.
    ending = re.search(r"\.(py|[jt]sx?|java|go|json|toml|ya?ml)$", path)
    return f"{fence}{ending[1] if ending else 'text'}\n{source}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
