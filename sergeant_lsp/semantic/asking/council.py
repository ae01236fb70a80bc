"""When a second model is asked, and what its answers do to the first one's claims."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding, Standing, Voice, at_least
from sergeant_lsp.core.semantic import Rejection
from sergeant_lsp.core.strictness import threshold
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.semantic.asking.reading import Reading
from sergeant_lsp.semantic.grounding.claims import MAX_BODY_CHARACTERS, MAX_TITLE_CHARACTERS, said
from sergeant_lsp.semantic.grounding.quotes import spans_of, tidied
from sergeant_lsp.semantic.grounding.result import Unfounded, words
from sergeant_lsp.semantic.likeness import may_agree, names_a_class, overlap, same_class
from sergeant_lsp.semantic.material import Material

LARGE_LINES, LARGE_FILES = 400, 15

ALWAYS, RISKY, LARGE = "the settings ask for one", "the code is high-risk", "the change is large"

_STANCES: dict[str, Literal["upholds", "refutes"]] = {
    "uphold": "upholds",
    "upheld": "upholds",
    "refute": "refutes",
    "refuted": "refutes",
}


def reasons_to_convene(council: str, material: Material, claims: Sequence[Finding]) -> list[str]:
    if council != "adaptive":
        return [ALWAYS] * (council == "always")
    files = [file for file in material.files if not file.skipped]
    lines = sum(file.additions + file.deletions for file in files)
    reasons = {
        RISKY: bool(material.risky),
        LARGE: not material.is_whole and (lines >= LARGE_LINES or len(files) >= LARGE_FILES),
        "a claim is high or critical": any(at_least(it.severity, "high") for it in claims),
        "the sources disagree": any(_is_disputed(it, material.findings) for it in claims),
    }
    return [reason for reason, holds in reasons.items() if holds]


def _is_disputed(claim: Finding, ruled: Sequence[Finding]) -> bool:
    """Another source rates it differently, or the rules saw nothing of its class there."""
    alike = [it for it in ruled if overlap(it, claim) and may_agree(it, claim)]
    ratings = {it.severity for it in alike} | {voice.severity for voice in claim.voices or ()}
    is_unseen = not alike and names_a_class(claim) and language_name(claim.path) is not None
    return len(ratings) > 1 or is_unseen


def judge(
    reading: Reading, material: Material
) -> tuple[list[Finding], list[Finding], list[Rejection]]:
    """The claims with their standing, the challenger's own findings, and its rejected answers."""
    claims, model = reading.task.claims, reading.task.model
    voices: list[list[Voice]] = [[] for _ in claims]
    rejected, added = [], []
    for at, verdict in _verdicts(reading):
        try:
            voices[at].append(_voice(verdict, reading, material))
        except Unfounded as reason:
            claim = claims[at]
            title = f"Verdict on: {claim.message[:MAX_TITLE_CHARACTERS]}"
            rejected.append(Rejection(title, str(reason), claim.path, claim.line, model.name))
    for own in reading.grounded.findings:
        same = [at for at, it in enumerate(claims) if _is_same_fault(own, it)]
        # To find the same fault, as surely and as gravely, is to uphold it.
        if len(same) == 1 and not voices[same[0]] and _is_as_strong(own, claims[same[0]], material):
            quote = own.quote or ""
            voices[same[0]].append(Voice("model", model.name, "upholds", own.message, None, quote))
        else:
            added.append(own)
    judged = [
        _with(claim, heard, model.advises) for claim, heard in zip(claims, voices, strict=True)
    ]
    return judged, added, rejected


def _is_same_fault(own: Finding, claim: Finding) -> bool:
    is_there = own.line == claim.line or same_class(own, claim)
    return is_there and overlap(own, claim) and may_agree(own, claim)


def _is_as_strong(own: Finding, claim: Finding, material: Material) -> bool:
    is_sure = own.confidence >= threshold(material.settings.for_path(own.path), own.officer)
    return is_sure and (at_least(own.severity, "high") or at_least(own.severity, claim.severity))


def _verdicts(reading: Reading) -> Iterator[tuple[int, dict[str, object]]]:
    numbers = {str(at + 1): at for at in range(len(reading.task.claims))}
    for verdict in reading.verdicts if isinstance(reading.verdicts, list) else ():
        if isinstance(verdict, dict) and str(verdict.get("claim")) in numbers:
            yield numbers[str(verdict["claim"])], verdict


def _voice(verdict: dict[str, object], reading: Reading, material: Material) -> Voice:
    stance = _STANCES.get(words(verdict.get("verdict")).strip().lower())
    if stance is None:
        raise Unfounded("malformed: `verdict` must be uphold or refute")
    quote = tidied(words(verdict.get("quote")))
    for text in _texts(reading, material):
        for span in spans_of(quote, text):
            reason = said(verdict.get("reason"), material, MAX_BODY_CHARACTERS)
            code = text.slice(*span).replace("\r\n", "\n")
            return Voice("model", reading.task.model.name, stance, reason, None, code)
    raise Unfounded("the quote is not in the code that was supplied")


def _texts(reading: Reading, material: Material) -> Iterator[Text]:
    yield from filter(None, map(material.disclosure.text, sorted(reading.supplied)))
    for hunk in (hunk for piece in reading.task.pieces for hunk in piece.hunks):
        yield Text.of("\n".join(line.content for line in hunk.lines if line.old_line))


def _with(claim: Finding, voices: list[Voice], only_advises: bool) -> Finding:
    """A model that only advises is heard, and changes nothing. Nor does one that says both."""
    stances = {voice.stance for voice in voices}
    claim = replace(claim, voices=(*(claim.voices or ()), *dict.fromkeys(voices)))
    if only_advises or len(stances) != 1:
        return claim
    standing: Standing = "refuted" if "refutes" in stances else "upheld"
    return claim if standing == "upheld" and not claim.counts else replace(claim, standing=standing)
