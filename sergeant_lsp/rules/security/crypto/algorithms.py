"""Which algorithm a call uses, and what is wrong with it."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import HOLE, text_of
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.security.context.misuses import Operand
from sergeant_lsp.rules.security.context.properties import entries
from sergeant_lsp.rules.surroundings import definition

_SURE, _CONFIGURED, _BY_DEFAULT = 90, 85, 72
_WEAK_HASHES = {
    "MD5": r"md[-_]?5",
    "MD4": r"md[-_]?4",
    "MD2": r"md[-_]?2",
    "SHA-1": r"sha[-_]?1(?!\d)|^sha$",
}
_WEAK_CIPHERS = {
    "Triple DES has a 64-bit block, and is withdrawn": r"des-?ede|3des|des3|triple_?des",
    "DES has a key short enough to try every one": r"(?:\b|and)des\b",
    "RC4 leaks the text that it encrypts": r"rc4|arcfour",
    "RC2 is broken": r"rc2",
    "Blowfish has a 64-bit block, which leaks on long messages": r"blowfish|^bf\b",
    "This cipher has a 64-bit block, which leaks on long messages": r"\b(?:idea|cast5?|x?tea)\b",
    "RSA with no padding lets anyone forge and compare messages": r"^rsa/.*/nopadding",
    "ECB mode shows which blocks of a message are equal": r"^(?!rsa).*ecb",
    "With no mode named, AES runs in ECB mode, which shows equal blocks": r"^aes$",
}


def _first_match(patterns: dict[str, str], name: str) -> str | None:
    return next((key for key, sign in patterns.items() if re.search(sign, name.lower())), None)


def weak_hash(name: str) -> str | None:
    """Its usual name."""
    return _first_match(_WEAK_HASHES, name)


def cipher_flaw(name: str) -> str | None:
    return _first_match(_WEAK_CIPHERS, name)


def algorithms(seen: Observed, operand: Operand) -> list[tuple[str, int]]:
    """The names that an operand may hold, each with how sure that is."""
    value, node = operand
    if type(value.const) is str:
        return [(value.const, _SURE)]
    key, default = _setting(seen, node)
    if key and (configured := list(_values_of(seen, key))):
        return [(name, _CONFIGURED) for name in configured]
    text = default or text_of(value)
    if text is None:
        is_named_constant = value.name and not value.taints and last_name(node).isupper()
        return [(str(value.name), _SURE)] if is_named_constant else []
    return [(text.replace(HOLE, "_"), _BY_DEFAULT)]


def _setting(seen: Observed, node: ir.Node) -> tuple[str, str | None]:
    """The key that a value is read from configuration by, and its literal default."""
    match definition(seen, node):
        case ir.Call(arguments=[ir.Const(value=str(key)), ir.Const(value=str(default))]):
            return key, default
        case ir.Call(arguments=[ir.Const(value=str(key))]):
            return key, None
        case ir.Binary(operator="or" | "??", right=ir.Const(value=str(default))):
            return "", default
        case ir.Name() | ir.Attribute() as field:
            return _injected(seen, last_name(field))
    return "", None


def _injected(seen: Observed, field: str) -> tuple[str, str | None]:
    """What `@Value("${key:default}")` says of a field."""
    outline = seen.program.outline(seen.path)
    member = f"{seen.unit.rpartition('.')[0]}.{field}"
    for assignment in outline.assignments.get(member, ()) if outline else ():
        match assignment.decorators:
            case [ir.Call(arguments=[ir.Const(value=str(text))])] if text.startswith("${"):
                key, _, default = text[2:-1].partition(":")
                return key, default or None
    return "", None


def _values_of(seen: Observed, key: str) -> Iterator[str]:
    for path in seen.program.named("*properties"):
        text = None if is_test(path) else seen.program.text(path)
        if text is not None and key.encode() in text.data:
            yield from (entry.value for entry in entries(path, text) if entry.key == key)
