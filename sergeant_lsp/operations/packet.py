"""Builds the review packet for a change. `review_packet` is a public function."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import msgspec

from sergeant_lsp.core.stack import with_room
from sergeant_lsp.missions.material import material_of
from sergeant_lsp.review.change.report import review_change
from sergeant_lsp.review.pipeline import Request
from sergeant_lsp.semantic.packet.building import BUNDLE_TOKENS, SkipTest, build_packet
from sergeant_lsp.semantic.packet.hints import Hint
from sergeant_lsp.semantic.packet.rulebook import HINTS
from sergeant_lsp.semantic.packet.shapes import Packet
from sergeant_lsp.workspace.changes.scope import Scope, resolve_change
from sergeant_lsp.workspace.roots import resolve_paths

__all__ = ["HINTS", "Hint", "Packet", "Scope", "packet_json", "review_packet"]


@with_room
def review_packet(
    root: str | PathLike[str] = ".",
    scope: Scope | None = None,
    *,
    max_bundle_tokens: int = BUNDLE_TOKENS,
    hints: Sequence[Hint] = HINTS,
    skip: SkipTest | None = None,
    cached: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Packet:
    """The packet for a change in the workspace that holds `root`. Raises SergeantError.

    `hints` replaces the built-in ones. `skip` is given each path that would be bundled, and
    returns a reason or True to leave it out; it cannot bring back a file that is never sent.
    """
    workspace, _ = resolve_paths([Path(root)])
    change = resolve_change(workspace, scope or Scope())
    # What one user has dismissed must not make their packet differ from another's.
    request = Request(mission="changes", cached=cached, personal=False)
    reviewed = review_change(change, request, progress=progress)
    return build_packet(material_of(reviewed), max_bundle_tokens, hints, skip)


def packet_json(packet: Packet) -> str:
    return msgspec.json.format(msgspec.json.encode(packet), indent=2).decode() + "\n"
