import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.outliving import keeper_of
from sergeant_lsp.rules.closures import Variables, bound_names, is_inside, names_in, variables_of
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Example, Hit, Rule

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

Loop = ir.Loop | ir.ForEach
_FRESH_VARIABLES_SINCE = (1, 22)
_ADVICE = {
    "python": "Bind it now, as a default argument or with `functools.partial`.",
    "javascript": "Declare it in the loop with `let` or `const`.",
    "go": "Copy it to a new variable in the loop's body, or pass it as an argument.",
}


def _check(seen: Observed) -> Iterator[Hit]:
    if not seen.loops or seen.language not in _ADVICE:
        return
    for loop in {id(loop): loop for loop, _ in seen.loops}.values():
        if any(is_inside(closure, loop) for closure in seen.closures):
            yield from _captures(seen, loop)
        if seen.language == "go" and seen.code.find(b"&", loop.start, loop.end) > 0:
            yield from _addresses(seen, loop)


def _captures(seen: Observed, loop: Loop) -> Iterator[Hit]:
    variables = variables_of(seen.tree)
    changing = _changing(seen, loop, variables)
    told: set[int] = set()
    for use in (node for node in walk(loop.body) if type(node) is ir.Name and node.id in changing):
        if variables.owner(use) is not variables.owner(changing[use.id]):
            continue
        for closure in _closures_around(seen, use, loop):
            if id(closure) in told or _assigns(closure, use.id):
                break
            if keeper := keeper_of(seen, closure, loop):
                told.add(id(closure))
                message = (
                    f"This function runs after `{last_name(use)}` has moved on, so it sees a later "
                    f"value than its own iteration's. {_ADVICE[seen.language]}"
                )
                trace = (
                    seen.hop(changing[use.id], "every iteration changes this one variable"),
                    seen.hop(keeper, "the function outlives the iteration"),
                    seen.hop(use, "it reads the variable only when it runs"),
                )
                yield Hit(closure.start, use.end, message, 90, trace=trace)
                break


def _closures_around(seen: Observed, use: ir.Name, loop: Loop) -> Iterator[ir.Function]:
    inner: ir.Node = use
    for outer in seen.tree.around(use):
        if outer is loop:
            return
        # Python works out defaults and decorators where the function is made.
        if type(outer) is ir.Function and any(inner is statement for statement in outer.body):
            yield outer
        inner = outer


def _assigns(closure: ir.Function, name: str) -> bool:
    """A closure that writes the variable shares it on purpose."""
    targets = (node.target for node in walk(closure.body) if type(node) is ir.Assign)
    return any(it.id == name for target in targets for it in bound_names(target))


def _header(loop: Loop) -> list[ir.Name]:
    if isinstance(loop, ir.ForEach):
        return [*bound_names(loop.key), *bound_names(loop.target)]
    steps = (node for node in walk(loop.step) if type(node) is ir.Assign)
    return [name for step in steps for name in bound_names(step.target)]


def _changing(seen: Observed, loop: Loop, variables: Variables) -> dict[str, ir.Name]:
    """The variables that each iteration gives a value of its own, but that all of them share."""
    found = {name.id: name for name in _header(loop) if _is_shared(seen, loop, name)}
    varying = {name.id for name in _header(loop)}
    tested = names_in(loop.test) if isinstance(loop, ir.Loop) else set()
    for node in walk(loop.body, skip=(ir.Function, ir.ForEach, ir.Loop)):
        if type(node) is not ir.Assign or type(node.value) in (ir.Function, ir.Const):
            continue
        read = names_in(node.value)
        for name in bound_names(node.target):
            # A running total is meant to be shared.
            is_own = name.id not in read and (read & (varying | tested) or not varying)
            if node.value and (is_own or (name.id in tested and name.id in read)):
                varying.add(name.id)
                if not _is_fresh(seen, loop, variables.declaration(name)):
                    found.setdefault(name.id, name)
    return {key: name for key, name in found.items() if key[0] != "<"}


def _is_shared(seen: Observed, loop: Loop, name: ir.Name) -> bool:
    """Whether a variable in a loop's header is one variable for all iterations."""
    header = seen.code[loop.start : loop.body[0].start if loop.body else loop.end]
    if seen.language == "javascript":
        return not re.match(rb"(?:\w+:\s*)?for\s*(?:await\s*)?\(\s*(?:let|const)\b", header)
    if seen.language == "go":
        return b":=" not in header or shares_loop_variables(seen.program, seen.path, "")
    return True


def _is_fresh(seen: Observed, loop: Loop, declaration: ir.Node | None) -> bool:
    if seen.language == "python" or declaration is None or not is_inside(declaration, loop):
        return False
    if seen.language == "go":
        return True
    before = seen.code[loop.start : declaration.start + len(b"const ")]
    return re.findall(rb"\b(var|let|const|using)\b", before)[-1:] != [b"var"]


@remembered(bool)
def shares_loop_variables(program: "Program", path: str, _: str) -> bool:
    """By the Go version in the nearest `go.mod`. One that names none means an old one."""
    modules = [it for it in program.named("go") if posixpath.basename(it) == "go.mod"]
    above = [it for it in modules if path.startswith(it.removesuffix("go.mod"))]
    text = program.text(max(above, key=len)) if above else None
    if text is None:
        return False
    version = re.search(r"(?m)^[ \t]*go\s+(\d{1,9})\.(\d{1,9})", str(text))
    return not version or (int(version[1]), int(version[2])) < _FRESH_VARIABLES_SINCE


def _addresses(seen: Observed, loop: Loop) -> Iterator[Hit]:
    """A pointer to the variable shares it just as a closure does."""
    names = {name.id: name for name in _header(loop)}
    for use in walk(loop.body):
        if type(use) is ir.Name and use.id in names and seen.code.endswith(b"&", 0, use.start):
            is_own = seen.tree.function_of(use) is seen.tree.function_of(loop)
            is_whole = type(seen.tree.parent(use)) not in (ir.Attribute, ir.Index, ir.Binary)
            if is_own and is_whole and _is_shared(seen, loop, use) and keeper_of(seen, use, loop):
                message = (
                    f"Every iteration keeps a pointer to the same `{last_name(use)}`, so all end "
                    "up with its last value. Copy it to a new variable in the loop's body."
                )
                yield Hit(use.start - 1, use.end, message, 85)


RULE = Rule(
    id="loop-closure",
    officer="bugs",
    severity="medium",
    title="A closure outlives the iteration whose variable it uses",
    explanation="""\
A closure keeps a variable, not its value. Where all iterations of a loop share the variable, every
closure that runs later sees the last value.

Iterations share any variable in Python; a `var`, or one declared outside the loop, in JavaScript;
and in Go one declared outside the loop, or in its header where `go.mod` is older than 1.22.

The rule reports a closure that is stored, deferred, started as a thread, task or goroutine, or
given to a call that is known to keep it. In Go it also reports a kept pointer to the variable. A
closure that is called at once, waited for in the same iteration, or followed by leaving the loop is
fine.

Bind the value when the closure is made: a default argument or `functools.partial` in Python, `let`
or `const` in JavaScript, a copy or an argument in Go.
""",
    example=Example(
        path="menu.py",
        bad="""\
def actions(pages, show):
    return [lambda: show(page) for page in pages]
""",
        good="""\
def actions(pages, show):
    return [lambda page=page: show(page) for page in pages]
""",
    ),
    in_tests=True,
    check_unit=_check,
)
