"""What a change took out of the product's code, told from its hunks without parsing."""

import re
from collections.abc import Iterable

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.rules.comparing import Comparison

WORD = re.compile(r"[^\W\d]\w*")
DECISION = re.compile(r"\s*(?:\} *)?(?:if|elif|else|case|for|while|raise|throw)\b")

_COMMENT = re.compile(r"(?m)^[ \t]*(?:/\*|\*[ /]|\*$).*|(?:^|[ \t])(?:#(?!\w)|//).*")


def without_comments(code: str) -> str:
    return _COMMENT.sub("", code)


def words_in(lines: Iterable[str]) -> set[str]:
    return set(WORD.findall(without_comments("\n".join(lines))))


def vanished_words(change: Comparison, file: ChangedFile) -> set[str]:
    """The words of its removed lines that the file no longer has."""
    words = words_in(line.content for line in file.removed)
    words -= words_in(line.content for line in file.added) if words else set()
    text = change.after.program.text(file.path) if words and file.new_path else None
    return words - words_in([str(text)]) if text else words
