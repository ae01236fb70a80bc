"""Hover: what the rule means, the path that the data took, and who said what."""

import re

from lsprotocol import types

from sergeant_lsp.core.findings import Finding, Voice
from sergeant_lsp.operations.marks import Mark
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.server.addresses import position_of, range_of
from sergeant_lsp.server.diagnostics import message_of
from sergeant_lsp.server.state import Server

# Text between a pair of single backticks is shown as it stands; elsewhere markup must be escaped.
_CODE_OR_MARKUP = re.compile(r"((?<!`)`[^`\n]+`(?!`))|[\\`*_\[\]<>&|~$]")
_TITLES = {"rule": "Project rule", "model": "Model finding", "external": "Outside evidence"}


async def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    position = position_of(params.position)
    marks = await ls.marks_at(params.text_document.uri, position, position)
    if not marks:
        return None
    formats = ls.client_supports("text_document.hover.content_format") or ()
    markdown = types.MarkupKind.Markdown in formats
    return types.Hover(
        contents=types.MarkupContent(
            kind=types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText,
            value="\n\n---\n\n".join(_explanation(mark, markdown) for mark in marks),
        ),
        range=range_of(marks[0].span),
    )


def _explanation(mark: Mark, markdown: bool) -> str:
    finding = mark.finding
    rule = RULES.get(finding.rule)  # A project's own rule has only its message.
    quote = _escaped if markdown else str
    facts = [quote(f"`{finding.rule}`"), finding.severity, f"confidence {finding.confidence}"]
    facts += [f"CWE-{number}" for number in finding.cwe]
    facts.append(quote(f"id `{finding.id}`"))
    other = _TITLES[finding.origin]
    title, explanation = (rule.title, rule.explanation) if rule else (other, "")
    title = f"**{title}**" if markdown else title
    steps = "\n".join(
        f"{number}. {quote(f'`{step.path}:{step.line}` {step.note}')}"
        for number, step in enumerate(finding.trace, 1)
    )
    voices = "\n".join(f"- {quote(_said(voice, finding))}" for voice in finding.voices or ())
    parts = [f"{title} ({', '.join(facts)})", quote(message_of(mark)), steps, voices, explanation]
    return "\n\n".join(filter(None, parts))


def _said(voice: Voice, finding: Finding) -> str:
    rating = f" as {voice.severity}" if voice.severity else ""
    words = "." if voice.message in ("", finding.message) else f": {voice.message}"
    code = " ".join(voice.quote.split())
    return f"`{voice.source}` {voice.stance} it{rating}{words}" + f" It quotes `{code}`" * bool(
        code
    )


def _escaped(text: str) -> str:
    """Names and paths come from the code under review, and must not become links or images."""
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))
