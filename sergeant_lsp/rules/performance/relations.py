"""Relations of an ORM's records that are loaded by a query of their own when first used."""

from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.performance.origins import last_value
from sergeant_lsp.rules.performance.queries import links
from sergeant_lsp.rules.performance.repeats import Repeat, unwrapped
from sergeant_lsp.rules.words import vocabulary

LOADS = "loads"
"""The note of a function that returns records: their class, and what is loaded with them."""
MAX_HELPERS_DEEP = 2
MAX_BASES = 12

EAGER = vocabulary(
    "select_related prefetch_related prefetch_related_objects Prefetch options joinedload"
    " selectinload subqueryload contains_eager"
)
_PLAIN = vocabulary(
    "objects query all filter filter_by exclude order_by where annotate distinct using limit offset"
    " join outerjoin iterator only defer reverse select_for_update scalars unique execute exec"
    " session db self select paginate items"
)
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


class Records(Struct):
    model: Symbol | None
    eager: set[str]
    owner: str = ""
    """The record that they are related to, which they know already."""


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
    while len(chain) < 40:
        chain += links(unwrapped(node))
        root = chain[-1]
        runs = [it for it in chain if type(it) is ir.Call and it.arguments]
        runs = [it for it in runs if last_name(it) in ("execute", "scalars", "exec")]
        if runs and seen.language == "python":
            chain, node = [], runs[0].arguments[0]  # type: ignore[attr-defined]
        elif type(root) is ir.Name and (node := last_value(seen, root)) is not root:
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


def lazy_loads(seen: Observed, repeat: Repeat) -> Iterator[Lazy]:
    records = repeat.source and records_of(seen, repeat.source)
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
    fields = _fields(seen.program, records.model) if records and records.model else {}
    done = set(records.eager if records else ())
    callees: set[int] = set()
    for node in walk(body):
        match node:
            case ir.Assign(target=ir.Attribute(target=ir.Name(id=owner), name=name)) if (
                owner == item
            ):
                done.add(name)
            case ir.Call(
                callee=ir.Attribute(
                    target=ir.Attribute(target=ir.Name(id=owner), name=name), name=verb
                )
            ) if owner == item and _is_managers(node, verb, name, fields):
                # A narrowed query is a new one, whatever was loaded.
                if verb in _NARROWING or (records and name not in done):
                    yield Lazy(node, name, name in fields)
                done.add(name)
            case ir.Call():
                callees.add(id(node.callee))
                if (
                    records
                    and depth < MAX_HELPERS_DEEP
                    and (helper := _helper(seen, node, item, depth))
                ):
                    yield from _through(seen, node, *helper, records, depth)
            case ir.Attribute(target=ir.Name(id=owner), name=name) if owner == item and records:
                if fields.get(name) == "one" and name not in done:
                    done.add(name)
                    yield Lazy(node, name, True)
                elif records.model and name in fields and depth < MAX_HELPERS_DEEP:
                    member = seen.program.names.member(records.model, name)
                    if member and member.symbol and member.symbol.kind == "function":
                        yield from _through(seen, node, member.symbol, None, records, depth)
            case ir.Attribute(target=ir.Attribute(target=ir.Name(id=owner), name=name)) if (
                owner == item and records
            ):
                is_value = id(node) in callees or node.name in _OF_A_VALUE or name.startswith("_")
                is_known = (
                    name in fields
                    or name in done
                    or (records.owner and (name in records.owner or records.owner in name))
                )
                if not (is_value or is_known):
                    done.add(name)
                    yield Lazy(node.target, name, False)


def _is_managers(call: ir.Call, verb: str, name: str, fields: dict[str, str]) -> bool:
    if name.startswith("_") or name == "objects" or (name in fields and not fields[name]):
        return False
    if verb in _MANAGING:
        return not call.arguments and not call.keywords
    is_related = name in fields or name.endswith("_set")
    return verb in _NARROWING and (
        is_related or (verb in ("filter", "exclude") and bool(call.keywords))
    )


def _helper(seen: Observed, node: ir.Call, item: str, depth: int) -> tuple[Symbol, int] | None:
    call = None if depth else seen.call_at.get(id(node))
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
