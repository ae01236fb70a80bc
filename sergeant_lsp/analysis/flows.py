"""Data that reaches a sink, and the summaries that carry it between functions."""

from msgspec import Struct

from sergeant_lsp.analysis.taints import Checks, Hop, Key, Site, Taint
from sergeant_lsp.analysis.values import Value
from sergeant_lsp.core.models import Reading
from sergeant_lsp.ir.nodes import FunctionKind, ParameterKind


class SinkUse(Struct, frozen=True, gc=False, array_like=True):
    """One sink at one place."""

    rule: str
    site: Site
    operand: Site
    label: str
    """What the code calls it, such as `execute`."""
    name: str
    """Its resolved name."""
    reads: Reading = "all"
    looks: str | None = None
    guessed: bool = False
    style: str = ""
    fields: tuple[str, ...] = ()
    needs: str = ""
    probe: bool = False


class Flow(Struct, frozen=True, gc=False, array_like=True):
    sink: SinkUse
    taint: Taint
    """Its hops lead from the source, or from an exported function's parameter, to the sink."""
    calls: tuple[Hop, ...] = ()
    """The calls that carried the data to the sink's function."""
    parameter: str | None = None
    """The parameter's name, where the data comes from no source."""


class Exposure(Struct, frozen=True, array_like=True):
    """A parameter's data reaches a sink."""

    sink: SinkUse
    value: Value
    calls: tuple[Hop, ...] = ()


class Effect(Struct, frozen=True, array_like=True):
    """A write to a field of a parameter."""

    parameter: int
    path: tuple[Key, ...]
    value: Value


class Formal(Struct, frozen=True, gc=False, array_like=True):
    name: str
    kind: ParameterKind = "positional"
    optional: bool = False
    type: str = ""
    is_known: bool = False
    """Whether the function itself knows which of a library's types it has."""


class Role(Struct, frozen=True, array_like=True):
    """How a framework calls a function."""

    parameters: tuple[str, ...] = ()
    others: str = ""
    returns: tuple[str, ...] = ()
    typed: tuple[str, ...] = ()
    """The parameters that the route converts to something other than text."""
    is_route: bool = False


class Note(Struct, frozen=True, gc=False, array_like=True):
    """What a rule has worked out about a function, for when it judges that function's callers."""

    value: str = ""
    trace: tuple[Hop, ...] = ()


class Summary(Struct, array_like=True, omit_defaults=True, tag=1):
    """What a function does for its callers, in terms of its parameters."""

    parameters: tuple[Formal, ...] = ()
    returns: Value | None = None
    """None if it never returns."""
    kind: FunctionKind = "plain"
    is_method: bool = False
    reacts: bool = False
    """Whether data from a source could do anything there, so that a closer look is worth it."""
    invokes: tuple[int, ...] = ()
    """The parameters that it calls, or calls unresolved methods of."""
    effects: tuple[Effect, ...] = ()
    mutates: tuple[int, ...] = ()
    """The parameters that it writes to in other ways, which bring them no new data."""
    exposures: tuple[Exposure, ...] = ()
    checks: Checks = ()
    """What it has proved of its parameters whenever it returns."""
    leaves_closure: bool = False
    """A closure outlives it, which a summary cannot hold."""
    taints_globals: bool = False
    disarms: int = 0
    """The kinds of sink that it makes safe for the rest of the request."""
    is_wrapper: bool = False
    """Whether it leaves a closure and is short, so that following it costs little."""
    compares: bool = False
    """Whether it tests a parameter in a way that only its arguments can give a meaning to."""
    closure_matters: bool = False
    """Whether the closure that it leaves may hold a sink, or a source's data."""
    has_sink: bool = False
    """Whether it, or anything that it calls, holds a sink."""
    is_async: bool = False
    is_abstract: bool = False
    role: Role | None = None
    """What an abstract handler hands on to the methods that implement it."""
    notes: dict[str, Note] | None = None
