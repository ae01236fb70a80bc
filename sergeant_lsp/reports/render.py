"""Turns a report into one of the public formats."""

from collections.abc import Mapping
from functools import cache

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.rules.rule import Rule

ENDINGS = {
    "text": ".txt", "json": ".json", "sarif": ".sarif", "markdown": ".md", "html": ".html",
    "github": ".log",
}  # fmt: skip
FORMATS = tuple(ENDINGS)


def render(
    report: Report,
    format: str,
    read_text: ReadText,
    rules: Mapping[str, Rule],
    colour: bool = False,
) -> str:
    """Each format is imported when asked for, as start-up time counts."""
    match format:
        case "text":
            from sergeant_lsp.reports.text import as_text

            return as_text(report, cache(read_text), colour)
        case "json":
            return as_json(report)
        case "sarif":
            from sergeant_lsp.reports.sarif import sarif_log

            return as_json(sarif_log(report, rules))
        case "markdown":
            from sergeant_lsp.reports.markdown import as_markdown

            return as_markdown(report, cache(read_text))
        case "html":
            from sergeant_lsp.reports.html import as_html

            return as_html(report, cache(read_text))
        case "github":
            from sergeant_lsp.reports.github import as_annotations

            return as_annotations(report)
    raise SergeantError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"
