"""One run of the interpreter over one unit, with the calls that it follows into."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.analysis.checks import lineage
from sergeant_lsp.analysis.flows import Exposure, Role
from sergeant_lsp.analysis.interpreter.state import Mark, Path, State, Table
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.outline import Outline
from sergeant_lsp.analysis.taints import (
    Check,
    Hop,
    Key,
    Origin,
    Site,
    Taints,
    from_source,
    with_hop,
)
from sergeant_lsp.analysis.values import Evidence, Value
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.registry import language_for

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

N = TypeVar("N", bound=ir.Node)
Evaluator = Callable[["Run", N], Value]
EVALUATORS: dict[type, Evaluator[Any]] = {}
Place = tuple[Origin, tuple[Key, ...]]


def evaluates(kind: type[N]) -> Callable[[Evaluator[N]], Evaluator[N]]:
    def register(evaluator: Evaluator[N]) -> Evaluator[N]:
        EVALUATORS[kind] = evaluator
        return evaluator

    return register


class Scope(Struct):
    names: Table
    outer: Scope | None = None
    """None for a file's top level."""
    captured: bool = False


class Target(Struct):
    """A loop or a switch, and the paths that leave it or start it again."""

    label: str | None
    mark: Mark
    breaks: list[Path] = []
    repeat: Mark | None = None
    continues: list[Path] = []


class Catcher(Struct):
    mark: Mark
    paths: list[Path] = []
    thrown: list[Value] = []


class Frame(Struct):
    """A function that is running."""

    path: str
    unit: str
    function: ir.Function
    scope: Scope
    home: Value | None = None
    """The class that it is written in."""
    receiver: Value | None = None
    role: Role | None = None
    call: Hop | None = None
    carried: Taints = ()
    """The data that its call brought in."""
    mark: Mark | None = None
    exits: list[tuple[Value, Path]] = []
    yields: list[Value] = []
    targets: list[Target] = []
    deferred: list[ir.Node] = []
    outer: Frame | None = None
    """The frame that a closure was made in."""


class Closure(Struct, eq=False):
    function: ir.Function
    frame: Frame
    scope: Scope
    home: Value | None
    called: bool = False
    has_sink: bool = False
    is_public: bool = False
    """Whether an exported function hands it to its caller."""
    route: Invocation | None = None
    """The call that made it a route's handler."""


class Run(State):
    # With this many attributes, Python reads them quickly only from slots.
    __slots__ = (
        "awaited", "bytes_left", "catchers", "closures", "compares", "declared_role",
        "dialect", "ever_proved", "exported", "exposures", "folded", "follows_receiver",
        "frame", "frames", "handlers", "has_source", "invoked", "known_parameters",
        "language", "late", "left", "library", "mutated", "names", "outline", "own",
        "program", "reacts", "repeats_left", "scope", "seen", "sinks_met", "stores",
        "tainted_globals", "top_levels",
    )  # fmt: skip

    def __init__(self, program: Program, path: str, unit: str, function: ir.Function) -> None:
        super().__init__()
        language = language_for(path)
        assert language, path
        self.program = program
        self.names = program.names
        self.language = language
        self.dialect = language.dialect
        self.library = program.files.library(path)
        self.top_levels: dict[str, Scope] = {}
        self.scope = self.top_level(path)
        self.frame = Frame(path, unit, function, self.scope)
        self.frames = [self.frame]
        self.seen = Observed(program, path, unit, language.name, function)
        self.outline: Outline | None = None
        """Set while a file's whole top level runs."""
        self.own = True
        """Whether the running code is the unit's own."""
        self.late = False
        """Whether a closure is running at an unknown time, when its variables may have changed."""
        self.stores: dict[Place, Value] = {}
        """What was written to the fields of parameters and sources."""
        self.catchers: list[Catcher] = []
        self.closures: list[Closure] = []
        self.left: list[Closure] = []
        """The closures that outlive the unit."""
        self.handlers: list[tuple[Closure, Role]] = []
        self.exposures: list[Exposure] = []
        self.ever_proved: list[Check] = []
        self.invoked: set[int] = set()
        self.mutated: set[int] = set()
        self.known_parameters: set[int] = set()
        self.exported: dict[int, ir.Parameter] = {}
        """The parameters that code outside the project may choose."""
        self.declared_role: Role | None = None
        self.awaited: ir.Node | None = None
        self.reacts = False
        self.compares = False
        self.has_source = False
        self.sinks_met = 0
        self.tainted_globals = False
        self.follows_receiver = True
        self.bytes_left = limits.MAX_INLINED_BYTES
        """How much more of other functions' code it may follow calls into."""
        self.repeats_left = limits.MAX_REPEATED_LOOPS
        self.folded = 0
        """Counts the branches that constants decided."""

    def evaluate(self, node: ir.Node) -> Value:
        return EVALUATORS[type(node)](self, node)

    def execute(self, body: ir.Body) -> None:
        for node in body:
            if self.dead:
                return
            EVALUATORS[type(node)](self, node)

    def resolve(self, node: ir.Node) -> Value:
        """Evaluates a type or a decorator, which leaves no trace in the state or the findings."""
        mark, dead, own, self.own = self.mark(), self.dead, self.own, False
        self.dead = False
        value = self.evaluate(node)
        self.rewind(mark)
        self.dead, self.own = dead, own
        return value

    def top_level(self, path: str) -> Scope:
        scope = self.top_levels.get(path)
        if scope is None:
            scope = self.top_levels[path] = Scope({})
        return scope

    def site(self, node: ir.Node) -> Site:
        return Site(self.frame.path, self.frame.unit, node.start, node.end)

    def noted(self, value: Value, node: ir.Node, note: str) -> Value:
        """The value with a step added to the trace of any source's data in it."""
        if not from_source(value.taints):
            return value
        taints = with_hop(value.taints, Hop(self.site(node), note))
        before = value.evidence or Evidence()
        subject = (*before.subject, *lineage(taints))[-limits.MAX_CHECKS :]
        return replace(value, taints=taints, evidence=replace(before, subject=subject))

    def note_invoked(self, value: Value) -> None:
        """The summary cannot say what calling this does, if it came from a parameter."""
        for taint in value.taints:
            if type(taint.origin) is int:
                self.invoked.add(taint.origin)
