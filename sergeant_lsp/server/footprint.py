"""Loads the protocol's libraries without the parts that the server never uses."""

import linecache
import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec

# Python's own hashes, by their modules' names in different versions. Some builds leave them out.
_OWN_HASHES = (("_md5",), ("_sha1",), ("_sha2", "_sha512"), ("_sha3",), ("_blake2",))


def load_lean() -> None:
    """Call before anything else is imported. It saves about twelve megabytes."""
    _import_without("asyncio", "ssl")
    if all(any(map(find_spec, names)) for names in _OWN_HASHES):
        _import_without("hashlib", "_hashlib")
    _import_plain_protocol_types()
    _slim_protocol_types()


def _import_without(module: str, optional: str) -> None:
    """Keeps OpenSSL out of memory until something imports `ssl` for itself.

    The event loop is left without TLS, which it never needs: it opens no connection.
    """
    if optional in sys.modules:
        return
    sys.modules[optional] = None  # type: ignore[assignment]
    try:
        import_module(module)
    finally:
        del sys.modules[optional]


def _import_plain_protocol_types() -> None:
    """Messages are only built and read. Compiling their other methods is a sixth of the launch.

    So in the server, `==` on them is identity, except for positions, ranges and locations.
    """
    import attrs

    define = attrs.define
    unused = dict.fromkeys(("eq", "repr", "getstate_setstate", "weakref_slot", "match_args"), False)
    vars(attrs)["define"] = partial(define, **unused, on_setattr=attrs.setters.NO_OP)
    try:
        import_module("lsprotocol.types")
    finally:
        vars(attrs)["define"] = define


def _slim_protocol_types() -> None:
    """attrs gives the methods of each of 570 classes a copy of the whole module's namespace."""
    from lsprotocol import types

    for kind in vars(types).values():
        copy = getattr(vars(kind).get("__init__"), "__globals__", {}) if _is_attrs(kind) else {}
        if copy and copy is not vars(types):
            methods = [it for it in vars(kind).values() if getattr(it, "__globals__", 0) is copy]
            used = {name for method in methods for name in method.__code__.co_names}
            needed = (copy.keys() - vars(types).keys()) | used | {"__name__", "__builtins__"}
            kept = {name: copy[name] for name in needed if name in copy}
            copy.clear()
            copy.update(kept)
    linecache.clearcache()  # It holds the source of those methods.


def _is_attrs(kind: object) -> bool:
    return (
        isinstance(kind, type)
        and kind.__module__ == "lsprotocol.types"
        and hasattr(kind, "__attrs_attrs__")
    )
