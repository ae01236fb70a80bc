"""The one place that runs git. It runs no program that a repository names, and takes no lock."""

import os
import shutil
import subprocess
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError

MAX_GIT_SECONDS = 120

_OPTIONS = (
    "--no-pager",
    *("-c", "core.fsmonitor="),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "diff.autoRefreshIndex=false"),
    *("-c", "log.showSignature=false"),
)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # Stops a lazy fetch in versions that lack the variable above.
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
    "SERGEANT_BLANK": "",
}
# Hooks inherit these. They describe the hook's repository, which may not be the one reviewed.
_INHERITED = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_CONFIG",
    "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
)  # fmt: skip
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_DIFFING = ("diff", "diff-files", "diff-index", "diff-tree", "log")
_READING_FILES = ("diff", "diff-files", "diff-index")
_NO_CONSOLE_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@dataclass(frozen=True)
class Git:
    root: Path
    index_file: Path | None = None

    def run(self, command: str, *arguments: str, feed: bytes = b"") -> bytes:
        """The command's output. Raises SergeantError."""
        return self._run(command, arguments, feed, (0,))

    def ask(self, command: str, *arguments: str) -> str:
        """The answer of a command that exits with 1 to say that there is none: then empty."""
        return os.fsdecode(self._run(command, arguments, b"", (0, 1))).removesuffix("\n")

    def fields(self, command: str, *arguments: str) -> list[str]:
        """The fields of a command's -z output, with paths spelled as the disk spells them."""
        return os.fsdecode(self.run(command, "-z", *arguments)).split("\0")[:-1]

    def _run(
        self, command: str, arguments: tuple[str, ...], feed: bytes, fine: Container[int]
    ) -> bytes:
        environment = {key: value for key, value in os.environ.items() if key not in _INHERITED}
        # Git would pass over a broken repository, and answer for one that encloses it.
        environment["GIT_CEILING_DIRECTORIES"] = str(self.root.resolve().parent)
        if self.index_file:
            environment["GIT_INDEX_FILE"] = str(self.index_file)
        filters = self._without_filters if command in _READING_FILES else ()
        diffing = _DIFF_OPTIONS if command in _DIFFING else ()
        try:
            done = subprocess.run(
                [self._program, *_OPTIONS, *filters, command, *diffing, *arguments],
                cwd=self.root,
                env=environment | _ENVIRONMENT,
                input=feed,
                capture_output=True,
                timeout=MAX_GIT_SECONDS,
                creationflags=_NO_CONSOLE_WINDOW,
            )
        except subprocess.TimeoutExpired:
            problem = f"git {command} did not answer in {MAX_GIT_SECONDS} seconds."
            raise SergeantError(problem) from None
        except OSError as error:
            raise SergeantError(f"Cannot run git in {self.root}: {error.strerror}") from None
        if done.returncode not in fine:
            raise self._failure(command, done.stderr.decode(errors="replace"))
        return done.stdout

    @cached_property
    def _program(self) -> str:
        """Found in absolute folders only: a project may hold a program named git."""
        name = "git.exe" if os.name == "nt" else "git"
        for folder in map(Path, os.get_exec_path()):
            if folder.is_absolute() and (found := shutil.which(str(folder / name))):
                return found
        raise SergeantError("Reviewing a repository's changes needs git, which is not on the PATH.")

    @cached_property
    def _without_filters(self) -> list[str]:
        keys = self.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.").split("\0")
        options: list[str] = []
        for driver in sorted({key.rpartition(".")[0] for key in keys} - {"", "filter"}):
            for key in (f"{driver}.{name}" for name in ("clean", "smudge", "process", "required")):
                # -c would end the key at an equals sign in the driver's name.
                options += (
                    [f"--config-env={key}=SERGEANT_BLANK"] if "=" in key else ["-c", f"{key}="]
                )
        return options

    def _failure(self, command: str, complaint: str) -> SergeantError:
        if "dubious ownership" in complaint or "unsafe repository" in complaint:
            return SergeantError(
                f"Git refuses {self.root} because another user owns it (dubious ownership). "
                "If you trust it, add it to safe.directory in your global git settings."
            )
        if "promisor" in complaint or "lazy fetching" in complaint:
            return MissingObjects()
        lines = complaint.strip().splitlines() or ["it gave no reason"]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[0])
        return SergeantError(f"git {command} failed: {cause.removeprefix('fatal: ')}")


class MissingObjects(SergeantError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "This clone lacks files that the review needs, as a partial clone may. Sergeant never "
            "fetches: run `git diff` against the same base once to download them."
        )
