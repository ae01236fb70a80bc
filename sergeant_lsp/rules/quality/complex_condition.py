from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.rules.rule import Example, Hit, Rule


def _check(seen: Observed) -> Iterator[Hit]:
    limit, tree = seen.settings.limits.condition_terms, seen.tree
    for kind in (ir.If, ir.Conditional, ir.Loop):
        for node in tree.all(kind):
            test = getattr(node, "test")  # noqa: B009  The three kinds share no base that has it.
            if test is not None and (terms := _terms(seen.code, test)) > limit:
                message = (
                    f"This condition has {terms} terms, and the limit is {limit}. Name its parts,"
                    " in variables or in a function."
                )
                yield Hit(test.start, test.end, message, 95)


def _terms(code: bytes, test: ir.Node) -> int:
    if type(test) is ir.Unary and test.operator == "not":
        return _terms(code, test.operand)
    if type(test) is ir.Binary and test.operator in ("and", "or"):
        # A chain of comparisons and a case's list of values are lowered to these operators too.
        between = code[test.left.end : test.right.start]
        if any(word in between for word in (b"and", b"or", b"&&", b"||")):
            return _terms(code, test.left) + _terms(code, test.right)
    return 1


RULE = Rule(
    id="complex-condition",
    officer="quality",
    severity="low",
    title="A condition has too many terms",
    explanation="""\
Each term doubles the cases that a reader and the tests have to consider, and a misplaced bracket is
hard to see.

The rule counts the terms that `and` and `or` join in the test of a branch or a loop, against
`limits.condition-terms`, which is 4. An expression that is returned or given a name is left alone.

Give the parts names that say what they mean.
""",
    example=Example(
        path="access.py",
        bad="""\
def show(user, page):
    if user.active and not user.banned and (user.admin or user.editor) and page.ready:
        page.render()
""",
        good="""\
def show(user, page):
    may_read = user.active and not user.banned and (user.admin or user.editor)
    if may_read and page.ready:
        page.render()
""",
    ),
    check_unit=_check,
)
