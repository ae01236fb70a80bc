"""Adds a model's evidence to what the rules found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sergeant_lsp.core.errors import Checkpoint, SergeantError, describe
from sergeant_lsp.core.report import AuditEvent
from sergeant_lsp.core.semantic import Semantic
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import model_settings


@dataclass(frozen=True)
class ModelWish:
    """What a mission asks of the model."""

    editor_settings: Mapping[str, object] = field(default_factory=dict, repr=False)
    """The editor's user-level `sergeant` section."""
    required: bool = False
    """Whether the mission needs the pass, whatever the user's policy prefers."""
    each_officer: bool = False
    """A request for each officer, and not one for all."""
    instruction: str = ""
    lines: range | None = None
    """The selection, in the request's one file."""


def add_model_review(
    reviewed: Reviewed,
    wish: ModelWish,
    checkpoint: Checkpoint,
    progress: Callable[[int, int], None] | None,
) -> None:
    """Brings the report's findings, `semantic`, `audit` and `complete` up to date."""
    report, settings = reviewed.report, model_settings(wish.editor_settings)
    routing = find_route(settings, checkpoint)
    report.audit.append(AuditEvent("route", routing.detail))
    if routing.route:
        # Most reviews have no model, and should not pay for loading this.
        from sergeant_lsp.missions.model_evidence import review_by_model

        try:
            review_by_model(reviewed, wish, routing.route, settings, checkpoint, progress)
        except SergeantError:
            raise
        except Exception as crash:  # It must not cost what the rules found.
            report.semantic = Semantic("failed", f"The model pass crashed: {describe(crash)}.")
        report.audit.append(AuditEvent("model", report.semantic.detail))
    else:
        status: Literal["disabled", "unavailable"]
        status = "disabled" if routing.status == "disabled" else "unavailable"
        report.semantic = Semantic(status, f"{routing.detail} Rules alone reviewed this.")
    if report.semantic.status != "ran" and (wish.required or settings.policy == "required"):
        report.complete = False
        report.semantic.detail = f"A model's review is required. {report.semantic.detail}"
