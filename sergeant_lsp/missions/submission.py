"""An outside reviewer's result, in the model's place."""

from contextlib import suppress
from dataclasses import dataclass

from msgspec import UNSET

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import AuditEvent
from sergeant_lsp.core.semantic import Semantic
from sergeant_lsp.core.wording import counted
from sergeant_lsp.missions.material import material_of
from sergeant_lsp.missions.model_evidence import add_findings, admitted
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.semantic.grounding.claims import MAX_TITLE_CHARACTERS, ground, said, supplied_in
from sergeant_lsp.semantic.grounding.result import Unfounded, claims_in, read_claim, read_result
from sergeant_lsp.semantic.packet.building import build_packet
from sergeant_lsp.semantic.routes.settings import model_settings

MAX_FAULTS_NAMED = 10

_ADVICE = "`sergeant brief` shows the shape, and `sergeant contract reviewResult` its schema."


@dataclass(frozen=True)
class Submission:
    result: object
    reviewer: str
    bundle_tokens: int
    """As in the packet that it answers, since that decides which files were shown."""


def read_submission(saved: bytes) -> object:
    """Raises SergeantError unless it is a review, with a well-formed finding if it has any."""
    try:
        result = read_result(saved)
    except SergeantError as error:
        raise SergeantError(f"{str(error).rstrip('.')}. {_ADVICE}") from None
    claims, faults = claims_in(result), []
    for index, claim in enumerate(claims):
        try:
            read_claim(claim)
        except Unfounded as fault:
            faults.append(f"findings[{index}] is {fault}")
    if claims and len(faults) == len(claims):
        listed = "; ".join(faults[:MAX_FAULTS_NAMED])
        raise SergeantError(f"No finding of the review can be read: {listed}. {_ADVICE}")
    return result


def add_submission(reviewed: Reviewed, submission: Submission) -> None:
    report, material = reviewed.report, material_of(reviewed)
    supplied = supplied_in(build_packet(material, submission.bundle_tokens).bundles)
    name = said(submission.reviewer, material, MAX_TITLE_CHARACTERS)
    grounded = ground(submission.result, material, supplied, name, drafts=_wants_drafts())
    kept = admitted(grounded.findings, reviewed)
    add_findings(reviewed, kept)
    detail = (
        f"The review by {name} had {counted(len(claims_in(submission.result)), 'finding')}: "
        f"{len(kept)} kept, {len(grounded.rejected)} rejected, "
        f"{len(grounded.findings) - len(kept)} filtered out."
    )
    report.semantic = Semantic(
        "ran", detail, grounded.rejected, summary=grounded.summary or UNSET, models=[name]
    )
    report.audit.append(AuditEvent("route", "none: a submitted review takes the model's place"))
    report.audit.append(AuditEvent("model", detail))


def _wants_drafts() -> bool:
    # No model is asked, so a fault in the model's settings must not stop a submission.
    with suppress(SergeantError):
        return model_settings({}).drafts
    return False
