"""What a report says of the model's part in a review."""

from typing import Literal

from msgspec import Struct


class Semantic(Struct, rename="camel"):
    status: Literal["ran", "partial", "failed", "unavailable", "disabled"] = "disabled"
    detail: str = "Rules alone reviewed this."
    rejected: list[dict[str, str]] = []
