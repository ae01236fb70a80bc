import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import dotted_name
from sergeant_lsp.languages.blanking import without_prose
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.quality.code import first_line
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.spelling import written
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_STOPS = vocabulary("breakpoint set_trace runtime.Breakpoint")
_DUMPS = vocabulary(
    "icecream.ic spew.Dump console.trace console.dir console.debug Thread.dumpStack"
)
_PRINTS = {
    "python": vocabulary("print pprint pprint.pprint"),
    "javascript": vocabulary("console.log"),
    "java": vocabulary("System.out.println System.out.printf System.out.print System.err.println"),
    "go": vocabulary("fmt.Println fmt.Printf fmt.Print println print"),
}
_LAST_WORDS = frozenset(
    name.rpartition(".")[2] for names in (_STOPS, _DUMPS, *_PRINTS.values()) for name in names
) | {"printStackTrace"}
_SOUNDS_LIKE_DEBUGGING = (
    rb"""(?i)["'`]\W*(?:debug|dbg|xxx|(?:got |in )?here\b\W*\d*["'`])|=\}|%[+#]v"""
)
_PRINTS_ON_PURPOSE = vocabulary(
    "print show display report usage help main dump log logger banner prompt verbose debug listen"
)
_FEW_PRINTS = 6
_IS_A_PROGRAM = (
    rb"\A#!|__name__ ==|\bargv\b|\bargparse\b|\bimport (?:click|typer)|\binput\(|\bvoid main\("
    rb"|\bpackage main\b|\bcobra\b|\bcommander\b|require\.main|process\.exit\("
)
_FOR_A_TERMINAL = (
    r"(?:^|/)(?:bin|cli|cmd|commands?|scripts?|tools?|tasks|migrations|setup|__main__)[/.]"
)


def _check(seen: Observed) -> Iterator[Hit]:
    code = seen.code
    if seen.language == "javascript" and b"debugger" in code:
        yield from _debugger_statements(seen)
    for call in seen.tree.all(ir.Call):
        if _may_be_named(call) and (message := _complaint(seen, call)):
            yield Hit(*first_line(code, call.start, call.end), message, 85)


def _may_be_named(call: ir.Call) -> bool:
    callee = call.callee
    if type(callee) is ir.Attribute:
        return callee.name in _LAST_WORDS
    return type(callee) is ir.Name and callee.id in _LAST_WORDS


def _debugger_statements(seen: Observed) -> Iterator[Hit]:
    """The IR leaves them out."""
    inner = seen.tree.all(ir.UnitRef)
    statement = rb"""(?m)"[^"\n]*"|'[^'\n]*'|(?:^|[;{)])[ \t]*+(debugger)[ \t]*(?=[;}\r\n]|\Z)"""
    for found in re.finditer(statement, without_prose("javascript", seen.code)):
        if found[1] and not any(it.start <= found.start(1) < it.end for it in inner):
            yield Hit(*found.span(1), "This stops the program in a debugger. Remove it.", 95)


def _complaint(seen: Observed, call: ir.Call) -> str | None:
    name, resolved = dotted_name(call.callee), seen.call_at.get(id(call))
    if resolved and resolved.symbol:
        return None
    last = call.callee.name if type(call.callee) is ir.Attribute else name
    if name in _STOPS or last == "set_trace":
        return "This stops the program in a debugger. Remove it."
    is_dump = name in _DUMPS or (resolved and resolved.name in _DUMPS)
    is_trace = last == "printStackTrace" and not call.arguments
    if not (is_dump or is_trace or name in _PRINTS[seen.language]) or _is_meant(seen, call):
        return None
    if is_dump or re.search(_SOUNDS_LIKE_DEBUGGING, written(seen, call)):
        return "This output is left over from debugging. Remove it."
    if seen.unit == TOP_LEVEL and seen.tree.function_of(call) is seen.function:
        return None
    if is_for_a_terminal(seen.program, seen.path, ""):
        return None
    return "This prints from code that is no command, past any logging. Remove it, or use a logger."


def _is_meant(seen: Observed, call: ir.Call) -> bool:
    """Whether printing is the function's job, or something has to ask for it."""
    terms = terms_of(seen.unit)
    for outer in seen.tree.around(call):
        match outer:
            case ir.Function():
                terms |= terms_of(outer.name)
            case ir.If():
                terms |= terms_in(outer.test, literals=False) & {"verbose", "debug"}
            case ir.Call():
                terms |= terms_in(outer.callee, literals=False) & {"listen"}
    is_directed = any(keyword == "file" for keyword, _ in call.keywords)
    is_labelled = re.search(rb"""["'`]\W*DEBUG""", written(seen, call)) and "debug" not in terms
    return is_directed or not (is_labelled or _PRINTS_ON_PURPOSE.isdisjoint(terms))


@remembered(bool)
def is_for_a_terminal(program: Program, path: str, _: str) -> bool:
    text = program.text(path)
    is_aside = not is_product(path) or re.search(_FOR_A_TERMINAL, path)
    code = text.data if text else b""
    is_talkative = len(re.findall(rb"(?:console\.log|[Pp]rint(?:ln|f)?)\(", code)) > _FEW_PRINTS
    return bool(is_aside or is_talkative or re.search(_IS_A_PROGRAM, code))


RULE = Rule(
    id="debug-leftover",
    officer="quality",
    severity="low",
    title="Debugging code was left in",
    explanation="""\
A breakpoint hangs the program where it is deployed. A stray print goes past the logs' levels and
filters, and may show a user's data.

The rule reports `breakpoint()`, `set_trace()` and `debugger`, output that reads as debugging, and
`print`, `console.log`, `System.out`, `printStackTrace` or `fmt.Print` in a function. Commands,
scripts, samples, functions whose job is to print, and output that a flag turns on may print.

Remove it, or use a logger.
""",
    example=Example(
        path="orders.py",
        bad="def close(order):\n    breakpoint()\n    order.save()\n",
        good="def close(order):\n    order.save()\n",
    ),
    check_unit=_check,
)
