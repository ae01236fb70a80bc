"""Finds the route that the settings allow."""

from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.semantic.routes.models import Routing
from sergeant_lsp.semantic.routes.settings import ModelSettings


def find_route(settings: ModelSettings, checkpoint: Checkpoint = keep_going) -> Routing:
    """Sends no code, and raises only Cancelled. See models.py for what it gives."""
    if settings.policy == "disabled":
        return Routing("disabled", "The model is disabled.")
    return Routing("unavailable", "No model was found.")
