"""Feedback moves thresholds. Findings of a chosen confidence are sifted, as a model's are."""

from msgspec.structs import replace
from samples import HEAD, PING, reviewed, swallowing

from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Hidden
from sergeant_lsp.operations.learning import dismiss, give_feedback
from sergeant_lsp.operations.sightings import sighting_on
from sergeant_lsp.review.learning.sifting import sift


def claim(confidence, officer="bugs", severity="medium", line=1):
    return Finding(
        *("a.py", line, 1, line, 9),
        id=f"{officer}{confidence}{severity}{line}",
        rule="claim",
        officer=officer,
        origin="model",
        severity=severity,
        confidence=confidence,
        message="Wrong.",
    )


def sifted(root, findings, **request):
    hidden = Hidden()
    return [it.id for it in sift(findings, reviewed(root, **request), hidden)], hidden


def test_steps_of_five_from_60_to_95(folder, user):
    assert [user.thresholds()[it] for it in ("bugs", "security", "polish")] == [80, 70, 85]
    for kind, levels in (("too-noisy", [85, 90, 95, 95]), ("show-more", [90, 85, 80])):
        for level in levels:
            user.ask("feedback", kind, "bugs")
            assert user.thresholds()["bugs"] == level
    for _ in range(3):
        user.ask("feedback", "show_more", "--officer", "security")
    user.ask("feedback", "show-more")
    assert [user.thresholds()[it] for it in ("bugs", "security", "polish")] == [75, 60, 80]


def test_settings_are_the_start_and_projects_are_apart(folder, user):
    folder.write({"sergeant.toml": "[thresholds]\nbugs = 65\nerrors = 40\n"})
    user.ask("feedback", "too-noisy")
    assert [user.thresholds()[it] for it in ("bugs", "errors")] == [70, 45]
    (other := folder.root.with_name("other")).mkdir()
    assert not user.ask("feedback", cwd=other)["feedback"]


def test_a_threshold_hides_and_shows_except_for_gates(folder):
    folder.write({"a.py": "total = 1\n"})
    claims = [claim(75), claim(80), claim(85)]
    give_feedback(folder.root, "too-noisy", officer="bugs")
    assert sifted(folder.root, claims) == ([claims[2].id], Hidden(below_threshold=2))
    assert sifted(folder.root, claims, personal=False)[1] == Hidden(below_threshold=1)
    for _ in range(2):
        give_feedback(folder.root, "show-more", officer="bugs")
    assert sifted(folder.root, claims)[1] == Hidden()


def test_a_grave_security_finding_is_never_hidden_by_a_threshold(folder):
    folder.write({"a.py": "total = 1\n"})
    for _ in range(5):
        give_feedback(folder.root, "too-noisy", officer="security")
    claims = [claim(70, "security", level) for level in ("critical", "high", "medium")]
    assert sifted(folder.root, claims) == ([it.id for it in claims[:2]], Hidden(below_threshold=1))


def test_rules_findings_follow_the_threshold_in_trees_and_changes(repo, user):
    repo.commit()
    repo.write({"a.py": swallowing("save")})
    [found] = user.ask("review")["findings"]
    repo.write({"sergeant.toml": f"[thresholds]\nerrors = {found['confidence']}\n"})
    repo.git("add", "sergeant.toml")
    repo.git("commit", "-m", "settings")
    vote = user.ask("feedback", "too-noisy", found["id"])
    for command in ("review", "pr-review"):
        report = user.ask(command)
        assert (report["findings"], report["hidden"]["belowThreshold"]) == ([], 1)
    user.ask("feedback", "undo", vote["id"])
    assert user.ask("pr-review")["findings"] == [found]


def test_repeated_dismissals_raise_the_rules_threshold_first(folder, user):
    folder.write({f"{name}.py": swallowing(name) for name in "abcd"})
    first, second, third, fourth = (it["id"] for it in user.ask("review")["findings"])
    moves = [user.ask("dismiss", name)["thresholds"] for name in (first, second, third)]
    raised = {"officer": "errors", "rule": "swallowed-error", "before": 80, "after": 85}
    assert moves == [[], [], [raised]]
    assert user.ask("review")["hidden"]["dismissed"] == 3
    useful = user.ask("feedback", "useful", fourth)
    assert useful["thresholds"] == [raised | {"before": 85, "after": 80}]
    assert user.ask("feedback", "useful", fourth)["thresholds"] == []
    user.ask("feedback", "undo", useful["id"])
    assert user.thresholds()["swallowed-error"] == 85
    user.ask("feedback", "undo", "swallowed-error")
    assert "swallowed-error" not in user.thresholds()
    assert user.sees() == ([("d.py", 4)], 3)


def test_the_officers_rises_once_three_of_its_rules_have(folder, user):
    folder.write({"a.py": "total = 1\n"})
    reviewer = reviewed(folder.root).reviewer
    for number in range(9):
        assert user.thresholds()["bugs"] == 80
        found = replace(claim(90), id=str(number), rule=f"r{number // 3}", signature=str(number))
        dismiss(sighting_on(reviewer, found))
    assert [user.thresholds()[it] for it in ("bugs", "r0")] == [85, 90]
    user.ask("feedback", "undo", "bugs")
    assert user.thresholds()["bugs"] == 80


def test_a_models_finding_is_suppressed_and_dismissed_like_a_rules(folder, user):
    folder.write({"a.py": "total = 1\nother = 2  # sergeant: ignore[claim] meant\nthird = 3\n"})
    claims = [claim(90, line=line) for line in (1, 2, 3)]
    assert sifted(folder.root, claims) == ([claims[0].id, claims[2].id], Hidden(suppressed=1))
    user.ask("dismiss", claims[0].id)
    folder.write({"a.py": "third = 3\n\n\ntotal = 1\n"})
    again = [claim(95, line=1), claim(95, line=4)]
    assert sifted(folder.root, again) == ([again[0].id], Hidden(dismissed=1))


def test_bad_requests_are_refused(folder, user):
    folder.write({"a.py": HEAD + PING})
    [found] = user.ask("review")["findings"]
    for command, words in (
        (["louder"], "unknown action"),
        (["useful"], "say what was useful"),
        (["too-noisy", "--officer", "cook"], "unknown officer"),
        (["too-noisy", found["id"], "--officer", "bugs"], "security officer's"),
        (["undo", "f9"], "nothing learned"),
        (["undo"], "needs an id"),
        (["confirm", "9"], "no lesson"),
        (["lesson", " "], "needs some text"),
        (["lesson", "word " * 300], "at most"),
        (["lesson", "Text.", "--paths", "a,"], "must be a pattern"),
    ):
        assert words in user.is_refused("feedback", *command)
