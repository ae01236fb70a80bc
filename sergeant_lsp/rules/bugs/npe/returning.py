"""Telling a function's callers that it can return null."""

import re

from sergeant_lsp.analysis.flows import Note
from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.bugs.callees import gives_what_it_returns
from sergeant_lsp.rules.bugs.npe.following import Nulls
from sergeant_lsp.rules.bugs.npe.seeds import allows_null
from sergeant_lsp.rules.bugs.npe.sources import DOUBTFUL, LIKELY, PROMISED, Null
from sergeant_lsp.rules.bugs.path_states import Jump, Known
from sergeant_lsp.rules.bugs.paths import is_null
from sergeant_lsp.rules.words import words_of

MAX_NULL_TRACE = 3
_SHORT_FUNCTION = 700
_ANNOUNCES = frozenset({"find", "lookup", "search", "try", "maybe", "null", "none", "optional"})
_NOT_ITS_OWN = ("parameter", "test", "falsy", "optional")
_RETURN = re.compile(rb"return\b[ \t]*(?:(?:None|null|nil|undefined)\b|[;}\r\n]|$|([^\n;]*))")
_NULL_CHOICE = re.compile(rb"(?:else|[:?]|\|\|| or) (?:None|null|undefined)\b(?![,)])|^\w+;?\s*$")
_NULL_VARIABLE = re.compile(rb"= (?:None|null)\b[;\r\n]|var \w+ \*")


def declared_note(seen: Observed) -> Note | None:
    """What the signature says, where there is no body to read or the type is Optional."""
    function = seen.function
    if function.returns is None:
        return None
    if seen.language == "java" and last_name(function.returns) == "Optional":
        is_always = b"Optional.of(" in seen.code and seen.code.count(b"return ") == 1
        return None if is_always else Note(f"optional {LIKELY}")
    is_marked = any(last_name(it) == "Nullable" for it in function.decorators)
    is_unseen = function.is_abstract or _only_delegates(seen)
    if (is_unseen and (is_marked or allows_null(function.returns))) or _is_derived_query(seen):
        return Note(f"result {LIKELY}")
    return None


def _only_delegates(seen: Observed) -> bool:
    """It hands on the answer of a call that cannot be followed, to a question that it was asked."""
    function = seen.function
    match function.body[-1:] if function.parameters and len(function.body) < 3 else ():
        case [
            ir.Return(value=ir.Call() as call) | ir.Return(value=ir.Await(value=ir.Call() as call))
        ]:
            has_defaults = any(it.default for it in function.parameters)
            if has_defaults or not allows_null(function.returns) or not gives_what_it_returns(seen):
                return False
            known = seen.call_at.get(id(call))
            return known is not None and known.summary is None
    return False


def _is_derived_query(seen: Observed) -> bool:
    """Spring Data makes the body of a repository's `User findByName(...)`."""
    function = seen.function
    if seen.language != "java" or not function.is_abstract or type(function.returns) is not ir.Name:
        return False
    owner = seen.unit.rpartition(".")[0]
    is_finder = function.name.startswith(("findBy", "findFirstBy", "findOneBy"))
    return is_finder and owner == f"{function.returns.id}Repository"


def null_returns(seen: Observed) -> list[int]:
    """The offsets at which a function that has a result may leave without one."""
    function, code = seen.function, seen.code
    if b"return " not in code or not _can_tell_callers(seen):
        return []
    offsets, has_value = [], False
    for found in _RETURN.finditer(code):
        if seen.closures and any(it.start <= found.start() < it.end for it in seen.closures):
            continue
        has_value |= found[1] is not None
        if found[1] is None:
            offsets.append(found.start())
        elif choice := _NULL_CHOICE.search(found[1]):
            if choice.start():
                offsets.append(found.start(1) + choice.end() - 1)
            elif variable := _NULL_VARIABLE.search(code):
                offsets.append(variable.start())
    if seen.language in ("python", "javascript") and function.body and _may_run_out(function.body):
        offsets.append(len(code))
    return offsets if has_value else []


def _can_tell_callers(seen: Observed) -> bool:
    """Null must be a usual answer: not a long function's rare way out, nor an object's state."""
    function = seen.function
    if seen.unit == TOP_LEVEL or not gives_what_it_returns(seen):
        return False
    if seen.language == "go":
        return _gives_pointer(seen)
    is_short = function.end - function.start < _SHORT_FUNCTION
    if is_short and function.receiver is None:
        return True
    words = words_of(function.name)
    is_state = function.receiver is not None and (not function.parameters or "current" in words)
    is_plain = is_short and not is_state
    return is_plain or allows_null(function.returns) or not _ANNOUNCES.isdisjoint(words)


def _gives_pointer(seen: Observed) -> bool:
    results = seen.function.returns
    first = results.items[0] if type(results) is ir.Items else results
    return first is not None and seen.code[first.start - 1 : first.start] == b"*"


def _may_run_out(body: ir.Body) -> bool:
    """A search that finds nothing does. A chain of cases is taken to cover all that there are."""
    match body[-1]:
        case ir.ForEach() | ir.Try() | ir.Loop():
            return True
        case ir.If(otherwise=[]):
            return len(body) < 2 or type(body[-2]) is not ir.If
        case ir.With(body=[_, *_] as inner) | ir.Do(body=[_, *_] as inner):
            return _may_run_out(inner)
        case ir.Call():
            return True
    return False


def note_of(followed: Nulls, exits: list[Jump[Null]]) -> Note | None:
    seen, function = followed.seen, followed.function
    if not _can_tell_callers(seen):
        return None
    notes = []
    for node, null, tests in followed.returns:
        is_own = null.kind == "literal"
        is_vague = null.is_guess and null.kind not in ("entry", "row")
        if is_vague or null.kind in _NOT_ITS_OWN or len(null.trace) >= MAX_NULL_TRACE:
            continue
        is_doubtful = is_own and _depends_on_caller(function, tests | null.given)
        hop = seen.hop(node, f"`{function.name}` returns it here")
        trace = (*null.trace, hop)
        notes.append((_kind(seen, node, null), DOUBTFUL if is_doubtful else null.confidence, trace))
    for jump in exits:
        if jump.how == "end" and followed.has_seed(len(seen.code), len(seen.code) + 1):
            is_doubtful = _depends_on_caller(function, jump.state.known)
            hop = seen.hop(function.body[-1], f"`{function.name}` can end here with no result")
            notes.append(("result", DOUBTFUL if is_doubtful else LIKELY, (hop,)))
    best = max(notes, key=lambda it: (it[1], it[0] == "result"), default=None)
    return Note(f"{best[0]} {best[1]}", best[2]) if best and best[1] > DOUBTFUL else None


def _kind(seen: Observed, node: ir.Return, null: Null) -> str:
    """In Go, whether the last result tells the caller. In JavaScript, whether it must await."""
    if seen.language == "javascript" and not seen.function.is_async:
        call = seen.call_at.get(id(null.origin))
        if null.kind in ("row", PROMISED) or (call and call.summary and call.summary.is_async):
            return PROMISED
    if seen.language != "go" or type(node.value) is not ir.Items:
        return null.kind if null.kind in ("failure", "absent") else "result"
    last = node.value.items[-1]
    if is_null(last):
        return "result"
    results = getattr(seen.function.returns, "items", [None])
    return "failure" if last_name(results[-1]) == "error" else "absent"


def _depends_on_caller(function: ir.Function, tests: Known) -> bool:
    """Null for null, or by a flag or the object's state: each caller knows which it gets."""
    last = next(reversed(tests), "")
    owner = last.partition(".")[0]
    names = {parameter.name for parameter in function.parameters} | {function.receiver}
    return owner in names and all(word.isidentifier() for word in last.split("."))
