import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.quality.code import first_line
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import terms_of, vocabulary

_MUTATORS = vocabulary(
    """append extend insert add update pop remove clear discard setdefault push unshift shift splice
    set delete put putAll addAll"""
)
_MEANT_TO_BE_SHARED = vocabulary("cache cached memo registry pool")
_CONTAINERS = vocabulary("list dict defaultdict set deque map array counter")
_SETS_UP = vocabulary("init main")


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.unit.rpartition(".")[2].partition("#")[0] in _SETS_UP:
        return
    reported = set()
    for node, target, rebinds in sorted(_writes(seen), key=lambda it: it[0].start):
        function = seen.tree.function_of(node)
        if seen.unit == TOP_LEVEL and function is seen.function:
            continue
        name = _global_name(seen, target, rebinds)
        if name and (id(function), name) not in reported:
            reported.add((id(function), name))
            message = (
                f"This changes `{name}`, which the whole program shares. Keep it in an object, or"
                " pass it in and return the result."
            )
            yield Hit(*first_line(seen.code, node.start, node.end), message, 85)


def _writes(seen: Observed) -> Iterator[tuple[ir.Node, ir.Node, bool]]:
    """Each statement, what it changes, and whether it replaces that whole."""
    for node in seen.tree.all(ir.Assign):
        if type(node.value) is ir.Function:
            continue
        if type(node.target) is ir.Index:
            yield node, node.target.target, False
        elif not node.declares and node.value is not None:
            yield node, node.target, True
            if type(node.target) is ir.Attribute:
                yield node, node.target.target, False
    for call in seen.tree.all(ir.Call):
        if type(call.callee) is ir.Attribute and call.callee.name in _MUTATORS:
            yield call, call.callee.target, False


def _global_name(seen: Observed, target: ir.Node, rebinds: bool) -> str | None:
    names, name = seen.program.names, last_name(target)
    if not rebinds and not _MEANT_TO_BE_SHARED.isdisjoint(terms_of(name)):
        return None
    if seen.language == "java":
        # Only a static field is lowered with its class in front where the code has none.
        owner = target.target if type(target) is ir.Attribute else None
        if type(owner) is not ir.Name or owner.id not in seen.unit.split(".")[:-1]:
            return None
        declared = f"{owner.id}.{name}"
    elif (
        type(target) is not ir.Name
        or name != target.id
        or (not rebinds and not names.binding(seen.path, name))
        or _is_local(seen, target)
    ):
        return None
    else:
        declared = name
    if rebinds and seen.language != "javascript":
        return name if seen.language != "python" or _is_declared_global(seen, name) else None
    holding = kind_of_global(seen.program, seen.path, declared)
    is_elsewhere = seen.language == "go" and not holding and names.binding(seen.path, name)
    is_variable = holding == "container" or (rebinds and holding)
    return name if is_variable or (is_elsewhere and not is_elsewhere.symbol) else None


def _is_declared_global(seen: Observed, name: str) -> bool:
    return bool(re.search(rb"\bglobal\b[\w, \t]*\b%b\b" % name.encode(), seen.code))


def _is_local(seen: Observed, variable: ir.Name) -> bool:
    name, tree = variable.id, seen.tree
    scopes = {id(it) for it in tree.around(variable) if type(it) is ir.Function}
    scopes -= {id(seen.function)} if seen.unit == TOP_LEVEL else set()
    if any(it.receiver == name for it in tree.all(ir.Function)):
        return True
    binders: list[ir.Node] = [it for it in tree.all(ir.Parameter) if it.name == name]
    patterns: list[object] = [it.target for it in tree.all(ir.Assign) if it.declares]
    patterns += [(it.target, it.key) for it in tree.all(ir.ForEach)]
    patterns += [[target for _, target in it.resources] for it in tree.all(ir.With)]
    bound = walk(patterns, skip=(ir.Attribute, ir.Index))
    binders += [it for it in bound if type(it) is ir.Name and it.id == name]
    return any(id(seen.tree.function_of(binder)) in scopes for binder in binders)


@remembered(str)
def kind_of_global(program: Program, path: str, name: str) -> str:
    """`container`, `other`, or nothing if the file declares no such variable."""
    outline = program.outline(path)
    made = [it for it in (outline.assignments.get(name, ()) if outline else ()) if it.declares]
    value = made[0].value if made else None
    while type(value) is ir.Cast:
        value = value.value
    if not made or type(value) in (ir.UnitRef, ir.Class, ir.Import):
        return ""
    is_made = type(value) is ir.Call and _CONTAINERS & terms_of(last_name(value))
    is_literal = type(value) in (ir.Items, ir.Entries)
    return "container" if is_literal or is_made or path.endswith(".go") else "other"


RULE = Rule(
    id="global-state",
    officer="quality",
    severity="low",
    title="A function changes global state",
    explanation="""\
What a function does then depends on every call before it. Tests affect each other, and two users of
the module cannot be kept apart.

The rule reports a function that assigns a module's or a package's variable or a static field, or
that changes a list or a map which is kept in one. It leaves alone `init` and `main`, and the
filling of what is named as a cache, a pool or a registry.

Keep the state in an object, or pass it in and return the result.
""",
    example=Example(
        path="tickets.py",
        bad="issued = 0\n\n\ndef issue():\n    global issued\n    issued += 1\n    return issued\n",
        good="class Tickets:\n    issued = 0\n\n    def issue(self):\n        self.issued += 1\n"
        "        return self.issued\n",
    ),
    check_unit=_check,
)
