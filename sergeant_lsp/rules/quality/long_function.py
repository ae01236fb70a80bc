from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.rules.quality.code import (
    body_span,
    first_line,
    functions_in,
    lines_of_code,
    title_of,
)
from sergeant_lsp.rules.rule import Example, Hit, Rule


def _check(seen: Observed) -> Iterator[Hit]:
    limit, code = seen.settings.limits.function_lines, seen.code
    if code.count(b"\n") + code.count(b"\r") < limit:
        return

    def length(function: ir.Function) -> int:
        return lines_of_code(seen.language, code[slice(*body_span(function))])

    functions = functions_in(seen)
    for function in functions:
        if (lines := length(function)) <= limit:
            continue
        # A function that only holds others, as a factory or a module's wrapper does, reads well.
        inner = (
            it for it in functions if it is not function and seen.tree.function_of(it) is function
        )
        if (own := lines - sum(map(length, inner))) > limit:
            message = (
                f"{title_of(seen, function)} has {own} lines of code, and the limit is {limit}."
                " Move its steps into functions of their own."
            )
            yield Hit(*first_line(code, function.start, function.end), message, 95)


_STEP = "    report.add(order.part_{})\n"

RULE = Rule(
    id="long-function",
    officer="quality",
    severity="low",
    title="A function is too long to take in",
    explanation="""\
A function that does not fit on a screen usually does several things, and none of them can be named,
tested or reused.

The rule counts the lines of code in a body against `limits.function-lines`, which is 50. Blank
lines, comments, docstrings, closing brackets and the bodies of inner functions do not count.

Move each step into a function that is named after it.
""",
    example=Example(
        path="report.py",
        bad="def fill(report, order):\n" + "".join(map(_STEP.format, range(1, 5))),
        good="def fill(report, order):\n    for part in order.parts:\n        report.add(part)\n",
        others={"sergeant.toml": "[limits]\nfunction-lines = 3\n"},
    ),
    check_unit=_check,
)
