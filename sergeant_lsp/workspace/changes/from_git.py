"""The sides of a change that git knows: a branch's work, the index, or two commits."""

import hashlib
import os
from contextlib import suppress

from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.workspace.changes.admission import steers
from sergeant_lsp.workspace.changes.diffing import merged
from sergeant_lsp.workspace.changes.sides import (
    TOO_LARGE,
    Content,
    Side,
    Sides,
    WorkingTree,
    fetched,
)
from sergeant_lsp.workspace.changes.spelling import listed_names, respelled
from sergeant_lsp.workspace.exclusions import IGNORED
from sergeant_lsp.workspace.git import objects
from sergeant_lsp.workspace.git.bases import Base
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.index import find_suspects, read_index, untracked_files
from sergeant_lsp.workspace.git.objects import SUBMODULE, Entry, Tree, read_blobs, read_tree
from sergeant_lsp.workspace.git.repository import Repository
from sergeant_lsp.workspace.listing import reportable, why_unlisted
from sergeant_lsp.workspace.reading import NOT_REGULAR

_READ_BY_GIT = (".gitignore", ".gitattributes")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def branch_sides(repository: Repository, working: WorkingTree, base: Base, staged: bool) -> Sides:
    """From the base to the index, or to the working tree."""
    checkout = _Checkout(repository.git, working)
    source = Source("staged" if staged else "branch", base.name, None, base.commit, repository.head)
    sides = Sides(source, {}, {}, limits=[Gap(".", base.caveat)] if base.caveat else [])
    old = read_tree(repository.git, base.commit)
    combined = respelled(_bring_in_merges(repository, old), checkout.listed_as)
    respelled(old, checkout.listed_as)
    index = checkout.index
    new = {
        path: entry
        for path, entry in index.entries.items()
        if path not in checkout.suspects.only_announced or not staged
    }
    checkout.leave_out_sparse(old, new, sides)
    sides.touched = _differing(old, new) - combined.keys() - index.conflicted
    if staged:
        settled = {path: entry for path, entry in new.items() if path not in index.conflicted}
        sides.before, sides.after = checkout.sides(old, settled)
        sides.after |= dict.fromkeys(index.conflicted)
        reason = "has an unresolved conflict, so the working tree's copy was reviewed"
        sides.limits += (Gap(path, reason) for path in sorted(index.conflicted))
    else:
        (sides.before,) = checkout.sides(old)
        sides.after = checkout.working_side(new)
        sides.touched -= checkout.doubtful
        sides.touched |= checkout.changed_modes(old)
        _add_untracked(sides, repository.git, working)
    sides.before |= combined
    for path in working.listing.unlisted_settings:
        if path not in sides.before and path not in sides.after:
            sides.before[path] = sides.after[path] = None
    return sides


def commit_sides(
    repository: Repository, working: WorkingTree, source: Source, base: str, head: str
) -> Sides:
    checkout = _Checkout(repository.git, working)
    old, new = (respelled(read_tree(repository.git, it), checkout.listed_as) for it in (base, head))
    sides = Sides(source, {}, {}, touched=_differing(old, new))
    checkout.leave_out_sparse(old, new, sides)
    sides.before, sides.after = checkout.sides(old, new)
    return sides


def _differing(old: Tree, new: Tree) -> set[str]:
    return {path for path, entry in new.items() if old.get(path) != entry}


class _Checkout:
    """Tells which of a tree's files the working tree has, so that only the rest are read."""

    def __init__(self, git: Git, working: WorkingTree) -> None:
        self.git, self.working = git, working
        for gap in working.listing.skipped:
            # Git would wait for ever to open a pipe.
            if gap.reason == NOT_REGULAR and gap.path.rpartition("/")[2] in _READ_BY_GIT:
                raise SergeantError(f"{gap.path}: cannot be read: {NOT_REGULAR}")
        self.index = read_index(git)
        self.suspects = find_suspects(git)
        tracked, listed = self.index.entries.keys(), working.listing.versions.keys()
        self.listed_as = listed_names(working.root, tracked - listed, listed - tracked)
        self._respell()
        self.doubtful = {*self.suspects.modes, *self.index.unwatched, *working.listing.buffers}

    def _respell(self) -> None:
        index, suspects = self.index, self.suspects
        respelled(index.entries, self.listed_as)
        respelled(suspects.modes, self.listed_as)
        for paths in (index.conflicted, index.unwatched, suspects.only_announced):
            for name in paths & self.listed_as.keys():
                paths.remove(name)
                paths.add(self.listed_as[name])

    def leave_out_sparse(self, old: Tree, new: Tree, sides: Sides) -> None:
        """Unchanged files that git is told not to look at are taken as they are, or not at all."""
        absent = 0
        for path in self.index.unwatched - self.working.listing.buffers.keys():
            if not old.get(path) == new.get(path) == self.index.entries[path]:
                continue
            if os.path.lexists(f"{self.working.root}/{path}"):
                self.doubtful.discard(path)
            elif not steers(path):
                del old[path], new[path]
                absent += 1
        if absent:
            reason = f"unchanged files outside the sparse checkout were not read ({absent})"
            sides.limits.append(Gap(".", reason))

    def sides(self, *trees: Tree) -> list[Side]:
        indexed, doubtful = self.index.entries, self.doubtful
        apart = [
            {
                path: entry
                for path, entry in tree.items()
                if entry.mode == SUBMODULE
                or ((path in doubtful or indexed.get(path) != entry) and not self._has(path, entry))
            }
            for tree in trees
        ]
        names = (entry.id for tree in apart for entry in tree.values() if entry.mode != SUBMODULE)
        blobs = read_blobs(self.git, names)
        return [
            dict.fromkeys(tree)
            | {path: self._content(path, entry, blobs) for path, entry in entries.items()}
            for tree, entries in zip(trees, apart, strict=True)
        ]

    def working_side(self, tracked: Tree) -> Side:
        side: Side = dict.fromkeys(tracked)
        elsewhere = {path: entry for path, entry in tracked.items() if entry.mode == SUBMODULE}
        for path in self.doubtful & tracked.keys():
            if self.suspects.modes.get(path) == SUBMODULE:
                elsewhere[path] = Entry(SUBMODULE, self._submodule_head(path) or tracked[path].id)
            elif self.working.read(path):
                elsewhere.pop(path, None)
            elif path in self.index.unwatched:
                elsewhere[path] = tracked[path]
            else:
                elsewhere.pop(path, None)
                del side[path]
        return side | self.sides(elsewhere)[0]

    def changed_modes(self, old: Tree) -> set[str]:
        modes = self.suspects.modes.items()
        return {path for path, mode in modes if path in old and mode != old[path].mode}

    def _submodule_head(self, path: str) -> str:
        with suppress(SergeantError):
            return Git(self.working.root / path).ask("rev-parse", "--quiet", "--verify", "HEAD")
        return ""

    def _has(self, path: str, entry: Entry) -> bool:
        content = self.working.read(path)
        if not content or content.kind != objects.kind_of_mode(entry.mode):
            return False
        if content.unread == TOO_LARGE:
            with suppress(OSError):
                return objects.file_has_id(self.working.root / path, entry.id)
        return not content.unread and objects.has_id(content.saved, entry.id)

    def _content(self, path: str, entry: Entry, blobs: dict[str, bytes | None]) -> Content | None:
        if entry.mode == SUBMODULE:
            return Content(entry.id.encode(), "submodule")
        saved = blobs[entry.id]
        if saved and saved.startswith(_LFS_POINTER) and self._is_pointed_at(path, saved):
            return None
        return fetched(saved, entry.id, objects.kind_of_mode(entry.mode))

    def _is_pointed_at(self, path: str, pointer: bytes) -> bool:
        """Git LFS stores a pointer in a file's place, and its filter is never run here."""
        content = self.working.read(path)
        if not content or content.kind != "text" or path in self.working.listing.buffers:
            return False
        with suppress(OSError), (self.working.root / path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest().encode() in pointer
        return False


def _add_untracked(sides: Sides, git: Git, working: WorkingTree) -> None:
    """The listing has walked the disk already. Git only confirms that it ignores none of these."""
    listing, after = working.listing, sides.after
    reasons = {gap.path: gap.reason for gap in (*listing.skipped, *listing.failures)}
    folders = tuple(path for path in reasons if path.endswith("/"))
    candidates = (listing.versions.keys() | reasons.keys()) - after.keys()
    passed = {folder for folder in folders if reasons[folder] == "nested repository"}
    unsaved = [path for path in listing.buffers if not os.path.lexists(listing.root / path)]
    untracked = untracked_files(git, candidates - passed)
    listed_as = listed_names(listing.root, {*untracked} - candidates, candidates)
    for path in (*(listed_as.get(name, name) for name in untracked), *unsaved):
        if path in after or path.endswith("/"):
            continue
        if path in listing.buffers and why_unlisted(listing.root, path) == IGNORED:
            continue
        if path in candidates:
            after[path] = None
        elif path.startswith(folders):
            # An installed folder that nobody ignored is one line, not thousands of added files.
            passed.add(next(folder for folder in folders if path.startswith(folder)))
    sides.limits += (Gap(folder, reasons[folder]) for folder in sorted(passed))
    tracked = {reportable(path) for path in after} if listing.failures else ()
    sides.failures += (gap for gap in listing.failures if gap.path not in tracked)


def _bring_in_merges(repository: Repository, base: Tree) -> Side:
    """Moves the base on by what an unfinished merge brings, which is not this branch's work.

    Returns the files that both the base and the other side changed, with both sets of edits.
    """
    git, combined = repository.git, Side()
    for other in repository.merging():
        fork = repository.merge_base(repository.head, other) if repository.head else None
        ancestor, theirs = read_tree(git, fork), read_tree(git, other)
        contested: dict[str, tuple[Entry, Entry, Entry]] = {}
        for path in _differing(ancestor, theirs) | (ancestor.keys() - theirs.keys()):
            was, ours, brought = ancestor.get(path), base.get(path), theirs.get(path)
            if ours == was and brought:
                base[path] = brought
            elif ours == was:
                del base[path]
            elif was and ours and brought and ours != brought:
                contested[path] = (was, ours, brought)
        plain = {
            path: entries
            for path, entries in contested.items()
            if all(objects.kind_of_mode(entry.mode) == "text" for entry in entries)
        }
        blobs = read_blobs(git, (entry.id for entries in plain.values() for entry in entries))
        for path, entries in plain.items():
            common, own, new = (fetched(blobs[entry.id], entry.id) for entry in entries)
            if not (common.unread or own.unread or new.unread):
                own = combined.get(path) or own
                combined[path] = Content(merged(common.text, own.text, new.text).data)
    return combined
