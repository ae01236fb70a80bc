"""Operations that read text as something with parts: a document, a URL, a path or a form."""

import re

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import apis, operators, types
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.kinds import DESTINATION, PATH, STRUCTURAL, bit
from sergeant_lsp.analysis.taints import NORMALISED, altered
from sergeant_lsp.analysis.values import (
    UNKNOWN,
    Evidence,
    Value,
    carrying,
    new_list,
    slots,
    taints_in,
)
from sergeant_lsp.ir import nodes as ir

ANY_PATH = "<any-path>"
"""The library name of a request's path, where the sender has a say in it."""
VALIDATED = "<validated>"
"""The library name of what a form or a serialiser has accepted."""
_FIXED_ROUTE = re.compile(r"/[\w./-]*")
_FREE_TEXT = bit("unsafe-deserialization")


@operation
def _document(use: Use) -> Value:
    """Parses text, from which the sender gets objects of their own choosing."""
    taints = taints_in(use.values)
    return carrying(
        tuple(
            [replace(t, kinds=t.kinds | STRUCTURAL) if t.kinds & _FREE_TEXT else t for t in taints]
        )
    )


@operation
def _host(use: Use) -> Value:
    """A parsed URL's host. A known host vouches for the URL, and so does having none."""
    subject = subject_of(use[0], DESTINATION)
    return Value(use[0].taints, evidence=Evidence(when_false=subject, subject=subject))


@operation
def _common_path(use: Use) -> Value:
    """What a list of paths start with. Knowing that vouches for those that are normalised."""
    paths = [
        path
        for path in slots(use[0]) or ()
        if all(taint.flags & NORMALISED or not taint.hops for taint in path.taints)
    ]
    subject = tuple([check for path in paths for check in subject_of(path, PATH)])
    return Value(evidence=Evidence(subject=subject)) if subject else UNKNOWN


@operation
def _must_start_with(use: Use) -> Value:
    """As `starts-with`, but fails where that is false, and gives the rest."""
    operators.assume(use.run, OPERATIONS["starts-with"](use), True)
    return use.run.vouched(carrying(use[0].taints))


@operation
def _routed_path(use: Use) -> Value:
    """A request's path, which is the route itself in a handler whose routes have no variable."""
    run = use.run
    marks = [d for frame in run.frames if frame.role for d in frame.function.decorators]
    routes = [mark.arguments[0] for mark in marks if type(mark) is ir.Call and mark.arguments]
    if routes and all(type(r) is ir.Const and _FIXED_ROUTE.fullmatch(str(r.value)) for r in routes):
        return UNKNOWN
    return apis.read(run, run.library.api(ANY_PATH), None, use.node)


@operation
def _split_extension(use: Use) -> Value:
    """A file's name as a stem and an extension, which has no dots to climb with."""
    taints = use[0].taints
    return new_list([carrying(taints), carrying(altered(taints, PATH))])


@operation
def _validated(use: Use) -> Value:
    """A form's checked data, in which the fields that its class declares as scalars are safe."""
    run, form = use.run, use[0].symbol
    data = apis.read(run, run.library.api(VALIDATED), None, use.node)
    if form is None or form.kind != "instance":
        return data
    declared = [name.rpartition(".") for name in run.names.contents(form.path)]
    members = {
        name: run.names.member(form, name) for owner, _, name in declared if owner == form.name
    }
    safe = [name for name, member in members.items() if member and types.is_scalar(run, member)]
    return Value(data.taints, fields=dict.fromkeys(safe, UNKNOWN)) if safe else data
