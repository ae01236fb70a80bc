"""The templates, and what they may use. Every value is escaped."""

import re
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sergeant_lsp import __version__
from sergeant_lsp.center.page import Context, Visit
from sergeant_lsp.core.findings import OFFICERS, SEVERITIES
from sergeant_lsp.core.wording import counted
from sergeant_lsp.reports import sections, summary
from sergeant_lsp.reports.frames import Row, frame
from sergeant_lsp.reports.printable import cells, printable


def ticks(text: str) -> Markup:
    """Shows what stands between backticks as code."""
    parts = enumerate(re.split(r"`([^`]+)`", printable(text)))
    return Markup().join(Markup("<code>%s</code>") % it if odd % 2 else it for odd, it in parts)


def abridged(text: str) -> str:
    """For a narrow column: with short commit ids, and without the folders of a deep path."""
    text = re.sub(r"\b([0-9a-f]{8})[0-9a-f]{32,56}\b", r"\1", text)
    return re.sub(r"(?<!\S)(?:[\w.@-]+/){3,}", "…/", text)


def dedented(rows: list[Row]) -> list[Row]:
    margin = min((len(it.code) - len(it.code.lstrip(" ")) for it in rows if it.code), default=0)
    return [Row(it.number, it.code[margin:], it.carets[margin:]) for it in rows]


def underlined(row: Row) -> tuple[str, str, str]:
    """A row's code before, above and after its carets."""
    start, end = len(row.carets) - len(row.carets.lstrip()), len(row.carets)
    parts, column = ["", "", ""], 0
    for character in row.code:
        parts[(column >= start) + (column >= end)] += character
        column += cells(character)
    return parts[0], parts[1], parts[2]


@cache
def templates() -> Environment:
    loaders = [PackageLoader("sergeant_lsp.center", it) for it in ("templates", "static")]
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("sergeant_lsp.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        ticks=ticks,
        dedented=dedented,
        underlined=underlined,
        counted=counted,
        abridged=abridged,
        tone=lambda verdict: (verdict or "incomplete").lower().replace(" ", "-"),
        sentence=lambda text: text[:1].upper() + text[1:],
    )
    environment.globals.update(
        OFFICERS=OFFICERS,
        SEVERITIES=SEVERITIES,
        frame=frame,
        sections=sections,
        summary=summary,
        version=__version__,
    )
    return environment


def draw(template: str, visit: Visit, context: Context) -> str:
    return templates().get_template(template).render(context, visit=visit, link=visit.link)
