"""The index, and where the working tree may differ from it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sergeant_lsp.core.limits import MAX_ARGUMENT_CHARACTERS
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.objects import Entry, Tree


@dataclass
class Index:
    entries: Tree = field(default_factory=dict)
    conflicted: set[str] = field(default_factory=set)
    unwatched: set[str] = field(default_factory=set)
    """Files that git does not compare with the disk, as outside a sparse checkout."""


@dataclass
class Suspects:
    """Files whose size, time or mode differs from the index's record. The content may not."""

    modes: dict[str, str] = field(default_factory=dict)
    """Each one's present mode; zeros if it is gone."""
    only_announced: set[str] = field(default_factory=set)
    """Files from `git add --intent-to-add`, which are not staged."""


def read_index(git: Git) -> Index:
    index = Index()
    for record in git.fields("ls-files", "--stage", "-v"):
        details, _, path = record.partition("\t")
        tag, mode, name, stage = details.split(" ")
        index.entries[path] = Entry(mode, name)
        if stage != "0":
            index.conflicted.add(path)
        elif tag != "H":
            index.unwatched.add(path)
    return index


def find_suspects(git: Git) -> Suspects:
    suspects = Suspects()
    fields = git.fields("diff-files", "--raw", "--no-renames")
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        suspects.modes[path] = details.split(" ")[1]
        if details.endswith("A"):
            suspects.only_announced.add(path)
    return suspects


def untracked_files(git: Git, places: Collection[str]) -> list[str]:
    """Those that git does not ignore, in at least these files and folders."""
    if not places:
        return []
    # Git's settings can change how it spells a name that is not ASCII.
    few = sum(map(len, places)) <= MAX_ARGUMENT_CHARACTERS and all(map(str.isascii, places))
    return git.fields("ls-files", "--others", "--exclude-standard", "--", *(places if few else ()))
