"""Operations on each item of a collection."""

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import lineage
from sergeant_lsp.analysis.interpreter import apis, objects, operators
from sergeant_lsp.analysis.interpreter.operations.use import OPERATIONS, Use, operation
from sergeant_lsp.analysis.kinds import STRUCTURAL
from sergeant_lsp.analysis.taints import from_source
from sergeant_lsp.analysis.values import EXACT, LIST, UNKNOWN, Evidence, Value, new_list


def standing_for_all(item: Value) -> Value:
    """An item of which every one is tested, so that what it proves holds for its collection."""
    if item.flags & EXACT or not from_source(item.taints):
        return item
    return replace(item, evidence=Evidence(subject=lineage(item.taints)))


def _tested(use: Use) -> Evidence:
    item = objects.element(use.run, use[0], use.node)
    item = standing_for_all(item)
    return apis.call_back(use.run, use[1], [item], use.node).evidence or Evidence()


@operation
def _every(use: Use) -> Value:
    return operators.proving(_tested(use).when_true)


@operation
def _some(use: Use) -> Value:
    """Passing proves nothing of the other items, so only a fixed collection's pass counts."""
    evidence = _tested(use)
    return operators.proving(() if use[0].taints else evidence.when_true, evidence.when_false)


@operation
def _numbered_entries(use: Use) -> Value:
    """As `entries`. Only a list in a parsed document has that method, and its keys are numbers."""
    whole = use[0]
    is_parsed = from_source(whole.taints) and all(t.kinds & STRUCTURAL for t in whole.taints)
    if not is_parsed and not whole.flags & LIST:
        return OPERATIONS["entries"](use)
    return new_list((), new_list([UNKNOWN, objects.element(use.run, whole, use.node)]))
