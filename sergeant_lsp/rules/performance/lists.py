"""Whether an expression is a list, and so slow to search, from its type or from how it was made."""

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.surroundings import origin
from sergeant_lsp.rules.words import vocabulary, words_of

_TYPES = vocabulary("list List Sequence Array ReadonlyArray ArrayList LinkedList <slice> <array>")
_MAKERS = vocabulary(
    "list sorted split splitlines readlines fetchall map filter concat flatMap toList ArrayList"
    " LinkedList Array"
)
_NOT_LISTS = vocabulary(
    "set map dict by index lookup seen cache table text str string line name url path content"
    " message body value type header key class option kwargs params settings data"
)


def declared_type(seen: Observed, name: str) -> ir.Node | None:
    functions = (seen.function, *seen.closures)
    return next((it.type for f in functions for it in f.parameters if it.name == name), None)


def is_parameter(seen: Observed, node: ir.Node | None) -> bool:
    names = (it.name for f in (seen.function, *seen.closures) for it in f.parameters)
    return type(node) is ir.Name and node.id in names and origin(seen, node) is node


def is_list(seen: Observed, node: ir.Node) -> bool:
    is_assigned = type(node) is ir.Name and any(
        f"{last_name(node)}{it}".encode() in seen.code for it in (" =", "=", ":", " :=")
    )
    made = origin(seen, node) if is_assigned else node
    if type(made) is ir.Cast:
        return last_name(made.type) in _TYPES
    if isinstance(made, ir.Items | ir.Do):
        # The IR has one node for lists, sets and tuples.
        return seen.code[made.start : made.start + 1] == b"["
    if type(made) is ir.Call:
        return last_name(made) in _MAKERS
    if type(made) is ir.Name and (declared := declared_type(seen, made.id)):
        return last_name(declared) in _TYPES
    return isinstance(made, ir.Name | ir.Attribute) and words_of(last_name(made))[-1:] in (
        ("list",),
        ("array",),
    )


def may_be_list(seen: Observed, node: ir.Node) -> bool:
    """A parameter with no type, that is named and used as nothing else."""
    if type(node) is not ir.Name or not is_parameter(seen, node) or declared_type(seen, node.id):
        return False
    words = words_of(node.id)
    is_plural = (
        node.id.endswith("s") or len(node.id) == 1 or node.id[-1].isdigit() or node.id == "second"
    )
    uses = (f"{node.id}{it}".encode() for it in ("[", ".get(", ".add(", ".items(", ".has("))
    is_named_otherwise = not _NOT_LISTS.isdisjoint(words)
    return is_plural and not is_named_otherwise and not any(it in seen.code for it in uses)
