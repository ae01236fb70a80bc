"""A guard against null that comes after the use which it was meant to protect."""

from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.bugs.npe import uses
from sergeant_lsp.rules.bugs.npe.following import Use
from sergeant_lsp.rules.bugs.npe.seeds import null_test
from sergeant_lsp.rules.bugs.npe.sources import LIKELY, Null

_LOOK_BACK = 200
_EXITS = (ir.Return, ir.Throw)
_CHOOSES = (ir.Conditional, ir.Function, ir.Do)


def late_checks(seen: Observed) -> Iterator[Use]:
    for branch in seen.branches:
        if type(branch) is not ir.If or not branch.then or type(branch.then[-1]) not in _EXITS:
            continue
        is_set, subject = null_test(branch.test)
        if is_set or type(subject) is not ir.Name:
            continue
        member = last_name(subject).encode() + b"."
        if seen.code.find(member, max(0, branch.start - _LOOK_BACK), branch.start) >= 0:
            kind = "test" if type(branch.test) is ir.Binary else "falsy"
            reason = "the test for that comes only afterwards"
            null = Null(origin=branch.test, confidence=LIKELY, kind=kind, reason=reason)
            if used := _use_before(seen, branch, subject.id, null):
                yield used, null, ()


def _use_before(seen: Observed, branch: ir.If, name: str, null: Null) -> ir.Node | None:
    """Among the simple statements that lead straight to the guard."""
    owner = seen.tree.parent(branch)
    bodies = (getattr(owner, part, ()) for part in ("body", "then", "otherwise"))
    body = next((it for it in bodies if any(node is branch for node in it)), ())
    found = None
    for statement in reversed([it for it in body if it.end <= branch.start]):
        is_simple = type(statement) in (ir.Assign, ir.Call, ir.Await)
        if not is_simple or uses.is_assigned_in(statement, name):
            break
        inside = list(walk(statement, skip=_CHOOSES))
        if any(getattr(it, "operator", "") in ("and", "or", "??") for it in inside):
            continue
        for node in inside:
            if type(node) is ir.Attribute and getattr(node.target, "id", "") == name:
                is_plain = not node.optional and seen.code[node.target.end] != ord("!")
                # Go lets a method be called on nil.
                is_method = seen.language == "go" and seen.code.startswith(b"(", node.end)
                if is_plain and not is_method and uses.fails(null, node.name, seen.language):
                    found = node.target
    return found
