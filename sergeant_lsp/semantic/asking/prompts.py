"""The words of a request, and the schema of its answer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sergeant_lsp.core.change import DiffLine
from sergeant_lsp.core.findings import SEVERITIES, Finding, Officer
from sergeant_lsp.semantic.briefs import BRIEFS, CHALLENGE, EVIDENCE, SEVERITY
from sergeant_lsp.semantic.grounding.result import CATEGORIES
from sergeant_lsp.semantic.packet.shapes import Bundle, BundledFile, Excerpt, MatchedRule

MAX_LOOKUPS_IN_A_ROUND = 4

REMINDER = 'Answer with only the JSON object, which must have "findings".'

ANSWER = (
    'Answer with one JSON object: {"summary": one sentence, "findings": [{"file", "line", '
    f'"endLine", "quote", "severity" ({SEVERITY}), "confidence" (0 to 100), "category" '
    f'({", ".join(CATEGORIES)}), "title", "body"; optionally "officer", "ruleId" (a hint\'s id) '
    'and "suggestion" (code to replace the quote)}]}.'
)
_RULINGS = (
    'Add "verdicts": [{"claim": its number, "verdict": "uphold" or "refute", "quote", "reason"}], '
    "with one for each claim."
)
_LOOKUPS = (
    'If you must first see other code, add "lookups": [{"kind": "definition" or "callers", '
    f'"name"}}], at most {MAX_LOOKUPS_IN_A_ROUND}, and you will be asked again.'
)
_ROOM_FOR_BRIEFS = 5_000
_MARKS = {"add": "+", "del": "-", "context": " "}
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


def instructions(
    officers: Sequence[Officer],
    is_whole: bool,
    room: int,
    *,
    judges: bool = False,
    may_look: bool = False,
) -> str:
    """The system message. It holds nothing from the project. `room` is the whole request's."""
    task = (
        "You review the code below. Its margin has the line numbers."
        if is_whole
        else "You review a change. The margin has the line numbers, + for an added line and - for "
        "a removed one. Report only faults that the change introduces."
    )
    concerns = "\n".join(f"- {officer}: {BRIEFS[officer]}" for officer in officers)
    if room < _ROOM_FOR_BRIEFS and len(officers) > 1:
        concerns = ", ".join(officers)
    parts = [task, CHALLENGE * judges, f"Your officers look for:\n{concerns}", "\n".join(EVIDENCE)]
    parts.append(" ".join(filter(None, (ANSWER, _RULINGS * judges, _LOOKUPS * may_look))))
    return "\n\n".join(filter(None, parts))


def _objects(required: dict[str, Any], optional: dict[str, Any] | None = None) -> dict[str, Any]:
    properties = required | (optional or {})
    items = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "array", "items": items}


def _one_of(choices: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(choices)}


def answer_schema(*, judges: bool = False, may_look: bool = False) -> dict[str, Any]:
    """A ReviewResult, with what a request may add to it."""
    place = {"file": _TEXT, "line": _NUMBER, "endLine": _NUMBER, "quote": _TEXT}
    rating = {
        "severity": _one_of(SEVERITIES),
        "confidence": _NUMBER,
        "category": _one_of(CATEGORIES),
    }
    optional = {"officer": _one_of(BRIEFS), "ruleId": _TEXT, "suggestion": _TEXT}
    properties: dict[str, Any] = {"summary": _TEXT}
    if judges:
        verdict = _one_of(("uphold", "refute"))
        ruling = {"claim": _NUMBER, "quote": _TEXT, "reason": _TEXT, "verdict": verdict}
        properties["verdicts"] = _objects(ruling)
    # The reasons come before the rating, so that a model has written them when it rates.
    properties["findings"] = _objects(place | {"title": _TEXT, "body": _TEXT} | rating, optional)
    if may_look:
        properties["lookups"] = _objects(
            {"kind": _one_of(("definition", "callers")), "name": _TEXT}
        )
    return {"type": "object", "properties": properties, "required": ["findings"]}


def section(heading: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return f"# {heading}\n{body}" if body else ""


def one_line(words: str) -> str:
    """A name from the project cannot start a line of its own, and so pose as a heading."""
    return words if words.isprintable() else json.dumps(words)


def hints_section(rules: Sequence[MatchedRule], is_brief: bool) -> str:
    lines = [f"- {rule.id}: {rule.title}. {rule.guidance}" for rule in rules]
    return section(
        "Hints, from keywords alone", [", ".join(it.id for it in rules)] if is_brief else lines
    )


def findings_section(findings: Sequence[Finding]) -> str:
    lines = (one_line(f"- {it.path}:{it.line} {it.rule}: {it.message}") for it in findings)
    return section("Already found by rules; do not repeat", lines)


def claims_section(claims: Sequence[Finding]) -> str:
    def lines() -> Iterator[str]:
        for number, claim in enumerate(claims, 1):
            voices = claim.voices or ()
            words = " Also: ".join(dict.fromkeys(voice.message for voice in voices))
            yield one_line(f"Claim {number}, {claim.severity}, {claim.path}:{claim.line}: {words}")
            removed = voices[0].quote if voices else ""
            for line in (removed or claim.quote or "").split("\n"):
                yield f"{'-' if removed else ' '}| {line}"

    return section("Claims", lines())


def code_section(bundle: Bundle, is_whole: bool) -> str:
    return section("Code to review", (it for file in bundle.files for it in _file(file, is_whole)))


def _file(entry: BundledFile, is_whole: bool) -> Iterator[str]:
    file = entry.file
    status = f"renamed from {file.previous_path}" if file.previous_path else file.status
    yield one_line(f"## {file.path}" + f" ({status})" * (not is_whole))
    for position, hunk in enumerate(entry.hunks):
        yield from ["…"] * bool(position)
        yield from (_line(line, is_whole) for line in hunk.lines)


def _line(line: DiffLine, is_whole: bool) -> str:
    return f"{line.new_line or ''}{' ' if is_whole else _MARKS[line.type]}| {line.content}"


def excerpt_lines(excerpt: Excerpt) -> Iterator[str]:
    role = {"caller": f", which calls {excerpt.of}", "callee": f", which {excerpt.of} calls"}
    yield one_line(f"## {excerpt.path}: {excerpt.name}{role.get(excerpt.kind, '')}")
    for number, line in enumerate(excerpt.code.split("\n"), excerpt.start_line):
        yield f"{number} | {line}"


def context_section(excerpts: Sequence[Excerpt]) -> str:
    return section("Context, as it is now", (line for it in excerpts for line in excerpt_lines(it)))
