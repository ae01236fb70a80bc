"""What is known of a route and its models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sergeant_lsp.core.findings import Officer


@dataclass(frozen=True)
class Model:
    name: str
    window: int
    """Tokens, for the prompt and the reply together. `Channel.room` gives the prompt's share."""
    leaves_machine: bool = False
    advises: bool = False
    """Nobody chose it and it is not a preferred model: what it says is shown and not counted."""


@dataclass(frozen=True)
class Route:
    provider: str
    base_url: str
    primary: Model
    challenger: Model | None = None
    """A different model, if there is one that may be used and the council is not `single`."""
    officers: Mapping[Officer, Model] = field(default_factory=dict)
    """The officers that have a model of their own."""
    parallel: int = 1
    """How many requests may run at once. A `Channel` makes the others wait."""

    @property
    def leaves_machine(self) -> bool:
        models = (self.primary, self.challenger, *self.officers.values())
        return any(model.leaves_machine for model in models if model)


@dataclass(frozen=True)
class Offer:
    """Found, and unused or only advising until the user chooses it: see `choices.choose`."""

    provider: str
    model: str | None
    leaves_machine: bool
    detail: str


@dataclass(frozen=True)
class Routing:
    status: Literal["ready", "unavailable", "disabled"]
    detail: str
    """One or two sentences: which route and why, or why there is none."""
    route: Route | None = None
    offers: tuple[Offer, ...] = ()
