"""An immutable view of a project's files: the disk, a git revision, or either under buffers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Protocol

from sergeant_lsp.core.baseline import BASELINE_FILE
from sergeant_lsp.core.limits import MAX_FILE_BYTES, MAX_INPUT_BYTES
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.workspace.reading import read_file


class Store(Protocol):
    """Where saved files come from. Stores are pickled to worker processes."""

    def read(self, path: str) -> bytes:
        """The file as it was saved. Raises OSError."""


@dataclass(frozen=True)
class Disk:
    root: Path

    def read(self, path: str) -> bytes:
        limit = MAX_INPUT_BYTES if path == BASELINE_FILE else MAX_FILE_BYTES
        # pathlib would take longer than the read, and a review makes thousands.
        return read_file(f"{self.root}/{path}", limit)


def content_version(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


@dataclass(frozen=True)
class Snapshot:
    root: Path
    store: Store
    versions: Mapping[str, str]
    """Each file's path, with a token that changes whenever its content may have."""
    skipped: tuple[Gap, ...] = ()
    """What the listing passed over on purpose."""
    failures: tuple[Gap, ...] = ()
    """What the listing should have held and could not."""
    buffers: Mapping[str, Text] = field(default_factory=dict)
    named: tuple[str, ...] = ()
    """The paths that the user asked for, which are listed even if vendored or ignored."""
    unlisted_settings: tuple[str, ...] = ()
    """Settings files that apply although they are not reviewed themselves."""
    standard: "Snapshot | None" = None
    """Whose settings and baseline apply, if not its own."""
    reviewed_anyway: frozenset[str] = frozenset()
    """Files to review even if they look generated or minified."""

    def text(self, path: str) -> Text:
        """Raises OSError."""
        return self.buffers.get(path) or Text.of(decode(self.store.read(path)))

    def is_overtaken(self) -> bool:
        """Whether a file was edited since it was given a version that undoing would bring back."""
        try:
            return any(
                version != content_version(self.store.read(path))
                for path, version in self.versions.items()
                if "-" not in version and path not in self.buffers
            )
        except OSError:
            return True

    def overlaid(self, buffers: Mapping[str, Text]) -> "Snapshot":
        versions = {path: content_version(text.data) for path, text in buffers.items()}
        return replace(
            self, versions={**self.versions, **versions}, buffers={**self.buffers, **buffers}
        )
