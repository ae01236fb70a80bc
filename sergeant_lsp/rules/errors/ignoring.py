"""Signs that a failure is ignored on purpose."""

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.errors.dropped_results import tested_error
from sergeant_lsp.rules.spelling import comments_at
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_EXCUSES = (
    b"nolint", b"nosec", b"noinspection", b"best effort", b"best-effort", b"never fail",
    b"cannot fail", b"can't fail", b"never return", b"always nil", b"on purpose", b"intentional",
    b"deliberate", b"safe to ignore", b"ignore err", b"ignore the err", b"don't care",
)  # fmt: skip
_TIDYING = vocabulary("close cleanup teardown dispose destroy finalize shutdown stop")
_SCRATCH = vocabulary("tmp temp temporary scratch")
_REMOVALS = vocabulary("Remove RemoveAll delete")


def is_excused(seen: Observed, node: ir.Node) -> bool:
    """Whether a comment on its line, or just above, says so."""
    comments = comments_at(seen, node)
    return any(excuse in comments for excuse in _EXCUSES)


def is_tidying(seen: Observed, call: Invocation) -> bool:
    """It cleans up, or runs when something else has failed already."""
    node, tree = call.node, seen.tree
    if not _TIDYING.isdisjoint(terms_of(tree.function_of(node).name)):
        return True
    if call.label in _REMOVALS and not _SCRATCH.isdisjoint(terms_in(node)):
        return True
    for outer in tree.around(node):
        if isinstance(outer, ir.Defer | ir.Handler) or last_name(outer) == "Cleanup":
            return True
        if type(outer) is ir.Try and outer.final and outer.final[0].start <= node.start:
            return True
        is_failing = type(outer) is ir.If and seen.language == "go" and tested_error(outer.test)
        if is_failing and type(outer) is ir.If and outer.then and node.end <= outer.then[-1].end:
            return True
    return False
