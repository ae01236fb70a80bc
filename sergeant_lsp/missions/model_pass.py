"""Adds a model's evidence to what the rules found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.review.pipeline import Reviewed


@dataclass(frozen=True)
class ModelWish:
    """What a mission asks of the model."""

    editor_settings: Mapping[str, object] = field(default_factory=dict)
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
