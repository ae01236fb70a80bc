"""A lowered file: its top level, and the functions in it as separately analysed units."""

from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from sergeant_lsp.ir.nodes import Body, Function

TOP_LEVEL = "<module>"
"""The unit that stands for the code outside any function. Its offsets count from 0."""
EXPORT = "<export>"
"""The variable that holds a module's default export. `<export>.name` holds a named one."""
OUTER = "<outer>"
"""The field in which an inner class's instance has the object that it was made in."""
SUPER = "<super>"
"""The name of the current object, seen as an instance of its class's bases."""


class Unit(Struct):
    """A function that is not inside another. It is lowered only when something needs its body."""

    name: str
    """Unique in the file: `f`, `Class.method`, and `f#2` for a second `f`."""
    start: int
    end: int
    lower: Callable[[], Function]
    owner: str | None = None
    """The class that it is a method of."""
    public: bool = True
    """Whether code outside the project could call it, by the language's conventions."""
    broken: bool = False
    """Whether it holds a syntax error, so that its text alone does not decide its meaning."""
    context: str = ""
    """Whatever else outside its text its lowering depends on."""


class Module(Struct):
    body: Body
    units: dict[str, Unit]
    open_imports: Sequence[str] = ()
    """Modules whose names are all in scope: star imports, and the file's own package."""
    reexports: Sequence[str] = ()
    """Modules whose names this one exports without having them in scope."""
    package: str = ""
    """What importers call the file's package."""
    unnamed_imports: Sequence[str] = ()
    """Modules that are called by their own `package`."""
    stored: dict[str, list[str]] = {}
    """For a `Type.field`, the units that this file keeps there."""
    reassigned: Collection[str] = ()
    """Top-level variables that a function may assign, so that their first value proves nothing."""
    unparsed: Sequence[tuple[int, int]] = ()
    """The spans with syntax errors."""
