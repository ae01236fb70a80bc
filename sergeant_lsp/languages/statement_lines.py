"""Which lines make up the statement at a place, for a comment that speaks of it."""

from tree_sitter import Node as Syntax

from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.parsing import Parsed

_HANDLERS = ("except_clause", "catch_clause")
_ELEMENTS = ("jsx_element", "jsx_self_closing_element", "jsx_expression")


def _lines(text: Text, start: int, end: int) -> range:
    return range(text.line_of(start), text.line_of(max(start, end - 1)) + 1)


def statement_lines(parsed: Parsed, text: Text, offset: int) -> set[int]:
    """Of the innermost statement or handler, less those of the blocks that it holds."""
    node, blocks = parsed.node_at(offset), parsed.language.blocks
    while node.parent and node.parent.type not in blocks:
        if node.type in _HANDLERS:
            return {*_lines(text, *node.byte_range)}
        if node.type.endswith(("_statement", "elif_clause")):
            break
        node = node.parent
    opener = node.child_by_field_name("definition") or node
    header = next((child.prev_sibling for child in opener.children if child.type in blocks), None)
    while header and header.is_extra:
        header = header.prev_sibling
    end = (header or node).end_byte
    lines, inside = {*_lines(text, node.start_byte, end)}, node.named_children
    while inside:
        child = inside.pop()
        if child.type in blocks:
            lines -= {*_lines(text, *child.byte_range)[1:-1]}
        else:
            inside += child.named_children
    return lines


def element_lines(parsed: Parsed, text: Text, offset: int, is_above: bool) -> range | None:
    """For a comment between JSX elements, of the one below it or else the one before it."""
    holder = parsed.node_at(offset).parent
    if holder is None or holder.type != "jsx_expression":
        return None
    if holder.parent is None or holder.parent.type != "jsx_element":
        return None
    beside: Syntax | None = holder
    while beside and (beside.type not in _ELEMENTS or _is_comment(beside)):
        beside = beside.next_named_sibling if is_above else beside.prev_named_sibling
    spans = [node.byte_range for node in (holder, beside or holder.parent.children[0])]
    return _lines(text, min(spans)[0], max(spans)[1])


def _is_comment(element: Syntax) -> bool:
    return all(child.is_extra for child in element.named_children)
