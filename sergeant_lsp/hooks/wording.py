"""What the agent and the user are told. No code is quoted, so no secret can be."""

from collections.abc import Iterator, Sequence

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.operations.agent_edits import Ruling
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.rules.catalogue import RULES

MAX_FINDINGS_TOLD = 5
MAX_STEPS_TOLD = 8

_NO_WAY_ROUND = (
    "The file was not changed, and line numbers are those after the edit. The same code will be "
    "denied again, with or without a suppression comment. If the finding is wrong, tell the user: "
    "they can make the edit or suppress it themselves."
)


def denial(ruling: Ruling) -> str:
    lines = ["Sergeant denied this edit.", _NO_WAY_ROUND]
    for heading, findings in (
        ("It introduces:", ruling.flaws),
        ("It hides this with a suppression comment, and does not fix it:", ruling.silenced),
    ):
        if findings:
            lines += ("", heading, *_listed(findings, in_full=True))
    return "\n".join(lines)


def question(ruling: Ruling) -> str:
    heading = "Sergeant denied an earlier edit, and this one would weaken its checks:"
    return "\n".join([heading, *_listed(ruling.loosenings)])


def advice(ruling: Ruling) -> str:
    lines = ["This edit introduces:", *_listed(ruling.findings)] if ruling.findings else []
    lines += map(printable, ruling.remarks)
    return "Sergeant: " + "\n".join(lines) if lines else ""


def gaps(ruling: Ruling) -> str:
    listed = printable("; ".join(ruling.unchecked[:MAX_FINDINGS_TOLD])).rstrip(".")
    return listed and f"Sergeant did not check all of this edit: {listed}."


def _listed(findings: Sequence[Finding], in_full: bool = False) -> Iterator[str]:
    for it in findings[:MAX_FINDINGS_TOLD]:
        yield printable(f"- {it.path}:{it.line} {it.severity} {it.rule}: {it.message}")
        if in_full:
            yield from (f"  {printable(line)}" for line in _evidence(it))
    if rest := findings[MAX_FINDINGS_TOLD:]:
        places = ", ".join(f"{it.path}:{it.line} {it.rule}" for it in rest[: 4 * MAX_FINDINGS_TOLD])
        yield printable(f"- and {len(rest)} more: {places}")


def _evidence(finding: Finding) -> Iterator[str]:
    steps = finding.trace
    if len(steps) > MAX_STEPS_TOLD:
        steps = steps[: MAX_STEPS_TOLD // 2] + steps[-MAX_STEPS_TOLD // 2 :]
    if steps:
        yield "Trace:"
        yield from (f"  {step.path}:{step.line} {step.note}" for step in steps)
    # An explanation ends with what to do, unless it lists kinds: then the message has said it.
    rule = RULES.get(finding.rule)
    remedy = rule.explanation.rpartition("\n\n")[2] if rule else ""
    if remedy and not remedy.startswith("-"):
        yield f"Safe way: {' '.join(remedy.split())}"
