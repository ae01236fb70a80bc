"""A case's labels: comments at the ends of lines, which the reviewer never sees.

expect: KIND [SEVERITY] [+LINES][, ...]   a finding starts here; KIND is RULE or OFFICER:TAG
expect-clean[: [KIND] [+LINES][, ...]]    none does; KIND may also be an officer
known-miss: ...                           as `expect`, and today's rules do not find it
known-false-alarm: ...                    as `expect-clean`, and today's rules do flag it
"""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from sergeant_lsp.core.findings import OFFICERS, SEVERITIES
from sergeant_lsp.harness.matching import Expectation
from sergeant_lsp.rules.catalogue import RULES

_LABEL = re.compile(
    r"(?:#|//|\{?/\*|<!--|\{#|<%#)[ \t]*"
    r"(?:(expect|expect-clean|known-miss|known-false-alarm)[ \t]*:(.*?)|(expect-clean))"
    r"\s*(?:\*/\}?|-->|#\}|%>)?\s*$",
    re.IGNORECASE,
)
_CLEAN = ("expect-clean", "known-false-alarm")
_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_MORE_LINES = re.compile(r"\+[0-9]{1,6}")


class Label(Expectation, frozen=True):
    kind: str = "expect"

    @property
    def is_clean(self) -> bool:
        return self.kind in _CLEAN


def split_labels(line: str, path: str, number: int) -> tuple[str, list[Label]]:
    """The line without its label, and what that said. Raises ValueError."""
    found = _LABEL.search(line)
    if found is None:
        return line, []
    code, kind = line[: found.start()].rstrip(), (found[1] or found[3]).lower()
    if not code:
        raise ValueError("a label goes at the end of the line that it is about")
    items = (found[2] or "").lower().split(",")
    return code, [
        Label(path, number, kind=kind, **_fields(item.split(), number, kind in _CLEAN))
        for item in items
    ]


def _fields(words: list[str], number: int, is_clean: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if words and not words[0].startswith("+"):
        fields = _kind(words.pop(0))
    elif not is_clean:
        raise ValueError("the label names no rule, and no OFFICER:TAG")
    for word in words:
        if word in SEVERITIES and "severity" not in fields:
            fields["severity"] = word
        elif _MORE_LINES.fullmatch(word) and "end_line" not in fields:
            fields["end_line"] = number + int(word)
        else:
            raise ValueError(
                f"unexpected {word!r} in the label; after the kind may come one severity "
                f"({', '.join(SEVERITIES)}) and one count of further lines, such as +2"
            )
    return fields


def _kind(word: str) -> dict[str, str]:
    name, colon, tag = word.partition(":")
    if colon and name not in OFFICERS:
        raise ValueError(f"unknown officer {name!r}; choose from {', '.join(OFFICERS)}")
    if not _NAME.fullmatch(tag if colon else name):
        raise ValueError(f"{word!r} is neither a rule nor OFFICER:TAG, as in bugs:off-by-one")
    if colon:
        return {"officer": name, "tag": tag}
    return {"officer": name} if name in OFFICERS else {"rule": name}


def check_rule(label: Label, own_rules: Collection[str]) -> str | None:
    """What is wrong with the rule that it names. A misspelt one would be a miss for ever."""
    if label.rule is None or label.rule in RULES or label.rule in own_rules:
        return None
    close = get_close_matches(label.rule, [*RULES, *own_rules], 1)
    advice = f"did you mean {close[0]}?" if close else f"write it as OFFICER:{label.rule}"
    return f"unknown rule {label.rule!r}; {advice}"
