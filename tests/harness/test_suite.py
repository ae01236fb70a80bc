"""The suite that ships, and the rules' score on it."""

import json
from pathlib import Path

from sergeant_lsp.core.findings import OFFICERS, Finding
from sergeant_lsp.harness.cases import SUITE, load_cases
from sergeant_lsp.harness.judging import judge
from sergeant_lsp.harness.matching import DISTANCE
from sergeant_lsp.harness.scoring import scores
from sergeant_lsp.rules.catalogue import RULES

BASELINE = Path(__file__).parent / "baseline.json"
CASES = load_cases([SUITE])


def test_the_rules_score_has_not_fallen(sergeant):
    """After a gain, or a change to the suite: sergeant eval --output tests/harness/baseline.json"""
    done = sergeant("eval", "--baseline", BASELINE, "--fail-on-regression", "--format", "json")
    run = json.loads(done.stdout)
    compared = run["comparison"]
    assert done.returncode == 0, (done.stderr, compared["lost"], compared["newExtras"])
    assert compared["leftOut"] == []
    assert run["detectionRate"] < 0.9, "the suite needs faults that rules cannot find"
    gaps = [gap["reason"] for case in run["cases"] for gap in case.get("skipped", ())]
    assert not [reason for reason in gaps if "does not parse" in reason]


def test_it_covers_each_language_and_officer():
    assert len(CASES) >= 60
    for language in ("python", "javascript", "go", "java"):
        own = [case for case in CASES if case.name.startswith(f"{language}/")]
        assert {it.owner for case in own for it in case.labels if not it.is_clean} == {*OFFICERS}
        assert any(all(label.is_clean for label in case.labels) for case in own)


def scores_of(reviewer):
    return scores([judge(case, list(reviewer(case)), (), DISTANCE) for case in CASES])


def test_flagging_everything_scores_badly():
    def everything(case):
        for path, text in case.files.items():
            for line in range(1, text.count("\n") + 1):
                for officer in OFFICERS:
                    yield Finding(
                        *(path, line, 1, line, 1),
                        id="", rule="model-any", officer=officer, origin="model",
                        severity="high", confidence=100, message="",
                    )  # fmt: skip

    result = scores_of(everything)
    assert result.detection_rate == 1
    assert result.clean_labels_hit == result.clean_labels
    assert max(result.precision, result.f1) < 0.03
    assert result.youden == 0


def test_flagging_every_rule_once_in_each_file_scores_badly():
    def whole_files(case):
        for path, text in case.files.items():
            for rule, officer in RULES.officers.items():
                yield Finding(
                    *(path, 1, 1, text.count("\n"), 1),
                    id="", rule=rule, officer=officer, severity="high", confidence=100, message="",
                )  # fmt: skip

    result = scores_of(whole_files)
    assert result.detection_rate < 0.2 and result.f1 < 0.01


def test_flagging_nothing_scores_badly():
    result = scores_of(lambda case: ())
    assert (result.detection_rate, result.severity_weighted_recall) == (0, 0)
    assert (result.precision, result.f1, result.youden) == (None, 0, 0)
