from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.rules.bugs.npe.following import Nulls, Use
from sergeant_lsp.rules.bugs.npe.late_checks import late_checks
from sergeant_lsp.rules.bugs.npe.returning import declared_note, note_of, null_returns
from sergeant_lsp.rules.bugs.npe.seeds import is_optional, seeds_of
from sergeant_lsp.rules.bugs.npe.sources import DOUBTFUL, LIKELY, NOTE, Null
from sergeant_lsp.rules.bugs.npe.trust import file_trusts, folder_trusts
from sergeant_lsp.rules.bugs.paths import functions_at
from sergeant_lsp.rules.habits import once_in_full
from sergeant_lsp.rules.rule import Example, Hit, Rule

_LONG_LINE = 200
_NULL = {"python": "None", "javascript": "null or undefined", "java": "null", "go": "nil"}


def _check(seen: Observed) -> list[Hit]:
    seeds, note = seeds_of(seen), declared_note(seen)
    seeds.offsets += null_returns(seen)
    seeds.offsets.sort()
    uses: list[Use] = []
    for function in functions_at(seen, seeds.offsets) if seeds.offsets else ():
        followed = Nulls(seen, function, seeds)
        for parameter in function.parameters:
            if followed.has_seed(parameter.start, parameter.end) and is_optional(parameter):
                followed.state.facts[parameter.name] = _optional(seen, function, parameter)
        exits = followed.run()
        surest = sorted(followed.uses, key=lambda use: (use[1].confidence, -use[0].start))
        uses += {id(use[1].origin): use for use in surest}.values()
        if function is seen.function:
            note = note or note_of(followed, exits)
    if seen.branches:
        uses += [it for it in late_checks(seen) if all(it[0] is not use[0] for use in uses)]
    if note:
        seen.notes[NOTE] = note
    if not uses:
        return []
    hits = (_hit(seen, use) for use in {use[0].start: use for use in reversed(uses)}.values())
    return once_in_full(hits, lambda hit: hit.message.partition(": ")[2])


def _optional(seen: Observed, function: ir.Function, parameter: ir.Parameter) -> Null:
    is_boxed = seen.language == "java" and last_name(parameter.type) == "Optional"
    kind, reason = "optional" if is_boxed else "parameter", "its declaration allows that"
    # A constructor's bare default is often there only because an earlier parameter has one.
    is_minor = parameter.type is None and function.name in ("__init__", "constructor")
    return Null(origin=parameter, confidence=LIKELY, kind=kind, reason=reason, is_minor=is_minor)


def _hit(seen: Observed, use: Use) -> Hit:
    node, null, inside = use
    name, word = dotted_name(node), _NULL[seen.language]
    subject = f"`{name}`" if name and not name.startswith("<") else "This value"
    state = "empty" if null.kind == "optional" else word
    where = "and the function that it is passed to uses it unchecked" if inside else "here"
    advice = "Check the error first" if null.kind == "failure" else "Handle that case first"
    reason = null.reason.replace("{null}", "nothing" if " " in word else word)
    message = f"{subject} may be {state}{',' * bool(inside)} {where}: {reason}. {advice}."
    said = (
        "It is tested only here" if null.origin.start > node.end else f"It may be {state} from here"
    )
    origin = () if null.origin is node else (seen.hop(null.origin, said),)
    trace = (*null.trace, *origin, *inside)
    # Whoever silenced a type checker here has weighed this already.
    is_weighed = (
        b"# type: ignore" in seen.code[node.end : node.end + _LONG_LINE].partition(b"\n")[0]
    )
    confidence, is_minor = DOUBTFUL if is_weighed else null.confidence, null.is_minor
    if type(null.origin) is ir.Call and null.trace and null.kind == "result":
        asked = seen.program, seen.path, last_name(null.origin)
        is_minor = confidence > DOUBTFUL and (file_trusts(*asked) or folder_trusts(*asked))
    return Hit(node.start, node.end, message, confidence, "low" if is_minor else None, trace=trace)


RULE = Rule(
    id="npe",
    officer="bugs",
    severity="medium",
    cwe=(476,),
    title="A value that may be null is used unchecked",
    explanation="""\
The code works until the day that a pattern does not match or a record is missing, and then it
crashes far from the cause.

The rule follows a local value that may be null: a regular expression's match, a lookup, a query's
first row, a request's header, the result of a project function that returns null on some path, an
optional parameter, a variable that one branch leaves null, or one that the code itself tests for
null, even if too late.
In Go that includes a result whose error is unchecked and a map that was never made, and in
Java an `Optional`. It reports the first use on a path with no check, also where a function that
the value is passed to makes that use.

Any ordinary guard counts: an early exit, a default, `?.`, an assertion, a test for the key, a
helper that checks or never returns, a handler for that very error, or TypeScript's `!`. The rule
leaves alone patterns that match any text, aggregate queries, and the elements that a page's own
script looks up. It is less sure, and by default silent, where another test may rule the null
out. It is low where a file or its neighbours count on one function's result again and again, for
a key that comes from the same object, and inside a handler for every `Exception`. It does not
follow fields or the items of collections, nor the null that a long function returns without
declaring it.

Handle the missing case, give a default, or use the call that fails with a clear error.
""",
    example=Example(
        path="versions.py",
        bad="""\
import re


def major(version):
    match = re.match(r"v(\\d+)", version)
    return int(match.group(1))
""",
        good="""\
import re


def major(version):
    match = re.match(r"v(\\d+)", version)
    if match is None:
        raise ValueError(f"not a version: {version}")
    return int(match.group(1))
""",
    ),
    check_unit=_check,
)
