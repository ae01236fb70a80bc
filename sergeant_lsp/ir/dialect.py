"""Where languages give the same IR different meanings. Analysis never asks which language."""

from msgspec import Struct


class Dialect(Struct, frozen=True, kw_only=True):
    constructor: str
    """The name of the method that initialises an instance."""
    static_types: bool = False
    """A declared type is enforced, so a number holds no text."""
    implicit_receiver: bool = False
    """A bare name may be a member of the enclosing classes."""
    explicit_receiver: bool = False
    """A method that is called on its class takes the object as its first argument."""
    overloads: bool = False
    """Functions of one name coexist, and a call chooses among them."""
    accessors: bool = False
    """A `getName` or `setName` that is declared nowhere reads or writes the field `name`."""
    detached_methods: bool = False
    """Methods are top-level names, `Type.method`, in any file of the type's package."""
    several_results: bool = False
    """A call may give several results, and unpacking takes them apart."""
    explicit_exports: bool = False
    """Only `<export>` variables are seen from other files."""
    submodules: bool = False
    """The modules in a package are its attributes."""
    iterates_keys: bool = False
    """Looping over a mapping gives its keys."""
    negative_indexes: bool = False
    """An index below zero counts from the end."""
    numeric_operators: bool = True
    """Of the arithmetic operators, only `+` can give text."""
    percent_formats: bool = False
    """`text % values` formats."""
