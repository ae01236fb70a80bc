"""Where a repository keeps things, and what its history says."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import CHURN_DAYS, MAX_CHURN_COMMITS
from sergeant_lsp.workspace.git.command import Git, MissingObjects


@dataclass(frozen=True)
class Repository:
    git: Git
    own_folder: Path
    """Holds this worktree's HEAD and index."""
    common_folder: Path
    """Holds the branches, which all worktrees share."""
    head: str | None
    """None before the first commit."""
    shallow: bool

    def commit(self, revision: str) -> str | None:
        """The commit that a user's or a server's text names."""
        if not revision or revision.startswith(("-", "^")) or "\0" in revision:
            return None
        try:
            # Two steps, because `:/words` would take a suffix for more words.
            found = self.git.ask("rev-parse", "--quiet", "--verify", revision)
            if not found.isalnum():
                return None
            return self.git.ask("rev-parse", "--quiet", "--verify", f"{found}^{{commit}}") or None
        except SergeantError:
            return None

    def merge_base(self, commit: str, *others: str) -> str | None:
        """The newest commit that `commit` shares with any of the others."""
        if commit in others:
            return commit
        return self.git.ask("merge-base", commit, *others) or None

    def merging(self) -> list[str]:
        """The commits that an unfinished merge is bringing in."""
        try:
            names = (self.own_folder / "MERGE_HEAD").read_text("ascii", "replace").split()
        except FileNotFoundError:
            return []
        return [commit for name in names if (commit := self.commit(name))]


def open_repository(root: Path) -> Repository | None:
    """None for a plain folder. Raises SergeantError for a repository that git cannot read."""
    if not (root / ".git").exists():
        return None
    questions = ("--git-dir", "--git-common-dir", "--is-shallow-repository")
    answers = Git(root).ask("rev-parse", *questions, "--quiet", "--verify", "HEAD").split("\n")
    own, common = ((root / folder).resolve() for folder in answers[:2])
    head = answers[3] if len(answers) > 3 else None
    return Repository(Git(root, _hook_index(root, own)), own, common, head, answers[2] == "true")


def _hook_index(root: Path, own_folder: Path) -> Path | None:
    """The index that `git commit -a` or `git commit PATH` gives its hooks, if it is this one's."""
    index = (root / os.environ.get("GIT_INDEX_FILE", "")).resolve()
    if not index.is_file():
        return None
    in_a_repository = (index.parent / "HEAD").exists()
    ours = index.parent == own_folder if in_a_repository else Path.cwd().is_relative_to(root)
    return index if ours else None


@dataclass(frozen=True)
class Watched:
    """What changes on a commit, a branch switch, a fetch or `git add`."""

    files: tuple[Path, ...] = ()
    """Git replaces these, so watch the folders that hold them. Some may not exist yet."""
    folders: tuple[Path, ...] = ()
    """To watch with everything below them."""


def watched_paths(root: Path) -> Watched:
    repository = open_repository(root)
    if not repository:
        return Watched()
    own, common = repository.own_folder, repository.common_folder
    folders = dict.fromkeys((common / "refs", common / "reftable", own / "reftable"))
    return Watched(
        (own / "HEAD", own / "index", own / "MERGE_HEAD", common / "packed-refs"),
        tuple(folder for folder in folders if folder.is_dir()),
    )


def recent_commits(root: Path, files: Iterable[ChangedFile], tip: str | None) -> dict[str, int]:
    """How many recent commits up to `tip` touched each file, under either of its names."""
    if not tip or not tip.isalnum() or not (root / ".git").exists():
        return {}
    bounds = (f"--max-count={MAX_CHURN_COMMITS}", f"--since={CHURN_DAYS}.days")
    # A first commit, like a shallow clone's oldest, lists every file and says nothing of churn.
    commits = ("--min-parents=1", "--max-parents=1", "--ignore-missing", tip)
    try:
        names = Git(root).fields(
            "log", "--format=", "--name-only", "--no-renames", *bounds, *commits, "--"
        )
    except MissingObjects:
        return {}
    touched = Counter(names)
    return {file.path: touched[file.path] + touched[file.previous_path or ""] for file in files}
