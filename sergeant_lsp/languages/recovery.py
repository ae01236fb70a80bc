"""Keeping a syntax error from costing more than its own line.

An open bracket or quote can make the parser give up on many lines, or fold later functions into
the broken one. Blanking the line at fault, with every offset kept, gets those back.
"""

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node as Syntax
from tree_sitter import Parser, Tree

from sergeant_lsp.core import limits
from sergeant_lsp.languages.reparsing import reparse

Span = tuple[int, int]

_STRING = re.compile(rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`""")
_STATEMENT_END = re.compile(rb"\);?(?= +\S)")
_QUOTE = re.compile(rb"[\"'`]")
_PYTHON_TOKEN = re.compile(
    rb""""{3}(?:[^\\]|\\.)*?"{3}|'{3}(?:[^\\]|\\.)*?'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
    rb"|#[^\n]*|\\\r?\n|[(\[{}\])]|\n[ \t]*",
    re.DOTALL,
)
_UNFINISHED = re.compile(rb"[-+*/%=.&|<!?]$|^(?:if|elif|for|while|with|def|class|except)\b")


def errors(root: Syntax) -> list[Syntax]:
    """The outermost nodes that are errors, and the nodes that lack a token."""
    found, stack = [], [root] if root.has_error else []
    while stack:
        node = stack.pop()
        broken = [] if node.is_error else [child for child in node.children if child.has_error]
        if broken and not any(child.is_missing for child in broken):
            stack += broken
        else:
            found.append(node)
    return sorted(found, key=lambda node: node.start_byte)


def _rows(node: Syntax) -> range:
    """The lines that an error may have spoiled: it can tie its neighbours into one statement."""
    first, last = node.start_point.row, node.end_point.row
    before, after = node.prev_sibling, node.next_sibling
    parent = node.parent
    if parent is not None and parent.parent is not None and "block" not in parent.type:
        first = min(first, before.end_point.row if before else first)
        last = max(last, after.start_point.row if after else last)
    return range(first, last + 1)


def _damage(found: list[Syntax]) -> int:
    return len({row for node in found for row in _rows(node)})


def _code(line: bytes) -> bytes:
    return _STRING.sub(b"s", line).partition(b"#")[0].partition(b"//")[0].strip()


def _opened(line: bytes) -> int:
    code = _code(line)
    return sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))


def _opens_block(line: bytes) -> bool:
    code = _code(line)
    return code.endswith((b":", b"{")) and not _QUOTE.search(code) and _opened(line) < 3


def _looks_unfinished(line: bytes) -> bool:
    code = _code(line)
    if _QUOTE.search(code):
        return not code.startswith((b'"""', b's"', b"*", b"/*"))
    if code.endswith((b":", b"{", b"(", b"[", b",", b";")) or code.startswith((b"*", b"/*")):
        return False
    return bool(_UNFINISHED.search(code)) or _opened(line) > 0


def _first_loose_rows(error: Syntax) -> Iterator[int]:
    """An error holds the whole statements before the fault, and then bare tokens."""
    for child in error.children:
        if child.has_error:
            for inner in errors(child)[:1]:
                yield from _first_loose_rows(inner) if inner != error else ()
                yield inner.end_point.row
        if not child.is_named:
            yield child.start_point.row


def _suspects(lines: list[bytes], error: Syntax) -> list[int]:
    """The lines that may be at fault, the likeliest first."""
    rows, half = _rows(error), limits.MAX_REPAIR_TRIES // 2
    loose = [*dict.fromkeys(islice(_first_loose_rows(error), 16 * half))]
    loose = [row for row in loose if not _opens_block(lines[row])][:half]
    near = [*loose, rows[-1], rows[0], *(row - 1 for row in (*loose, rows[0]) if row)]
    near = [row for row in dict.fromkeys(near) if row < len(lines) and lines[row].strip()]
    elsewhere = (row for row in rows if row < len(lines) and _looks_unfinished(lines[row]))
    likely = [row for row in near if _looks_unfinished(lines[row])]
    return [*dict.fromkeys([*likely, *near[:half], *islice(elsewhere, half)])]


def _repairs(lines: list[bytes], row: int) -> Iterator[tuple[int, list[bytes]]]:
    """Each is a first row, and what to put in place of the lines from there."""
    line = lines[row]
    code = line.rstrip()
    blank, end = b" " * len(code), line[len(code) :]
    indent = len(code) - len(code.lstrip())
    if code.lstrip().startswith((b")", b"]", b"}")):
        # It closes something, so it keeps that, and maybe what would open a block.
        kept = code[: indent + 1]
        for opener in (b"", b":", b"{"):
            if len(kept + opener) <= len(code):
                yield row, [(kept + opener).ljust(len(code)) + end]
    for closer in reversed([*_STATEMENT_END.finditer(code)][:4]):
        if not _opened(code[: closer.end()]):
            yield row, [code[: closer.end()].ljust(len(code)) + end]
    yield row, [blank + end]
    following = next((later for later in lines[row + 1 : row + 9] if later.strip()), b"")
    if len(following) - len(following.lstrip()) > indent:
        # What is indented below is its block, or the rest of its statement.
        yield row, [blank[1:] + b"{" + end]
        for last in range(row + 1, min(len(lines), row + limits.MAX_REPAIR_LINES)):
            if lines[last][: indent + 1].strip():
                last += lines[last].lstrip().startswith((b")", b"]", b"}"))
                yield row, [b" " * len(gone) for gone in lines[row:last]]
                break


def _joined(source: bytes) -> bytes:
    """Python, with each bracketed line that starts left of its statement joined to the one above.

    The language allows those, and the grammar takes them for the end of the block.
    """
    joined, depth, indent, comment = bytearray(source), 0, 0, (0, 0)
    for token in _PYTHON_TOKEN.finditer(source):
        first = token[0][:1]
        depth += (first in b"([{") - (first in b")]}")
        if first == b"#":
            comment = token.span()
        elif first == b"\n" and not depth:
            indent = len(token[0])
        elif first == b"\n" and len(token[0]) < indent:
            start = comment[0] if comment[1] == token.start() else token.start()
            joined[start : token.end()] = b" " * (token.end() - start)
    return source if depth else bytes(joined)


def recover(parser: Parser, tree: Tree, source: bytes) -> tuple[Tree, bytes, list[Span]]:
    """The best tree that was found, the text that it is of, and the spans that are not in it."""
    if parser.language and parser.language.name == "python" and (text := _joined(source)) != source:
        tried = parser.parse(text)
        if not tried.root_node.has_error:
            return tried, text, []
    found, lines = errors(tree.root_node), source.split(b"\n")
    blanks: list[Span] = []
    for _ in range(limits.MAX_REPAIRS):
        worst = max(found, key=lambda node: len(_rows(node)), default=None)
        if worst is None or len(_rows(worst)) == 1:
            break
        best, least = None, _damage(found)
        tries = (repair for row in _suspects(lines, worst) for repair in _repairs(lines, row))
        for row, put in islice(tries, 2 * limits.MAX_REPAIR_TRIES):
            text = b"\n".join([*lines[:row], *put, *lines[row + len(put) :]])
            tried = reparse(parser, tree, source, text)
            left = errors(tried.root_node)
            if _damage(left) + len(put) < least:
                start = sum(map(len, lines[:row])) + row
                blank = start, start + len(b"\n".join(put).rstrip(b"\r"))
                best, least = (tried, text, left, blank), _damage(left) + len(put)
                if len(left) < len(found) and all(len(_rows(node)) == 1 for node in left):
                    break
        if best is None:
            break
        tree, source, found, blank = best
        lines = source.split(b"\n")
        blanks.append(blank)
    return tree, source, sorted([*blanks, *((n.start_byte, n.end_byte) for n in found)])
