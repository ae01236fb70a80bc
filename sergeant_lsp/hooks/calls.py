"""An agent's call of an editing tool, as a hook receives it, and what the call does to a file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.operations.edited_file import EditedFile, plain

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool


class Call(NamedTuple):
    file: EditedFile
    session: str
    id: str
    content: str | None
    """The whole of the new text, where the tool gives that."""
    replacements: list[Replacement]
    response: Mapping[str, object]

    @property
    def is_opaque(self) -> bool:
        return self.content is None and not self.replacements

    def applied_to(self, text: str | None) -> str:
        """Raises SergeantError where the tool itself would refuse."""
        if self.content is not None:
            return self.content
        for replacement in self.replacements:
            text = _replaced(text, replacement)
        return text or ""

    def undone_in(self, text: str) -> str | None:
        """The text before, if the replacements alone tell it."""
        for old, new, _ in reversed(self.replacements):
            if not old or not new or text.count(new) != 1:
                return None
            text = text.replace(new, old)
        return text if self.replacements else None


def read_call(saved: bytes) -> Call:
    """Raises SergeantError, which never quotes the input."""
    try:
        event = json.loads(decode(saved))
    except (ValueError, RecursionError):
        raise SergeantError("its input is not JSON") from None
    given = event.get("tool_input") if isinstance(event, dict) else None
    if not isinstance(given, dict):
        raise SergeantError("its input has no `tool_input` object")
    tool = event.get("tool_name")
    if tool not in _EDITING_TOOLS:
        raise SergeantError(f"`tool_name` is not one of {', '.join(_EDITING_TOOLS)}")
    name = _string(given, "notebook_path" if tool == "NotebookEdit" else "file_path")
    if not name or "\0" in name:
        raise SergeantError("its input names no file")
    cwd = _optional(event, "cwd") or Path.cwd()
    folders = [Path(it) for it in (os.environ.get("CLAUDE_PROJECT_DIR"), cwd) if it]
    edits = [given] if tool == "Edit" else given.get("edits") if tool == "MultiEdit" else []
    if not isinstance(edits, list) or (tool == "MultiEdit" and not edits):
        raise SergeantError("its input has no list of `edits`")
    response = event.get("tool_response")
    return Call(
        EditedFile.at(Path(cwd, Path(name).expanduser()), folders),
        _optional(event, "session_id"),
        _optional(event, "tool_use_id"),
        text_in(given, "content") if tool == "Write" else None,
        [_replacement(edit) for edit in edits],
        response if isinstance(response, dict) else {},
    )


def text_in(given: Mapping[str, object], key: str) -> str:
    return plain(str(Text.of(_string(given, key))))


def _string(given: Mapping[str, object], key: str) -> str:
    if isinstance(value := given.get(key), str):
        return value
    raise SergeantError(f"its input has no text in `{key}`")


def _optional(given: Mapping[str, object], key: str) -> str:
    return value if isinstance(value := given.get(key), str) else ""


def _replacement(edit: object) -> Replacement:
    given = edit if isinstance(edit, dict) else {}
    everywhere = given.get("replace_all") in (True, "true")
    return Replacement(text_in(given, "old_string"), text_in(given, "new_string"), everywhere)


def _replaced(text: str | None, replacement: Replacement) -> str:
    old, new, everywhere = replacement
    if not old:
        if text and text.strip():
            raise SergeantError("`old_string` is empty, and the file is not")
        return new
    if text is None:
        raise SergeantError("the file does not exist")
    # The tool takes a straight quotation mark for a curly one.
    if old not in text and (at := text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))) >= 0:
        old = text[at : at + len(old)]
    count = text.count(old)
    if count == 0 or (count > 1 and not everywhere):
        raise SergeantError(f"`old_string` is in the file {count} times")
    return text.replace(old, new)
