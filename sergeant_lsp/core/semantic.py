"""What a report says of the model's part in a review."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType


class Rejection(Struct, frozen=True, omit_defaults=True):
    """A reviewer's claim that was not accepted. Its words are the reviewer's, with masks."""

    title: str
    reason: str
    """Says what would have made it acceptable."""
    file: str = ""
    line: int = 0
    """As claimed: neither need exist."""
    source: str = ""
    """The model or outside reviewer."""


class Unread(Struct, frozen=True):
    """Code that the model should have reviewed and did not. Any makes the status `partial`."""

    path: str
    reason: str


class Usage(Struct, rename="camel"):
    requests: int = 0
    cached: int = 0
    """Replies that came from the cache, and so cost no request."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0


class Semantic(Struct, rename="camel"):
    """A field that is UNSET is false, and is left out of JSON."""

    status: Literal["ran", "partial", "failed", "unavailable", "disabled"] = "disabled"
    detail: str = "Rules alone reviewed this."
    """Whole sentences: which models ran and where, what the council did, what went unread."""
    rejected: list[Rejection] = []
    unread: list[Unread] | UnsetType = UNSET
    summary: str | UnsetType = UNSET
    """The model's own words. Nothing in them was checked."""
    models: list[str] | UnsetType = UNSET
    """Those that answered, the first reviewer first."""
    usage: Usage | UnsetType = UNSET
