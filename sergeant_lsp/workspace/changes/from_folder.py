"""The sides of a change that needs no git: named files, or a plain folder's edits."""

import os
from collections.abc import Sequence

from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.workspace.changes.admission import is_within
from sergeant_lsp.workspace.changes.masked_secrets import MaskedFile, restore
from sergeant_lsp.workspace.changes.sides import Content, Side, Sides, WorkingTree
from sergeant_lsp.workspace.listing import why_unlisted


def named_sides(named: Sequence[str], working: WorkingTree) -> Sides:
    """The project without these files and folders, then with them."""
    listing = working.listing
    for name in named:
        if not os.path.lexists(working.root / name) and name not in listing.buffers:
            raise SergeantError(f"{name}: no such file.")
    after: Side = dict.fromkeys((*listing.versions, *listing.unlisted_settings))
    before: Side = {path: None for path in after if not is_within(path, named)}
    sides = Sides(Source("files", ",".join(named)), before, after, judge="listing")
    sides.limits += (gap for gap in listing.skipped if is_within(gap.path, named))
    sides.failures += (gap for gap in listing.failures if is_within(gap.path, named))
    return sides


def edited_sides(working: WorkingTree) -> Sides:
    """From the edit log's originals to the working tree."""
    from sergeant_lsp.workspace.edit_log import EditLog

    listing = working.listing
    ignored = {path for path in listing.buffers if why_unlisted(working.root, path)}
    after: Side = {path: None for path in listing.versions if path not in ignored}
    sides = Sides(Source("edits", "edit log"), {}, after, judge="listing")
    sides.failures += listing.failures
    # With nothing to compare them with, what the listing passed over may have changed too.
    sides.limits += listing.skipped
    originals = EditLog(working.root).originals(listing)
    unrecorded = after.keys() - originals.keys()
    for path, original in originals.items():
        if path not in after and working.read(path):
            if reason := why_unlisted(working.root, path):
                sides.newly_excluded.append(Gap(path, reason))
        else:
            sides.before[path] = _earlier(path, original, working, unrecorded) if original else None
    for path in listing.unlisted_settings:
        sides.before[path] = sides.after[path] = None
    return sides


def _earlier(
    path: str, original: MaskedFile, working: WorkingTree, unrecorded: set[str]
) -> Content | None:
    """None if the file is as it was."""
    now, data = working.read(path), original.data
    if original.secrets:
        # A file that is gone may have been renamed, to one that has no record.
        holders = [now] if now else filter(None, map(working.read, sorted(unrecorded)))
        present = b"\n".join(content.text.data for content in holders)
        data = restore(original, present, anywhere=bool(now))
    # Records are text, even of a binary file, which Content would compare byte for byte.
    same = now and not now.unread and data.splitlines() == now.text.data.splitlines()
    return None if same else Content(data)
