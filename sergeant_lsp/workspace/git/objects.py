"""Trees and blobs, read from git's objects and never checked out."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sergeant_lsp.core.change import FileKind
from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.workspace.git.command import Git, MissingObjects

SYMLINK, SUBMODULE = "120000", "160000"


class Entry(NamedTuple):
    mode: str
    id: str


Tree = dict[str, Entry]


def kind_of_mode(mode: str) -> FileKind:
    return "symlink" if mode == SYMLINK else "submodule" if mode == SUBMODULE else "text"


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


EMPTY_BLOBS = (blob_id(b""), blob_id(b"", "sha256"))


def has_id(data: bytes, name: str) -> bool:
    """Whether git would give the content this name, as it is or with its CRLFs made LFs."""
    forms = {data, data.replace(b"\r\n", b"\n")}
    return bool(name) and any(blob_id(form, _algorithm(name)).startswith(name) for form in forms)


def file_has_id(file: Path, name: str) -> bool:
    """For a file too large to hold in memory. Raises OSError."""
    digest = hashlib.new(_algorithm(name), b"blob %d\0" % file.stat().st_size)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).hexdigest() == name


def _algorithm(name: str) -> str:
    return "sha256" if len(name) > 40 else "sha1"


def read_tree(git: Git, commit: str | None) -> Tree:
    tree: Tree = {}
    for record in git.fields("ls-tree", "-r", commit) if commit else ():
        details, _, path = record.partition("\t")
        mode, _, name = details.split(" ")
        tree[path] = Entry(mode, name)
    return tree


def read_blobs(git: Git, names: Iterable[str]) -> dict[str, bytes | None]:
    """Each blob's content; None for one that is too large to review."""
    blobs: dict[str, bytes | None] = dict.fromkeys(names)
    if not blobs:
        return blobs
    sizes: dict[str, int] = {}
    for line in git.run("cat-file", "--batch-check", feed=_listed(blobs)).decode().splitlines():
        name, *_, size = line.split(" ")
        if not size.isdigit():
            raise MissingObjects
        if int(size) <= MAX_FILE_BYTES:
            sizes[name] = int(size)
    output, end = git.run("cat-file", "--batch", feed=_listed(sizes)), -1
    for name, length in sizes.items():
        start = output.index(b"\n", end + 1) + 1
        end = start + length
        blobs[name] = output[start:end]
    return blobs


def _listed(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
