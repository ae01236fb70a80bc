import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import dotted_name, last_name
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.tests.declared import CASES, SUITES
from sergeant_lsp.rules.words import vocabulary, words_of

_DECLARING = SUITES | CASES | vocabulary("t tap QUnit Deno Scenario Feature bench experiment lab")
_PREFIXED = vocabulary(
    "fit fdescribe fcontext ftest fspecify"
    " FIt FDescribe FContext FWhen FSpecify FEntry FDescribeTable FDescribeTableSubtree"
)
_MARKS = vocabulary("pytest.mark.only pytest.mark.focus mark.only mark.focus")
_SEEDS = vocabulary("only Focus") | _PREFIXED
_MESSAGE = "Only focused tests run, so this silently turns off the others. Remove the focus."


def _check(seen: Observed) -> Iterator[Hit]:
    if seen.language == "python":
        found = [it for it in seen.function.decorators if dotted_name(it) in _MARKS]
    elif seen.language == "javascript" or (seen.language == "go" and is_test(seen.path)):
        is_suggested = any(word.encode() in seen.code for word in _SEEDS)
        calls = seen.tree.all(ir.Call) if is_suggested else []
        found = [focus for call in calls for focus in _focuses(seen, call)]
    else:
        return
    if found and not _is_about_focusing(seen.path):
        yield from (Hit(node.start, node.end, _MESSAGE, 95) for node in found)


def _is_about_focusing(path: str) -> bool:
    """A runner's own fixtures, and its tests of this very feature, are focused on purpose."""
    is_fixture = not {"fixture", "fixtures", "testdata"}.isdisjoint(words_of(path))
    return is_fixture or "only" in (part.partition(".")[0] for part in path.split("/"))


def _focuses(seen: Observed, call: ir.Call) -> Iterator[ir.Node]:
    # `it.only.each(rows)("name", ...)` declares its tests in the second call.
    callee = call.callee.callee if type(call.callee) is ir.Call else call.callee
    words = dotted_name(callee).split(".")
    if not _declares_test(seen, call, words[0]):
        return
    while type(callee) is ir.Attribute and callee.name not in _SEEDS:
        callee = callee.target
    resolved = seen.call_at.get(id(call))
    if last_name(callee) in _PREFIXED:
        is_runners = type(callee) is ir.Name or words[0] == "ginkgo"
        yield from [callee] if is_runners and not (resolved and resolved.symbol) else []
    elif last_name(callee) == "only" and type(callee) is ir.Attribute:
        is_derived = is_test(seen.path) and words_of(words[0])[-1:] in (("test",), ("it",))
        yield from [callee] if words[0] in _DECLARING or is_derived else []
    elif seen.language == "go" and f"F{words[-1]}" in _PREFIXED:
        yield from (it for it in call.arguments if last_name(it) == "Focus")
    elif words[0] in _DECLARING and (len(words) == 1 or words[-1] == "test"):
        options = [it for it in call.arguments if type(it) is ir.Entries]
        for key, value in (entry for it in options for entry in it.entries):
            is_on = type(value) is ir.Const and value.value is True
            if is_on and type(key) is ir.Const and key.value == "only":
                yield ir.Unknown(key.start, value.end)


def _declares_test(seen: Observed, call: ir.Call, root: str) -> bool:
    """`fit(model, points)` is some other function."""
    has_body = any(type(it) is ir.Function for it in call.arguments)
    first = call.arguments[0] if call.arguments else None
    has_title = type(first) is ir.Concat or (type(first) is ir.Const and type(first.value) is str)
    if is_test(seen.path):
        return has_title or (has_body and len(call.arguments) < 4) or root == "Deno"
    return has_title and has_body


def _fix(site: FixSite) -> Fix | None:
    data, start, end = site.text.data, site.start, site.end
    spelled = data[start:end]
    if spelled.lstrip(b"@").decode() in _MARKS:
        line = site.text.line_of(start)
        start, end = site.text.line_start(line), site.text.line_start(line + 1)
    elif only := re.search(rb"\s*\.\s*only$", spelled):
        start += only.start()
    elif spelled.endswith((b"true", b"Focus")):
        comma = re.match(rb"\s*,[ \t]*|[ \t]*", data[end : end + 80])
        end += comma.end() if comma else 0
    else:
        start += spelled.rfind(b".") + 1
        end = start + 1
    return Fix("Remove the focus", site.path, (Edit(start, end, ""),))


RULE = Rule(
    id="focused-test",
    officer="tests",
    severity="medium",
    title="A focused test turns off the others",
    explanation="""\
Focusing runs one test or suite alone, which helps while debugging. Once it is committed, the rest
of the file or of the whole suite no longer runs, and the build stays green.

The rule reports `.only`, `fit`, `fdescribe` and the option `only: true` in JavaScript, Ginkgo's
`FIt`, `FDescribe` and `Focus` in Go, and the `only` and `focus` marks of pytest's plugins. It
leaves alone a focus that depends on a condition, files of fixtures, and those named `only`.

Remove the focus, as the fix does. To run one test, give its name to the runner.
""",
    example=Example(
        path="prices.test.js",
        bad="""\
it.only("adds prices", () => {
  expect(total([2, 3])).toBe(5);
});
""",
        good="""\
it("adds prices", () => {
  expect(total([2, 3])).toBe(5);
});
""",
    ),
    in_tests=True,
    check_unit=_check,
    fix=_fix,
)
