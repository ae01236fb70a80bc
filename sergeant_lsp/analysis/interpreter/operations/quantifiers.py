"""Operations that test each item of a collection with a function."""

from sergeant_lsp.analysis.interpreter import apis, objects, operators
from sergeant_lsp.analysis.interpreter.operations.use import Use, operation
from sergeant_lsp.analysis.values import Evidence, Value


def _tested(use: Use) -> Evidence:
    item = objects.element(use.run, use[0], use.node)
    return apis.call_back(use.run, use[1], [item], use.node).evidence or Evidence()


@operation
def _every(use: Use) -> Value:
    return operators.proving(_tested(use).when_true)


@operation
def _some(use: Use) -> Value:
    """Passing proves nothing of the other items, so only a fixed collection's pass counts."""
    evidence = _tested(use)
    return operators.proving(() if use[0].taints else evidence.when_true, evidence.when_false)
