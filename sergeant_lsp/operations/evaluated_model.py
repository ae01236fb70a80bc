"""The model under evaluation: a live route, whose replies are recorded, or such a recording."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import structs

from sergeant_lsp.core.errors import SergeantError, describe, keep_going
from sergeant_lsp.core.semantic import Semantic
from sergeant_lsp.harness.recording import (
    Player,
    Recorder,
    Recording,
    Take,
    blank_recording,
    read_recording,
)
from sergeant_lsp.missions.model_evidence import review_by_model
from sergeant_lsp.missions.model_pass import ModelWish
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.semantic.routes.models import Route
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import ModelSettings, model_settings


@dataclass(frozen=True)
class EvaluatedModel:
    route: Route
    settings: ModelSettings
    recording: Recording
    is_live: bool

    @property
    def name(self) -> str:
        challenger = f", challenged by {it.name}" if (it := self.route.challenger) else ""
        return f"{self.route.primary.name}{challenger}{'' if self.is_live else ' (replayed)'}"

    def review(self, reviewed: Reviewed, case: str) -> None:
        """Adds the model's findings, as `pr-review` does. The budget is for each case."""
        report, take = reviewed.report, self.recording.takes.setdefault(case, Take())
        channel = partial(Recorder if self.is_live else Player, take)
        try:
            review_by_model(
                reviewed, ModelWish(), self.route, self.settings, keep_going, None, channel
            )
        except SergeantError:
            raise
        except Exception as crash:  # It must not cost the other cases' replies.
            report.semantic = Semantic("failed", f"the model pass crashed: {describe(crash)}")
        if self.is_live:
            take.usage = report.semantic.usage or None
        elif take.usage:
            report.semantic.usage = take.usage


def live_model(name: str) -> EvaluatedModel:
    """By its name, or `auto` for the one that a review would use. Raises SergeantError."""
    settings = model_settings(None if name == "auto" else {"llm": {"model": name}})
    routing = find_route(settings)
    if routing.route is None:
        raise SergeantError(f"there is no model to evaluate. {routing.detail}")
    # An officer's own model would answer in the place of the one that is being scored.
    route = structs.replace(routing.route, officers={})
    return EvaluatedModel(route, settings, blank_recording(route, settings), True)


def recorded_model(file: Path) -> EvaluatedModel:
    recording = read_recording(file)
    return EvaluatedModel(recording.route, recording.settings, recording, False)
