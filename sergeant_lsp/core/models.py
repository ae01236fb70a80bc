"""Rows of library knowledge, as the shipped TOML files and a project's settings spell them.

docs/libraries.md is the reference. A name is resolved and dotted, `{a,b}` gives alternatives, and
`*.name` is a member of a value whose type is unknown.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from sergeant_lsp.core.findings import Severity

Names = str | tuple[str, ...]
Operand = int | str
"""A position, a keyword, `0|keyword`, `self`, `*` (each argument), `1..` or `**` (a spread)."""
Operands = Operand | tuple[Operand, ...]
Expected = bool | int | str
Conditions = dict[str, Expected | tuple[Expected, ...]]
"""What operands must be: a constant, a glob over constants or resolved names, or `*` for given."""
SourceKind = Literal["request", "browser", "local", "secret", "error", "random"]
LanguageName = Literal["python", "javascript", "java", "go"]
"""TypeScript counts as JavaScript."""
TraitKind = Literal[
    "nullable", "needs-value", "opens", "wraps", "views", "awaitable", "blocks", "spawns",
    "unsynchronized", "keeps", "query", "write", "sql", "needs-timeout", "returns-error",
    "returns-status", "calls-back-error", "asserts",
]  # fmt: skip
Reading = Literal["all", "text", "program", "keys", "filter"]


class Strict:
    """Makes pydantic refuse unknown keys, without the cost of importing it."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}


@dataclass(eq=False, repr=False, kw_only=True)
class Row(Strict):
    call: Names = ()
    read: Names = ()
    write: Names = ()
    """A property that is assigned, or `Type.[]` for any key. The value is operand 0, the key 1."""
    when: Conditions = field(default_factory=dict)
    """All of these must hold."""
    unless: Conditions = field(default_factory=dict)
    """None of these may hold."""
    language: LanguageName | None = None
    """In settings, the one language that the row is for."""


@dataclass(eq=False, repr=False, kw_only=True)
class Type(Strict):
    """`name` has the members of each of `extends`: a subclass, an instance or an alias."""

    name: Names
    extends: Names = ()
    scalar: bool = False
    """Its values hold no text, so a value declared with it cannot inject."""
    data: bool = False
    """A string, a list or the like: a framework fills such a parameter from the request."""
    language: LanguageName | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Returns(Row):
    type: str
    of: Literal["result", "self"] = "result"


@dataclass(eq=False, repr=False, kw_only=True)
class Source(Row):
    parameter: Names = ()
    """Any function's parameter of this name."""
    variable: Names = ()
    """Any variable of this name, where it is assigned."""
    what: str = "untrusted input"
    kind: SourceKind = "request"
    rules: Names = ()
    """The rules that it matters to, where they are not those of its kind."""
    harmless: Names = ()
    """The rules that it does not matter to."""
    into: Operand | None = None
    """The argument that a call fills, in place of returning the data."""


@dataclass(eq=False, repr=False, kw_only=True)
class Sink(Row):
    rule: str
    argument: Operands = 0
    field: Names = ()
    """Only these keys of the argument."""
    reads: Reading | None = None
    looks: Literal["sql", "html", "url"] | None = None
    """The literal text must look like this, unless the receiver's name matches `receiver`."""
    receiver: str | None = None
    """A regular expression. Without `looks`, the receiver's name must match it."""
    style: str = ""
    probe: bool = False
    """It only asks about a path: no finding if the path is then checked, or used for more."""
    needs: str = ""
    """The rule that the data must be dangerous for, where that is not its own."""


@dataclass(eq=False, repr=False, kw_only=True)
class Barrier(Row):
    rules: Names = ()
    """The rules that its result is safe for; by default every injection."""
    disarms: bool = False
    """It cleans no value: after it, this function's sinks of those rules are safe."""


@dataclass(eq=False, repr=False, kw_only=True)
class Summary(Row):
    takes: Operands = ("self", "*")
    """What flows to the result, or the operands of `does`. With none, the result is clean."""
    to: Operand | None = None
    """The operand that the data flows into, in place of the result."""
    does: str | None = None
    """One of the engine's operations, such as `get`, `append` or `format`."""
    view: Names | bool = False
    """Checking the result vouches for the first operand, for these rules or for all."""
    normalises: bool = False
    """The result is a path with no `..` in it."""


@dataclass(eq=False, repr=False, kw_only=True)
class Guard(Row):
    subject: Operand = 0
    holds: bool | Literal["returns"] = True
    """The result that proves the subject safe, or that the call fails unless it is."""
    rules: Names = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Handler(Row):
    """Functions that a framework calls: those passed to `call`, or marked in one of these ways.

    Where several rows match, the first decides.
    """

    decorator: Names = ()
    method: Names = ()
    """A library class's method, which the project overrides."""
    function: Names = ()
    """Globs over `path:name`, and over `path:name(its parameters)`."""
    imports: Names = ()
    """With `function`, the file must import one of these."""
    parameters: Names = ()
    """Their types by position, or `name=type` by name. A type may be a source's `read`."""
    others: str = ""
    """The type of each other parameter."""
    returns: Names = ()
    """The rules for which what it returns is a sink, or a name to call with it as operand 0."""
    marked: Names = ()
    """The function or its class must have one of these decorators too."""
    typed: str = ""
    """A regular expression that finds, in the route, the parameters that hold no text."""
    route: bool = True
    """False for middleware and plain callbacks."""


@dataclass(eq=False, repr=False, kw_only=True)
class Parameter(Strict):
    """Gives a parameter a type: surely by its `decorator` or default, or as a guess by `name`."""

    type: str = ""
    """Empty for a parameter that the framework fills with nothing of the request's."""
    decorator: Names = ()
    name: Names = ()
    beside: Names = ()
    """One of these must be a parameter too."""
    imports: Names = ()
    """The file must import one of these."""
    language: LanguageName | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Misuse(Row):
    """A call or an assignment that is a finding in itself."""

    setting: Names = ()
    """A name that is assigned, or given as a keyword or a literal's key. Its value is operand 0."""
    argument: Operands = ()
    """What the rule weighs, such as an algorithm's name or a pattern."""
    rule: str
    message: str
    severity: Severity | None = None
    confidence: int = 90
    cwe: tuple[int, ...] = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Trait(Row):
    """A call has a quality that a rule asks about, such as that it blocks."""

    kind: TraitKind
    detail: str = ""
    """What the rule that reads this kind needs to know, such as the call to use instead."""
    argument: Operands = ()
    guessed: bool = False
    """The name says little, so the rule needs more evidence."""


@dataclass(eq=False, repr=False, kw_only=True)
class Models(Strict):
    type: tuple[Type, ...] = ()
    returns: tuple[Returns, ...] = ()
    source: tuple[Source, ...] = ()
    sink: tuple[Sink, ...] = ()
    barrier: tuple[Barrier, ...] = ()
    summary: tuple[Summary, ...] = ()
    guard: tuple[Guard, ...] = ()
    handler: tuple[Handler, ...] = ()
    parameter: tuple[Parameter, ...] = ()
    misuse: tuple[Misuse, ...] = ()
    trait: tuple[Trait, ...] = ()
