"""Finds the files in a patch. unidiff misreads real headers, so it is given only the hunks."""

import re
from dataclasses import dataclass, field
from typing import Literal

from sergeant_lsp.core.change import FileKind, Hunk, Status
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.git.objects import EMPTY_BLOBS, kind_of_mode
from sergeant_lsp.workspace.patches import paths
from sergeant_lsp.workspace.patches.hunks import read_hunk

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_GIT_HEADER = re.compile(r"diff --(git|cc|combined) (.+)")
_GIT_DETAIL = re.compile(
    r"(old mode|new mode|mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)"
    r"|(?:dis)?similarity index|index) (.+)"
)
_INDEX = re.compile(r"([0-9a-f,]+)\.\.([0-9a-f]+)(?: (\d+))?")
_BINARY = re.compile(r"Binary files (.+) and (.+) differ|Binary file (.+) has changed")
_SUBMODULE = re.compile(r"Submodule (.+) [0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}(?: \(.+\))?:?")
_ONLY_IN = re.compile(r"Only in (.+?): (.+)")
_FILE_COUNT = re.compile(r" (\d{1,9}) files? changed(,.*)?")
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) ")


@dataclass
class FilePatch:
    path: str
    status: Status | Literal["copied"] = "modified"
    previous_path: str | None = None
    kind: FileKind = "text"
    hunks: list[Hunk] = field(default_factory=list)
    old_id: str = ""
    new_id: str = ""
    """Git's abbreviated names for the two contents, if the patch gives them."""


@dataclass
class Patch:
    files: list[FilePatch] = field(default_factory=list)
    """In the patch's order. A series of commits may name a file more than once."""
    unshown: list[str] = field(default_factory=list)
    """Files that `diff -r` found on one side only, and did not print."""
    title: str | None = None
    ends_mid_line: bool = False
    """It was cut there, or only lost its last line end, as in a shell's `$(git diff)`."""


def read_patch(saved: bytes) -> Patch:
    """Raises SergeantError for anything but a whole patch or empty input."""
    text = decode(saved)
    lines = _lines(text)
    patch = Patch(ends_mid_line=not text.endswith(("\n", "\r")))
    index = promised = 0
    after_message = False
    while index < len(lines):
        line = lines[index].rstrip()
        if _GIT_HEADER.match(line) or _has_labels(lines, index):
            file, index = _read_file(lines, index)
            patch.files.append(file)
            after_message = False
            continue
        if line.startswith(("@@ -", "@@@ -")):
            raise SergeantError(f"The patch is damaged at line {index + 1}: a hunk has no file.")
        if binary := _BINARY.fullmatch(line):
            name = binary[3] or paths.without_prefix(*map(paths.label_name, binary.group(1, 2)))
            patch.files.append(FilePatch(paths.inside_project(name), kind="binary"))
        elif submodule := _SUBMODULE.fullmatch(line):
            patch.files.append(FilePatch(paths.inside_project(submodule[1]), kind="submodule"))
        elif only := _ONLY_IN.fullmatch(line):
            patch.unshown.append(f"{only[1].rstrip('/')}/{only[2]}")
        elif after_message and (count := _FILE_COUNT.fullmatch(line)):
            promised += int(count[1])
        elif line.startswith("Subject: ") and patch.title is None:
            patch.title = re.sub(r"^Subject: (\[.*?\] *)?", "", line)
        after_message = after_message or line == "---"
        index += 1
    if len(patch.files) < promised or (patch.files and _ends_in_header(lines)):
        raise SergeantError("The patch is cut short: it announces a file that it does not show.")
    if not patch.files and not patch.unshown and any(map(str.strip, lines)):
        raise SergeantError(f"The input is not a patch: {_what_it_is(lines)}.")
    return patch


def read_hunks(text: str) -> list[Hunk]:
    """One file's hunks, with no header."""
    return _hunks_from(_lines(text), 0)[0]


def _hunks_from(lines: list[str], index: int) -> tuple[list[Hunk], int]:
    hunks: list[Hunk] = []
    while index < len(lines) and lines[index].startswith("@@"):
        hunk, index = read_hunk(lines, index, hunks)
        hunks.append(hunk)
    return hunks, index


def _lines(text: str) -> list[str]:
    """Form feeds, U+2028 and a stray \\r are content, which str.splitlines would split at."""
    if text.startswith("\x1b[") or "\n\x1b[" in text:
        text = _COLOUR.sub("", text)
    end = "\n" if "\n" in text else "\r"
    return [line.rstrip("\r") for line in text.removesuffix(end).split(end)]


def _has_labels(lines: list[str], index: int) -> bool:
    pair = lines[index : index + 2]
    return len(pair) == 2 and pair[0].startswith("--- ") and pair[1].startswith("+++ ")


def _ends_in_header(lines: list[str]) -> bool:
    last = lines[-1]
    return last.startswith(("diff ", "Index: ", "=====")) or (
        last.startswith("--- ") and not lines[-2].startswith(("@@", " ", "-", "+"))
    )


def _what_it_is(lines: list[str]) -> str:
    if next(line for line in lines if line.strip()).lstrip().startswith("<"):
        return "it looks like a web page"
    if any(re.fullmatch(r"\*{15}.*|\d+(,\d+)?[acd]\d+(,\d+)?", line) for line in lines):
        return "it is not in the unified format, which `diff -u` writes"
    return "it has no `diff --git` line and no `---` and `+++` lines"


def _read_file(lines: list[str], index: int) -> tuple[FilePatch, int]:
    start = index
    name: str | None = None
    details: dict[str, str] = {}
    if header := _GIT_HEADER.match(lines[index].rstrip()):
        name = paths.git_header_name(header[2]) if header[1] == "git" else paths.unquote(header[2])
        index += 1
        while index < len(lines) and (detail := _GIT_DETAIL.match(lines[index].rstrip())):
            details[detail[1]] = detail[2]
            index += 1
    file = _described(details)
    labels = [line[4:] for line in lines[index : index + 2]] if _has_labels(lines, index) else []
    index += len(labels)
    file.hunks, index = _hunks_from(lines, index)
    following = lines[index] if index < len(lines) else ""
    if header and not labels and following.startswith(("Binary files ", "GIT binary patch")):
        file.kind = "binary"
        index += 1
    elif not file.hunks and not _needs_no_hunks(file, details, labels, lines[index : index + 2]):
        fault = "damaged" if following else "cut short"
        raise SergeantError(f"The patch is {fault}: the file at line {start + 1} has no hunks.")
    if labels:
        old, new = map(paths.label_name, labels)
        name = name or paths.without_prefix(old, new)
        # `diff -N` dates a missing file at the epoch.
        if not old or (_EPOCH.search(labels[0]) and _is_empty(file, "old")):
            file.status = "added"
        elif not new or (_EPOCH.search(labels[1]) and _is_empty(file, "new")):
            file.status = "deleted"
    if not (file.path or name):
        raise SergeantError(f"The patch is damaged at line {start + 1}: it names no file.")
    file.path = paths.inside_project(file.path or name or "")
    return file, index


def _described(details: dict[str, str]) -> FilePatch:
    """What git's extended header says."""
    file = FilePatch("")
    mode = details.get("new file mode") or details.get("deleted file mode")
    if mode:
        file.status = "added" if "new file mode" in details else "deleted"
    for verb in ("rename", "copy"):
        if f"{verb} from" in details and f"{verb} to" in details:
            file.status = "renamed" if verb == "rename" else "copied"
            file.previous_path = paths.inside_project(paths.unquote(details[f"{verb} from"]))
            file.path = paths.unquote(details[f"{verb} to"])
    if ids := _INDEX.match(details.get("index", "")):
        file.old_id, file.new_id, mode = ids[1], ids[2], mode or ids[3]
    file.kind = kind_of_mode(mode or details.get("new mode", ""))
    return file


def _is_empty(file: FilePatch, side: Literal["old", "new"]) -> bool:
    return all(
        (hunk.old_start if side == "old" else hunk.new_start) == 0
        and (hunk.old_lines if side == "old" else hunk.new_lines) == 0
        for hunk in file.hunks
    )


def _needs_no_hunks(
    file: FilePatch, details: dict[str, str], labels: list[str], following: list[str]
) -> bool:
    if labels:
        return any(line.startswith("Property changes on: ") for line in following)
    if following and _GIT_HEADER.match(following[0]):
        return bool(details)
    if file.status in ("added", "deleted"):
        content = file.new_id if file.status == "added" else file.old_id
        return bool(content) and any(empty.startswith(content) for empty in EMPTY_BLOBS)
    if file.previous_path:
        return details.get("similarity index", "100%") == "100%" and not file.new_id
    return "new mode" in details and not file.new_id
