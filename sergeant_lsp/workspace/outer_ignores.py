"""The ignore patterns that come from outside the root, found without running git."""

import os
import re
from pathlib import Path

from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.patterns import Pattern, Patterns, parse
from sergeant_lsp.workspace.reading import read_file
from sergeant_lsp.workspace.roots import is_project

_EXCLUDES_FILE = re.compile(r'(?im)^\s*excludesfile\s*=\s*(?:"([^"\n]*)"|([^#;\n]*))')


def git_excludes(repository: Path) -> list[Pattern]:
    """The user's patterns, then the repository's own."""
    git = repository / ".git"
    if pointer := _read(git).strip():
        git = repository / pointer.removeprefix("gitdir:").strip()
        git /= _read(git / "commondir").strip()
    shared = _expanded(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git"
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    configs = [Path(chosen)] if chosen else [shared / "config", _expanded("~/.gitconfig")]
    users = shared / "ignore"
    for config in (*configs, git / "config"):
        for quoted, bare in _EXCLUDES_FILE.findall(_read(config)):
            users = repository / _expanded(quoted or bare.strip())
    return parse([*_read(users).splitlines(), *_read(git / "info" / "exclude").splitlines()])


def ignored_from_above(root: Path) -> list[Pattern]:
    """With no repository to mark its top, the root may be just one folder of a project."""
    inherited: list[Pattern] = []
    for folder in reversed(root.parents):
        if (text := _read(folder / ".gitignore")) and is_project(folder):
            patterns, down = Patterns(parse(text.splitlines())), root.relative_to(folder).parts
            # A file that ignores the root itself, as a `*` does, is about another project.
            if not patterns.covers("/".join((*down, ""))):
                inherited += patterns.below(down).patterns
    return inherited


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises for an unknown user


def _read(path: Path) -> str:
    try:
        return decode(read_file(path))
    except OSError:
        return ""
