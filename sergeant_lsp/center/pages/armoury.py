"""The rules, searchable."""

import re
from contextlib import suppress
from textwrap import dedent

from sergeant_lsp.center.page import Context, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.operations.syllabus import settings_of
from sergeant_lsp.rules.catalogue import RULES, custom_rule
from sergeant_lsp.rules.rule import Rule


def _heading(rule: Rule) -> str:
    cwes = (f"cwe-{number} cwe-{number:03}" for number in rule.cwe)
    return " ".join((rule.id, rule.title, rule.officer, rule.severity, *cwes)).casefold()


def _blocks(explanation: str) -> list[tuple[str, list[str]]]:
    """Each paragraph, with the items of the list that ends it."""
    plain = re.sub(r"(?m)^- \*\*(.+?)\*\*", r"- \1", explanation.strip())
    pieces = (f"\n{it}" for it in plain.split("\n\n"))
    return [(words.strip(), items) for words, *items in (it.split("\n- ") for it in pieces)]


def _examples(rule: Rule) -> list[tuple[str, list[str]]]:
    example = rule.example
    named = ("Before", example.before), ("Flagged", example.bad), ("Instead", example.good)
    return [
        (name, dedent(code).strip("\n").expandtabs(4).split("\n")) for name, code in named if code
    ]


def _view(visit: Visit) -> Context:
    settings = Settings()
    with suppress(SergeantError):
        settings = settings_of(visit.root)
    rules = [*RULES.values(), *map(custom_rule, settings.custom_rules)]
    words, officer = visit.text("q").casefold().split(), visit.text("officer")
    found = [
        rule
        for rule in sorted(rules, key=lambda it: (OFFICERS.index(it.officer), it.id))
        if officer in ("", rule.officer)
        and visit.text("rule") in ("", rule.id)
        and all(word in f"{_heading(rule)} {rule.explanation.casefold()}" for word in words)
    ]
    # Those that a word names come before those whose explanation only mentions it.
    found.sort(key=lambda rule: sum(word not in _heading(rule) for word in words))
    return {
        "rules": found,
        "total": len(rules),
        "levels": settings.rules,
        "blocks": _blocks,
        "examples": _examples,
    }


PAGE = Page("armoury", "Armoury", _view)
