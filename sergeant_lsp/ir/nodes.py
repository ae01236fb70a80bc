"""The nodes of the IR.

Statements and expressions are both nodes: any expression can stand in a body, and `Assign` has a
value. Offsets count bytes from the start of the node's unit, so that an edit above a function
changes nothing in it.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Scalar = str | int | float | bool
ParameterKind = Literal["positional", "keyword", "rest", "keywords"]
FunctionKind = Literal["plain", "static", "class", "getter", "setter"]


class Node(Struct, gc=False):
    start: int
    end: int


Body = Sequence[Node]


# Values


class Const(Node):
    """A literal, with its escapes read. None is the language's null; bytes are strings."""

    value: Scalar | None


class Pattern(Node):
    """A regular-expression literal."""

    source: str
    flags: str


class Name(Node):
    """A variable that shadows another in its function is told apart as `name#2`."""

    id: str


class Import(Node):
    """A module as the source spells it or, with a `name`, what it exports under that name."""

    module: str
    name: str | None = None


class Attribute(Node):
    target: Node
    name: str
    optional: bool = False


class Index(Node):
    target: Node
    key: Node
    optional: bool = False


class Slice(Node):
    target: Node
    lower: Node | None
    upper: Node | None


class Spread(Node):
    """Stands for its items among arguments, in a list, or in a pattern that is assigned to."""

    value: Node


class Call(Node):
    callee: Node
    arguments: Sequence[Node]
    keywords: Sequence[tuple[str | None, Node]] = ()
    """A keyword of None spreads a mapping."""
    constructs: bool = False


class Concat(Node):
    """An interpolated string: its literal pieces and its holes, in order."""

    parts: Sequence[Node]


class Binary(Node):
    """Operators are spelled as in Python, plus `??`, `instanceof`, and `rem` and `quot`.

    Those two are the remainder and the quotient that round toward zero. `is` and `===` are `==`.
    """

    operator: str
    left: Node
    right: Node


class Unary(Node):
    """`not`, `-`, `+`, `~` or `typeof`."""

    operator: str
    operand: Node


class Conditional(Node):
    test: Node
    then: Node
    otherwise: Node


class Items(Node):
    """A list, tuple, set or array. As a target it unpacks."""

    items: Sequence[Node]


class Entries(Node):
    """A dictionary, object or struct literal. A key of None spreads a mapping."""

    entries: Sequence[tuple[Node | None, Node]]
    type: Node | None = None


class Cast(Node):
    value: Node
    type: Node


class Await(Node):
    value: Node


class Yield(Node):
    value: Node


class Do(Node):
    """Runs statements, then has a value: comprehensions, switch expressions, commas."""

    body: Body
    result: Node
    scoped: bool = False
    """Whether the names that it declares end with it."""


class Unknown(Node):
    """Syntax that the IR has no node for. Its value may carry any of its children's."""

    children: Sequence[Node] = ()


# Functions and classes


class Parameter(Node):
    name: str
    kind: ParameterKind = "positional"
    """`keyword` is passed by name only; `rest` and `keywords` collect the other arguments."""
    type: Node | None = None
    default: Node | None = None
    decorators: Sequence[Node] = ()


class Function(Node):
    """As an expression, a closure over the scope that it stands in."""

    name: str
    parameters: Sequence[Parameter]
    body: Body
    receiver: str | None = None
    """What the body calls its object (`self`, `this`). It is not among the parameters."""
    kind: FunctionKind = "plain"
    decorators: Sequence[Node] = ()
    returns: Node | None = None
    is_async: bool = False
    is_generator: bool = False
    is_abstract: bool = False
    """Declared with no body, for other classes to implement."""


class UnitRef(Node):
    """The function that the module keeps as a unit of this name."""

    name: str


class Class(Node):
    """Its body assigns its members. Outside any function, its methods are UnitRefs."""

    name: str
    """Qualified by the classes around it."""
    bases: Sequence[Node]
    body: Body
    decorators: Sequence[Node] = ()


# Statements


class Assign(Node):
    """The target is a Name, Attribute, Index or Items. No value declares a name and its type."""

    target: Node
    value: Node | None
    declares: bool = False
    """Binds a name in this function, and not in the scope around it."""
    type: Node | None = None
    decorators: Sequence[Node] = ()


class Append(Node):
    """Adds an item to the end of a collection or a channel."""

    target: Node
    value: Node


class Delete(Node):
    target: Node


class If(Node):
    test: Node
    then: Body
    otherwise: Body = ()


class Case(Node):
    tests: Sequence[Node]
    """The values that select it; none for the default."""
    body: Body
    falls_through: bool = False


class Switch(Node):
    """A `Break` leaves it."""

    subject: Node
    cases: Sequence[Case]
    label: str | None = None


class Loop(Node):
    """Runs while `test` holds, or for ever without one."""

    test: Node | None
    body: Body
    step: Body = ()
    otherwise: Body = ()
    tests_first: bool = True
    label: str | None = None


class ForEach(Node):
    """Binds each item to `target` and each key or index to `key`."""

    target: Node | None
    iterable: Node
    body: Body
    key: Node | None = None
    otherwise: Body = ()
    label: str | None = None


class Handler(Node):
    """Its span is the clause's header: `except E as e` or `catch (e)`."""

    types: Sequence[Node]
    name: str | None
    body: Body
    comments: str = ""


class Try(Node):
    body: Body
    handlers: Sequence[Handler]
    otherwise: Body = ()
    final: Body = ()


class With(Node):
    """Holds resources for the length of its body. Each is a value and the target it is bound to."""

    resources: Sequence[tuple[Node, Node | None]]
    body: Body


class Defer(Node):
    """Runs when the function ends."""

    call: Node


class Assert(Node):
    test: Node


class Return(Node):
    value: Node | None


class Throw(Node):
    value: Node | None
    cause: Node | None = None


class Break(Node):
    label: str | None = None


class Continue(Node):
    label: str | None = None
