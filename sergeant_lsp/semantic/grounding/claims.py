"""From a ReviewResult to findings, each placed by its quote, and to rejections with reasons."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from sergeant_lsp.core.findings import (
    Finding,
    Location,
    Officer,
    Severity,
    Voice,
    at_least,
)
from sergeant_lsp.core.semantic import Rejection
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.rules.catalogue import RULES, find_rule
from sergeant_lsp.semantic.grounding.bearing import bears_on_change
from sergeant_lsp.semantic.grounding.drafts import usable_draft
from sergeant_lsp.semantic.grounding.quotes import Span, spans_of, tidied
from sergeant_lsp.semantic.grounding.result import (
    OFFICER_OF,
    Claim,
    Unfounded,
    claims_in,
    read_claim,
    words,
)
from sergeant_lsp.semantic.likeness import strength
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.semantic.packet.hints import class_named
from sergeant_lsp.semantic.packet.rulebook import HINTS
from sergeant_lsp.semantic.packet.shapes import Bundle

MAX_TITLE_CHARACTERS = 200
MAX_BODY_CHARACTERS = 1_500

_UNRELATED = "does not bear on the change: quote a changed line, or code that the change affects"
_WORDS = re.compile(rb"[\w\x80-\xff]+")


@dataclass
class Grounded:
    findings: list[Finding] = field(default_factory=list)
    """Not yet filtered or merged with the rules'. No two have one id."""
    rejected: list[Rejection] = field(default_factory=list)
    summary: str = ""


class _Place(NamedTuple):
    location: Location
    code: str
    """What stands there now."""
    quoted: str
    span: Span | None
    """None where the quote is of removed lines."""


def supplied_in(bundles: Iterable[Bundle]) -> set[str]:
    """The files that a reviewer of these bundles was shown."""
    return {path for it in bundles for path in (*it.paths, *(each.path for each in it.context))}


def ground(
    result: object,
    material: Material,
    supplied: Collection[str],
    source: str,
    *,
    drafts: bool = False,
) -> Grounded:
    """`result` is a decoded ReviewResult, and `source` the name of its reviewer.

    Raises SergeantError only if it is not a review at all.
    """
    grounded = Grounded()
    for item in claims_in(result):
        try:
            claim = read_claim(item)
            path = _supplied_path(claim.file, material, supplied)
            place = _place(claim, path, material)
        except Unfounded as reason:
            grounded.rejected.append(rejection(item, str(reason), material, source))
        else:
            grounded.findings.append(_finding(claim, place, material, source, drafts))
    grounded.findings = distinct(grounded.findings)
    summary = result.get("summary") if isinstance(result, dict) else None
    grounded.summary = said(summary, material, MAX_BODY_CHARACTERS)
    return grounded


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """One for each id: the strongest, with the others' voices."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.id, []).append(finding)
    kept = []
    for group in groups.values():
        group.sort(key=strength)
        voices = dict.fromkeys(voice for it in group for voice in it.voices or ())
        kept.append(replace(group[0], voices=tuple(voices)))
    return kept


def said(value: object, material: Material, most: int) -> str:
    """A reviewer's words on one line, masked before they are cut."""
    text = " ".join(material.disclosure.prose(words(value)).split())
    return text if len(text) <= most else f"{text[:most]}…"


def rejection(item: object, reason: str, material: Material, source: str) -> Rejection:
    given = item if isinstance(item, dict) else {}
    title, file = (said(given.get(it), material, MAX_TITLE_CHARACTERS) for it in ("title", "file"))
    line = given.get("line")
    line = line if type(line) is int and 0 < line < 2**31 else 0
    return Rejection(title or "(untitled)", reason, file, line, source)


def _supplied_path(name: str, material: Material, supplied: Collection[str]) -> str:
    plain = name.strip().replace("\\", "/")
    root = f"{material.snapshot.root.as_posix()}/"
    spellings = (name, *(plain.removeprefix(it) for it in ("", "./", root, "b/", "a/")))
    if path := next((it for it in spellings if it in supplied), None):
        return path
    alike = sorted(it for it in supplied if it.rpartition("/")[2] == plain.rpartition("/")[2])
    advice = f"did you mean {alike[0]}?" if alike else "name a file exactly as it was given"
    raise Unfounded(f"the file is not among those supplied: {advice}")


def _place(claim: Claim, path: str, material: Material) -> _Place:
    quote = tidied(claim.quote)
    try:
        return _in_present(claim, quote, path, material)
    except Unfounded:
        if removed := _in_removed(claim, quote, path, material):
            return removed
        raise


def _in_present(claim: Claim, quote: str, path: str, material: Material) -> _Place:
    text = material.disclosure.text(path) or Text(b"")
    spans = spans_of(quote, text)
    if not spans:
        raise Unfounded(
            f"the quote is not in {path}: copy the code exactly, with secrets masked as supplied"
        )
    lines = [(text.line_of(start), text.line_of(end - 1)) for start, end in spans]
    chosen = _cited(claim, lines)
    (first, last), span = lines[chosen], spans[chosen]
    code = "\n".join(re.split(r"\r\n|\r|\n", text.slice(*span)))
    if not bears_on_change(material, path, first, last, code):
        scope = "is outside the lines under review" if material.is_whole else _UNRELATED
        raise Unfounded(f"the quoted code, at line {first}, {scope}")
    # Columns count the real characters, of which a mask may hide fewer than its own.
    return _Place(_real(material, path, text).locate(path, *span), code, code, span)


def _real(material: Material, path: str, masked: Text) -> Text:
    """The masked text stands in for a file that was saved again since it was read."""
    with suppress(OSError):
        if len((real := material.snapshot.text(path)).data) == len(masked.data):
            return real
    return masked


def _cited(claim: Claim, places: list[tuple[int, int]]) -> int:
    """Which of the quote's places is meant: the only one, or else the one that was cited."""
    line = claim.line or 0
    end = max(line, claim.end_line or line) if line else 0
    starting = [at for at, (first, _) in enumerate(places) if first == line]
    meeting = [at for at, (first, last) in enumerate(places) if first <= end and line <= last]
    if len(places) == 1 or starting or len(meeting) == 1:
        return (starting or meeting or [0])[0]
    numbers = ", ".join(str(first) for first, _ in places[:6]) + ", …" * (len(places) > 6)
    raise Unfounded(f"the quote is ambiguous, as it is at lines {numbers}: cite one, or quote more")


def _in_removed(claim: Claim, quote: str, path: str, material: Material) -> _Place | None:
    """A finding about what was taken out sits where that was."""
    file, found = material.by_path.get(path), []
    for hunk in material.disclosure.hunks(file) if file else ():
        old = [line for line in hunk.lines if line.old_line]
        text = Text.of("\n".join(line.content for line in old))
        for start, end in spans_of(quote, text):
            quoted = old[text.line_of(start) - 1 : text.line_of(end - 1)]
            if gone := next((line.old_line for line in quoted if line.type == "del"), None):
                found.append((gone, text.slice(start, end)))
    if not file or not found:
        return None
    lines = [file.line_after(line) if file.new_path else line for line, _ in found]
    gone, quoted_code = found[_cited(claim, [(line, line) for line in lines])]
    now = material.disclosure.text(path)
    if now is None:
        return _Place(Location(path, gone, 1, gone, 1), "", quoted_code, None)
    line = max(1, min(file.line_after(gone), len(now.data.splitlines())))
    start = now.line_start(line)
    location = _real(material, path, now).locate(path, start, start + len(now.line(line).encode()))
    return _Place(location, now.line(line), quoted_code, None)


def _finding(claim: Claim, place: _Place, material: Material, source: str, drafts: bool) -> Finding:
    path = place.location.path
    named = find_rule((claim.rule_id or "").strip().lower(), material.settings.for_path(path))
    officer = named.officer if named else claim.officer or OFFICER_OF[claim.category]
    rule = named.id if named else f"model-{claim.category}"
    # A title's wording varies between runs, so the class that it names is kept out of the id.
    hint = None if named else class_named(claim.title, HINTS)
    kind = named or RULES.get(hint.id if hint else "")
    title = said(claim.title, material, MAX_TITLE_CHARACTERS)
    body = said(claim.body, material, MAX_BODY_CHARACTERS)
    message = f"{title}{'.' * (not title.endswith(tuple('.!?…')))} {body}" if body else title
    severity = _within_reach(claim.severity, officer)
    scope, code, earlier = _identity(place, material)
    signature = _digest(rule, code)
    quoted = "" if place.span else place.quoted
    return Finding(
        *place.location.span,
        id=_digest(path, scope, signature, earlier),
        rule=rule,
        officer=officer,
        origin="model",
        severity=severity,
        confidence=round(claim.confidence),
        cwe=kind.cwe if kind else (),
        message=message,
        scope=scope,
        signature=signature,
        voices=(Voice("model", source, "reports", message, severity, quoted),),
        quote=place.code or UNSET,
        draft=(drafts and _draft(claim, place, material)) or UNSET,
    )


def _within_reach(severity: Severity, officer: Officer) -> Severity:
    """Taste never fails a review."""
    return "low" if officer in ("quality", "polish") and at_least(severity, "low") else severity


def _identity(place: _Place, material: Material) -> tuple[str, list[bytes], int]:
    """Its function, the words of its whole lines, and how often those come earlier there."""
    path, first, last = place.location.path, place.location.line, place.location.end_line
    function, text = material.index.enclosing(path, first), material.disclosure.text(path)
    scope = function.name if function else TOP_LEVEL
    if place.span is None or text is None:
        return scope, [b"-", *_WORDS.findall(place.quoted.encode())], 0
    start = text.line_start(first)
    code = _WORDS.findall(text.data[start : text.line_start(last + 1)])
    above = _WORDS.findall(text.data[text.line_start(function.first if function else 1) : start])
    return scope, code, (b" %b " % b"  ".join(above)).count(b" %b " % b"  ".join(code))


def _digest(*parts: object) -> str:
    return blake2b(repr(("model", *parts)).encode(), digest_size=8).hexdigest()


def _draft(claim: Claim, place: _Place, material: Material) -> str | None:
    path, suggestion = place.location.path, claim.suggestion
    masked = material.disclosure.text(path)
    if not (suggestion and place.span and masked) or material.index.is_partial(path):
        return None
    if material.disclosure.holds_secret(suggestion):
        return None
    return usable_draft(path, masked, _real(material, path, masked), place.span, suggestion)
