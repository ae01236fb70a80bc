"""Rows of library knowledge, as the shipped TOML files and a project's settings spell them."""

from dataclasses import dataclass
from typing import ClassVar


class Strict:
    """Makes pydantic refuse unknown keys, without the cost of importing it."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}


@dataclass
class Models(Strict):
    pass
