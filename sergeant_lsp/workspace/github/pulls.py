"""A pull request's commits, and the files that it changes."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from sergeant_lsp.core.change import FileKind, Status
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.github.client import Client, Refused
from sergeant_lsp.workspace.patches.paths import inside_project
from sergeant_lsp.workspace.patches.reading import FilePatch, read_hunks, read_patch

_SUBMODULE = re.compile(r"@@ .* @@(\n[+-]Subproject commit [0-9a-f]+){1,2}\n?")
_STATUSES: dict[str, Status] = {
    "added": "added",
    "copied": "added",
    "removed": "deleted",
    "renamed": "renamed",
}


class Commit(Struct):
    sha: Annotated[str, Meta(pattern=r"^[0-9A-Za-z]+\Z")]


class Pull(Struct):
    base: Commit
    head: Commit
    title: str | None = None
    changed_files: int | None = None


class _Comparison(Struct):
    merge_base_commit: Commit


class _File(Struct):
    filename: str
    status: str
    previous_filename: str | None = None
    patch: str | None = None


def read_pull(client: Client) -> Pull:
    return client.get(client.address.pull_url, Pull)


def merge_base(client: Client, pull: Pull) -> str:
    """`base.sha` is the base branch's tip, which may have moved on since the branch left it."""
    url = f"{client.address.repository_url}/compare/{pull.base.sha}...{pull.head.sha}?per_page=1"
    try:
        return client.get(url, _Comparison).merge_base_commit.sha
    except Refused as refusal:
        if refusal.status != 404:  # GitHub's answer for commits with no common ancestor.
            raise
        return pull.base.sha


def changed_files(client: Client, pull: Pull) -> list[FilePatch]:
    """A file may lack hunks although its content changed: GitHub leaves out large ones."""
    try:
        diff = client.download(client.address.pull_url, "application/vnd.github.diff")
    except Refused as refusal:
        if refusal.status not in (406, 422):
            raise
    else:
        files = read_patch(diff).files
        if len(files) >= (pull.changed_files or 0):
            return files
    listed = client.pages(f"{client.address.pull_url}/files", list[_File])
    if len(listed) < (pull.changed_files or 0):
        raise client.failure(
            f"GitHub lists only {len(listed)} of its {pull.changed_files} files; "
            "fetch its commits into a clone and review it from there"
        )
    return [_file_patch(file) for file in listed]


def _file_patch(file: _File) -> FilePatch:
    status = _STATUSES.get(file.status, "modified")
    previous = inside_project(file.previous_filename or "") if status == "renamed" else None
    try:
        hunks = read_hunks(file.patch or "")
    except SergeantError:
        hunks = []  # Both sides are downloaded instead.
    kind: FileKind = "submodule" if _SUBMODULE.fullmatch(file.patch or "") else "text"
    return FilePatch(inside_project(file.filename), status, previous, kind, hunks)
