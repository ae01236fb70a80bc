"""`sergeant rules`."""

from argparse import ArgumentParser, Namespace
from difflib import get_close_matches

from sergeant_lsp.cli.terminal import show, wants_colour
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.missions import GATE_RULES
from sergeant_lsp.reports.render import as_json
from sergeant_lsp.reports.rules import (
    rule_as_data,
    rule_as_markdown,
    rule_as_text,
    rules_as_markdown,
    rules_as_text,
)
from sergeant_lsp.rules.catalogue import RULES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the rule to explain")
    formats = ("text", "json", "markdown")
    parser.add_argument("--format", choices=formats, default="text", help="default: text")


def run(arguments: Namespace) -> int:
    name, format = arguments.id, arguments.format
    if name in (*GATE_RULES, "failing-test"):
        raise SergeantError(f"{name} comes from a mission's gate or evidence; see docs/missions.md")
    if name is not None and name not in RULES:
        close = get_close_matches(name.lower(), RULES, n=1)
        hint = f"did you mean {close[0]}?" if close else "`sergeant rules` lists them"
        raise SergeantError(f"unknown rule {name!r}; {hint}")
    if format == "json":
        show(as_json(rule_as_data(RULES[name]) if name else [*map(rule_as_data, RULES.values())]))
    elif format == "markdown":
        show(rule_as_markdown(RULES[name]) if name else rules_as_markdown(RULES.values()))
    elif name:
        show(rule_as_text(RULES[name], wants_colour()))
    else:
        show(rules_as_text(RULES.values(), wants_colour()))
    return 0
