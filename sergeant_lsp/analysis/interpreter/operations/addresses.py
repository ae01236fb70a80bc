"""Operations on URLs."""

from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.values import HOLE, Value


@operation
def _own_address(use: Use) -> Value:
    """Unknown text that starts a URL on the program's own host, whatever is put after it."""
    return Value(text=f"/{HOLE}")
