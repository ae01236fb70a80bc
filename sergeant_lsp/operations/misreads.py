"""Notices a file that is read while it is not as it was listed.

A stash, a branch switch or a rename can take a file away and bring it back under the same version.
What was worked out from it meanwhile would then pass for current.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sergeant_lsp.workspace.snapshot import Disk, Snapshot, content_version


@dataclass(frozen=True)
class _CheckedDisk(Disk):
    versions: Mapping[str, str] = field(compare=False)
    misread: set[str] = field(compare=False)

    def read(self, path: str) -> bytes:
        version = self.versions.get(path)
        try:
            data = super().read(path)
        except OSError:
            self.misread.update([path] if version else ())
            raise
        # A version that is made of timestamps does not come back after an edit.
        if version and "-" not in version and version != content_version(data):
            self.misread.add(path)
        return data

    def __reduce__(self) -> tuple[type[Disk], tuple[Path]]:
        return Disk, (self.root,)


def checked(listing: Snapshot, misread: set[str]) -> Snapshot:
    """The same listing, which adds such files to `misread`, from any thread."""
    return replace(listing, store=_CheckedDisk(listing.root, listing.versions, misread))
