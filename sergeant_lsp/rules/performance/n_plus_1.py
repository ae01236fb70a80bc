from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.performance.queries import (
    FINDING,
    QUERIES,
    Query,
    always_runs,
    is_for_many,
    queries_in,
)
from sergeant_lsp.rules.performance.records import EAGER, LOADS, loads_note
from sergeant_lsp.rules.performance.relations import lazy_loads
from sergeant_lsp.rules.performance.repeats import (
    CALLS_FOR_EACH,
    Repeat,
    collection_of,
    is_few,
    repeats_around,
    repeats_in,
    unwrapped,
    uses,
)
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.surroundings import contains, origin
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary, words_of

MAX_HELPERS_DEEP = 3
_MUCH_CODE = 1500
"""Bytes. Where this much is done for each item, one query is a small part of it."""

_RUN_ONCE = vocabulary(
    "migration migrate migrator alembic seed seeder fixture upgrade downgrade backfill"
)
_RUN_BY_HAND = vocabulary("script command scheduler cron")
_NOT_ITEMS = vocabulary(
    "batch batche chunk partition page attempt retry retrie trie delay backoff shard statement"
)
_ARRIVING = vocabulary(
    "consumer queue channel chan ch subscription socket websocket ticker stdin c"
)
_CACHES = vocabulary("cache cached cacheable memo memoize memoized loader")
_LOADING = vocabulary("all filter exclude order_by query select findAll count") | EAGER
_READ_AT_ONCE = "Fetch them all in one query before the loop, or join them."
_EAGERLY = {
    "python": "Load it with the records: `select_related`, `prefetch_related` or `selectinload`.",
    "java": "Load it with the records, by a fetch join or an entity graph.",
    "javascript": "Load it with the records, by `include`.",
}


def _check(seen: Observed) -> Iterator[Hit]:
    if not seen.calls:
        return
    queries = queries_in(seen)
    if queries and seen.unit != TOP_LEVEL:
        _note(seen, queries)
    hits = [*_passed_on(seen)]
    if seen.loops or seen.closures:
        methods = {it.label for it in seen.calls if it.receiver}
        may_load = queries or seen.with_note(LOADS) or not _LOADING.isdisjoint(methods)
        hits += _in_repeats(seen, repeats_in(seen), queries) if may_load else ()
    if hits and _RUN_ONCE.isdisjoint(terms_of(f"{seen.path} {seen.unit}")):
        yield from {hit.start: hit for hit in reversed(hits)}.values()


def _note(seen: Observed, queries: list[Query]) -> None:
    function = seen.function
    if seen.language == "python" and (loads := loads_note(seen)):
        seen.notes[LOADS] = loads
    reads = [it for it in queries if not it.writes and always_runs(seen, it.node)]
    # A function that writes too has to be called for each item, unless it is written anew.
    if not reads or any(it.writes for it in queries) or _saves(seen.calls):
        return
    is_getter = function.name.lstrip("_").startswith(FINDING)
    if function.end - function.start > _MUCH_CODE and not is_getter:
        return
    query = min(reads, key=lambda it: len(it.note.trace) if it.note else 0)
    trace = query.note.trace if query.note else ()
    earlier = [it for it in function.body if it.end <= query.node.start and type(it) is ir.If]
    names = terms_in([function.decorators, earlier], literals=False) | terms_of(function.name)
    if (
        len(trace) < MAX_HELPERS_DEEP
        and _CACHES.isdisjoint(names)
        and not any(map(_answers, earlier))
    ):
        what = f"calls `{query.call.label}`" if trace else "queries the database"
        step = seen.hop(query.node, f"`{function.name}` {what} here")
        seen.notes[QUERIES] = Note(trace=(step, *trace))


def _saves(calls: Iterable[Invocation]) -> bool:
    verbs = ("save", "create", "update", "delete", "destroy", "insert", "commit", "persist", "send")
    return any(
        call.label.lower().startswith(verbs)
        and call.label != "createQuery"
        and call.label != "createStatement"
        for call in calls
    )


def _answers(branch: ir.If) -> bool:
    """Whether it returns a value that it has at hand."""
    match branch.then:
        case [*_, ir.Return(value=ir.Name() | ir.Attribute() | ir.Index() as value)]:
            return last_name(value) != "err"
        case [*_, ir.Return(value=ir.Call() as call)]:
            return last_name(call) == "get"
    return False


def _passed_on(seen: Observed) -> Iterator[Hit]:
    """A helper that is the callback itself, as in `ids.map(loadUser)`."""
    for call in [it for it in seen.calls if it.label in CALLS_FOR_EACH]:
        for symbol in (it.symbol for it in call.arguments):
            summary = seen.program.summary(symbol) if symbol and symbol.kind == "function" else None
            note = (summary.notes or {}).get(QUERIES) if summary else None
            whole = collection_of(call) if note else None
            if not (symbol and whole) or is_few(seen, unwrapped(whole[0]), whole[1]):
                continue
            if _NOT_ITEMS.isdisjoint(terms_of(last_name(whole[0]))):
                yield _hit(seen, Query(call, call.node, note=note), symbol.name.rpartition(".")[2])


def _in_repeats(seen: Observed, repeats: list[Repeat], queries: list[Query]) -> Iterator[Hit]:
    for repeat in repeats:
        loaded: set[str] = set()
        for lazy in lazy_loads(seen, repeat) if repeat.source else ():
            is_new = lazy.name not in loaded and _is_for_each_item(seen, repeat)
            if is_new and _is_repeated(seen, repeat, lazy.node):
                loaded.add(lazy.name)
                message = f"`{lazy.name}` is loaded by a query of its own for each item."
                message = f"{message} {_EAGERLY[seen.language]}"
                span = lazy.node.start, lazy.node.end
                confidence = 90 if lazy.is_declared else 80
                yield Hit(*span, message, confidence, _severity(seen), trace=lazy.trace)
    for query in (*queries, *_through_closures(seen, queries)):
        for repeat in repeats_around(seen, repeats, query.node):
            if not repeat.is_over_input:
                continue
            if not _is_for_each_item(seen, repeat) or is_for_many(query, repeat.items):
                break
            if uses(query.node, repeat.varying) and _is_repeated(seen, repeat, query.node):
                is_busy = repeat.node.end - repeat.node.start > _MUCH_CODE and not _reads_rows(
                    repeat
                )
                hit = _hit(seen, query, query.call.label)
                is_minor = is_busy or _is_hard_to_batch(seen, repeat, query)
                yield replace(hit, severity="low") if is_minor else hit
                break


def _is_hard_to_batch(seen: Observed, repeat: Repeat, query: Query) -> bool:
    """A helper's query is far down, or is only a step in changing each item."""
    if query.note is None:
        return False
    inside = (it for it in seen.calls if repeat.holds(it.node))
    return len(query.note.trace) >= MAX_HELPERS_DEEP or _saves(it for it in inside if it.symbol)


def _reads_rows(repeat: Repeat) -> bool:
    """Such a loop is long only for listing its columns."""
    return type(repeat.node) is ir.Loop and type(repeat.node.test) is ir.Call


def _through_closures(seen: Observed, queries: list[Query]) -> Iterator[Query]:
    """Calls of a helper that is declared inside the function."""
    for function in seen.closures if queries else ():
        made = seen.tree.parent(function)
        inside = [it for it in queries if contains(function, it.node)]
        if type(made) is not ir.Assign or not inside or any(it.writes for it in inside):
            continue
        if not any(type(it) is ir.If for it in function.body):
            name = last_name(made.target)
            note = Note(trace=(seen.hop(inside[0].node, f"`{name}` queries the database here"),))
            calls = (it for it in seen.call_at.values() if it.label == name and not it.receiver)
            yield from (Query(it, it.node, note=note) for it in calls)


def _is_for_each_item(seen: Observed, repeat: Repeat) -> bool:
    """And not for each batch, page, attempt, or message as it arrives."""
    collection = repeat.collection
    if collection is None or not repeat.is_over_input:
        return False
    made = origin(seen, collection)
    words = {word for it in repeat.items for word in words_of(it)[-1:]}
    words |= {it.removesuffix("s") for it in words_of(last_name(collection))[-1:]}
    is_split = type(made) is ir.Call and not {
        "batch",
        "batched",
        "batche",
        "chunk",
        "chunked",
        "partition",
    }.isdisjoint(terms_of(last_name(made)))
    types = [it.type for it in seen.function.parameters if it.name == last_name(collection)]
    is_channel = any(last_name(it) == "<channel>" for it in walk([*types, made]))
    if last_name(repeat.source) == "<range>":
        # With one variable, only a channel gives items that have members.
        members = (it for it in walk(repeat.node.body) if type(it) is ir.Attribute)
        is_channel |= any(dotted_name(it.target) in repeat.items for it in members)
    pauses = any(it.label.lower() == "sleep" and repeat.holds(it.node) for it in seen.calls)
    arrives = not _ARRIVING.isdisjoint(words_of(last_name(collection))[-1:])
    return not (is_split or is_channel or pauses or arrives) and _NOT_ITEMS.isdisjoint(words)


def _is_repeated(seen: Observed, repeat: Repeat, node: ir.Node) -> bool:
    """Not where it ends the loop, handles a failure, or fills a cache."""
    inner = node
    for outer in seen.tree.around(node):
        blocks = (getattr(outer, name, ()) for name in ("body", "then", "otherwise"))
        for block in (it for it in blocks if isinstance(it, list | tuple)):
            leaves = block and isinstance(block[-1], ir.Return | ir.Break | ir.Throw)
            if leaves and any(it is inner for it in block) and type(outer) is not ir.Function:
                return type(repeat.node) is ir.Function and type(block[-1]) is ir.Return
        if outer is repeat.node or type(outer) is ir.Function:
            return True
        if type(outer) is ir.Handler or (type(outer) is ir.If and _fills_cache(outer, node)):
            return False
        inner = outer
    return True


def _fills_cache(branch: ir.If, node: ir.Node) -> bool:
    if contains(branch.test, node):
        return False
    stores = [
        it.target.target
        for it in branch.then
        if type(it) is ir.Assign and type(it.target) is ir.Index
    ]
    stores += [
        it.callee.target
        for it in branch.then
        if type(it) is ir.Call
        and type(it.callee) is ir.Attribute
        and it.callee.name in ("put", "set")
    ]
    tested = {last_name(it) for it in walk(branch.test)}
    return any(last_name(it) in tested or tested & {"ok", "found"} for it in stores)


def _severity(seen: Observed) -> Severity | None:
    return None if _RUN_BY_HAND.isdisjoint(terms_of(seen.path.rpartition("/")[0])) else "low"


def _hit(seen: Observed, query: Query, name: str) -> Hit:
    span = query.node.start, query.node.end
    if query.writes:
        message = "This writes to the database once for each item. Write them in one batch."
        return Hit(*span, message, 80, "low")
    if query.note:
        message = f"`{name}` queries the database, and is called for each item. {_READ_AT_ONCE}"
        return Hit(*span, message, 85, _severity(seen), trace=query.note.trace)
    message = f"This query runs once for each item. {_READ_AT_ONCE}"
    return Hit(*span, message, 85 if query.is_guessed else 90, _severity(seen))


RULE = Rule(
    id="n-plus-1",
    officer="performance",
    severity="medium",
    cwe=(1073,),
    title="A query runs for each item",
    explanation="""\
One query for a list and one more for each of its items is fast with ten rows and slow with ten
thousand, as each one waits for the database in turn.

The rule reports a query that depends on the item of a loop, a comprehension or a callback such as
`map`, also through helpers in any file. It reports a lazy relation that is used on each record of
a query that did not load it: Django's foreign keys and related managers, SQLAlchemy's
relationships, JPA's lazy associations and Sequelize's getters. A write for each item is low, as is
a query in a loop that does much else, in a folder of scripts or commands, three helpers down, or
through a helper in a loop that has the project save each item too.

It leaves alone batches, pages, retries, loops over a few constants, cached lookups and migrations.

Fetch all the rows in one query and index them by key, or load the relation with its records.
""",
    example=Example(
        path="orders.py",
        bad="""\
def customers():
    return [Customer.objects.get(id=order.customer_id) for order in Order.objects.all()]
""",
        good="""\
def customers():
    return [order.customer for order in Order.objects.select_related("customer")]
""",
    ),
    check_unit=_check,
)
