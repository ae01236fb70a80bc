"""The one way in: from what the user asked for to a Change."""

from dataclasses import dataclass, replace
from pathlib import Path

from sergeant_lsp.core.errors import Checkpoint, SergeantError, keep_going
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.changes.from_folder import edited_sides, named_sides
from sergeant_lsp.workspace.changes.from_git import branch_sides
from sergeant_lsp.workspace.changes.sides import WorkingTree
from sergeant_lsp.workspace.git.bases import Base, default_base, named_base
from sergeant_lsp.workspace.git.repository import open_repository
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.roots import as_listed, located
from sergeant_lsp.workspace.snapshot import Snapshot


class NothingToCompare(SergeantError):
    """The default change cannot be told."""


@dataclass(frozen=True)
class Scope:
    """With nothing set: the branch's work, or in a plain folder its edits."""

    staged: bool = False
    base: str | None = None
    files: tuple[str, ...] = ()
    """Files and folders, absolute or from the root. With another scope, they filter it."""
    diff: bytes | None = None
    pr: str | None = None
    within: tuple[str, ...] = ()
    """Files and folders that filter any scope, the default one too."""


def resolve_change(
    root: Path, scope: Scope, disk: Snapshot | None = None, checkpoint: Checkpoint = keep_going
) -> Change:
    """`disk` is the current listing, under any unsaved buffers. Raises SergeantError."""
    in_git = scope.staged or scope.base is not None
    chosen = in_git + (scope.diff is not None) + (scope.pr is not None)
    if chosen > 1:
        raise SergeantError("Choose one of a patch, a pull request, and a base or the index.")
    named = tuple(dict.fromkeys(_from_root(root, name) for name in scope.files))
    if named and not chosen:
        working = WorkingTree(_listing_with(root, named, disk))
        return assemble(named_sides(named, working), working, (), checkpoint)
    named = named or tuple(_from_root(root, name) for name in scope.within)
    working = WorkingTree(disk or list_files(root))
    # Imported here because unidiff and httpx are slow to load.
    if scope.diff is not None:
        from sergeant_lsp.workspace.changes.from_patch import patch_sides

        return assemble(patch_sides(scope.diff, working), working, named, checkpoint)
    if scope.pr is not None:
        from sergeant_lsp.workspace.changes.from_pull import pull_sides

        sides, comments = pull_sides(scope.pr, working, checkpoint)
        return replace(assemble(sides, working, named, checkpoint), comments=comments)
    repository = open_repository(root)
    if not repository:
        if in_git:
            raise SergeantError(f"{root} is not a git repository, so it has no index and no base.")
        return assemble(edited_sides(working), working, named, checkpoint)
    if scope.base is not None:
        base = named_base(repository, scope.base)
    else:
        base = Base("HEAD", repository.head) if scope.staged else default_base(repository)
    sides = branch_sides(repository, working, base, scope.staged)
    change = assemble(sides, working, named, checkpoint)
    if base.blind and not change.files:
        raise NothingToCompare(
            "This shallow clone lacks the default branch, so there is nothing to compare with. "
            "Fetch that branch, or name a base."
        )
    return change


def _from_root(root: Path, name: str) -> str:
    if name and "\0" not in name:
        path, inside = located(root / name), root.resolve()
        if path.is_relative_to(inside):
            return as_listed(inside, path)
    raise SergeantError(f"{name!r} is not a file in {root}.")


def _listing_with(root: Path, named: tuple[str, ...], disk: Snapshot | None) -> Snapshot:
    """A file that the user names is reviewed even if it is ignored or vendored."""
    if disk and all(name in disk.versions for name in named):
        return replace(disk, named=named)
    return list_files(root, named).overlaid(disk.buffers if disk else {})
