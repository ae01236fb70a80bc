"""A commit's files from GitHub: all of them, or a failure."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from sergeant_lsp.core import limits
from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.workspace.git.objects import Entry, Tree, has_id
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.github.client import Client
from sergeant_lsp.workspace.github.contents import (
    Listed,
    Listing,
    download_archive,
    download_file,
)
from sergeant_lsp.workspace.github.pulls import Commit
from sergeant_lsp.workspace.github.remotes import Home


class _Message(Struct):
    message: str = ""


class Described(Commit):
    parents: list[Commit]
    commit: _Message


@dataclass
class Downloads:
    """What one run may still download, and what it has."""

    allowance: float
    """In bytes of files, before compression."""
    _repository: str = ""
    _held: dict[str, bytes | None] = field(default_factory=dict)

    def of(self, repository: str) -> "Remote":
        """Fixtures of one repository share most of their files."""
        if repository != self._repository:
            self._repository, self._held = repository, {}
        return Remote(repository, self, self._held)

    def spend(self, size: int) -> None:
        if size > self.allowance:
            raise SergeantError(
                f"it takes {size / 1e6:,.1f} MB from GitHub, which is more than Sergeant downloads "
                "unasked; name `clones`, or ask to `download`"
            )
        self.allowance -= size


class Remote:
    name = "GitHub"

    def __init__(
        self, repository: str, downloads: Downloads, held: dict[str, bytes | None]
    ) -> None:
        address = Home(**vars(parse_address(f"{repository}#0")))
        self._client, self._url = Client(address, keep_going), address.repository_url
        self._downloads, self._held = downloads, held
        self._listed: dict[str, dict[str, Listed]] = {}

    def close(self) -> None:
        self._client.close()

    def describe(self, commit: str) -> Described:
        return self._client.get(f"{self._url}/commits/{commit}?per_page=1", Described)

    def tree(self, commit: str) -> Tree:
        listing = self._client.get(f"{self._url}/git/trees/{commit}?recursive=1", Listing)
        if listing.truncated:
            raise self._client.failure("GitHub does not list all its files, so it needs a clone")
        files = self._listed[commit] = {it.path: it for it in listing.tree if it.type != "tree"}
        return {path: Entry(item.mode, item.sha) for path, item in files.items()}

    def blobs(self, commit: str, wanted: Tree) -> Mapping[str, bytes | None]:
        listed, held = self._listed[commit], self._held
        held |= {it.sha: None for it in listed.values() if it.size > limits.MAX_FILE_BYTES}
        missing = {path: entry.id for path, entry in wanted.items() if entry.id not in held}
        if len(missing) > limits.MAX_SINGLE_DOWNLOADS:
            size = sum(item.size for item in listed.values())
            if size > limits.MAX_DOWNLOAD_BYTES:
                raise self._client.failure("it is too large to download, so it needs a clone")
            self._downloads.spend(size)
            archived = download_archive(self._client, commit, missing)
            held |= {missing[path]: saved for path, saved in archived.items()}
            missing = {path: name for path, name in missing.items() if name not in held}
        if len(missing) > limits.MAX_CONTEXT_DOWNLOADS:
            raise self._client.failure("its archive lacks too many files, so it needs a clone")
        self._downloads.spend(sum(listed[path].size for path in missing))
        for path, name in missing.items():
            saved = download_file(self._client, commit, path)
            if saved is None or not has_id(saved, name):
                raise self._client.failure(f"{path} did not arrive as {commit[:10]} has it")
            held[name] = saved
        return held
