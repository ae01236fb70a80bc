from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import LIST, MAPPING
from sergeant_lsp.core.findings import Fix
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.closures import block_of
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import written
from sergeant_lsp.rules.words import terms_of, vocabulary

MAX_USES = 8
_MUTABLE = vocabulary("list dict set bytearray defaultdict OrderedDict Counter deque")
_OF_THE_MOMENT = vocabulary("""
    datetime.now datetime.utcnow datetime.today date.today timezone.now time.time uuid.uuid4 uuid4
    uuid.uuid1
""")
_MUTATORS = vocabulary("""
    append appendleft extend insert add update setdefault pop popitem popleft remove discard clear
    sort reverse push unshift shift splice set delete
""")
_READERS = vocabulary("""
    len list dict set frozenset tuple sorted reversed enumerate zip sum min max any all bool str
    repr print isinstance iter map filter join format extend update union intersection difference
    copy deepcopy dumps urlencode chain debug info warning error
""")
_READ_ONLY_TYPES = vocabulary("Sequence Mapping Iterable Collection AbstractSet Container")
_ROUTES = vocabulary("get post put patch delete api_route websocket overload")
_CHANGED, _KEPT, _PASSED = "is changed here", "is kept or returned here", "is handed on here"
_ADVICE = "Default to `None`, and make it in the function."


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language not in ("python", "javascript"):
        return
    for function in (seen.function, *seen.closures):
        for parameter in function.parameters:
            default = parameter.default
            if default is None or type(default) is ir.Const:
                continue
            if hit := _judged(seen, function, parameter, default):
                yield hit


def _judged(
    seen: Observed, function: ir.Function, parameter: ir.Parameter, default: ir.Node
) -> Hit | None:
    is_fresh = seen.language != "python"
    span, name = (parameter.start, default.end), parameter.name
    called = dotted_name(default.callee) if type(default) is ir.Call and not is_fresh else ""
    if ".".join(called.split(".")[-2:]) in _OF_THE_MOMENT:
        message = f"The default of `{name}` is worked out once, when the function is defined."
        return Hit(*span, f"{message} {_ADVICE}", 90)
    is_literal = not is_fresh and _is_mutable(seen, default)
    if not (is_literal or _is_shared_object(seen, default, is_fresh)):
        return None
    # A framework copies a route's defaults for each request, and a stub never runs.
    if function.is_abstract or any(last_name(mark) in _ROUTES for mark in function.decorators):
        return None
    uses = dict(reversed(list(_uses(seen, function, name))))
    use = next((kind for kind in (_CHANGED, _KEPT, _PASSED) if kind in uses), None)
    if use != _CHANGED and not is_literal:
        return None
    problem = f"All calls share the one default of `{name}`"
    is_read_only = last_name(parameter.type) in _READ_ONLY_TYPES
    if use is None or (use == _PASSED and is_read_only):
        is_meant = is_read_only or _is_replaced(seen, function, name)
        message = f"{problem}, so any later change to it would carry over. {_ADVICE}"
        return Hit(*span, message, 60 if is_meant else 80, "low")
    advice = _ADVICE if is_literal else "Change a copy of it."
    message = f"{problem}, and it {use.removesuffix(' here')}, so one call affects the next."
    # A private parameter is a known way to keep state between calls.
    confidence = 60 if name.startswith("_") else 95 if use == _CHANGED else 85
    return Hit(*span, f"{message} {advice}", confidence, trace=(seen.hop(uses[use], use),))


def _is_mutable(seen: Observed, default: ir.Node) -> bool:
    if type(default) is ir.Call:
        return last_name(default) in _MUTABLE
    if type(default) is ir.Binary and default.operator == "*":
        return _is_mutable(seen, default.left)
    is_display = isinstance(default, ir.Items | ir.Entries | ir.Do)
    return is_display and written(seen, default)[:1] in (b"[", b"{")


def _is_shared_object(seen: Observed, default: ir.Node, is_fresh: bool) -> bool:
    """An instance that is made once, or a collection that the module keeps as a default."""
    if type(default) is ir.Call and not is_fresh:
        found = seen.program.names.binding(seen.path, last_name(default))
        return bool(found and found.symbol and found.symbol.kind == "class")
    if type(default) is not ir.Name or terms_of(default.id).isdisjoint(("default", "empty")):
        return False
    found = seen.program.names.binding(seen.path, default.id)
    return bool(found and (found.flags & (LIST | MAPPING) or found.fields is not None))


def _replacement(body: ir.Body, name: str) -> ir.Assign | None:
    """The statement that always gives the parameter another value."""
    for node in body:
        if type(node) is ir.Assign and dotted_name(node.target) == name:
            value = node.value
            if not (type(value) is ir.Binary and value.left is node.target):
                return node
    return None


def _is_replaced(seen: Observed, function: ir.Function, name: str) -> bool:
    return _replacement(function.body, name) is not None or any(
        copy.format(name).encode() in written(seen, function)
        for copy in ("{}.copy()", "list({})", "dict({})", "copy({})")
    )


def _uses(seen: Observed, function: ir.Function, name: str) -> Iterator[tuple[str, ir.Node]]:
    tree = seen.tree
    for node in tree.all(ir.Name):
        if node.id != name or not function.start <= node.start < function.end:
            continue
        if _is_rebound_above(seen, node, name):
            continue
        owners = (outer for outer in tree.around(node) if type(outer) is ir.Function)
        owner = next((f for f in owners if any(p.name == name for p in f.parameters)), None)
        if owner is function and (use := _use(seen, node)):
            yield use, tree.parent(node) or node


def _is_rebound_above(seen: Observed, use: ir.Node, name: str) -> bool:
    """By an earlier statement of a block that the use is in."""
    for inner in (use, *seen.tree.around(use)):
        earlier = [it for it in block_of(seen.tree, inner) if it.end <= inner.start]
        if _replacement(earlier, name):
            return True
    return False


def _use(seen: Observed, node: ir.Node) -> str | None:
    tree = seen.tree
    parent = tree.parent(node)
    outer = tree.parent(parent) if parent else None
    # In `a += b`, the one node is both the target and an operand.
    if type(parent) is ir.Binary and type(outer) is ir.Assign and outer.target is node:
        return _CHANGED
    match parent:
        case ir.Attribute() | ir.Index() | ir.Slice() if parent.target is node:
            if isinstance(outer, ir.Assign | ir.Delete) and outer.target is parent:
                return _CHANGED
            if type(outer) is ir.Call and outer.callee is parent:
                return _CHANGED if last_name(parent) in _MUTATORS else None
            return (
                _CHANGED
                if type(parent) is not ir.Slice and _use(seen, parent) == _CHANGED
                else None
            )
        case ir.Assign(target=ir.Name() as alias) if parent.value is node:
            later = [n for n in tree.all(ir.Name) if n.id == alias.id and n.start > parent.end]
            later = later[:MAX_USES]
            return next(filter(None, (_use(seen, use) for use in later)), None)
        case ir.Assign() | ir.Return() | ir.Yield() | ir.Append() if parent.value is node:
            return _KEPT
        case ir.Entries():
            return _KEPT if any(key and value is node for key, value in parent.entries) else None
        case ir.Items():
            return _use(seen, parent)
        case ir.Conditional() if parent.test is not node:
            return _use(seen, parent)
        case ir.Binary(operator="or") if parent.right is node:
            return _use(seen, parent)
        case ir.Call():
            return _passed(parent, node)
    return None


def _passed(node: ir.Call, given: ir.Node) -> str | None:
    if any(key is None and value is given for key, value in node.keywords):
        return None
    if dotted_name(node.callee) == "Object.assign" and node.arguments[0] is given:
        return _CHANGED
    return None if last_name(node) in _READERS else _PASSED


def _fix(site: FixSite) -> Fix | None:
    from sergeant_lsp.languages.python.fixes.default import fresh_default

    return fresh_default(site) if language_name(site.path) == "python" else None


RULE = Rule(
    id="mutable-default",
    officer="bugs",
    severity="medium",
    cwe=(665,),
    title="All calls share one default value",
    explanation="""\
Python makes a parameter's default once, when it defines the function. What one call adds to a
default list or dictionary is still there in the next, even if that is for another user.

The rule reports a list, dictionary or set as a default. It is medium if the function changes it,
keeps it, returns it or hands it on, and low if the function only reads it. The rule also reports a
default such as `datetime.now()`, and, in JavaScript too, a function that changes a shared object
which is its default.

It leaves alone a default that is copied first or declared with a read-only type, a route's
parameters, and a private parameter such as `_cache`.

Default to `None`, and make the value in the function. The fix does that.
""",
    example=Example(
        path="basket.py",
        bad="""\
def add(item, basket=[]):
    basket.append(item)
    return basket
""",
        good="""\
def add(item, basket=None):
    if basket is None:
        basket = []
    basket.append(item)
    return basket
""",
    ),
    check_unit=_check,
    fix=_fix,
)
