"""Declared types, and the values that parameters start with."""

from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Role
from sergeant_lsp.analysis.interpreter import apis, members
from sergeant_lsp.analysis.interpreter.run import Run
from sergeant_lsp.analysis.kinds import INJECTIONS, STRUCTURAL, bit
from sergeant_lsp.analysis.library import expanded
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import altered
from sergeant_lsp.analysis.values import (
    CLASS,
    EXACT,
    GUESSED_TYPE,
    PROTOTYPE,
    UNKNOWN,
    Value,
    new_list,
    typed_as,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

_SHAPED = bit("nosql-injection") | bit("prototype-pollution")
_MAPPINGS = ("map", "map>", "dict", "mapping", "record")
_WRAPPERS = frozenset({"Optional", "Union", "Final", "Promise", "Awaitable", "Readonly", "Mono"})


def instance(run: Run, node: ir.Node) -> Value:
    """Any value of a declared type. `Index(collection, item)` is a collection of those."""
    match node:
        case ir.Name() | ir.Attribute() | ir.Import():
            named = run.resolve(node)
            if named.symbol is not None and named.symbol.kind == "class":
                return Value(symbol=members.instance_of(named.symbol))
            return Value(name=named.name) if named.name and not named.flags & CLASS else UNKNOWN
        case ir.Index(key=ir.Items(items=[first, *_]) | first) if last_name(node) in _WRAPPERS:
            return instance(run, first)
        case ir.Index(key=ir.Items(items=[*_, last]) | last):
            item = instance(run, last)
            whole = instance(run, node.target)
            return whole if item is UNKNOWN or whole.symbol else replace(whole, item=item)
        case ir.Binary(operator="|"):
            return instance(run, node.right if type(node.left) is ir.Const else node.left)
    return UNKNOWN


def library_bases(run: Run, value: Value) -> list[str]:
    """The libraries' classes that a class of the project's, or its instance, derives from."""
    return [base.name for base in _all_bases(run, value) if base.name is not None]


def ancestors(run: Run, value: Value) -> list[str]:
    """The simple names of all that it derives from."""
    names = [
        base.symbol.name if base.symbol else base.name or "" for base in _all_bases(run, value)
    ]
    return [name.rpartition(".")[2] for name in names if name]


def _all_bases(run: Run, value: Value) -> list[Value]:
    if value.symbol is None or value.symbol.kind not in ("class", "instance"):
        bases = [*filter(None, [(value.fields or {}).get(PROTOTYPE)])]
    else:
        bases = list(run.names.bases(value.symbol))
    for base in bases:
        if (
            base.symbol is not None
            and base.symbol.kind == "class"
            and len(bases) < limits.MAX_FIELDS
        ):
            bases += run.names.bases(base.symbol)
    return bases


def is_scalar(run: Run, typed: Value) -> bool:
    if typed.item is not None and not (typed.name or "").lower().endswith(_MAPPINGS):
        return is_scalar(run, typed.item)
    if typed.symbol is not None:
        return any(run.library.api(base).scalar for base in library_bases(run, typed))
    return typed.name is not None and run.library.api(typed.name).scalar


def may_be_text(run: Run, value: Value) -> bool:
    api = run.library.api(value.name) if value.name else None
    return api is None or api.data or not api.has_members


def _is_typed(run: Run, value: Value) -> bool:
    """Whether more is known of a value than a declaration would say."""
    if value.symbol is not None or value.closure is not None or value.options:
        return True
    return value.name is not None and run.library.api(value.name).has_members


def enforced(run: Run, value: Value, typed: Value) -> Value:
    """A value that is known to be of a type."""
    if run.dialect.static_types and is_scalar(run, typed):
        taints = altered(value.taints, INJECTIONS)
        if typed.item is not None:
            return typed_as(replace(value, taints=taints, flags=value.flags & ~EXACT), typed)
        return typed_as(Value(taints, 0, value.const, evidence=value.evidence), typed)
    return typed_as(value, typed)


def declared(run: Run, value: Value, node: ir.Node) -> Value:
    """A value that is declared, or cast, to be of a type."""
    if _is_typed(run, value) and (value.name is None or not run.dialect.static_types):
        return value
    typed = instance(run, node)
    if typed is UNKNOWN:
        return value
    if _is_typed(run, value) and not is_scalar(run, typed):
        return replace(value, item=typed.item) if typed.item else value
    return enforced(run, value, typed)


def as_item(run: Run, whole: Value, item: Value) -> Value:
    """What was read from a collection, with the type that its items are declared to have."""
    return item if whole.item is None or _is_typed(run, item) else enforced(run, item, whole.item)


def initial(run: Run, function: ir.Function, index: int, base: Value, role: Role | None) -> Value:
    """A parameter of a function whose caller is unknown. `base` stands for its argument."""
    parameter, library = function.parameters[index], run.library
    typed = instance(run, parameter.type) if parameter.type else UNKNOWN
    is_known = typed.name is not None and library.api(typed.name).has_members
    scalar = is_scalar(run, typed)
    if row := library.parameter_sources.get(parameter.name):
        return _typed(apis.source(run, row, parameter.name, parameter), typed)
    given = marked(run, parameter)
    if given is None and role is not None:
        given = _by_role(role, index, parameter.name)
        if is_known and not library.api(typed.name or "").data:
            given = None
        if parameter.name in role.typed:
            given = ""
    if given is not None:
        if not given:
            return typed
        value = apis.read(run, library.api(given), None, parameter, None, parameter.name)
        if last_name(parameter.type) in ("str", "String"):
            value = _safe_for(value, _SHAPED)
        elif typed.symbol is not None and not scalar:
            # The framework builds the project's own class, so the sender does not choose the shape.
            shaped = _SHAPED if run.dialect.static_types else _SHAPED | STRUCTURAL
            value = _safe_for(value, shaped)
        if scalar:
            return typed_as(Value(altered(value.taints, INJECTIONS)), typed)
        value = _typed(value, typed) if value.taints else value
        if (filler := library.member(given, "<parameter>")).called:
            return apis.call(run, filler, Invocation(parameter, parameter.name, value, [typed], {}))
        return value
    if scalar:
        return typed_as(_safe_for(base, INJECTIONS), typed)
    if typed.name is not None and library.api(typed.name).read and role is not None:
        return apis.read(run, library.api(typed.name), None, parameter, None, parameter.name)
    if not is_known and typed.symbol is None and (guess := _guessed(run, function, parameter)):
        return replace(base, name=guess, flags=base.flags | GUESSED_TYPE)
    if parameter.kind == "rest" and not base.taints:
        return new_list((), UNKNOWN)
    return _typed(base, typed)


def _safe_for(value: Value, kinds: int) -> Value:
    taints = altered(value.taints, kinds)
    return replace(value, taints=taints, flags=value.flags if taints else value.flags & ~EXACT)


def _typed(value: Value, typed: Value) -> Value:
    return value if typed is UNKNOWN else typed_as(value, typed)


def _by_role(role: Role, index: int, name: str) -> str | None:
    named = dict(entry.split("=") for entry in role.parameters if "=" in entry)
    positional = [entry for entry in role.parameters if "=" not in entry]
    if name in named:
        return named[name]
    return (positional[index] if index < len(positional) else role.others) or None


def marked(run: Run, parameter: ir.Parameter) -> str | None:
    """The type that a decorator, an annotation or a framework's default gives a parameter."""
    default = [parameter.default] if type(parameter.default) is ir.Call else []
    for mark in [*parameter.decorators, *default]:
        named = run.resolve(mark.callee if type(mark) is ir.Call else mark)
        is_own = (
            named.symbol is not None
            and named.symbol.kind == "class"
            and mark in parameter.decorators
        )
        names = (
            [m.name or "" for m in run.names.decorators(named.symbol)]
            if is_own and named.symbol
            else []
        )
        for name in (named.name or "", *names):
            for row in run.library.api(name).marks:
                return row.type
        # The project's own annotation, unless it validates, has the project fill the parameter.
        if is_own and run.dialect.static_types and not any(n.endswith("Constraint") for n in names):
            return ""
    return None


def _guessed(run: Run, function: ir.Function, parameter: ir.Parameter) -> str | None:
    for row in run.library.guesses.get(parameter.name, ()):
        others = {other.name for other in function.parameters}
        if row.beside and others.isdisjoint(expanded(row.beside)):
            continue
        modules = list(expanded(row.imports))
        if not modules or any(run.names.imports(run.frame.path, name) for name in modules):
            return row.type
    return None
