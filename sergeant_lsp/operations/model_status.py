"""Which model would review, and why."""

from collections.abc import Mapping

from msgspec import Struct

from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.semantic.routes.choices import choices_file
from sergeant_lsp.semantic.routes.models import Offer
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import model_settings


class ModelStatus(Struct, rename="camel"):
    """Safe to show anywhere: it has no place for the key."""

    status: str
    detail: str
    policy: str
    council: str
    background: bool | None
    offers: tuple[Offer, ...]
    notes: tuple[str, ...]
    leaves_machine: bool = False
    provider: str | None = None
    base_url: str | None = None
    protocol: str | None = None
    model: str | None = None
    context_tokens: int | None = None
    context_assumed: bool = False
    advises: bool = False
    challenger: str | None = None
    officers: dict[str, str] = {}


def model_status(
    editor_section: Mapping[str, object] | None = None, checkpoint: Checkpoint = keep_going
) -> ModelStatus:
    """Asks the servers, and so may take seconds. Raises SergeantError for bad settings."""
    settings = model_settings(editor_section)
    routing = find_route(settings, checkpoint)
    notes = routing.notes
    if settings.accepted:
        notes += (f"Your choice is kept in {choices_file()}; delete that to choose again.",)
    status = ModelStatus(
        routing.status,
        routing.detail,
        settings.policy,
        settings.council,
        settings.background,
        routing.offers,
        notes,
    )
    if route := routing.route:
        primary = route.primary
        status.leaves_machine, status.advises = route.leaves_machine, primary.advises
        status.provider, status.base_url = route.provider, route.base_url
        status.protocol, status.model = primary.server.protocol, primary.name
        status.context_tokens, status.context_assumed = primary.window, primary.window_assumed
        status.challenger = route.challenger.name if route.challenger else None
        status.officers = {officer: model.name for officer, model in route.officers.items()}
    return status
