"""The file names in a patch's headers."""

import codecs
import re

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import decode

_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"')
_ROOTED = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_TIMESTAMP = re.compile(r"\t.*| \d{4}-\d\d-\d\d \d\d:\d\d:\d\d[ .\d+-]*$")
# Git's own prefixes: a/ and b/, the mnemonic ones, and those of --no-index.
_GIT_PREFIX = re.compile(r"^[abciow12]/")


def unquote(name: str) -> str:
    """Undoes git's C-style quoting."""
    quoted = _QUOTED.fullmatch(name)
    if not quoted:
        return name
    return decode(codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1"))


def label_name(label: str) -> str | None:
    """The name on a `---` or `+++` line; None if it says that there is no file."""
    name = _TIMESTAMP.sub("", label)
    # A terminal pads copied lines with spaces. Git ends a name that really has some with a tab.
    name = unquote(name if "\t" in label else name.rstrip(" "))
    return None if name == "/dev/null" or "\t(nonexistent)" in label else name


def git_header_name(names: str) -> str | None:
    """The one file that `diff --git NAMES` names twice. Names may hold unquoted spaces."""
    for space in re.finditer(" ", names):
        old, new = unquote(names[: space.start()]), unquote(names[space.end() :])
        if old == new:
            return new
        if "/" in old and old.partition("/")[2] == new.partition("/")[2]:
            return new.partition("/")[2]
    return None


def without_prefix(old: str | None, new: str | None) -> str:
    """The file's name, from labels that may be `a/name` and `b/name`."""
    name = new or old or ""
    prefixed = old != new and all(_GIT_PREFIX.match(side) for side in (old, new) if side)
    return name[2:] if prefixed else name


def is_inside_project(path: str) -> bool:
    """On any system, and outside git's own folder."""
    steps = set(re.split(r"[/\\]", path.lower()))
    leaves = "\0" in path or _ROOTED.match(path) or steps & {"..", ".git"}
    return not leaves and bool(steps - {"", "."})


def inside_project(path: str) -> str:
    """The path in its plain form. Raises SergeantError for one that leaves the project."""
    if not is_inside_project(path):
        raise SergeantError(f"The change names a path outside the project: {path!r}")
    return "/".join(step for step in path.split("/") if step not in ("", "."))
