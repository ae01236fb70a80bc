"""What a page is, and what its code is given and gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.responses import Response

from sergeant_lsp.center.host import Host

Context = dict[str, object]


@dataclass(frozen=True)
class Visit:
    """One request. `fields` are its query's, or its form's."""

    host: Host
    fields: QueryParams
    token: str
    theme: str

    @property
    def root(self) -> Path:
        return self.host.root

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def number(self, name: str) -> int:
        """A line or a page, and so at least 1."""
        digits = self.text(name)[:9]
        return max(1, int(digits)) if digits.isdecimal() else 1

    def link(self, page: str, /, **query: object) -> str:
        """Relative, since a proxy may serve the pages under any path."""
        whole = {"theme": self.theme, **query, "token": self.token}
        given = {name: str(value) for name, value in whole.items() if value}
        return f"./{page}?{urlencode(given, errors='replace')}"


@dataclass(frozen=True)
class Done:
    """What an action answers. The page then refreshes its live parts."""

    message: str = ""
    go: str = ""
    """A link to follow."""
    fragment: tuple[str, Context] | None = None
    """A template and its context, for the element that the form's `data-into` names."""


@dataclass(frozen=True)
class Page:
    """Its code runs on a thread, may block, and raises SergeantError for the user to read."""

    name: str
    """Its address, and its template's name without `.html`."""
    title: str
    view: Callable[[Visit], Context | Response]
    actions: Mapping[str, Callable[[Visit], Done]] = field(default_factory=dict)
    """What forms may post to, by address."""
    under: str | None = None
    """For one that the navigation does not list: the page that it belongs to."""
