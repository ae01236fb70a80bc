"""The calls whose result may be null, and the evidence that one of them is not."""

import re
from itertools import pairwise

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.analysis.values import HOLE, MAPPING, NULL, UNKNOWN, is_function, text_of
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.pages import is_page
from sergeant_lsp.rules.bugs.npe.matching import always_matches
from sergeant_lsp.rules.bugs.path_states import Fact
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.words import terms_of, vocabulary

NOTE = "nullable"
PROMISED = "promised"
"""The kind of a null that a plain function's promise gives."""
LIKELY, DOUBTFUL = 85, 60
_FEW_ELEMENTS = 3

_REASONS = {
    "match": "when nothing matches",
    "entry": "when the key is missing",
    "item": "when no item fits",
    "row": "when no row is found",
    "element": "when there is no such element",
    "setting": "when it is not set",
    "failure": "when it fails",
}
_NO_MAPPINGS = frozenset({
    "client", "session", "http", "api", "request", "requests", "queue", "q", "app", "router",
    "driver", "browser", "objects", "manager", "service", "conn", "connection", "pool", "s", "c",
    "queryset", "qs", "registry", "factory", "var", "self", "cls", "pipe", "pipeline",
})  # fmt: skip
_KEYED_BY_TEXT = vocabulary("param query header form data req cookie map cache store")
_CATALOGUES = (
    "pg_", "sqlite_", "information_schema", "user_tab", "all_tab", "dba_", "dual", "sys.", "%s",
    HOLE,
)  # fmt: skip
_OF_ALL_KEYS = (
    ".keys(",
    ".keySet(",
    ".entrySet(",
    ".items(",
    ".update(",
    ".putAll(",
    ".forEach(",
    ".propertyNames(",
)
_PAGE_FOLDERS = frozenset({"static", "public", "assets", "templates", "webapp", "www"})


class Null(Fact, kw_only=True):
    kind: str
    """A row's `detail`, or `result`, `literal`, `parameter`, `test`, `falsy` or `map`."""
    reason: str
    """Completes "it may be null, as…". `{null}` is the language's word."""
    trace: tuple[Hop, ...] = ()
    is_guess: bool = False
    is_minor: bool = False
    """It can be null, but whoever wrote this probably knows why it is not."""
    witnesses: tuple[str, ...] = ()
    """The variables that may tell whether it is null, so that testing one is a check."""


def nullable_calls(seen: Observed) -> dict[int, Null]:
    """By the `id` of the call's node."""
    found = {}
    for row, call in seen.with_trait("nullable"):
        if type(call.node) is ir.Call and (null := _from_library(seen, row, call, call.node)):
            found[id(call.node)] = null
    for note, call in seen.with_note(NOTE):
        found[id(call.node)] = _from_project(note, call)
    return found


def _from_project(note: Note, call: Invocation) -> Null:
    kind, _, confidence = note.value.partition(" ")
    reason = f"`{call.label}` can return " + (
        "an empty Optional" if kind == "optional" else "{null}"
    )
    return Null(
        origin=call.node, confidence=int(confidence), kind=kind, reason=reason, trace=note.trace
    )


def _from_library(seen: Observed, row: Trait, call: Invocation, node: ir.Call) -> Null | None:
    kind, confidence = row.detail or "result", LIKELY
    if kind == "entry" and row.guessed and _is_by_class(call, node):
        kind = "row"
    if kind == "entry" and not _is_lookup(row, call, node):
        return None
    if kind == "entry" and row.guessed and seen.language == "javascript" and _is_api(seen, call):
        return None
    if kind == "item" and not any(map(is_function, call.arguments)):
        return None
    if kind == "row" and _is_aggregate(seen.code[node.start : node.end]):
        return None
    if kind == "match" and _cannot_fail(call):
        return None
    if kind == "match" and any(map(_is_a_group, node.arguments)):
        confidence = DOUBTFUL
    elif kind == "row" and call.label == "fetchone":
        confidence = may_find_no_row(seen, node.end, ("execute",), LIKELY)
    elif kind == "element" and seen.language == "javascript" and _knows_its_page(seen):
        confidence = DOUBTFUL
    what = "an empty Optional" if kind == "optional" else "{null}"
    reason = f"`{call.label}` {'gives' if kind in _REASONS else 'can give'} {what}"
    reason = f"{reason} {_REASONS.get(kind, '')}".rstrip()
    is_own_element = kind == "element" and seen.language == "javascript"
    return Null(
        origin=node,
        confidence=confidence,
        kind=kind,
        reason=reason,
        is_guess=row.guessed,
        is_minor=is_own_element and call.label == "getElementById",
    )


def _is_aggregate(query: bytes) -> bool:
    is_built = re.search(rb"\.(?:count|sum|max|min|avg)\(", query) and b".groupBy(" not in query
    return bool(is_built) or b"func." in query.partition(b")")[0]


def _is_api(seen: Observed, call: Invocation) -> bool:
    """A `Map` is not awaited, and fixed names are kept in objects: settings, say, or a model."""
    is_awaited = seen.code.endswith(b"await ", 0, call.node.start)
    is_named = (
        call.arguments[0].const is not None and not (call.receiver or UNKNOWN).flags & MAPPING
    )
    return (is_awaited or is_named) and _KEYED_BY_TEXT.isdisjoint(
        terms_of(last_name(call.receiver_node))
    )


def _is_by_class(call: Invocation, node: ir.Call) -> bool:
    """An ORM's `session.get(User, key)`."""
    is_session = last_name(call.receiver_node) in ("session", "db")
    return is_session and len(node.arguments) == 2 and last_name(node.arguments[0]).istitle()


def _is_lookup(row: Trait, call: Invocation, node: ir.Call) -> bool:
    """A default other than null makes it safe, and many things that are no mappings have `get`."""
    given, receiver = call.arguments, call.receiver
    if not given or call.more or node.keywords or any(not it.flags & NULL for it in given[1:]):
        return False
    # No key is a list or a mapping: this is a default, as a context variable's `get` takes.
    if type(node.arguments[0]) is ir.Entries or getattr(node.arguments[0], "items", None) == []:
        return False
    if receiver is not None and given[0].const in (receiver.fields or ()):
        return False
    if not row.guessed or (receiver is not None and receiver.flags & MAPPING):
        return True
    if receiver is None or receiver.symbol is not None or "/" in (text_of(given[0]) or ""):
        return False
    if type(given[0].const) is int and given[0].const <= 0:
        return False
    owner = last_name(call.receiver_node)
    if owner == "session" and str(given[0].const or "").isidentifier():
        return True
    if last_name(_start_of(call.receiver_node)) in ("pipe", "pipeline"):
        return False
    is_address = terms_of(last_name(node.arguments[0])) & {"url", "uri", "endpoint", "link"}
    is_class = owner[:1].isupper() and not owner.isupper()
    return not (is_address or is_class or owner.lower().rpartition("_")[2] in _NO_MAPPINGS)


def _start_of(chain: ir.Node | None) -> ir.Node | None:
    match chain:
        case ir.Call(callee=ir.Attribute(target=inner)) | ir.Conditional(then=inner):
            return _start_of(inner)
    return chain


def _cannot_fail(call: Invocation) -> bool:
    operands = [call.receiver or UNKNOWN, *call.arguments, UNKNOWN, UNKNOWN]
    if call.name.startswith("re.") and not call.name.startswith("re.Pattern"):
        pattern, subject = operands[1:3]
    elif operands[1].name in ("<pattern>", "RegExp"):
        subject, pattern = operands[:2]
    else:
        pattern, subject = operands[:2]
    source, is_whole = text_of(pattern), call.label == "fullmatch"
    return subject.const is not None or (source is not None and always_matches(source, is_whole))


def _is_a_group(subject: ir.Node) -> bool:
    """An earlier match has already said what such a text is like."""
    is_numbered = type(subject) is ir.Index and type(subject.key) is ir.Const
    return last_name(subject) == "group" or (is_numbered and "match" in last_name(subject).lower())


def may_find_no_row(seen: Observed, fetched: int, runners: tuple[str, ...], unseen: int) -> int:
    """An aggregate, or a question to the server itself, always has a row.

    `unseen` is the confidence where none of the `runners` is called before the offset.
    """
    runs = [it for it in seen.calls if it.label in runners and it.node.end <= fetched]
    if not runs:
        return unseen
    last = max(runs, key=lambda it: it.node.end)
    query = " ".join((text_of(last.arguments[0]) or "" if last.arguments else "").lower().split())
    columns, _, source = query.partition(" from ")
    if not columns.startswith("select") or not source or "(" in columns:
        return DOUBTFUL
    return DOUBTFUL if source.startswith(_CATALOGUES) else LIKELY


def _knows_its_page(seen: Observed) -> bool:
    """A script that belongs to one page may count on that page's elements."""
    is_of_a_page = is_page(seen.path) or not _PAGE_FOLDERS.isdisjoint(seen.path.split("/")[:-1])
    return is_of_a_page or drives_a_page(seen.program, seen.path, "")


@remembered(bool)
def drives_a_page(program: Program, path: str, _: str) -> bool:
    text = program.text(path)
    data = text.data if text else b""
    return data.count(b".querySelector(") + data.count(b".getElementById(") > _FEW_ELEMENTS


@remembered(list[str])
def maps_of_pointers(program: Program, path: str, _: str) -> list[str]:
    """The Go variables and fields that a file declares so, and never as slices.

    The IR does not keep pointers.
    """
    text = program.text(path)
    lines = text.data.splitlines() if text and b"]*" in text.data else []
    declared = rb"(\w+)\s*(?::?=|:|\s)\s*(?:make\()?map\[[\w.]+\]\*"
    names = {name for line in lines if b"]*" in line for name in re.findall(declared, line)}
    sliced = rb"\b%b\s*(?::?=|:|\s)\s*(?:make\()?\[\]"
    code = text.data if text else b""
    return sorted(name.decode() for name in names if not re.search(sliced % name, code))


def has_key(before: str, mapping: str, key: str) -> bool:
    """Whether the code before a lookup tests for its key, stores it, or takes it from the map."""
    pieces = before.split(mapping) if mapping else []
    for left, right in pairwise(pieces):
        is_around_it = "\n" not in right and ";" not in right
        if is_around_it and right.startswith((".put(", ".set(", "[")):
            continue
        left, right = left[left.rfind("\n") + 1 :].lstrip(), right.partition("\n")[0]
        is_looped_over = ("for " in left or "for(" in left) and right[:1] in ":) "
        if is_looped_over or right.startswith(_OF_ALL_KEYS):
            return True
        if left.endswith((f"{key} in ", f"{key} not in ")):
            return True
        touched = re.match(r"\.(?:has|contains|put|set|compute|merge)\w*\(\s*|\[", right)
        rest = right[touched.end() :] if touched else ""
        is_read = right.startswith("[") and "] = " not in right and ", ok :" not in left
        # A key that is computed may well be the same one.
        if rest and not is_read and (rest.startswith(key) or rest[0] not in "\"'`"):
            return True
    return False
