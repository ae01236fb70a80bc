"""The operations that a summary row's `does` can name. Importing a module registers its own."""

from sergeant_lsp.analysis.interpreter.operations import (
    callbacks,
    collections,
    overloaded,
    readings,
    tests,
    text,
)
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, perform

__all__ = [
    "OPERATIONS",
    "callbacks",
    "collections",
    "overloaded",
    "perform",
    "readings",
    "tests",
    "text",
]
