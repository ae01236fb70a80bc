"""Operations on strings."""

from msgspec.structs import replace

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import apis, members, objects, strings
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.kinds import INJECTIONS, STRUCTURAL
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.taints import NO_DOTS, NORMALISED, QUOTES_DOUBLED, altered, union
from sergeant_lsp.analysis.values import (
    CONTENT,
    HOLE,
    LIST,
    UNKNOWN,
    Evidence,
    Value,
    all_taints,
    constant,
    is_function,
    new_list,
    slots,
    taints_in,
    text_of,
)

_EMPTY = constant("")


@operation
def _concat(use: Use) -> Value:
    """Strings are joined; lists are too, where the first operand is one."""
    if use[0].flags & LIST:
        items = [slots(v) if v.flags & LIST else [v] for v in use.values]
        if all(found is not None for found in items):
            return new_list([item for found in items for item in found or ()])
        return new_list((), Value(taints_in(use.values)))
    return strings.concatenate(use.run, use.values, use.node)


@operation
def _to_text(use: Use) -> Value:
    value = strings.as_text(use[0])
    if type(value.const) in (str, int):
        return constant(str(value.const))
    subject = subject_of(value, INJECTIONS)
    taints = altered(all_taints(value), STRUCTURAL)
    return Value(taints, text=value.text, evidence=Evidence(subject=subject) if subject else None)


@operation
def _join(use: Use) -> Value:
    """Operands: a separator, and a list or the items themselves."""
    items = use.values[1:] if len(use.values) > 2 else slots(use[1])
    if items is None:
        known = [v for key, v in (use[1].fields or {}).items() if type(key) is int]
        items = [*known, objects.iterated(use.run, use[1], use.node), UNKNOWN]
    pieces = [piece for item in items for piece in (use[0], item)][1:]
    return strings.concatenate(use.run, pieces, use.node)


@operation
def _join_path(use: Use) -> Value:
    pieces = [piece for value in use.values for piece in (constant("/"), value)][1:]
    joined = strings.concatenate(use.run, pieces, use.node)
    return (
        replace(joined, taints=altered(joined.taints, flag=NORMALISED))
        if use.row.normalises
        else joined
    )


def _formatted(use: Use) -> Invocation:
    arguments, call = use.values[1:], use.call
    if call.more is not None and arguments:
        arguments = arguments[:-1]
    if len(arguments) == 1 and use.run.dialect.overloads:
        arguments = slots(arguments[0]) or arguments
    return replace(call, arguments=arguments)


@operation
def _format(use: Use) -> Value:
    """Fills `{}`, `{0}` and `{name}`. Give `takes` the template and `0..`."""
    return strings.braces(use.run, use[0], _formatted(use))


@operation
def _format_mapping(use: Use) -> Value:
    return strings.braces(use.run, use[0], replace(use.call, arguments=[], spread=use[1]))


@operation
def _substitute(use: Use) -> Value:
    """Fills `$name` from keywords or a mapping."""
    call = replace(use.call, arguments=[], spread=use.call.spread or use[1])
    return strings.braces(use.run, use[0], call, dollars=True)


@operation
def _printf(use: Use) -> Value:
    return strings.printf(use.run, use[0], _formatted(use))


@operation
def _builder(use: Use) -> Value:
    """A new string builder, which starts with the operand unless that is a capacity."""
    is_text = use.values and type(use[0].const) is not int
    return Value(fields={CONTENT: strings.as_text(use[0]) if is_text else _EMPTY})


@operation
def _build(use: Use) -> Value:
    """Adds the other operands to the end of a string builder, and gives the builder."""
    holder = use.holder()
    before = members.own_field(holder, CONTENT) or Value(holder.taints)
    content = strings.concatenate(use.run, [before, *use.values[1:]], use.node)
    objects.write_key(use.run, holder, CONTENT, content)
    return holder


@operation
def _split(use: Use) -> Value:
    """Operands: a string and a separator. The literal words before any data keep their places."""
    text, separator = text_of(use[0]), use[1].const if len(use.values) > 1 else None
    is_known = (type(separator) is str and separator) or len(use.values) == 1
    if text is None or not is_known or len(use.values) > 2:
        return Value(use[0].taints) if text is None else new_list((), Value(use[0].taints))
    words = text.split(separator if type(separator) is str else None)
    if use[0].const is not None:
        return new_list(map(constant, words))
    fixed = next((index for index, word in enumerate(words) if HOLE in word), 0)
    return new_list(map(constant, words[:fixed]), Value(use[0].taints))


@operation
def _character(use: Use) -> Value:
    found = objects.read_item(use.run, use[0], use[1], use.node)
    return found if found.const is not None else objects.chosen_by(use[1], Value(use[0].taints))


def _replaced(use: Use, is_pattern: bool, everywhere: bool) -> Value:
    text, old, new = use[0], text_of(use[1]), use[2]
    if is_function(new):
        new = apis.call_back(use.run, new, [Value(text.taints)], use.node)
    if not is_pattern and all(type(v.const) is str for v in (text, use[1], new)):
        return constant(str(text.const).replace(str(old), str(new.const), -1 if everywhere else 1))
    taints, template = text.taints, text_of(text)
    if taints and old is not None and everywhere and not new.taints:
        removed = patterns.safe_without(old, is_pattern, text_of(new))
        doubled = QUOTES_DOUBLED if (old, new.const) == ("'", "''") else 0
        taints = altered(
            taints, removed, doubled | (NO_DOTS if (old, new.const) == (".", "") else 0)
        )
    if template and old and not is_pattern and old in template and new.taints:
        before, _, after = template.partition(old)
        pieces = [Value(taints, text=before or HOLE), new, Value(text=after or HOLE)]
        return strings.concatenate(use.run, pieces, use.node)
    return Value(altered(union(taints, all_taints(new)), STRUCTURAL), text=template)


@operation
def _replace(use: Use) -> Value:
    """Operands: a string, what to replace everywhere, and with what."""
    return _replaced(use, use[1].fields is not None, True)


@operation
def _replace_first(use: Use) -> Value:
    """Replaces everywhere only if it is given a pattern literal that is global."""
    is_global = members.own_field(use[1], "global")
    return _replaced(use, is_global is not None, bool(is_global and is_global.const))


@operation
def _replace_pattern(use: Use) -> Value:
    return _replaced(use, True, True)


@operation
def _pattern(use: Use) -> Value:
    """A compiled regular expression, or another object that stands for its text."""
    return Value(use[0].taints, text=text_of(use[0]), bound=use[1])
