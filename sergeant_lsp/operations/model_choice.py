"""Choosing a model, and trying it. Each asks servers, and so may take seconds. None sends code."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.operations.offers import name_of
from sergeant_lsp.semantic.routes.channel import Channel, Message
from sergeant_lsp.semantic.routes.choices import choose
from sergeant_lsp.semantic.routes.failures import ModelFailure
from sergeant_lsp.semantic.routes.layers import user_layers
from sergeant_lsp.semantic.routes.models import Model, Offer
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import ModelSettings, model_settings
from sergeant_lsp.semantic.routes.survey import leaves_machine, survey
from sergeant_lsp.semantic.routes.transport import at_once, is_listening

Section = Mapping[str, object] | None
"""The editor's user-level `sergeant` settings."""

GREETING = 'This is a connection test. Answer with the JSON object {"ok": true} and nothing else.'
_ANSWER = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


class Trial(Struct):
    model: str
    server: str
    seconds: float | None = None
    problem: str | None = None


def _before_any_choice(section: Section) -> ModelSettings:
    settings = model_settings(section)
    if settings.accepted is None:
        return settings
    own = ChainMap(*(layer.values for layer in user_layers(section)))
    model = None if settings.accepted.model else settings.model
    return replace(settings, provider=own.get("provider", "auto"), model=model, accepted=None)


def choosable(section: Section) -> list[Offer]:
    """The route's offers, and each chat model of the servers that may be used. Local first."""
    settings = _before_any_choice(section)
    if settings.policy == "disabled":
        return []
    offers = {(it.provider, it.model): it for it in find_route(settings).offers}
    addresses = () if settings.model else settings.addresses.items()
    surveys = [
        partial(survey, name, url, settings, keep_going)
        for name, url in addresses
        if settings.base_url or is_listening(url)
    ]
    for found in at_once(surveys, keep_going) if surveys else ():
        server = found.server
        for listed in (it for it in found.models if it.chats):
            # One whose provider needs consent may pass code on, whatever it says of its models.
            leaves = leaves_machine(server, listed) or (server.provider, None) in offers
            offer = Offer(server.provider, server.base_url, listed.name, leaves, str(server))
            offers[server.provider, listed.name] = offer
    return sorted(offers.values(), key=lambda it: it.leaves_machine)


def choose_model(section: Section, wanted: str) -> Offer:
    """By `name_of`, among those found now: no new address, nor a model that has become remote."""
    for offer in choosable(section):
        if name_of(offer) == wanted:
            choose(offer)
            return offer
    raise SergeantError("That model is no longer offered.")


def try_models(section: Section) -> list[Trial]:
    """Sends GREETING to each model of the route. Raises SergeantError if there is none."""
    settings = model_settings(section)
    routing = find_route(settings)
    if routing.route is None:
        raise SergeantError(routing.detail)
    with Channel(routing.route, settings) as channel:
        return [_tried(channel, model) for model in routing.route.models]


def _tried(channel: Channel, model: Model) -> Trial:
    try:
        reply = channel.ask(model, [Message("user", GREETING)], _ANSWER)
    except ModelFailure as failure:
        return Trial(model.name, str(model.server), problem=str(failure))
    return Trial(model.name, str(model.server), reply.seconds)
