"""Sergeant from Python. docs/programs.md is the reference; other modules may change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.report import Difference, Report
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.difference import difference
from sergeant_lsp.missions.gate import MissionRunning
from sergeant_lsp.missions.locker import Label, Locker
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations import batch
from sergeant_lsp.operations.jobs import requested_job
from sergeant_lsp.operations.packet import HINTS, Hint, Packet, Scope, packet_json, review_packet
from sergeant_lsp.operations.review import review_paths
from sergeant_lsp.reports.render import render
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.roots import resolve_paths

__all__ = [
    "HINTS", "Difference", "Finding", "Hint", "Label", "MissionRunning", "Packet", "Report",
    "Review", "Scope", "SergeantError", "compare_reports", "list_reports", "open_report",
    "packet_json", "review", "review_change", "review_packet", "run_mission",
]  # fmt: skip

Place = str | PathLike[str]


@dataclass(frozen=True)
class Review:
    report: Report
    _read_text: Callable[[str], Text | None]

    def render(self, format: str = "text") -> str:
        return render(self.report, format, self._read_text, RULES)


@with_room
def review(*paths: Place, officers: Sequence[Officer] | None = None, cached: bool = True) -> Review:
    """As `sergeant review`."""
    asked = _checked(officers)
    return Review(*review_paths([*map(Path, paths)], officers=asked, cached=cached))


@with_room
def review_change(
    root: Place = ".",
    scope: Scope | None = None,
    *,
    officers: Sequence[Officer] | None = None,
    cached: bool = True,
) -> Review:
    """As `sergeant pr-review`."""
    done = batch.review_change(_root(root), scope or Scope(), _checked(officers), cached=cached)
    return Review(done.report, done.read_text)


@with_room
def run_mission(request: str | Mapping[str, Any], root: Place | None = None) -> Review:
    """Given a mission's name, or a whole request. Raises MissionRunning while another runs."""
    fields = {"mission": request} if isinstance(request, str) else request
    place = None if root is None else Path(root)
    done = batch.run_mission(requested_job(_converted(fields, MissionRequest), place))
    return Review(done.report, done.read_text)


def list_reports(root: Place = ".") -> list[Label]:
    return Locker(_root(root)).labels()


def open_report(id: str = "latest", root: Place = ".") -> Review:
    filed = Locker(_root(root)).open(id)
    return Review(filed.report, filed.read_text)


def compare_reports(
    before: str = "previous", after: str = "latest", root: Place = "."
) -> Difference:
    locker = Locker(_root(root))
    return difference(locker.open(before), locker.open(after))


def _root(place: Place) -> Path:
    return resolve_paths([Path(place)])[0]


def _checked(officers: Sequence[Officer] | None) -> tuple[Officer, ...] | None:
    chosen: tuple[Officer, ...] | None = _converted(officers, tuple[Officer, ...] | None)
    return chosen or None


def _converted(given: object, shape: Any) -> Any:
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise SergeantError(str(error)) from None
