"""Where the records in a loop come from, and which of their relations were loaded with them."""

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.performance.queries import links
from sergeant_lsp.rules.performance.repeats import unwrapped
from sergeant_lsp.rules.surroundings import origin
from sergeant_lsp.rules.words import vocabulary

LOADS = "loads"
"""The note of a function that returns records: their class, and what is loaded with them."""
MAX_LINKS = 40

EAGER = vocabulary(
    "select_related prefetch_related prefetch_related_objects Prefetch options joinedload"
    " selectinload subqueryload contains_eager"
)
_PLAIN = vocabulary(
    "objects query all filter filter_by exclude order_by where annotate distinct using limit offset"
    " join outerjoin iterator only defer reverse select_for_update scalars unique execute exec"
    " session db self select paginate items"
)


class Records(Struct):
    model: Symbol | None
    eager: set[str]
    owner: str = ""
    """The record that they are related to, which they know already."""


def _eager_in(seen: Observed) -> set[str]:
    """`*` if the names cannot be read."""
    names: set[str] = set()
    for call in seen.calls:
        if call.label in EAGER and type(call.node) is ir.Call:
            given = call.node.arguments[call.label == "prefetch_related_objects" :]
            if not given or any(isinstance(it, ir.Spread | ir.Name) for it in given):
                names.add("*")
            for node in walk(given):
                text = str(node.value) if type(node) is ir.Const else last_name(node)
                names.update(text.replace(".", "__").split("__"))
    return names


def _class_named(seen: Observed, node: ir.Node) -> Symbol | None:
    first, *rest = dotted_name(node).split(".")
    names = seen.program.names
    found = names.binding(seen.path, first) if first else None
    for name in rest:
        is_module = found and found.symbol and found.symbol.kind == "module"
        found = names.export(found.symbol, name) if found and found.symbol and is_module else None
    return found.symbol if found and found.symbol and found.symbol.kind == "class" else None


def _chain(seen: Observed, node: ir.Node) -> list[ir.Node]:
    """The links of a query, through the variables that it was built up in."""
    chain: list[ir.Node] = []
    while len(chain) < MAX_LINKS:
        chain += links(unwrapped(node))
        root = chain[-1]
        runs = [it for it in chain if type(it) is ir.Call and it.arguments]
        runs = [it for it in runs if last_name(it) in ("execute", "scalars", "exec")]
        if runs and seen.language == "python":
            chain, node = [], runs[0].arguments[0]
        elif type(root) is ir.Name and (node := origin(seen, root, 1)) is not root:
            chain.pop()
        else:
            break
    return chain


def records_of(seen: Observed, source: ir.Node) -> Records | None:
    """None unless it is known where the records come from, and so what was loaded with them."""
    chain = _chain(seen, source)
    if seen.language == "java":
        return _java_records(seen, chain)
    for index, link in enumerate(chain):
        name, call = last_name(link), seen.call_at.get(id(link))
        if note := call and call.summary and (call.summary.notes or {}).get(LOADS):
            path, model, *eager = note.value.split("\n")
            symbol = Symbol("class", path, model) if path else None
            return Records(symbol, {*eager, *_eager_in(seen)})
        if type(link) is ir.Attribute and name in ("objects", "query"):
            return _of_class(seen, link.target, name)
        if type(link) is ir.Call and name in ("query", "select") and len(link.arguments) == 1:
            return _of_class(seen, link.arguments[0], name)
        if type(link) is ir.Call and name in ("findAll", "findAndCountAll"):
            return Records(None, set())
        if (
            type(link) is ir.Attribute
            and index
            and last_name(chain[index - 1]) in ("all", "filter", *EAGER)
        ):
            owner = last_name(link.target)
            is_own = owner == seen.function.receiver
            return Records(
                None, _eager_in(seen), (seen.unit.partition(".")[0] if is_own else owner).lower()
            )
        if type(link) is not ir.Slice and name not in _PLAIN and name not in EAGER:
            return None
    return None


def _of_class(seen: Observed, node: ir.Node, manager: str) -> Records | None:
    if not last_name(node)[:1].isupper():
        return None
    model, names = _class_named(seen, node), seen.program.names
    own = names.member(model, manager) if model and manager == "objects" else None
    loader = names.member(own.symbol, "get_queryset") if own and own.symbol else None
    # A manager that makes its own queries may load anything with them.
    return None if loader and loader.symbol else Records(model, _eager_in(seen))


def _java_records(seen: Observed, chain: list[ir.Node]) -> Records | None:
    call = seen.call_at.get(id(chain[0]))
    code = seen.code.lower()
    if call is None or b"join fetch" in code or b"entitygraph" in code:
        return None
    if call.label in ("getResultList", "getResultStream", "list"):
        is_named = any(last_name(it) == "createNamedQuery" for it in chain)
        return None if is_named else Records(None, set())
    if not call.label.startswith("find") or (call.summary and not call.summary.is_abstract):
        return None
    declared = call.symbol and seen.program.function(call.symbol.path, call.symbol.name)
    for node in walk(declared[0].decorators if declared else ()):
        if last_name(node) == "EntityGraph" or "fetch" in str(getattr(node, "value", "")).lower():
            return None
    owner = call.receiver.symbol if call.receiver else None
    entity = _entity_of(seen.program, owner.path, owner.name) if owner else ""
    found = seen.program.names.binding(owner.path, entity) if owner and entity else None
    return Records(found.symbol if found else None, set())


@remembered(str)
def _entity_of(program: Program, path: str, name: str) -> str:
    """The first type argument of a repository's base."""
    outline = program.outline(path)
    declared = outline and outline.classes.get(name)
    for base in declared.bases if declared else ():
        if type(base) is ir.Index and type(base.key) is ir.Items:
            return last_name(base.key.items[0])
    return ""


def loads_note(seen: Observed) -> Note | None:
    last = seen.function.body[-1] if seen.function.body else None
    records = records_of(seen, last.value) if type(last) is ir.Return and last.value else None
    if records is None or records.owner:
        return None
    model = records.model or Symbol("class", "")
    return Note("\n".join([model.path, model.name, *sorted(records.eager)]))
