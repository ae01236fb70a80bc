"""What the rules about exception handlers share. Each handler is one rule's to report."""

from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name, walk
from sergeant_lsp.rules.words import vocabulary, words_of

EVERYTHING = vocabulary("BaseException Throwable")
BROAD = EVERYTHING | {"Exception", "RuntimeException"}
_LOGGERS = vocabulary("log logger logging console print println printf traceback warnings slog")
_WORK = (
    "save",
    "write",
    "insert",
    "update",
    "delete",
    "create",
    "send",
    "post",
    "charge",
    "commit",
    "verify",
)
_FACTORIES = vocabulary("createElement createRequire createHash createHmac createObjectURL")
_AS_TEXT = vocabulary("str repr format String valueOf")


def tries_in(seen: Observed) -> Iterator[tuple[ir.Try, ir.Function]]:
    """Each once. Go has none but those that stand for `recover`."""
    if seen.tries and seen.language != "go":
        yield from {id(pair[0]): pair for pair in seen.tries}.values()


def catches(handler: ir.Handler, kinds: frozenset[str]) -> bool:
    return not handler.types or any(last_name(kind) in kinds for kind in handler.types)


def own_nodes(body: object) -> Iterator[ir.Node]:
    """Without the insides of closures, which run at another time."""
    return walk(body, skip=(ir.Function,))


def is_work(name: str) -> bool:
    """Whether a call of this name changes something, which is lost if it fails."""
    return name.lower().startswith(_WORK) and name not in _FACTORIES


def is_logging(node: ir.Node) -> bool:
    if type(node) is not ir.Call:
        return False
    words = words_of(dotted_name(node.callee) or last_name(node))
    return not _LOGGERS.isdisjoint(words) or last_name(node) == "printStackTrace"


def hands_on(code: object, name: str | None) -> bool:
    """Whether it uses the caught exception itself, and not only its text."""
    stack = [code]
    while stack:
        for node in walk(stack.pop(), skip=(ir.Attribute, ir.Concat, ir.Call, ir.Binary)):
            if type(node) is ir.Name and node.id == name:
                return True
            if type(node) is ir.Call and last_name(node) not in _AS_TEXT:
                stack += [node.arguments, [value for _, value in node.keywords]]
                owner = node.callee.target if type(node.callee) is ir.Attribute else None
                stack += [owner] if type(owner) is ir.Call else []
    return False
