"""An edit costs only the work that it can affect."""

import pytest
from reviewing import reviewer_of, snapshot_of

from sergeant_lsp import api
from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.core.errors import keep_going
from sergeant_lsp.core.text import Text
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import settle
from sergeant_lsp.workspace.listing import list_files


@pytest.fixture
def analysed(monkeypatch):
    names, analyse = [], units.analyse

    def counted(program, path, unit, role):
        names.append(unit)
        return analyse(program, path, unit, role)

    monkeypatch.setattr(units, "analyse", counted)
    return names


def ring(size, edited=""):
    calls = (f"def f{n}(x):\n    return f{(n + 1) % size}(x) if x else x\n" for n in range(size))
    return {"ring.py": "".join(calls).replace("def f7(x):", f"def f7(x):{edited}")}


def test_an_edit_in_a_large_cycle_analyses_only_the_edited_function(analysed):
    reviewer = reviewer_of(ring(40))
    analysed.clear()
    reviewer.move_to(snapshot_of(ring(40, "  # a note")))
    settle(reviewer, keep_going)
    assert set(analysed) == {"f7", "<module>"}


def test_an_edit_in_a_large_cycle_is_still_followed_round_it():
    reviewer = reviewer_of(ring(40))
    for edited in ("\n    x = input()", "\n    eval(f8(input()))", ""):
        reviewer.move_to(snapshot_of(ring(40, edited)))
        settle(reviewer, keep_going)
        assert reviewer.outcome() == reviewer_of(ring(40, edited)).outcome()
        assert bool(reviewer.outcome().findings) == ("eval" in edited)


def test_opening_a_file_analyses_nothing(tmp_path, analysed):
    (tmp_path / "a.py").write_text("eval(input())\n")
    saved = list_files(tmp_path)
    reviewer = Reviewer(saved, cached=False)
    settle(reviewer, keep_going)
    analysed.clear()
    reviewer.move_to(saved.overlaid({"a.py": saved.text("a.py")}))
    settle(reviewer, keep_going)
    assert not analysed
    assert reviewer.outcome().findings
    reviewer.move_to(saved.overlaid({"a.py": Text.of("print(1)\n")}))
    settle(reviewer, keep_going)
    assert not reviewer.outcome().findings


def test_a_variable_that_holds_closures_matters_only_when_it_changes(analysed):
    def files(body, below=""):
        return {
            "a.py": f"HOOKS = {{'a': lambda: {body}}}\ndef run():\n    eval(HOOKS['a']())\n{below}"
        }

    reviewer = reviewer_of(files("'1'"))
    analysed.clear()
    reviewer.move_to(snapshot_of(files("'1'", "def other(): pass\n")))
    settle(reviewer, keep_going)
    assert "run" not in analysed
    assert not reviewer.outcome().findings
    reviewer.move_to(snapshot_of(files("input()")))
    settle(reviewer, keep_going)
    assert [finding.rule for finding in reviewer.outcome().findings] == ["code-injection"]


def test_a_review_for_security_starts_from_the_default_officers_cache(tmp_path, analysed):
    (tmp_path / "a.py").write_text("def f(a=[]):\n    a.append(eval(input()))\n    return a\n")
    assert len(api.review(tmp_path).report.findings) == 2
    analysed.clear()
    warm = api.review(tmp_path, officers=["security"]).report
    assert not analysed
    cold = api.review(tmp_path, officers=["security"], cached=False).report
    assert (warm.findings, warm.hidden) == (cold.findings, cold.hidden)
