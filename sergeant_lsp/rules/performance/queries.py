"""The calls in a function that go to a database, directly or through a helper."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.interpreter import operands
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import HOLE, slots, text_of
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.performance.repeats import uses
from sergeant_lsp.rules.surroundings import arguments_of, contains, origin
from sergeant_lsp.rules.words import vocabulary, words_of

QUERIES = "queries"
"""The note of a function that reads from a database whenever it is called."""

_KINDS = ("write", "sql", "query")
_DATABASES = vocabulary(
    "db database cursor cur conn connection pool tx trx knex prisma sequelize jdbc em orm sql pg"
    " mysql stmt statement collection coll repo repository dao dsl queries entitymanager"
)
_REPOSITORIES = vocabulary("repo repository dao db database mapper store queries querier")
FINDING = tuple(
    spell(verb)
    for verb in ("find", "get", "count", "exists", "select", "fetch", "load", "query", "list")
    for spell in (str, str.title)
)
_READING = ("query", "fetch", "scalar", "read_sql", "select", "get", "one", "many", "any")
_SQL = (
    r"(?is)\s*(?:(?P<read>select\b.*?\bfrom\s+[\"`\[]?(?P<table>[\w.\0]*)|with\b)"
    r"|(?P<write>(?:insert\s+(?:or\s+\w+\s+)?into|update|delete\s+from)\s+[\"`\[]?\w)"
    r"|(?:select|pragma|show|describe|explain|create|drop|alter|truncate|set|begin|commit|call)\b)"
)
_CATALOGUES = ("information_schema", "pg_", "sqlite_", "user_tab", "user_cons", "all_tab", "sys.")
_BUILDERS = {"select": False, "insert": True, "update": True, "delete": True}
_WRITING = vocabulary("update delete del insert destroy increment decrement Update Updates Delete")
_EVALUATING = vocabulary("get aget first last count exists aggregate latest earliest")
_NOT_RUN_ALONE = vocabulary("Subquery Exists Prefetch union subquery exists whereIn in_ append")


class Query(Struct):
    call: Invocation
    node: ir.Node
    """The whole chain of calls that it is a link of."""
    writes: bool = False
    is_guessed: bool = False
    note: Note | None = None
    """The helper's, if that is what queries."""


def links(node: ir.Node | None) -> Iterator[ir.Node]:
    """A chain of members and calls, from its last link back to its root."""
    while node is not None:
        yield node
        match node:
            case ir.Call(callee=ir.Attribute(target=inner)) | ir.Attribute(target=inner):
                node = inner
            case ir.Index(target=inner) | ir.Slice(target=inner) | ir.Await(value=inner):
                node = inner
            case _:
                return


def queries_in(seen: Observed) -> list[Query]:
    """One for each chain of calls."""
    writes, texts, reads = map(seen.with_trait, _KINDS)
    found = [Query(call, call.node, True) for _, call in writes]
    found += [query for it in texts if (query := _of_sql(seen, *it))]
    for row, call in reads:
        if _reads(seen, row, call):
            found.append(Query(call, call.node, False, row.guessed))
    for call in seen.calls:
        if call.arguments and call.label.startswith(FINDING) and _is_finder(seen, call):
            found.append(Query(call, call.node, False, True))
    found += [Query(call, call.node, note=note) for note, call in seen.with_note(QUERIES)]
    if not found:
        return found
    chains: dict[int, Query] = {}
    for query in found:
        query.node = _chain_of(seen, query.call.node)
        if query.note is None and any(last_name(it) in _WRITING for it in links(query.node)):
            query.writes = True
        chains.setdefault(id(query.node), query)
    return [it for it in chains.values() if not _is_part_of_another(seen, it)]


def _chain_of(seen: Observed, node: ir.Node) -> ir.Node:
    while True:
        member = seen.tree.parent(node)
        call = seen.tree.parent(member) if type(member) is ir.Attribute else None
        if type(call) is not ir.Call or call.callee is not member:
            return node
        if last_name(call) in ("then", "catch", "map", "forEach", "stream", "ifPresent"):
            return node
        node = call


def _is_part_of_another(seen: Observed, query: Query) -> bool:
    """A lazy query that is only combined with others."""
    if seen.language != "python" or last_name(query.node) not in ("filter", "exclude", "values"):
        return False
    parent = seen.tree.parent(query.node)
    if type(parent) is ir.Call:
        is_operand = any(
            it is query.node and (key or "").endswith("__in") for key, it in parent.keywords
        )
        return is_operand or last_name(parent) in _NOT_RUN_ALONE
    return type(parent) is ir.Binary and parent.operator in ("|", "&")


def _is_database(call: Invocation) -> bool:
    for link in links(call.receiver_node):
        words = words_of(last_name(link))
        if words and (
            words[-1] in _DATABASES or words[0] == "stmt" or "".join(words[-2:]) in _DATABASES
        ):
            return True
    return False


def _reads(seen: Observed, row: Trait, call: Invocation) -> bool:
    names = [last_name(it) for it in links(call.receiver_node)]
    if call.name.startswith("django.db.models.QuerySet"):
        # Narrowing a query that was begun elsewhere does not run it.
        return "objects" in names or call.label in _EVALUATING
    if not row.guessed:
        return True
    if any(it.closure for it in call.arguments[:1]) or not names:
        return False
    if seen.language == "python":
        if call.label == "find":
            return _is_database(call)
        if "query" not in names and names[0] not in ("session", "db"):
            return False
        first = call.arguments[0].symbol if call.arguments else None
        by_class = len(call.arguments) == 2 and last_name(arguments_of(call.node)[0])[:1].isupper()
        is_session = names[0] in ("session", "db") and (
            by_class or bool(first and first.kind == "class")
        )
        chain = [it for it in links(call.receiver_node) if last_name(it) == "query"]
        is_models = any(
            type(it) is ir.Call or (type(it) is ir.Attribute and last_name(it.target)[:1].isupper())
            for it in chain
        )
        return is_session or is_models
    if seen.language == "javascript":
        is_model = names[0][:1].isupper() or names[0].endswith("Model")
        has_filter = any(type(it) is ir.Entries for it in arguments_of(call.node)[:1])
        return (is_model and has_filter) or _is_database(call)
    return _is_database(call)


def _is_finder(seen: Observed, call: Invocation) -> bool:
    """A repository's method that has no body to look into."""
    if call.receiver is None:
        return False
    if call.label == "get" and not last_name(call.receiver_node).lower().endswith(
        ("repo", "repository", "dao")
    ):
        return False
    if call.symbol and not (call.summary and call.summary.is_abstract):
        return False
    owner = call.receiver.symbol
    words, method = words_of(last_name(call.receiver_node)), words_of(call.label)
    kinds = {*words[-1:], *words_of(owner.name if owner else "")[-1:]} & _REPOSITORIES
    if owner and not kinds and owner.kind == "instance" and seen.language == "java":
        return any("Repository" in (it.name or "") for it in seen.program.names.bases(owner))
    if not kinds or method[0].title() not in FINDING:
        return False
    if owner and call.symbol and seen.program.hierarchy.implementations(owner, call.label):
        return False
    if kinds == {"mapper"}:
        return method[0] in ("select", "count")
    if kinds == {"store"}:
        return "by" in method or (seen.language == "go" and len(method) > 1)
    is_specific = len(method) > 1 or kinds.isdisjoint(("db", "database", "queries"))
    return is_specific and not any(it.closure for it in call.arguments)


def _of_sql(seen: Observed, row: Trait, call: Invocation) -> Query | None:
    given = operands.select(call, row.argument)
    for value, node in given:
        parts = [value, *(slots(value) or ())[:1], *(value.fields or {}).values()]
        text = next(filter(None, map(text_of, parts)), None)
        made = origin(seen, node) if text is None and seen.language == "python" else node
        root = [*links(made)][-1]
        if text is None and type(root) is ir.Call:
            if last_name(root) in _BUILDERS:
                return Query(call, call.node, _BUILDERS[last_name(root)])
            text = next((str(it.value) for it in root.arguments if type(it) is ir.Const), None)
        if found := re.match(_SQL, text or ""):
            table = found["table"] or ""
            if HOLE in table or table.lower().startswith(_CATALOGUES):
                return None
            is_query = found["read"] or found["write"]
            return Query(call, call.node, bool(found["write"])) if is_query else None
    # The text is out of sight, so values must be bound to it, and it must not be a loop's item.
    is_known = not row.guessed or _is_database(call)
    reads = call.label.lower().lstrip("$").startswith(_READING)
    if not is_known or len(call.arguments) < 2 - (last_name(call.receiver_node).startswith("stmt")):
        return None
    fetches = any(it.label.startswith("fetch") for it in seen.calls)
    is_text = any(text_of(value) for value, _ in given[:1])
    is_item = any(_is_item(seen, node) for _, node in given[:1])
    is_query = (reads or fetches) and not is_text and not is_item
    return Query(call, call.node, False, True) if is_query else None


def _is_item(seen: Observed, node: ir.Node) -> bool:
    targets = [loop.target for loop, _ in seen.loops if type(loop) is ir.ForEach]
    return type(node) is ir.Name and uses(targets, {node.id})


def is_for_many(query: Query, names: set[str]) -> bool:
    """Whether it asks about all that one of these variables holds, as a batch does."""
    for node in walk(query.node):
        match node:
            case ir.Call() if last_name(node) in ("in_", "whereIn", "In", "findAllById", "in_bulk"):
                given = list(node.arguments)
            case ir.Call():
                given = [it for key, it in node.keywords if (key or "").endswith("__in")]
            case ir.Entries():
                given = [it for key, it in node.entries if _key(key) in ("in", "$in")]
            case _:
                continue
        if any(type(it) is ir.Name and it.id in names for it in given):
            return True
    return False


def _key(node: ir.Node | None) -> object:
    return node.value if type(node) is ir.Const else last_name(node)


def always_runs(seen: Observed, node: ir.Node) -> bool:
    """Whether nothing decides against it, as a cache would."""
    for outer in seen.tree.around(node):
        match outer:
            case ir.If(test=test) | ir.Conditional(test=test) | ir.Binary(left=test):
                if not contains(test, node) and getattr(outer, "operator", "or") in (
                    "or",
                    "??",
                    "and",
                ):
                    return False
            case ir.Handler() | ir.Case():
                return False
            case ir.Function() if outer is not seen.function:
                if last_name(seen.tree.parent(outer)) not in ("Promise", "transaction"):
                    return False
    return True
