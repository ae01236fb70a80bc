"""What is known of a route and its models."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.semantic.routes.addresses import Key

Kind = Literal["fcc", "ollama", "lm-studio", "llama-server", "other"]
Protocol = Literal["responses", "chat_completions", "ollama"]

TITLES = {
    "fcc": "Free Claude Code",
    "ollama": "Ollama",
    "lm-studio": "LM Studio",
    "llama-server": "llama-server",
    "other": "the server",
}


class Server(Struct, frozen=True):
    provider: str
    """The setting that led to it."""
    base_url: str
    kind: Kind = "other"
    """What it turned out to be."""
    protocol: Protocol = "chat_completions"
    key: Key | None = None

    def __str__(self) -> str:
        return f"{TITLES[self.kind]} at {self.base_url}"


class Model(Struct, frozen=True):
    name: str
    window: int
    """Tokens, for the prompt and the reply together. `Channel.room` gives the prompt's share."""
    server: Server
    leaves_machine: bool = False
    advises: bool = False
    """Nobody chose it and it is not a preferred model: what it says is shown and not counted."""
    window_assumed: bool = False


class Route(Struct, frozen=True):
    primary: Model
    challenger: Model | None = None
    """A different model, if there is one that may be used and the council is not `single`."""
    officers: Mapping[Officer, Model] = {}
    """The officers that have a model of their own."""
    parallel: int = 1
    """How many requests may run at once. A `Channel` makes the others wait."""

    @property
    def provider(self) -> str:
        return self.primary.server.provider

    @property
    def base_url(self) -> str:
        return self.primary.server.base_url

    @property
    def models(self) -> list[Model]:
        named = (self.primary, self.challenger, *self.officers.values())
        return [*dict.fromkeys(model for model in named if model)]

    @property
    def leaves_machine(self) -> bool:
        return any(model.leaves_machine for model in self.models)


class Offer(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Found, and unused or only advising until the user chooses it: see `choices.choose`."""

    provider: str
    base_url: str
    model: str | None
    leaves_machine: bool
    detail: str = ""


class Routing(Struct, frozen=True):
    status: Literal["ready", "unavailable", "disabled"]
    detail: str
    """One or two sentences: which route and why, or why there is none."""
    route: Route | None = None
    offers: tuple[Offer, ...] = ()
    notes: tuple[str, ...] = ()
    """What else the user should know, such as why there is no challenger."""
