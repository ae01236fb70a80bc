"""The sides of a pull request: from the clone's objects if it has them, else downloaded."""

import re
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from posixpath import basename, commonpath, dirname

from sergeant_lsp.core import limits
from sergeant_lsp.core.change import ReviewComment, Source
from sergeant_lsp.core.errors import Checkpoint, SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.settings import SETTINGS_FILES
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.changes.admission import Admission, steers
from sergeant_lsp.workspace.changes.from_git import commit_sides
from sergeant_lsp.workspace.changes.from_patch import stated
from sergeant_lsp.workspace.changes.sides import Content, Sides, WorkingTree, fetched
from sergeant_lsp.workspace.git.objects import has_id, kind_of_mode
from sergeant_lsp.workspace.git.repository import open_repository
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.github.client import Client, Refused
from sergeant_lsp.workspace.github.comments import read_comments
from sergeant_lsp.workspace.github.contents import download_archive, download_file, list_commit
from sergeant_lsp.workspace.github.pulls import Pull, changed_files, merge_base, read_pull
from sergeant_lsp.workspace.patches.applying import apply, joined, patch_lines
from sergeant_lsp.workspace.patches.paths import is_inside_project
from sergeant_lsp.workspace.patches.reading import FilePatch

_NOT_DOWNLOADED = "unchanged and not downloaded, so flows through it were not followed"


def pull_sides(
    name: str, working: WorkingTree, checkpoint: Checkpoint
) -> tuple[Sides, tuple[ReviewComment, ...]]:
    with closing(Client(parse_address(name), checkpoint)) as client:
        pull = read_pull(client)
        sides = _local_sides(client, pull, working) or _Download(client, pull, working).sides()
        comments = read_comments(client)
    sides.judge = "base"
    if any(comment.resolved is None for comment in comments):
        cause = "GitHub did not say" if client.address.token else "it takes a token to learn"
        sides.limits.append(Gap(".", f"{cause} which review comments are resolved"))
    return sides, comments


def _source(client: Client, pull: Pull, base: str) -> Source:
    return Source("pr", str(client.address), pull.title, base, pull.head.sha)


def _local_sides(client: Client, pull: Pull, working: WorkingTree) -> Sides | None:
    """Whatever keeps git from answering, GitHub has the same files."""
    with suppress(SergeantError):
        repository, tip, head = open_repository(working.root), pull.base.sha, pull.head.sha
        if repository and repository.commit(head) == head:
            known = repository.commit(tip) == tip and not repository.shallow
            base = repository.merge_base(tip, head) if known else merge_base(client, pull)
            # A base that holds the head, as after a merge, would make the change look empty.
            if base and base != head and repository.commit(base) == base:
                return commit_sides(repository, working, _source(client, pull, base), base, head)
    return None


class _Download:
    """Unchanged files are the same on both sides, so each is fetched once, at the head."""

    def __init__(self, client: Client, pull: Pull, working: WorkingTree) -> None:
        self.client, self.working = client, working
        self.head, self.base = pull.head.sha, merge_base(client, pull)
        self.files = changed_files(client, pull)
        self.result = Sides(_source(client, pull, self.base), {}, {})
        listing = list_commit(client, self.head)
        self.whole = not listing.truncated
        self.listed = {item.path: item for item in listing.tree if is_inside_project(item.path)}
        self.at_hand: dict[str, Content] = {}

    def sides(self) -> Sides:
        wanted = [
            path
            for path, item in self.listed.items()
            if kind_of_mode(item.mode) == "text"
            and item.size <= limits.MAX_FILE_BYTES
            and not _is_binary(path)
        ]
        self._gather(wanted)
        for file in self.files:
            self._add_changed(file)
        changed = {file.path for file in self.files}
        self._add_unchanged([path for path in wanted if path not in changed])
        if not self.whole:
            self._add_root_settings(changed)
            reason = "GitHub did not list every file, so flows through some were not followed"
            self.result.limits.append(Gap(".", reason))
        return self.result

    def _gather(self, paths: list[str]) -> None:
        """Takes what the disk has already, and the rest in one archive if it is much."""
        for path in self.working.listing.versions.keys() & paths:
            content = self.working.read(path)
            if content and not content.unread and has_id(content.saved, self.listed[path].sha):
                self.at_hand[path] = content
        missing = {path: self.listed[path].sha for path in paths if path not in self.at_hand}
        size = sum(item.size for item in self.listed.values())
        if len(missing) > limits.MAX_SINGLE_DOWNLOADS and size <= limits.MAX_DOWNLOAD_BYTES:
            archived = download_archive(self.client, self.head, missing)
            self.at_hand |= {path: Content(saved) for path, saved in archived.items()}

    def _at_head(self, path: str) -> Content:
        return self.at_hand.get(path) or self._downloaded(self.head, path)

    def _downloaded(self, commit: str, path: str) -> Content:
        return fetched(download_file(self.client, commit, path), commit)

    def _add_changed(self, file: FilePatch) -> None:
        sides, item = self.result, self.listed.get(file.path)
        kind = kind_of_mode(item.mode) if item and file.status != "deleted" else file.kind
        if kind in ("symlink", "submodule") or _is_binary(file.path):
            sides.stated.append(stated(replace(file, kind="binary" if kind == "text" else kind)))
            return
        sides.touched.add(file.path)
        new = Content(b"")
        if file.status != "deleted":
            new = sides.after[file.path] = self._at_head(file.path)
        if file.status in ("added", "copied"):
            return
        old_path = file.previous_path or file.path
        if file.previous_path:
            sides.renames[file.path] = old_path
        # Undoing the hunks saves a request, of which GitHub allows 60 an hour without a token.
        undone = apply(patch_lines(new.text), [file.hunks], reverse=True)
        if file.hunks and not new.unread and undone and undone.exact:
            sides.before[old_path] = Content(joined(undone.lines).data)
        else:
            sides.before[old_path] = self._downloaded(self.base, old_path)

    def _add_unchanged(self, paths: list[str]) -> None:
        sides = self.result
        budget = (
            limits.MAX_CONTEXT_DOWNLOADS
            if self.client.address.token
            else (limits.MAX_SINGLE_DOWNLOADS)
        )
        for path in paths:
            if path in self.at_hand or _sets_the_standard(path):
                sides.before[path] = sides.after[path] = self._at_head(path)
        missing = [path for path in paths if path not in sides.after]
        names = dict.fromkeys(missing, Content(b""))
        rules = Admission({**names, **sides.before}, self.working.listing, like_disk=False)
        ranked = self._ranked([path for path in missing if not rules.leaves_out(path)])
        for path in ranked[:budget]:
            sides.before[path] = sides.after[path] = self._at_head(path)
        sides.limits += _left_out(ranked[budget:])

    def _ranked(self, paths: list[str]) -> list[str]:
        """Source first: what changed files name, then their neighbours, the likeliest callers."""
        changed = [self.result.after.get(file.path) for file in self.files]
        words = {word for item in changed if item for word in re.findall(r"[\w-]+", str(item.text))}
        folders = {dirname(file.path) for file in self.files}

        def rank(path: str) -> tuple[bool, bool, int, str]:
            stem = basename(path).partition(".")[0]
            name = basename(dirname(path)) if stem in ("__init__", "index") else stem
            nearness = max((len(commonpath((path, folder))) for folder in folders), default=0)
            return not kinds.is_source(path), name not in words, -nearness, path

        return sorted(paths, key=rank)

    def _add_root_settings(self, changed: set[str]) -> None:
        for path in {*SETTINGS_FILES} - changed - self.result.before.keys():
            try:
                self.result.before[path] = self.result.after[path] = self._at_head(path)
            except Refused as refusal:
                if refusal.status != 404:
                    raise


def _is_binary(path: str) -> bool:
    return kinds.kind_of_file(basename(path)) == kinds.BINARY


def _sets_the_standard(path: str) -> bool:
    """Settings, exclusions and Sergeant's own files, without which the verdict could be wrong."""
    return steers(path) or path.startswith((".sergeant", "sergeant-", "sergeant."))


def _left_out(paths: list[str]) -> list[Gap]:
    if len(paths) <= limits.MAX_SINGLE_DOWNLOADS:
        return [Gap(path, _NOT_DOWNLOADED) for path in sorted(paths)]
    counts = Counter("".join(path.partition("/")[:2]) for path in paths)
    return [
        Gap(top, f"{_NOT_DOWNLOADED} (files: {count})" if top.endswith("/") else _NOT_DOWNLOADED)
        for top, count in sorted(counts.items())
    ]
