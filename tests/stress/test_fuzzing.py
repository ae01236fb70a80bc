"""A quick, seeded slice of the fuzzer, and the inputs that it has broken a reader with."""

from itertools import islice

import pytest
from fuzz import trials
from targets import TARGETS, cases_in, faults, reviewed

TRIALS = {"code": 250, "change": 50, "text": 150, "settings": 150, "patch": 150}


@pytest.mark.parametrize("name", TARGETS)
def test_no_odd_input_crashes_a_reader_or_a_rule(name):
    target = TARGETS[name]
    tried = islice(trials(target.samples(), seed=0), TRIALS.get(name, 400))
    assert [(trial[0], found) for trial in tried if (found := faults(target, *trial))] == []


@pytest.mark.parametrize("name", ["patch", "reply", "evidence"])
def test_the_samples_are_sound(name):
    """Were they refused as they stand, their mutations would reach little."""
    target = TARGETS[name]
    assert [target.check(files, path, files) for files, path in target.samples()] == [
        [] for _ in target.samples()
    ]


def test_a_crash_counts_as_a_fault(monkeypatch):
    monkeypatch.setattr("sergeant_lsp.languages.lowering.Lowering.unit", None)
    files = {"a.py": "def a():\n    pass\n"}
    (fault,) = faults(TARGETS["code"], files, "a.py", files)
    assert fault.startswith("could not be lowered: TypeError")


@pytest.mark.parametrize(
    "case", cases_in("samples/syntax.txt", "samples/found.txt"), ids=lambda case: case.name
)
def test_rare_and_odd_syntax_hides_nothing(case):
    outcome = reviewed(case.files)
    found = [(it.path, it.line) for it in outcome.findings if it.rule == "command-injection"]
    assert (outcome.failures, found) == ([], [(it.path, it.line) for it in case.labels])
