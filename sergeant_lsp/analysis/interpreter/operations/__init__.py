"""The operations that a summary row's `does` can name. Importing a module registers its own."""

from sergeant_lsp.analysis.interpreter.operations import (
    addresses,
    callbacks,
    collections,
    decoding,
    injected,
    overloaded,
    pointers,
    quantifiers,
    readings,
    reflection,
    rendering,
    results,
    schemas,
    tests,
    text,
    writers,
)
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, perform

__all__ = [
    "OPERATIONS",
    "addresses",
    "callbacks",
    "collections",
    "decoding",
    "injected",
    "overloaded",
    "perform",
    "pointers",
    "quantifiers",
    "readings",
    "reflection",
    "rendering",
    "results",
    "schemas",
    "tests",
    "text",
    "writers",
]
