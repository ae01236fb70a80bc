"""The change between two commits, as the reviewer is given it: the code and nothing else."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from posixpath import basename

from sergeant_lsp.core.change import Source
from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.harness.battle.stores import Store
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.changes.assembly import assemble
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.changes.sides import Content, Side, Sides, WorkingTree, fetched
from sergeant_lsp.workspace.git.objects import Tree, kind_of_mode
from sergeant_lsp.workspace.patches.paths import is_inside_project
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

# A model may know a public repository, a pull request or a commit by its name.
_NAMELESS = Source("pr", "a change")


def narrowed(before: Tree, after: Tree, paths: Collection[str]) -> Tree:
    """The earlier side, if only these files changed."""
    for path in paths:
        if before.get(path) == after.get(path):
            raise SergeantError(f"`paths` names {path}, which is the same in both commits")
    kept = {path: entry for path, entry in after.items() if path not in paths}
    return kept | {path: before[path] for path in paths if path in before} if paths else before


@contextmanager
def change_between(
    store: Store, base: tuple[str, Tree], head: tuple[str, Tree]
) -> Iterator[Change]:
    """Each side is a commit and the files to take from it. They are held in memory."""
    (old_commit, old), (new_commit, new) = base, head
    differing = {path: entry for path, entry in old.items() if new.get(path) != entry}
    after = _side(store, new_commit, new)
    before = {path: after[path] for path in old if path in after}
    before |= _side(store, old_commit, differing)
    with tempfile.TemporaryDirectory() as name:
        # An empty root, below empty settings, keeps out all that this machine's projects say.
        (Path(name) / "sergeant.toml").touch()
        root = Path(name).resolve() / "project"
        root.mkdir()
        working = WorkingTree(Snapshot(root, Disk(root), {}))
        yield assemble(Sides(_NAMELESS, before, after, judge="base"), working, (), keep_going)


def _side(store: Store, commit: str, tree: Tree) -> Side:
    side: Side = {}
    wanted: Tree = {}
    for path, entry in tree.items():
        if not is_inside_project(path):
            continue
        kind = kind_of_mode(entry.mode)
        if kind == "text" and kinds.kind_of_file(basename(path)) != kinds.BINARY:
            wanted[path] = entry
        else:
            side[path] = Content(entry.id.encode(), "binary" if kind == "text" else kind)
    blobs = store.blobs(commit, wanted)
    return side | {path: fetched(blobs[entry.id], entry.id) for path, entry in wanted.items()}
