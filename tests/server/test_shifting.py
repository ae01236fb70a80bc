"""Following a finding's lines from the reviewed text into a later one."""

import random

from sergeant_lsp.core.findings import Finding, Location
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.jobs import line_sums
from sergeant_lsp.operations.shifting import Shift, at_its_quote


def moved(old, new, first, last=None):
    shift = Shift(*(line_sums(Text.of("\n".join(side))) for side in (old, new)))
    at = shift.moved(Location("a.py", first, 1, last or first, 2))
    return at and at.line


def test_lines_are_followed_through_any_edits_elsewhere():
    dice = random.Random(1)
    for _ in range(300):
        old = [f"line {number}" for number in range(30)]
        new = list(old)
        for count in range(dice.randrange(8)):
            at = dice.randrange(len(new))
            new[at : at + dice.randrange(3)] = [f"new {count}", ""][: dice.randrange(3)]
        first = dice.randrange(28)
        block = old[first : first + 2]
        places = [at + 1 for at in range(len(new)) if new[at : at + 2] == block]
        assert moved(old, new, first + 1, first + 2) == (places[0] if places else None)


def test_a_finding_does_not_jump_to_a_twin_of_its_line():
    old = ["def a():", "  risky()", "def b():", "  risky()"]
    assert moved(old, ["def a():", "  safe()", *old[2:]], 2) is None
    assert moved(old, ["def a():", *old[2:]], 2) is None
    assert moved(old, ["def a():", *old[2:]], 4) == 3


def test_code_that_is_cut_and_pasted_takes_its_finding_along():
    old = ["a", "b", "c", "d", "e", "f"]
    assert moved(old, [*old[2:], *old[:2]], 1, 2) == 5


def test_a_file_that_was_saved_again_during_the_review():
    facts = {"id": "1", "rule": "r", "officer": "bugs", "severity": "low", "confidence": 90}
    finding = Finding("a.py", 1, 1, 1, 12, message="", quote="total += 10", **facts)
    assert at_its_quote(finding, Text.of("total += 10\n")) is finding
    assert at_its_quote(finding, Text.of("\né = total += 10\n")).span == ("a.py", 2, 5, 2, 16)
    assert at_its_quote(finding, Text.of("total += 11\n")) is None
    assert at_its_quote(finding, Text.of("\ntotal += 10\ntotal += 10\n")) is None
