from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.core.findings import Severity
from sergeant_lsp.core.models import Trait
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.errors.error_results import unchecked_results
from sergeant_lsp.rules.errors.ignoring import is_excused, is_tidying
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.sequels import after, is_dropped
from sergeant_lsp.rules.surroundings import arguments_of
from sergeant_lsp.rules.words import vocabulary

_CONTENTS = vocabulary("stdout json text blob arrayBuffer")
# These hand a callback something other than the outcome of a piece of work.
_NO_OUTCOME = vocabulary("on once use catch then map forEach filter reduce sort some every find")


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "go":
        yield from unchecked_results(seen)
    elif seen.language == "javascript" and seen.closures:
        yield from _callbacks(seen)
    for row, call in seen.with_trait("returns-status"):
        yield from _status(seen, row, call)


def _status(seen: Observed, row: Trait, call: Invocation) -> Iterator[Hit]:
    node = call.node
    if call.spread or (type(node) is ir.Call and any(key is None for key, _ in node.keywords)):
        return
    # A promise that nothing waits for is another rule's concern.
    is_pending = seen.language == "javascript" and after(seen.tree, node) is not None
    if is_pending and not call.label.endswith("Sync"):
        return
    is_unused = is_dropped(seen.tree, node)
    if not (is_unused or _gives_only_contents(seen, node)):
        return
    is_meant = is_tidying(seen, call) or is_excused(seen, node) or _is_verified(seen, call)
    message = f"`{call.label}` reports failure in its result, and nothing checks that. {row.detail}"
    severity: Severity | None = "low" if row.guessed or not is_unused else None
    yield Hit(node.start, node.end, message, 60 if is_meant else 85, severity)


def _gives_only_contents(seen: Observed, node: ir.Node) -> bool:
    """Whether all that is ever taken from a value is its output or its body."""
    tree = seen.tree
    match parent := tree.parent(node):
        case ir.Await():
            return _gives_only_contents(seen, parent)
        case ir.Attribute(name="then"):
            match arguments_of(tree.parent(parent) or parent):
                case [ir.Function(parameters=[first]) as callback, *_]:
                    return _holds_only_contents(seen, first.name, callback)
        case ir.Attribute():
            return parent.name in _CONTENTS and seen.language != "java" and _is_output(seen, parent)
        case ir.Assign(target=ir.Name() as target) if parent.value is node:
            return _holds_only_contents(seen, target.id, tree.function_of(parent), parent.end)
    return False


def _is_output(seen: Observed, read: ir.Attribute) -> bool:
    return seen.language == "javascript" or read.name == "stdout"


def _holds_only_contents(seen: Observed, name: str, function: ir.Function, start: int = 0) -> bool:
    uses = [
        n for n in walk(function.body) if type(n) is ir.Name and n.id == name and n.start >= start
    ]
    reads = [seen.tree.parent(use) for use in uses]
    return bool(reads) and all(
        type(read) is ir.Attribute and read.name in _CONTENTS and _is_output(seen, read)
        for read in reads
    )


def _is_verified(seen: Observed, call: Invocation) -> bool:
    """The outcome is asked for afterwards, in another way."""
    owner, rest = last_name(call.receiver_node).encode(), seen.code[call.node.end :]
    return any(owner + asks in rest for asks in (b".exists(", b".isDirectory(", b".exitValue("))


def _callbacks(seen: Observed) -> Iterator[Hit]:
    """Node's convention: a callback is given an error first, and then the results."""
    for call in seen.calls:
        given = arguments_of(call.node)
        callback = given[-1] if given else None
        if type(callback) is not ir.Function or not callback.parameters:
            continue
        error, *results = callback.parameters
        if error.name not in ("err", "error") or call.label in _NO_OUTCOME or len(results) > 2:
            continue
        if not callback.body or any(_first_use(callback, it) for it in (error.name, "arguments")):
            continue
        is_known = any(it is call for _, it in seen.with_trait("calls-back-error"))
        if is_known or any(_is_trusted(seen, callback, result.name) for result in results):
            message = (
                f"`{error.name}` is never checked, so this goes on after a failure. Test it first."
            )
            yield Hit(error.start, error.end, message, 60 if is_excused(seen, error) else 85)


def _first_use(function: ir.Function, name: str) -> ir.Node | None:
    """An inner callback's parameter of the same name is another variable."""
    for node in walk(function.body, skip=(ir.Function,)):
        if type(node) is ir.Name and last_name(node) == name:
            return node
        is_open = type(node) is ir.Function and all(p.name != name for p in node.parameters)
        if is_open and type(node) is ir.Function and (found := _first_use(node, name)):
            return found
    return None


def _is_trusted(seen: Observed, callback: ir.Function, name: str) -> bool:
    """Whether a result is used without being tested first."""
    first = _first_use(callback, name)
    tests = (ir.If, ir.Conditional, ir.Unary, ir.Binary)
    return first is not None and not isinstance(seen.tree.parent(first), tests)


RULE = Rule(
    id="unchecked-error",
    officer="errors",
    severity="medium",
    cwe=(252,),
    title="Nothing checks whether a call failed",
    explanation="""\
Some calls report failure only in what they give back. If nothing looks at that, the code goes on
with a file that was never written, or with a value that is nil or zero.

In Go the rule reports an error from the project's or a library's function that is dropped, that is
assigned to `_` while the result is used, or that is overwritten or left behind before it is read.
Elsewhere it reports an ignored status, such as that of `File.delete`, of `subprocess.run` without
`check` or of `fetch`, and a callback that uses its result and never its `err`. A call that seldom
fails, or whose failure soon shows anyway, is low.

It leaves alone `_ = f()`, `check=False`, deferred calls and other cleaning up, writing a response,
a result that is tested in the error's place, a function that keeps its error in a field, and a call
with a comment such as `best effort`.
Rows with the traits `returns-error`, `returns-status` and `calls-back-error` add calls.

Check the error or the status, or discard it where a reader can see that.
""",
    example=Example(
        path="store.go",
        bad="""\
package store

import "os"

func Save(data []byte) error {
	os.WriteFile("state.json", data, 0o600)
	return nil
}
""",
        good="""\
package store

import "os"

func Save(data []byte) error {
	return os.WriteFile("state.json", data, 0o600)
}
""",
    ),
    check_unit=_check,
)
