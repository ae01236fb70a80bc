"""`sergeant rules`."""

from argparse import ArgumentParser, Namespace
from difflib import get_close_matches

from sergeant_lsp.cli.terminal import show, wants_colour
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.reports.render import as_json
from sergeant_lsp.reports.rules import rule_as_data, rule_as_text, rules_as_text
from sergeant_lsp.rules.catalogue import RULES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the rule to explain")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: Namespace) -> int:
    as_data = arguments.format == "json"
    if arguments.id is None:
        rules = RULES.values()
        show(
            as_json([*map(rule_as_data, rules)])
            if as_data
            else rules_as_text(rules, wants_colour())
        )
    elif rule := RULES.get(arguments.id):
        show(as_json(rule_as_data(rule)) if as_data else rule_as_text(rule, wants_colour()))
    else:
        close = get_close_matches(arguments.id.lower(), RULES, n=1)
        hint = f"did you mean {close[0]}?" if close else "`sergeant rules` lists them"
        raise SergeantError(f"unknown rule {arguments.id!r}; {hint}")
    return 0
