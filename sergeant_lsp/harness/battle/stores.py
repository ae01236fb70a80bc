"""Where a fixture's commits are read from: a clone's objects, or GitHub."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.wording import some_of
from sergeant_lsp.harness.battle.fixtures import Fixture
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.objects import Tree, read_blobs, read_tree

if TYPE_CHECKING:
    from sergeant_lsp.harness.battle.downloads import Downloads


class Store(Protocol):
    """Each method raises SergeantError."""

    @property
    def name(self) -> str: ...

    def tree(self, commit: str) -> Tree: ...

    def blobs(self, commit: str, wanted: Tree) -> Mapping[str, bytes | None]:
        """The contents of some of a commit's files, by their ids; None if too large to review."""


@dataclass(frozen=True)
class Clone:
    git: Git

    @property
    def name(self) -> str:
        return str(self.git.root)

    def has(self, *commits: str) -> bool:
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        kinds = self.git.run("cat-file", "--batch-check=%(objecttype)", feed=asked).splitlines()
        return set(kinds) == {b"commit"}

    def tree(self, commit: str) -> Tree:
        return read_tree(self.git, commit)

    def blobs(self, commit: str, wanted: Tree) -> Mapping[str, bytes | None]:
        return read_blobs(self.git, (entry.id for entry in wanted.values()))


def is_clone(folder: Path) -> bool:
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or (folder / ".git").exists()


def _places(folder: Path, repository: str | None) -> Iterator[Path]:
    yield folder
    if repository:
        for name in (repository, repository.replace("/", "+"), repository.partition("/")[2]):
            yield from (folder / name, folder / f"{name}.git", folder / name / "repo")


@contextmanager
def store_for(
    fixture: Fixture, root: Path, folders: Sequence[Path], downloads: "Downloads"
) -> Iterator[Store]:
    """The first clone that has both commits, whatever its remote, else GitHub."""
    places = [place for folder in folders for place in _places(folder, fixture.repository)]
    problems = []
    for place in filter(is_clone, dict.fromkeys((*places, root))):
        try:
            if (clone := Clone(Git(place))).has(fixture.base, fixture.head):
                break
        except SergeantError as error:
            problems.append(f"{place}: {error}")
    else:
        lack = f"no clone has both {fixture.base[:10]} and {fixture.head[:10]}"
        lack += f" ({some_of(problems)})" if problems else ""
        if not fixture.repository:
            raise SergeantError(f"{lack}, and the fixture names no `repository`")
        if not downloads.allowance:
            raise SergeantError(f"{lack}; fetch them, or ask to `download` from GitHub")
        with closing(downloads.of(fixture.repository)) as remote:
            yield remote
        return
    yield clone
