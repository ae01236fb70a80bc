"""Relations of an ORM's records that are loaded by a query of their own when first used."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.performance.records import Records, records_of
from sergeant_lsp.rules.performance.repeats import Repeat
from sergeant_lsp.rules.words import vocabulary

MAX_HELPERS_DEEP = 2
MAX_BASES = 12

_MANAGING = vocabulary("all count exists first last")
_NARROWING = vocabulary("filter exclude order_by values values_list aggregate latest earliest")
_OF_A_VALUE = vocabulary(
    "year month day hour minute second microsecond days seconds tzinfo url path size hex int value"
    " label amount currency x y coords width height real code pk id objects"
)
_KINDS = {
    "ForeignKey": "one", "OneToOneField": "one", "GenericForeignKey": "one",
    "ManyToManyField": "many", "relationship": "one", "Relationship": "one",
}  # fmt: skip
_LOADED_AT_ONCE = ("joined", "selectin", "subquery", "immediate", "raise", "noload", False)


class Lazy(Struct):
    node: ir.Node
    name: str
    is_declared: bool
    trace: tuple[Hop, ...] = ()


@remembered(dict[str, str])
def _declared_fields(program: Program, path: str, name: str) -> dict[str, str]:
    """`one` where reading a member queries, `many` for a manager, and nothing for any other."""
    outline = program.outline(path)
    declared = outline and outline.classes.get(name)
    members = [it for it in declared.body if type(it) is ir.Assign] if declared else []
    kinds = {last_name(it.target): _laziness(it) for it in members}
    return kinds | {last_name(it.target): kind for it in members if (kind := _laziness(it))}


def _laziness(member: ir.Assign) -> str:
    if type(member.value) is ir.Call:
        options = dict(member.value.keywords)
        style = options.get("lazy")
        is_eager = type(style) is ir.Const and style.value in _LOADED_AT_ONCE
        if last_name(member.value) in _KINDS:
            is_set_up = is_eager or "sa_relationship_kwargs" in options
            return "" if is_set_up else _KINDS[last_name(member.value)]
    marks = {last_name(it): it for it in member.decorators}
    fetches = {last_name(it) for it in walk(member.decorators)} & {"LAZY", "EAGER"}
    if "BatchSize" in marks or "Fetch" in marks or "EAGER" in fetches:
        return ""
    is_collection = bool(marks.keys() & {"OneToMany", "ManyToMany", "ElementCollection"})
    return "one" if is_collection or (fetches and marks.keys() & {"ManyToOne", "OneToOne"}) else ""


def _fields(program: Program, model: Symbol) -> dict[str, str]:
    classes, fields = [model], dict[str, str]()
    for found in classes:
        fields = _declared_fields(program, found.path, found.name) | fields
        bases = [it.symbol for it in program.names.bases(found) if it.symbol]
        classes += [it for it in bases if it not in classes and len(classes) < MAX_BASES]
    return fields


def lazy_loads(seen: Observed, repeat: Repeat) -> Iterator[Lazy]:
    records = records_of(seen, repeat.source) if repeat.source else None
    if records and "*" in records.eager:
        return
    for item in repeat.items:
        if seen.language == "python":
            yield from _read(seen, repeat.node.body, item, records, 0)
        elif records:
            yield from _got(seen, repeat, item, records)


def _got(seen: Observed, repeat: Repeat, item: str, records: Records) -> Iterator[Lazy]:
    """Through getters: JPA's, and those that Sequelize makes for associations."""
    for call in seen.call_at.values():
        owner = call.receiver_node
        if type(owner) is not ir.Name or owner.id != item or not repeat.holds(call.node):
            continue
        name = call.label.removeprefix("get").removeprefix("count")
        if name == call.label or not name[:1].isupper():
            continue
        name, user = name[0].lower() + name[1:], seen.tree.parent(call.node)
        model = (call.receiver and call.receiver.symbol) or records.model
        if seen.language == "javascript":
            is_awaited = isinstance(user, ir.Await | ir.Return)
            if is_awaited and not call.symbol and name != "dataValue":
                yield Lazy(call.node, name, False)
        elif model and _fields(seen.program, Symbol("class", model.path, model.name)).get(name):
            proxy_knows = type(user) is ir.Attribute and user.name == "getId"
            yield from [] if proxy_knows else [Lazy(call.node, name, True)]


def _read(
    seen: Observed, body: ir.Body, item: str, records: Records | None, depth: int
) -> Iterator[Lazy]:
    """Through attributes, as in Django and SQLAlchemy. Each relation is loaded once."""
    fields = _fields(seen.program, records.model) if records and records.model else {}
    loaded = set(records.eager if records else ())
    callees: set[int] = set()
    for node in walk(body):
        found: list[Lazy] = []
        if type(node) is ir.Assign:
            loaded.add(_member(node.target, item))
        elif type(node) is ir.Call:
            callees.add(id(node.callee))
            name, verb = _member(getattr(node.callee, "target", None), item), last_name(node)
            if name and _is_managers(node, verb, name, fields):
                # A narrowed query is a new one, whatever was loaded.
                is_query = verb in _NARROWING or (records and name not in loaded)
                found = [Lazy(node, name, name in fields)] if is_query else []
                loaded.add(name)
            elif records and not depth and (helper := _helper(seen, node, item)):
                found = [*_through(seen, node, *helper, records, depth)]
        elif type(node) is ir.Attribute and records:
            name, outer = _member(node, item), _member(node.target, item)
            if fields.get(name) == "one":
                found = [] if name in loaded else [Lazy(node, name, True)]
            elif name in fields and records.model and depth < MAX_HELPERS_DEEP:
                method = seen.program.names.member(records.model, name)
                if method and method.symbol and method.symbol.kind == "function":
                    found = [*_through(seen, node, method.symbol, None, records, depth)]
            elif outer and outer not in fields and outer not in loaded and id(node) not in callees:
                found = [Lazy(node.target, outer, False)] * _looks_related(outer, node, records)
        loaded.update(it.name for it in found)
        yield from found


def _member(node: ir.Node | None, item: str) -> str:
    """`author` for `book.author`, where the item is `book`."""
    is_own = type(node) is ir.Attribute and type(node.target) is ir.Name and node.target.id == item
    return last_name(node) if is_own else ""


def _looks_related(name: str, read: ir.Attribute, records: Records) -> bool:
    """Without the model's own word, a member that has fields itself is another record."""
    is_owner = bool(records.owner) and (name in records.owner or records.owner in name)
    return not (is_owner or name.startswith("_") or read.name in _OF_A_VALUE)


def _is_managers(call: ir.Call, verb: str, name: str, fields: dict[str, str]) -> bool:
    if name.startswith("_") or name == "objects" or (name in fields and not fields[name]):
        return False
    if verb in _MANAGING:
        return not call.arguments and not call.keywords
    is_related = name in fields or name.endswith("_set")
    return verb in _NARROWING and (
        is_related or (verb in ("filter", "exclude") and bool(call.keywords))
    )


def _helper(seen: Observed, node: ir.Call, item: str) -> tuple[Symbol, int] | None:
    call = seen.call_at.get(id(node))
    if call and call.symbol and call.symbol.kind == "function":
        for index, given in enumerate(node.arguments):
            if type(given) is ir.Name and given.id == item:
                return call.symbol, index
    return None


def _through(
    seen: Observed, node: ir.Node, helper: Symbol, index: int | None, records: Records, depth: int
) -> Iterator[Lazy]:
    """What a function always reads of the record that it is given, or is a method of."""
    found = seen.program.function(helper.path, helper.name)
    if found is None:
        return
    function = found[0]
    given = [it.name for it in function.parameters[index or 0 :]]
    item = function.receiver if index is None else next(iter(given), None)
    plain = [it for it in function.body if not isinstance(it, ir.If | ir.Try | ir.Switch)]
    for lazy in _read(seen, plain, item or "", records, depth + 1):
        site = Site(helper.path, helper.name, lazy.node.start, lazy.node.end)
        step = Hop(site, f"`{function.name}` loads `{lazy.name}` here")
        yield Lazy(node, lazy.name, lazy.is_declared, (step, *lazy.trace))
