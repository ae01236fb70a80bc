"""The sides of a patch: applied to the project in memory, found applied, or only its hunks."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from sergeant_lsp.core.change import ChangedFile, Source
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import Gap
from sergeant_lsp.workspace import kinds
from sergeant_lsp.workspace.changes.sides import NOT_TEXT, Content, Side, Sides, WorkingTree
from sergeant_lsp.workspace.exclusions import IGNORED
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.objects import has_id
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.patches.applying import Applied, apply, fragments, joined, patch_lines
from sergeant_lsp.workspace.patches.reading import FilePatch, read_patch
from sergeant_lsp.workspace.patches.surroundings import surrounded
from sergeant_lsp.workspace.roots import is_repository

_History = list[FilePatch]
"""The patches to one file, oldest first."""
_Versions = tuple[list[str], list[str]]


def patch_sides(saved: bytes, working: WorkingTree) -> Sides:
    patch = read_patch(saved)
    if patch.ends_mid_line and patch.files and _is_cut(patch.files[-1], working):
        raise SergeantError(f"The patch is cut short, in its last line for {patch.files[-1].path}.")
    source = Source("diff", "patch", patch.title)
    sides = _sides(source, patch.files, working)
    if sides.fragments and (moved := _without_top_folder(patch.files, working)):
        other = _sides(source, moved, working)
        sides = sides if other.fragments else other
    reason = "the patch names it and does not show it; `diff -N` would"
    sides.limits += (Gap(path, reason) for path in patch.unshown)
    return sides


def _is_cut(file: FilePatch, working: WorkingTree) -> bool:
    """Whether the project has one content that git names, and the hunks miss the other."""
    held = _saved(file.path, working) if file.hunks else None
    if held is None or not held.saved.isascii():
        return False
    lines = patch_lines(held.text)
    if has_id(held.saved, file.new_id):
        return apply(lines, [file.hunks], reverse=True) is None
    if not has_id(held.saved, file.old_id) or file.status != "modified":
        return False
    if (applied := apply(lines, [file.hunks])) is None:
        return True
    # A patch's lines are read without their ends.
    result = joined(applied.lines).data
    forms = (result, result[:-1], result.replace(b"\n", b"\r\n"))
    return result.isascii() and not any(has_id(form, file.new_id) for form in forms)


def stated(file: FilePatch) -> ChangedFile:
    """A change to something that has no lines to review."""
    status = "added" if file.status == "copied" else file.status
    previous = file.previous_path if status == "renamed" else None
    return ChangedFile(file.path, status, previous, file.kind, skipped=NOT_TEXT[file.kind])


def _sides(source: Source, files: list[FilePatch], working: WorkingTree) -> Sides:
    listing = working.listing
    project: Side = dict.fromkeys((*listing.versions, *listing.unlisted_settings))
    sides = Sides(source, project, dict(project))
    sides.stated = [stated(file) for file in files if file.kind != "text"]
    sides.limits += (
        Gap(file.path, "the patch shows it as binary, so its changes were not reviewed")
        for file in files
        if file.kind == "binary" and kinds.is_source(file.path)
    )
    old: Side = {}
    new: Side = {}
    for history in _histories([file for file in files if file.kind == "text"]):
        first, last = history[0], history[-1]
        old_path = (
            None if first.status in ("added", "copied") else first.previous_path or first.path
        )
        new_path = None if last.status == "deleted" else last.path
        versions = _whole_versions(history, working)
        if not versions:
            versions = fragments([file.hunks for file in history])
            alone = len(history) == 1 and first.status != "copied"
            if alone:
                versions = (
                    surrounded(last.path, versions[0], first.hunks, new=False),
                    surrounded(last.path, versions[1], first.hunks, new=True),
                )
            sides.fragments[last.path] = tuple(first.hunks) if alone else None
            reason = "the patch does not apply to this file, so only its hunks were reviewed"
            sides.limits.append(Gap(last.path, reason))
        for path in (old_path, last.path):
            sides.before.pop(path or "", None)
            sides.after.pop(path or "", None)
        for side, path, lines in zip((old, new), (old_path, new_path), versions, strict=True):
            if path:
                side[path] = Content(joined(lines).data)
                sides.touched.add(path)
        if old_path and new_path and old_path != new_path:
            sides.renames[new_path] = old_path
    sides.before |= old
    sides.after |= new
    return sides


def _histories(files: list[FilePatch]) -> list[_History]:
    histories: list[_History] = []
    latest: dict[str, _History] = {}
    for file in reversed(files) if _is_newest_first(files) else files:
        continued = None if file.status == "copied" else file.previous_path or file.path
        history = latest.pop(continued or "", [])
        if not history:
            histories.append(history)
        history.append(file)
        latest[file.path] = history
    return histories


def _is_newest_first(files: list[FilePatch]) -> bool:
    """As `git log -p` prints them."""
    by_path = sorted((file for file in files if file.old_id), key=lambda file: file.path)
    return any(
        one.path == other.path and one.old_id == other.new_id and one.new_id != other.old_id
        for one, other in pairwise(by_path)
    )


def _whole_versions(history: _History, working: WorkingTree) -> _Versions | None:
    """The file before and after, if the project has either or the patch shows all of it."""
    first, last = history[0], history[-1]
    series = [file.hunks for file in history]
    nothing = Content(b"")
    old = nothing if first.status == "added" else _saved(first.previous_path or first.path, working)
    new = nothing if last.status == "deleted" else _saved(last.path, working)
    fits: list[tuple[tuple[bool, bool, int], _Versions]] = []
    if old and (applied := apply(lines := patch_lines(old.text), series)):
        leftover = last.status == "deleted" and applied.lines and last.hunks
        if not leftover:
            fits.append((_merit(old, first.old_id, applied), (lines, applied.lines)))
    if new and (undone := apply(lines := patch_lines(new.text), series, reverse=True)):
        leftover = first.status == "added" and undone.lines
        if not leftover and (last.hunks or not fits):
            fits.append((_merit(new, last.new_id, undone), (undone.lines, lines)))
    # A hunk that only adds or only removes lines can fit both ways.
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def _merit(content: Content, name: str, applied: Applied) -> tuple[bool, bool, int]:
    return has_id(content.saved, name), applied.exact, applied.matched


def _saved(path: str, working: WorkingTree) -> Content | None:
    """A patch cannot pull an ignored file, such as `.env`, into a review by renaming it."""
    content = working.read(path)
    if not content or content.unread or content.kind != "text":
        return None
    if path in working.listing.versions or why_unlisted(working.root, path) != IGNORED:
        return content
    with suppress(SergeantError):
        if is_repository(working.root) and Git(working.root).fields("ls-files", "--", path):
            return content
    return None


def _without_top_folder(files: list[FilePatch], working: WorkingTree) -> list[FilePatch]:
    """`diff -r old new` starts each path with a folder that the project does not have."""
    tops = {file.path.partition("/")[0] for file in files}
    if any("/" not in file.path or file.previous_path for file in files) or len(tops) > 2:
        return []
    if any(path.partition("/")[0] in tops for path in working.listing.versions):
        return []
    return [replace(file, path=file.path.partition("/")[2]) for file in files]
