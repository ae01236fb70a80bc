"""Operations on URLs and paths."""

from msgspec.structs import replace

from sergeant_lsp.analysis.interpreter import operators
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.values import HOLE, Evidence, Value


@operation
def _own_address(use: Use) -> Value:
    """Unknown text that starts a URL on the program's own host, whatever is put after it."""
    return Value(text=f"/{HOLE}")


@operation
def _prefix_position(use: Use) -> Value:
    """As `position`, and comparing the result with 0 proves what `starts-with` does."""
    found, prefixed = OPERATIONS["position"](use), OPERATIONS["starts-with"](use).evidence
    if prefixed is None or not prefixed.when_true:
        return found
    evidence = replace(found.evidence or Evidence(), subject=prefixed.when_true)
    return Value(name=operators.POSITION, evidence=evidence)
