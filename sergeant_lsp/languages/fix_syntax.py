"""What every language's fixes need: finding a place in the syntax tree, and naming a variable."""

import re
from collections.abc import Iterator
from itertools import count

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.parsing import parse
from sergeant_lsp.languages.registry import language_for

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")
# The shell sets this one to the working folder.
_TAKEN = {"PWD": "PASSWORD"}


def code(node: Syntax | None) -> str:
    return (node.text or b"").decode() if node else ""


def replacing(node: Syntax, text: str) -> Edit:
    return Edit(node.start_byte, node.end_byte, text)


def ancestors(node: Syntax | None) -> Iterator[Syntax]:
    """The node itself, and each around it."""
    while node is not None:
        yield node
        node = node.parent


def descendants(node: Syntax) -> Iterator[Syntax]:
    """The node itself, and each inside it, in the order of the text."""
    stack = [node]
    while stack:
        yield (found := stack.pop())
        stack += reversed(found.named_children)


def around(site: FixSite, *kinds: str) -> Syntax | None:
    """The innermost node of one of these kinds that holds the site, if it parses."""
    language = language_for(site.path)
    assert language, site.path
    root = parse(language, site.path, site.text).tree.root_node
    inner = root.descendant_for_byte_range(site.start, site.end)
    found = next((node for node in ancestors(inner) if node.type in kinds), None)
    return None if found is None or found.has_error else found


def environment_name(target: str, site: FixSite) -> str | None:
    """After the last word of what a secret is assigned to, and unlike any that the file quotes."""
    words = re.findall(r"[A-Za-z_][\w-]*", target, re.ASCII)
    stem = _WORD_START.sub("_", words[-1]).strip("_").upper() if words else ""
    stem = _TAKEN.get(stem, stem)
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    taken = re.findall(r"""(?i)env\w*(?:\.get)?[(\[.]["']?(\w+)""", str(site.text))
    return next(name for name in names if name not in taken) if stem else None
