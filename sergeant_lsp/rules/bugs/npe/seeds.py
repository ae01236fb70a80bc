"""Finding by their spelling the few places from which a null is worth following."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.npe.members import nullable_members
from sergeant_lsp.rules.bugs.npe.sources import Null, maps_of_pointers, nullable_calls
from sergeant_lsp.rules.bugs.paths import is_null
from sergeant_lsp.rules.surroundings import arguments_of

_LOOK_BACK = 60
_FEW_DEFAULTS = 2
_NULLS = {
    "python": rb"None\b",
    "javascript": rb"null\b|undefined\b",
    "java": rb"null\b",
    "go": rb"nil\b",
}
_WITHOUT_NULL = {
    "python": (rb"if (?:not )?(\w+)(?::| and | or )",),
    "javascript": (rb"if ?\((\w+)\)", rb"!(\w+)\b(?![.(\[?])", rb"(?:let|var) (\w+)(?:: [\w.]+)?;"),
    "java": (rb"Optional<[^=;(]*> (\w+)",),
    "go": (rb"var (\w+) (?:\*|map\[)", rb"\t(\w+), \w+ :?= (?:[\w.]+\.\(\*|[\w.]+\()"),
}
_BEFORE_NULL = rb"\b([\w.]++)(?::[^=\n]+)?\s*(is not|is|[=!]==?|=)\s*$"
_GUARD = (
    rb";?\s*if \(?(?:(?:not |!)(\w+)|(\w+) (?:is|==) (?:None|null))"
    rb"[):{\s]+(?:return|raise|throw)\b[^.\n]*\n"
)
_MAP_OF_VALUES = rb"\b(\w+) (?::= )?(?:make\()?map\[[\w.]+\][^*]"
_EXITS = (ir.Return, ir.Throw, ir.Continue, ir.Break)
_ASSIGNED = rb"\b(\w++)(?:, \w+)?(?::[^=\n]+)?\s*:?=\s*(?:await\s+|\([\w.<>]+\)\s*)?$"
_compiled = cache(re.compile)


class Seeds(Struct):
    calls: dict[int, Null] = {}
    members: dict[int, Null] = {}
    """By the offset at which they end."""
    offsets: list[int] = []
    names: set[str] = set()
    """Those that are set to null or tested for it, and are used afterwards."""
    pointer_maps: list[str] = []


def is_optional(parameter: ir.Parameter) -> bool:
    """Whether its declaration allows null."""
    if parameter.kind in ("rest", "keywords"):  # Their type is that of each item.
        return False
    marks = {last_name(mark) for mark in parameter.decorators}
    # TypeScript's `name?` has a default that says nothing.
    is_left_out = type(parameter.default) is ir.Unknown and parameter.type is not None
    is_left_out = is_left_out and not getattr(parameter.default, "children", ())
    is_marked = "Nullable" in marks or allows_null(parameter.type)
    return is_null(parameter.default) or is_left_out or (is_marked and parameter.default is None)


def allows_null(declared: ir.Node | None) -> bool:
    match declared:
        case ir.Binary(operator="|"):
            return allows_null(declared.left) or allows_null(declared.right)
        case ir.Index() if last_name(declared) == "Promise":
            return allows_null(declared.key)
        case ir.Index():
            return last_name(declared) == "Optional"
    return is_null(declared)


def _is_used(code: bytes, name: bytes, start: int) -> bool:
    """Whether a member or an item of it is taken from here on."""
    return code.find(name + b".", start) >= 0 or code.find(name + b"[", start) >= 0


def _is_settled(seen: Observed, name: bytes, offset: int) -> bool:
    """Whether this is the usual guard, after which nothing uses the variable while it is null."""
    branch = next((it for it in seen.branches if it.start <= offset and _tests(it, offset)), None)
    if not isinstance(branch, ir.If | ir.Conditional):
        return False
    code, (is_set, subject) = seen.code, null_test(branch.test)
    then = branch.then if isinstance(branch, ir.If) else [branch.then]
    if not then:
        return False
    if is_set or type(subject) is ir.Binary:
        leading = subject
        while type(leading) is ir.Binary and leading.operator == "and":
            leading = leading.left if offset < leading.right.start else leading.right
        is_guard = null_test(leading)[0] and type(null_test(leading)[1]) is not ir.Binary
        return is_set and is_guard and not _is_used(code, name, max(then[-1].end, branch.test.end))
    last = then[-1]
    is_set_there = type(last) is ir.Assign and dotted_name(last.target).encode() == name
    is_untouched = not _is_used(code[: last.end], name, then[0].start)
    return is_untouched and (is_set_there or type(last) in _EXITS or b"." in name)


def _tests(branch: ir.Node, offset: int) -> bool:
    test = getattr(branch, "test", None)
    return test is not None and test.start <= offset < test.end


def null_test(test: ir.Node) -> tuple[bool, ir.Node]:
    """Whether a test holds when its subject is set, and that subject."""
    if type(test) is ir.Unary and test.operator == "not":
        is_set, subject = null_test(test.operand)
        return not is_set, subject
    if type(test) is ir.Binary and test.operator in ("==", "!=") and is_null(test.right):
        return test.operator == "!=", test.left
    return True, test


def _named(seen: Observed) -> Iterator[tuple[bytes, int]]:
    code, language = seen.code, seen.language
    for null in _compiled(_NULLS[language]).finditer(code):
        start, end = null.span()
        is_argument = code[end : end + 1] in b",)" and code[start - 2 : start].strip(b"=").isalnum()
        if is_argument or code.endswith(b"return ", 0, start):
            continue
        if before := _compiled(_BEFORE_NULL).search(code, max(0, start - _LOOK_BACK), start):
            if before[2] != b"=" or code[null.end() : null.end() + 1] not in b",)":
                yield before[1], start
        elif after := _compiled(rb"\s*[=!]=+\s*([\w.]+)").match(code, null.end()):
            yield after[1], start
    for pattern in _WITHOUT_NULL[language]:
        for found in _compiled(pattern).finditer(code):
            yield found[1], found.start(1)


def _is_guarded_at_once(code: bytes, name: bytes, offset: int) -> bool:
    guard = _compiled(_GUARD).match(code, offset)
    return guard is not None and name in guard.groups()


def _is_dropped(code: bytes, call: ir.Node) -> bool:
    """Whether a result is only tested, or is given to a variable that nothing uses."""
    if code[call.end : call.end + 1] in (b".", b"["):
        return False
    start = max(0, call.start - _LOOK_BACK)
    if assigned := _compiled(_ASSIGNED).search(code, start, call.start):
        name = assigned[1]
        if code.find(name, call.end) < 0 or code.endswith(b".", 0, assigned.start()):
            return code[call.end : call.end + 1] not in b",)"
        return _is_guarded_at_once(code, name, call.end)
    return code.endswith((b"if ", b"not ", b"if ("), start, call.start)


def seeds_of(seen: Observed) -> Seeds:
    code = seen.code
    seeds = Seeds()
    for key, null in nullable_calls(seen).items() if seen.calls else ():
        if not _is_dropped(code, null.origin):
            seeds.calls[key] = null
            seeds.offsets.append(null.origin.start)
    for null in nullable_members(seen) if seen.language == "javascript" else ():
        seeds.members[null.origin.end] = null
        seeds.offsets.append(null.origin.start)
    if seen.unit == TOP_LEVEL and not seen.closures:
        return seeds
    for name, offset in _named(seen):
        is_used = _is_used(code, name, offset) or (seen.language == "go" and b"*" + name in code)
        if is_used and not _is_settled(seen, name, offset):
            seeds.names.add(name.decode())
            seeds.offsets.append(offset)
    if seen.language != "python" or b"None" in code or b"Optional" in code:
        seeds.offsets += _optional_parameters(seen)
        given = (it for it in seen.calls if it.summary is not None and it.arguments)
        seeds.offsets += [it.node.start for it in given if any(map(is_null, arguments_of(it.node)))]
    if seen.language == "go" and b"[" in code:
        for word in maps_of_pointers(seen.program, seen.path, ""):
            if word.encode() in code and not _holds_values(code, word.encode()):
                seeds.pointer_maps.append(word)
                seeds.offsets += [it.start() for it in re.finditer(rb"%s\[" % word.encode(), code)]
    return seeds


def _holds_values(code: bytes, name: bytes) -> bool:
    """Whether this unit has a map of that name of its own, which holds no pointers."""
    declared = _compiled(_MAP_OF_VALUES).findall(code) if b"map[" in code else ()
    return name in declared


def _optional_parameters(seen: Observed) -> Iterator[int]:
    for function in (seen.function, *seen.closures):
        # Where many have defaults, those are there so that callers can name their arguments.
        if sum(it.default is not None for it in function.parameters) > _FEW_DEFAULTS:
            continue
        for it in function.parameters:
            is_declared = (it.default or it.type or it.decorators) and is_optional(it)
            if is_declared and _is_used(seen.code, it.name.partition("#")[0].encode(), it.end):
                yield it.start


def is_plainly_used(code: bytes, name: bytes) -> bool:
    """Whether a function takes a member of a variable, and nothing in it looks like a test."""
    tests = (name + b" is ", name + b" =", name + b" !=", b"if " + name, b"not " + name)
    return _is_used(code, name, 0) and not any(test in code for test in tests)
