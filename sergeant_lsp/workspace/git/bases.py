"""Chooses the commit that a branch's work is compared with."""

from typing import NamedTuple

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.git.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk")
_USUAL_REMOTES = ("origin", "upstream")


class Base(NamedTuple):
    name: str
    commit: str | None
    """None before the first commit."""
    caveat: str | None = None
    blind: bool = False
    """The branch may have commits of its own that this clone cannot tell apart."""


def named_base(repository: Repository, revision: str) -> Base:
    commit = repository.commit(revision)
    if not commit:
        hint = " This clone is shallow, so it may need fetching." if repository.shallow else ""
        raise SergeantError(f"The base {revision!r} is not a commit in this repository.{hint}")
    shared = repository.head and repository.merge_base(repository.head, commit)
    return Base(revision, shared) if shared else _tip(repository, revision, commit)


def default_base(repository: Repository) -> Base:
    head = repository.head
    if not head:
        return Base("HEAD", None)
    tips = _default_branch(repository)
    if not tips:
        if not repository.shallow:
            return Base("HEAD", head, "there is no default branch, so commits were not reviewed")
        caveat = "this shallow clone lacks the default branch, so commits were not reviewed"
        return Base("HEAD", head, caveat, blind=True)
    name, tip = next(iter(tips.items()))
    if shared := repository.merge_base(head, *tips.values()):
        return Base(name, shared)
    if repository.shallow:
        return _tip(repository, name, tip)
    return Base("HEAD", head, f"no history is shared with {name}, so commits were not reviewed")


def _tip(repository: Repository, name: str, commit: str) -> Base:
    cause = "this shallow clone has" if repository.shallow else "there is"
    return Base(name, commit, f"{cause} no merge base with {name}, so its tip was compared")


def _default_branch(repository: Repository) -> dict[str, str]:
    """The commit of each copy of the default branch: any of them may be the stale one."""
    form = "--format=%(HEAD)%00%(refname)%00%(objectname)%00%(symref)"
    listing = repository.git.ask("for-each-ref", form, "refs/heads", "refs/remotes")
    commits: dict[str, str] = {}
    declared: dict[str, str] = {}
    current = None
    for line in filter(None, listing.split("\n")):
        mark, ref, commit, target = line.split("\0")
        commits[ref] = commit
        if mark == "*":
            current = ref
        if target and ref.startswith("refs/remotes/") and ref.endswith("/HEAD"):
            remote = ref.removeprefix("refs/remotes/").removesuffix("/HEAD")
            declared[remote] = target.removeprefix(f"refs/remotes/{remote}/")
    remotes = [*_USUAL_REMOTES, *([] if declared.keys() & _USUAL_REMOTES else declared)]
    for name in (*(declared[remote] for remote in remotes if remote in declared), *_USUAL_NAMES):
        copies = {f"{remote}/{name}": f"refs/remotes/{remote}/{name}" for remote in remotes}
        tips = {short: commits[ref] for short, ref in copies.items() if ref in commits}
        local = f"refs/heads/{name}"
        # On the default branch itself, the commits that are not pushed yet are the work.
        if local in commits and not (tips and local == current):
            tips[name] = commits[local]
        if tips:
            return tips
    return {}
