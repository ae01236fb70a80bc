"""Asks a route's models for JSON, within a mission's budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.semantic.routes.failures import Unreachable
from sergeant_lsp.semantic.routes.models import Model, Route
from sergeant_lsp.semantic.routes.settings import ModelSettings


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]
    """Has the fields that the schema requires at its top, and no nulls. Validate the rest."""
    input_tokens: int
    output_tokens: int
    seconds: float


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    """Retries and failed requests included."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0


class Channel:
    """One for each mission: `with Channel(route, settings) as channel`. Thread-safe."""

    def __init__(self, route: Route, settings: ModelSettings) -> None:
        self._settings = settings
        self.usage = Usage()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def room(self, model: Model) -> int:
        """How many characters the messages of one request may hold, all told. It allows for the
        reply and `max_input_chars`, and shrinks after an Overflow."""
        return self._settings.max_input_chars

    def ask(
        self,
        model: Model,
        messages: Sequence[Message],
        schema: Mapping[str, Any],
        checkpoint: Checkpoint = keep_going,
    ) -> Reply:
        """Blocks until the model has answered, or raises a ModelFailure (see failures.py).

        `schema` is a plain JSON Schema of an object, without `$ref`; its fields may be optional,
        as it is made strict for the servers that need that. Some servers ignore it, so the prompt
        must describe the answer too. `checkpoint` is called on this thread ten times a second.
        """
        raise Unreachable("No model was found.")
