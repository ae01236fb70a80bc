"""The ReviewResult, in which a model and an outside reviewer answer."""

import re
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS, SEVERITIES, Officer, Severity
from sergeant_lsp.core.text import decode
from sergeant_lsp.semantic.packet.shapes import Category

CATEGORIES: tuple[Category, ...] = get_args(Category)
OFFICER_OF: dict[Category, Officer] = {
    "security": "security",
    "correctness": "bugs",
    "concurrency": "bugs",
    "performance": "performance",
    "maintainability": "quality",
    "style": "polish",
}
_CHOICES = {"severity": SEVERITIES, "category": CATEGORIES}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Claim(Struct, frozen=True, rename="camel", kw_only=True):
    """A finding as its reviewer states it. Its lines are only a pointer to its quote."""

    file: str
    line: int | None = None
    end_line: int | None = None
    quote: str
    severity: Severity
    confidence: Annotated[float, Meta(ge=0, le=100)]
    category: Category
    title: str
    body: str = ""
    officer: Officer | None = None
    rule_id: str | None = None
    suggestion: str | None = None
    """Replacement text for the quote."""


class ReviewResult(Struct):
    """For its schema. Findings are read one at a time, so that a bad one costs only itself."""

    findings: list[Claim]
    summary: str = ""


class Unfounded(Exception):
    """A claim is rejected. The message says what its reviewer would have to change."""


def read_result(saved: bytes) -> dict[str, Any]:
    """A ReviewResult from a file. Raises SergeantError."""
    try:
        result = msgspec.json.decode(decode(saved))
    except (msgspec.DecodeError, RecursionError) as error:
        raise SergeantError(f"The review is not JSON: {error}") from None
    claims_in(result)
    return dict(result)


def claims_in(result: object) -> list[object]:
    """Raises SergeantError for anything that is not a review at all."""
    listed = result.get("findings") if isinstance(result, dict) else None
    if not isinstance(listed, list):
        raise SergeantError('A review is an object with a list of "findings", even an empty one.')
    if listed and not any(isinstance(item, dict) for item in listed):
        raise SergeantError('Each of a review\'s "findings" must be an object.')
    return listed


def words(value: object) -> str:
    """A reviewer's text, fit to be encoded; nothing for any other value."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else ""


def read_claim(item: object) -> Claim:
    """Forgives what is unambiguous, such as "High" or "90". Raises Unfounded."""
    if not isinstance(item, dict):
        raise Unfounded("malformed: a finding must be an object")
    given = {key: words(it) or it for key, it in item.items() if it is not None and it != ""}
    for field, choices in _CHOICES.items():
        given[field] = words(given.get(field)).strip().lower()
        if given[field] not in choices:
            raise Unfounded(f"malformed: `{field}` must be one of {', '.join(choices)}")
    officer = words(given.get("officer")).lower()
    given["officer"] = officer if officer in OFFICERS else None
    try:
        claim = msgspec.convert(given, Claim, strict=False)
    except msgspec.ValidationError as error:
        raise Unfounded(f"malformed: {str(error).replace('$.', '')}") from None
    # Some models give a probability.
    is_fraction = 0 < claim.confidence <= 1 and isinstance(given["confidence"], float)
    return (
        msgspec.structs.replace(claim, confidence=claim.confidence * 100) if is_fraction else claim
    )


def fault_of_all(items: list[object]) -> str | None:
    """The first one's fault, if all are malformed. To cite no code is only to be unfounded."""
    faults = []
    for item in items:
        try:
            read_claim(item | {"file": "-", "quote": "-"} if isinstance(item, dict) else item)
        except Unfounded as fault:
            faults.append(str(fault))
    return faults[0] if faults and len(faults) == len(items) else None
