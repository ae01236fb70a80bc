"""Turns a fix into a fixture that undoes it."""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sergeant_lsp.core.change import ChangedFile, DiffLine
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.wording import some_of
from sergeant_lsp.harness.battle.downloads import Downloads
from sergeant_lsp.harness.battle.drafts import Draft, gist
from sergeant_lsp.harness.battle.fixtures import REPOSITORY, Fixture, Label
from sergeant_lsp.harness.battle.replay import change_between
from sergeant_lsp.harness.battle.stores import Clone, Store, is_clone
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.repository import Repository
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.github.remotes import home_of

_COMMIT = "(?P<commit>[0-9a-fA-F]{7,64})"
_SHORT = re.compile(rf"(?P<repository>{REPOSITORY})@{_COMMIT}", re.ASCII)
_URL = re.compile(
    rf"(?P<site>https?://[^/]+)/(?P<repository>{REPOSITORY})/commit/{_COMMIT}(?:[/?#].*)?", re.ASCII
)
# Blank lines, comments and imports go with a fix, and are not where the fault is.
_INCIDENTAL = re.compile(
    r"""\s*(?: | (?:\#|//|/\*|\*\ |\*/).* | \* | import\b.* | from\ \S+\ import\b.*
      | (?:\w+\ )?"[\w./-]+" | (?:const|let|var)\ [^=]+=\ require\([^)]*\);? )\s*""",
    re.VERBOSE,
)


class _Fix(NamedTuple):
    repository: str | None
    commit: str
    parents: list[str]
    message: str


def from_fix(name: str, clone: Path) -> Draft:
    """`name` is a revision of the clone, or a commit on GitHub."""
    if named := _SHORT.fullmatch(name) or _URL.fullmatch(name):
        repository, site = named["repository"], named.groupdict().get("site")
        if site and not parse_address(f"{site}/{repository}/pull/0").configured:
            raise SergeantError("A fixture names no host, so set GH_HOST to this commit's.")
        with closing(Downloads(math.inf).of(repository)) as remote:
            found = remote.describe(named["commit"])
            parents = [parent.sha for parent in found.parents]
            return _draft(remote, _Fix(repository, found.sha, parents, found.commit.message))
    if not is_clone(clone):
        raise SergeantError(f"{clone} is not a git repository; name one, or OWNER/NAME@COMMIT.")
    git = Git(clone)
    commit = Repository(git, clone, clone, None, False).commit(name)
    if commit is None:
        # The name is not repeated: a pasted URL may hold a password.
        raise SergeantError(f"{clone} has no such commit. One on GitHub is OWNER/NAME@COMMIT.")
    logged = git.run("log", "-1", "--encoding=UTF-8", "--format=%P%n%s", commit, "--")
    ancestry, _, subject = logged.decode(errors="replace").partition("\n")
    home = home_of(git, ("origin", "upstream"))
    return _draft(Clone(git), _Fix(str(home) if home else None, commit, ancestry.split(), subject))


def _draft(store: Store, fix: _Fix) -> Draft:
    if not fix.parents:
        raise SergeantError(f"{fix.commit[:10]} has no parent here, so there is nothing to undo.")
    parent = fix.parents[0]
    fixed, faulty = store.tree(fix.commit), store.tree(parent)
    changed = sorted(path for path in {*fixed, *faulty} if fixed.get(path) != faulty.get(path))
    # A deleted test or changelog entry would tell the reviewer the answer.
    candidates = [path for path in changed if not is_test(path) and not is_document(path)]
    paths = list(filter(kinds.is_source, candidates)) or candidates
    old, new = ({path: tree[path] for path in paths if path in tree} for tree in (fixed, faulty))
    says = gist(fix.message.partition("\n")[0]) or "The fix changed these lines."
    with change_between(store, (fix.commit, old), (parent, new)) as change:
        labels = [Label(it.path, lines, says) for it in change.files for lines in _places(it)]
    if not labels:
        raise SergeantError(f"{fix.commit[:10]} changes no existing code outside tests and docs.")
    fixture = Fixture(
        repository=fix.repository,
        base=fix.commit,
        head=parent,
        paths=tuple(paths),
        labelled="fix",
        expect=tuple(labels),
    )
    others = [path for path in changed if path not in paths]
    notes = [f"Left out of the change: {some_of(others)}."] if others else []
    project = fix.repository.partition("/")[2] if fix.repository else "fix"
    return Draft(f"{project}-{fix.commit[:8]}", fixture, notes)


def _places(file: ChangedFile) -> Iterator[tuple[int, int]]:
    """For each hunk of the fix in reverse, the lines that it brings back or closes up."""
    for hunk in file.hunks if file.new_path else ():
        numbers: list[int] = []
        for is_context, lines in groupby(hunk.lines, key=lambda line: line.type == "context"):
            run = list(filter(_matters, lines))
            if run and not is_context:
                restored = [line.new_line for line in run if line.new_line]
                numbers += restored or [max(1, file.line_after(run[0].old_line or 1) - 1)]
        if numbers:
            yield min(numbers), max(numbers)


def _matters(line: DiffLine) -> bool:
    return not _INCIDENTAL.fullmatch(line.content)
