"""Makes a Change from two sides: applies exclusions and a filter, and computes the hunks."""

import os
from collections.abc import Container, Sequence
from dataclasses import replace
from posixpath import basename

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.changes.admission import Admission, is_within, steers
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.changes.comparing import Difference, differences, kind_of
from sergeant_lsp.workspace.changes.diffing import hunks_between
from sergeant_lsp.workspace.changes.sides import (
    NOT_TEXT,
    TOO_LARGE,
    Content,
    Side,
    Sides,
    WorkingTree,
    whole_snapshot,
)
from sergeant_lsp.workspace.exclusions import EXCLUDED, IGNORED, passed_over
from sergeant_lsp.workspace.listing import reportable
from sergeant_lsp.workspace.snapshot import Snapshot, content_version


def assemble(
    sides: Sides, working: WorkingTree, only: Sequence[str], checkpoint: Checkpoint
) -> Change:
    _set_aside_unprintable(sides)
    found = differences(sides, working)
    assembly = _Assembly(sides, working, found)
    base = assembly.snapshot(sides.before, assembly.old_rules) if assembly.by_base else None
    if only:
        found = _filtered(sides, working, found, only)
    files = list(sides.stated)
    for difference in found:
        checkpoint()
        files.append(assembly.changed_file(difference))
    files.sort(key=lambda file: file.path)
    before, after = assembly.snapshots(files)
    return Change(
        sides.source,
        before,
        after,
        base or after,
        tuple(files),
        limits=tuple(sides.limits),
        fragments=frozenset(sides.fragments),
        newly_excluded=tuple(sorted(set(sides.newly_excluded))),
        reviewed_anyway=frozenset(assembly.reviewed_anyway),
    )


class _Assembly:
    def __init__(self, sides: Sides, working: WorkingTree, found: list[Difference]) -> None:
        self.sides, self.working = sides, working
        self.by_base = sides.judge == "base"
        self.reviewed_anyway: set[str] = set()
        self._exempt: set[str] = set()
        self._hidden: set[str] = set()
        before, after, listing = sides.before, sides.after, working.listing
        steered = sides.judge != "listing" and any(
            steers(item.path) or steers(item.old_path) for item in found
        )
        like_disk = sides.judge == "listing" or not (self.by_base or self._steered_apart())
        self.own_rules = own_rules = Admission(after, listing, like_disk)
        self.old_rules = Admission(before, listing, False) if steered or self.by_base else own_rules
        self.new_rules = self.old_rules if self.by_base else own_rules
        if steered:
            gaps = own_rules.newly_left_out(self.old_rules, after.keys())
            sides.newly_excluded += gaps
            if not self.by_base:
                self._hidden = {gap.path for gap in gaps if gap.reason != IGNORED}

    def _steered_apart(self) -> bool:
        """Whether the files that steer the later side differ from the disk's."""
        after, listing = self.sides.after, self.working.listing
        return any(steers(path) for path, content in after.items() if content) or any(
            map(steers, (listing.versions.keys() - after.keys()) | listing.buffers.keys())
        )

    def changed_file(self, item: Difference) -> ChangedFile:
        kind = kind_of(item.path, item.latest)
        rules = self.new_rules if item.new else self.old_rules
        skipped = rules.leaves_out(item.path)
        # A folder that is new may only look vendored to the base, which has none of its files.
        if (
            skipped not in (None, EXCLUDED)
            and item.new
            and not self.own_rules.leaves_out(item.path)
        ):
            self._exempt.add(item.path)
            skipped = None
        reviewed_before = bool(item.old) and not self.old_rules.leaves_out(item.old_path)
        if skipped and reviewed_before and item.status == "renamed" and kind == "text":
            self._note_hiding(item, skipped)
            if self.by_base:
                self._exempt.add(item.path)
                skipped = None
        skipped = skipped or NOT_TEXT.get(kind) or self._unread(item)
        if not skipped and item.new:
            self._check_marks(item, item.new, reviewed_before)
        if skipped == kinds.BINARY and reviewed_before and _is_plain(item.old_path, item.old):
            self.sides.newly_excluded.append(Gap(item.path, skipped))
        hunks = () if skipped else self.sides.fragments.get(item.path)
        if hunks is None:
            hunks = hunks_between(_lines(item.old_path, item.old), _lines(item.path, item.new))
        previous = item.old_path if item.status == "renamed" else None
        return ChangedFile(item.path, item.status, previous, kind, hunks, skipped)

    def _unread(self, item: Difference) -> str | None:
        """Data that is too large is a known limit; source is a hole in the review."""
        reason = item.latest.unread
        if not reason:
            return None
        known = any(gap.path == item.path for gap in self.working.listing.skipped)
        harmless = reason == TOO_LARGE and (known or not kinds.is_source(item.path))
        if item.new and not harmless:
            self.sides.failures.append(Gap(item.path, reason))
        return reason

    def _check_marks(self, item: Difference, new: Content, reviewed_before: bool) -> None:
        """A header or one long line makes a file look generated or minified."""
        mark = passed_over(item.path, new.text, included=False)
        if mark and reviewed_before and _is_plain(item.old_path, item.old):
            self._note_hiding(item, mark)
        elif mark and self.by_base and not item.old:
            self.sides.newly_excluded.append(Gap(item.path, mark))

    def _note_hiding(self, item: Difference, reason: str) -> None:
        self.sides.newly_excluded.append(Gap(item.path, reason))
        if self.by_base:
            self.reviewed_anyway.add(item.path)
        else:
            self._hidden.add(item.old_path)

    def snapshots(self, files: list[ChangedFile]) -> tuple[Snapshot, Snapshot]:
        """Files that the change only hid leave both sides, so that nothing in them seems fixed."""
        sides = self.sides
        changed = {path for file in files for path in (file.path, file.old_path) if path}
        before = self.snapshot(sides.before, self.old_rules, changed, self._hidden)
        after = self.snapshot(sides.after, self.new_rules, changed)
        failed = {gap.path for gap in sides.failures}
        skipped = (Gap(f.path, f.skipped) for f in files if f.skipped and f.path not in failed)
        return before, replace(after, skipped=tuple(skipped), failures=tuple(sides.failures))

    def snapshot(
        self,
        side: Side,
        rules: Admission,
        changed: Container[str] = (),
        hidden: Container[str] = (),
    ) -> Snapshot:
        listing = self.working.listing
        versions: dict[str, str] = {}
        unlisted: list[str] = []
        for path, held in side.items():
            if path in hidden:
                reviewed = False
            elif not held and path in rules.listed:
                versions[path] = listing.versions[path]
                continue
            elif path not in changed and not held and rules.skipped_on_disk(path):
                reviewed = False
            else:
                reviewed = path in self._exempt or not rules.leaves_out(path)
            if reviewed and (version := self._version(path, held)):
                versions[path] = version
            elif path.endswith(SETTINGS_FILES) and self._governs(path, held, rules):
                unlisted.append(path)
        return replace(
            whole_snapshot(side, listing),
            versions=dict(sorted(versions.items())),
            unlisted_settings=tuple(sorted(unlisted)),
        )

    def _version(self, path: str, held: Content | None) -> str | None:
        if not held and (listed := self.working.listing.versions.get(path)):
            return listed
        content = held or self.working.read(path)
        if not content or content.unread or content.kind != "text":
            return None
        return content_version(content.saved)

    def _governs(self, path: str, held: Content | None, rules: Admission) -> bool:
        readable = not held or (held.kind == "text" and not held.unread)
        return basename(path) in SETTINGS_FILES and readable and rules.governs(path)


def _is_plain(path: str, content: Content | None) -> bool:
    """Whether a review would read the file."""
    if not content or content.kind != "text" or content.unread:
        return False
    return not passed_over(path, content.text, included=False)


def _lines(path: str, content: Content | None) -> Text:
    if not content or content.unread or kind_of(path, content) != "text":
        return Text(b"")
    return content.text


def _set_aside_unprintable(sides: Sides) -> None:
    """A name that is not UTF-8 cannot be put in a report."""
    before, after = sides.before, sides.after
    for path in [path for path in before.keys() | after.keys() if not path.isascii()]:
        if reportable(path) != path:
            if path in after and (path not in before or before[path] != after[path]):
                sides.failures.append(Gap(reportable(path), "its name is not valid UTF-8"))
            before.pop(path, None)
            after.pop(path, None)


def _filtered(
    sides: Sides, working: WorkingTree, found: list[Difference], only: Sequence[str]
) -> list[Difference]:
    """The other files' changes count as made already, so that they introduce nothing."""
    kept: list[Difference] = []
    others: list[Difference] = []
    for item in found:
        chosen = is_within(item.path, only) or is_within(item.old_path, only)
        (kept if chosen else others).append(item)
    for item in others:
        if item.old:
            sides.before.pop(item.old_path, None)
    sides.before |= {item.path: sides.after[item.path] for item in others if item.new}
    sides.stated = [file for file in sides.stated if is_within(file.path, only)]
    changed = {path for item in kept for path in (item.path, item.old_path)}
    changed |= {file.path for file in sides.stated}
    for name in only:
        if any(is_within(path, [name]) for path in changed):
            continue
        known = any(is_within(path, [name]) for path in sides.after)
        if not known and not os.path.lexists(working.root / name):
            raise SergeantError(f"{name}: no such file in the project or the change.")
        sides.limits.append(Gap(name, "not part of this change"))
    return kept
