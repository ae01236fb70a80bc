"""Finds the route that the settings allow."""

from functools import partial

from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.semantic.routes.models import TITLES, Routing
from sergeant_lsp.semantic.routes.settings import ModelSettings


def find_route(settings: ModelSettings, checkpoint: Checkpoint = keep_going) -> Routing:
    """Sends no code, and raises only Cancelled. See models.py for what it gives.

    Each step imports what it needs, as most reviews stop at the first or the second.
    """
    if settings.policy == "disabled":
        return Routing("disabled", "The model is disabled.")
    from sergeant_lsp.semantic.routes.transport import at_once, is_listening

    addresses = settings.addresses
    if not settings.base_url:
        knocks = at_once([partial(is_listening, url) for url in addresses.values()], checkpoint)
        if not any(knocks):
            return Routing("unavailable", _nothing_listens(settings))
        addresses = dict(pair for pair, up in zip(addresses.items(), knocks, strict=True) if up)
    from sergeant_lsp.semantic.routes.selection import select
    from sergeant_lsp.semantic.routes.survey import survey

    surveys = [partial(survey, name, url, settings, keep_going) for name, url in addresses.items()]
    return select(at_once(surveys, checkpoint), settings, checkpoint)


def _nothing_listens(settings: ModelSettings) -> str:
    if settings.provider == "auto":
        return "No model was found: Ollama, LM Studio and Free Claude Code are not running."
    address = settings.addresses[settings.provider]
    return f"{TITLES[settings.provider]} is the chosen provider, and is not running at {address}."
