"""The records that a handler loads, and whether it ties them to its caller."""

import re
from collections.abc import Iterator

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.security.access.checks import Body, assigned_names, compared
from sergeant_lsp.rules.security.access.naming import names_in, vocabulary, words, words_in
from sergeant_lsp.rules.security.access.records import Load

_LOOKUPS = vocabulary("""
    get find first filter where query execute exec load fetch select retrieve delete remove
    destroy update take
""")
_IDS = vocabulary("id pk uuid")
_INPUTS = vocabulary("params param args query vars form body kwargs path")
_PLUMBING = _LOOKUPS | _IDS | _INPUTS | vocabulary("""
    by or and one all many unique row object objects repo repository service svc store dao db
    session model models self this prisma collection manager crud for with context ctx req request
    database conn cursor throw fail else res response
""")  # fmt: skip
_VOUCHES = vocabulary("owner owns owned ownership belongs authorize access")
_TABLE = r"(?is)\s*(?:select\b.*?\bfrom|delete\s+from|update)\s+[\"`]?(\w+)"


def loads(body: Body, path: str, unit: str) -> Iterator[Load]:
    names = [parameter.name for parameter in body.function.parameters]
    chosen = {name for name in names if words(name) & _IDS or name[1:] == "id"} - body.callers
    records: set[str] = set()
    found: dict[str, ir.Call] = {}
    listed: dict[str, ir.Call] = {}
    for node in body.nodes:
        if type(node) is ir.Assign:
            if any(_record(call) and _is_chosen(call, chosen) for call in _calls(node.value)):
                records.update(assigned_names(node))
            elif _is_id(node.value, chosen) and not body.mentions_caller(node.value):
                chosen.update(assigned_names(node))
        elif type(node) is ir.Call and (record := _record(node)):
            if _is_chosen(node, chosen):
                found.setdefault(record, node)
                records.update(last_name(given) for given in node.arguments[:1])
            elif body.mentions_caller(node):
                listed.setdefault(record, node)
    ties = [node for node in body.nodes if found and _ties(body, node, records | chosen)]
    owned = any(compared(node) or words(last_name(node)) & _VOUCHES for node in ties)
    for record, call in (listed | found).items():
        by_id = record in found
        is_owned = owned or not by_id or body.mentions_caller(call)
        # Any other call with both may be the check, or may not.
        if is_owned or not ties:
            yield Load(record, by_id, is_owned, path, unit, call.start, call.end)


def _calls(nodes: object) -> Iterator[ir.Call]:
    return (node for node in walk(nodes) if type(node) is ir.Call)


def _is_id(nodes: object, chosen: set[str]) -> bool:
    said = words_in(nodes)
    return not chosen.isdisjoint(names_in(nodes)) or bool(said & _IDS and said & _INPUTS)


def _is_chosen(call: ir.Call, chosen: set[str]) -> bool:
    given = [*call.arguments, *(value for _, value in call.keywords)]
    return any(_is_id(value, chosen) for value in given if type(value) is not ir.Function)


def _ties(body: Body, node: ir.Node, about: set[str]) -> bool:
    """A comparison or a call that has both the caller and the record or its id."""
    if type(node) is ir.Call and words(last_name(node)) & {"render", "json", "info", "jsonify"}:
        return False
    parts = node if type(node) is ir.Call and not compared(node) else compared(node)
    return bool(parts) and body.mentions_caller(parts) and not about.isdisjoint(names_in(parts))


def _record(call: ir.Call) -> str:
    """The kind of record that a call looks up, as one word."""
    name = last_name(call)
    if not words(name) & _LOOKUPS:
        return ""
    first = call.arguments[0] if call.arguments else None
    if type(first) is ir.Const and (table := re.match(_TABLE, str(first.value))):
        return table[1].lower().rstrip("s")
    chain, node = [], call.callee
    while isinstance(node, ir.Attribute | ir.Call):
        chain += [node.name] if isinstance(node, ir.Attribute) else _models(node)
        node = node.target if isinstance(node, ir.Attribute) else node.callee
    chain.append(last_name(node))
    if words(chain[-1]) & {"req", "request"} or words(" ".join(chain[1:])) & {"args", "params"}:
        return ""
    filled = [last_name(first)] if name in ("First", "Find", "Take", "Delete") else []
    for spelled in [*_models(call), *chain[1:], name.partition("By")[0], *filled]:
        if left := sorted(word for word in words(spelled) - _PLUMBING if len(word) > 2):
            return " ".join(word.rstrip("s") for word in left)
    return ""


def _models(call: ir.Call) -> list[str]:
    """`Order`, in `session.get(Order, id)`."""
    first = call.arguments[0] if call.arguments else None
    named = first.type if type(first) is ir.Entries else first
    name = last_name(named) if isinstance(named, ir.Name | ir.Attribute) else ""
    return [name] if name[:1].isupper() and not words(name) & _IDS else []
