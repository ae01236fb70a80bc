"""What data is dangerous for, as a bit mask with one bit for each data-flow rule."""

from collections.abc import Iterable
from functools import cache
from zlib import crc32

_INJECTION_RULES = (
    "sql-injection", "nosql-injection", "command-injection", "code-injection",
    "template-injection", "xss", "ssrf", "path-traversal", "open-redirect",
    "unsafe-deserialization", "xxe", "ldap-injection", "xpath-injection", "regex-injection",
    "prototype-pollution", "mass-assignment", "trust-boundary",
)  # fmt: skip
FLOW_RULES = (*_INJECTION_RULES, "sensitive-log", "error-disclosure", "weak-random")
_BITS = 62


@cache
def bit(rule: str) -> int:
    """A project's own rule has a bit that depends on its name alone, as summaries are shared."""
    if rule in FLOW_RULES:
        return 1 << FLOW_RULES.index(rule)
    return 1 << len(FLOW_RULES) + crc32(rule.encode()) % (_BITS - len(FLOW_RULES))


def mask(rules: Iterable[str]) -> int:
    return sum({bit(rule) for rule in rules})


EVERYTHING = (1 << _BITS) - 1
INJECTIONS = mask(_INJECTION_RULES)
CUSTOM = EVERYTHING & ~mask(FLOW_RULES)
STRUCTURAL = mask(["nosql-injection", "mass-assignment"])
"""These need an object of the sender's choosing, so text is safe for them."""
DESTINATION = mask(["ssrf", "open-redirect"])
EXECUTION = mask(["sql-injection", "command-injection", "code-injection", "template-injection"])
PATH = bit("path-traversal")

OF_SOURCE = {
    "request": INJECTIONS,
    "browser": INJECTIONS & ~mask(["ssrf", "trust-boundary", "regex-injection"]) & ~STRUCTURAL,
    # Whoever runs a program may choose its files and addresses.
    "local": EXECUTION,
    "secret": bit("sensitive-log"),
    "error": bit("error-disclosure"),
    "random": bit("weak-random"),
}
