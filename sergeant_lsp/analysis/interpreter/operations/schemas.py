"""Operations for validators whose schemas are values: Zod, Joi, Yup and their like."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import members, objects, operators, types
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.kinds import EXECUTION, INJECTIONS, PATH, STRUCTURAL, bit
from sergeant_lsp.analysis.taints import Checks, Key, altered
from sergeant_lsp.analysis.values import UNKNOWN, Value, slots, taints_in, text_of
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

_SHAPE = "<shape>"
_NO_TEXT = re.compile(
    r"Is(?:Int|Number(?:String)?|Positive|Boolean(?:String)?|In|Enum|UUID|MongoId|Alpha(?:numeric)?"
    r"|Date(?:String)?|ISO8601|Hexadecimal|IP)"
)
_WORD = EXECUTION | PATH | bit("xss")
_ANY_SHAPE = STRUCTURAL | bit("prototype-pollution")


def _shape(schema: Value) -> dict[Key, Value]:
    return (members.own_field(schema, _SHAPE) or UNKNOWN).fields or {}


def _scalar_keys(use: Use) -> list[Key]:
    return [key for key, part in _shape(use[0]).items() if types.is_scalar(use.run, part)]


@operation
def _schema(use: Use) -> Value:
    """The schema of an object. Operands: schemas that it extends, and its keys' schemas."""
    keys: dict[Key, Value] = {}
    for given in use.values:
        keys |= _shape(given) or given.fields or {}
    return Value(fields={_SHAPE: Value(fields={k: Value(name=v.name) for k, v in keys.items()})})


@operation
def _patterned(use: Use) -> Value:
    """Operands: a schema, and a pattern that its text must match."""
    safe = patterns.safe_by_match(text_of(use[1]), False, False)[0]
    return replace(use[0], name="<scalar-schema>") if safe & _WORD == _WORD else use[0]


@operation
def _conform(use: Use) -> Value:
    """Operands: a schema and data. Gives the data, with only the keys and types that it allows."""
    if types.is_scalar(use.run, use[0]):
        return UNKNOWN
    safe = dict.fromkeys(_scalar_keys(use), UNKNOWN)
    return Value(altered(taints_in([use[1]]), _ANY_SHAPE), fields=safe or None)


@operation
def _try_to_conform(use: Use) -> Value:
    """As `conform`, but gives an outcome, whose success vouches for the data that was given."""
    proved = subject_of(use[1], INJECTIONS if types.is_scalar(use.run, use[0]) else _ANY_SHAPE)
    for key in _scalar_keys(use):
        proved += subject_of(objects.read_key(use.run, use[1], key, use.node), INJECTIONS)
    data, success = _conform(use), operators.proving(proved)
    error = operators.negated(success)
    outcome: dict[Key, Value] = {"data": data, "value": data, "success": success, "error": error}
    # Yup's method of this name gives the data itself.
    return Value(data.taints, fields=(data.fields or {}) | outcome)


@operation
def _field_rule(use: Use) -> Value:
    """A chain of checks on the request's field that the operand names."""
    return Value(fields={_SHAPE: use[0]})


@operation
def _rules_passed(use: Use) -> Value:
    """Operand: a request. Holds if it passed the chains that were registered with this handler."""
    run = use.run
    running = [frame.function for frame in run.frames]
    chains = [
        chain
        for made in run.seen.registrations
        if any(h.closure and any(h.closure.function is f for f in running) for h in made.handlers)
        for given in made.call.arguments
        for chain in slots(given) or [given]
    ]
    proved: Checks = ()
    for chain in chains:
        key = objects.key_of(members.own_field(chain, _SHAPE) or UNKNOWN)
        kinds = INJECTIONS if types.is_scalar(run, chain) else STRUCTURAL
        for part in ("query", "body", "params") if key else ():
            fields = members.read_attribute(run, use[0], part, use.node)
            proved += subject_of(objects.read_key(run, fields, key or "", use.node), kinds)
    return operators.proving(proved)


@operation
def _validated_class(use: Use) -> Value:
    """A request's data as an instance of a class, less what its fields' types and marks forbid."""
    run, data = use.run, use[0]
    classes = [data.symbol] if data.symbol else []
    for owner in classes:
        bases = [base.symbol for base in run.names.bases(owner) if base.symbol]
        classes += [base for base in bases if base not in classes]
        outline = run.program.outline(owner.path)
        declared = outline.classes.get(owner.name) if outline else None
        for member in declared.body if declared else ():
            if type(member) is ir.Assign and (kinds := _safe_field(use, member)):
                held = objects.read_key(run, data, last_name(member.target), use.node)
                operators.assume(run, operators.proving(subject_of(held, kinds)), True)
    return data


def _safe_field(use: Use, member: ir.Assign) -> int:
    kinds = INJECTIONS if last_name(member.type) in ("number", "boolean") else 0
    for mark in member.decorators:
        if _NO_TEXT.fullmatch(last_name(mark)):
            return INJECTIONS
        if last_name(mark) == "Matches" and type(mark) is ir.Call and mark.arguments:
            pattern = text_of(use.run.resolve(mark.arguments[0]))
            kinds |= patterns.safe_by_match(pattern, False, False)[0]
    return kinds
