"""Lists and explains rules."""

from collections.abc import Iterable
from textwrap import dedent, fill, indent

from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.reports.colours import painter
from sergeant_lsp.reports.markdown import fenced
from sergeant_lsp.rules.rule import Rule

_PREFACE = """\
# Rules

`sergeant rules --format markdown` prints this page, and `sergeant rules ID` one rule.

The severity is the usual one: evidence can raise or lower a finding's. In folders of samples,
docs, benchmarks and stand-in servers, a medium finding about code is low, unless it is a flow of
untrusted data or a matter of architecture. A low rule shows on changed lines, or when its officer
is asked for. The quality and polish officers run only when asked for: with `--officers`, in the
[settings](settings.md), or by a [mission](missions.md).
"""


def rule_as_data(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "officer": rule.officer,
        "severity": rule.severity,
        "title": rule.title,
        "explanation": rule.explanation,
        "cwe": rule.cwe,
        "minor": rule.minor,
        "fixable": rule.fix is not None,
        "example": rule.example,
    }


def rule_as_markdown(rule: Rule) -> str:
    bad, good = (fenced(source, rule.example.path) for source in _examples(rule))
    before = rule.example.before and f"Before:\n\n{fenced(_before(rule), rule.example.path)}\n\n"
    return f"{rule.explanation.strip()}\n\n{before}Flagged:\n\n{bad}\n\nInstead:\n\n{good}\n"


def rules_as_markdown(rules: Iterable[Rule]) -> str:
    """The reference in the docs."""
    ordered = sorted(rules, key=_place)
    rows = (
        f"| [`{it.id}`](#{it.id}) | {it.officer} | {it.severity} | {it.title} |" for it in ordered
    )
    table = "\n".join(("| Rule | Officer | Severity | Finds |", "|---|---|---|---|", *rows))
    pages = (
        f"## {it.id}\n\n**{it.title}.** {', '.join(_facts(it)).capitalize().replace('cwe', 'CWE')}."
        f"\n\n{rule_as_markdown(it)}"
        for it in ordered
    )
    return "\n".join((f"{_PREFACE}\n{table}\n", *pages))


def _facts(rule: Rule) -> list[str]:
    facts = [rule.officer, rule.severity, *(f"CWE-{number}" for number in rule.cwe)]
    return (
        facts + ["needs a change"] * rule.compares + ["can be fixed in the editor"] * bool(rule.fix)
    )


def _place(rule: Rule) -> tuple[int, str]:
    return OFFICERS.index(rule.officer), rule.id


def rule_as_text(rule: Rule, colour: bool) -> str:
    paint = painter(colour)
    facts = _facts(rule)
    bad, good = (indent(source, "    ") for source in _examples(rule))
    blocks = (
        f"{paint(rule.id, rule.severity)}: {paint(rule.title, 'bold')}\n{', '.join(facts)}",
        "\n".join(map(_wrapped, rule.explanation.strip().splitlines())),
        rule.example.before and f"{paint('Before:', 'bold')}\n\n{indent(_before(rule), '    ')}",
        f"{paint('Flagged:', 'bold')}\n\n{bad}",
        f"{paint('Instead:', 'bold')}\n\n{good}",
    )
    return "\n\n".join(filter(None, blocks)) + "\n"


def rules_as_text(rules: Iterable[Rule], colour: bool) -> str:
    paint = painter(colour)
    ordered = sorted(rules, key=_place)
    width = max(len(rule.id) for rule in ordered)
    return "".join(
        f"{paint(rule.id.ljust(width), 'bold')}  {rule.officer:12}  "
        f"{paint(rule.severity.ljust(8), rule.severity)}  {rule.title}\n"
        for rule in ordered
    )


def _before(rule: Rule) -> str:
    return dedent(rule.example.before).strip("\n")


def _examples(rule: Rule) -> list[str]:
    return [dedent(source).strip("\n") for source in (rule.example.bad, rule.example.good)]


def _wrapped(line: str) -> str:
    return fill(line, 100, break_on_hyphens=False, break_long_words=False)
