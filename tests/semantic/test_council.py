"""The challenger, consensus and the verdict."""

import pytest
from changed_shop import FAULT, INJECTION, changed, claim, from_model, review_of, reviewed
from msgspec.structs import replace

from sergeant_lsp.core.findings import Finding, Voice
from sergeant_lsp.review.consensus import merge
from sergeant_lsp.review.verdict import verdict

HIGH = claim(severity="high")


def ruling(answer, quote=FAULT, number=1):
    return {"claim": number, "verdict": answer, "quote": quote, "reason": "I checked."}


@pytest.fixture
def council(sergeant, models):
    """Runs a review in which each of two models gives its reply."""
    server = models("plain", ["first", "second"])

    def sit(first, second, **settings):
        server.script(lambda request: first if request.model == "first" else second)
        return reviewed(sergeant, server, **{"challenger_model": "second", **settings})

    sit.server = server
    return sit


@pytest.mark.parametrize(
    ("second", "standing", "expected"),
    [
        (review_of(verdicts=[ruling("uphold")]), "upheld", "BLOCK"),
        (review_of(HIGH), "upheld", "BLOCK"),
        (review_of(verdicts=[ruling("refute", "return due * 100")]), "refuted", "PASS"),
        (review_of(verdicts=[ruling("uphold", "prices.pop(index)")]), None, "NEEDS WORK"),
        (review_of(verdicts=[ruling("refute", "prices.pop(index)")]), None, "NEEDS WORK"),
        (review_of(verdicts=[ruling("refute", "")]), None, "NEEDS WORK"),
        (review_of(verdicts=[ruling("uphold"), ruling("refute")]), None, "NEEDS WORK"),
        (review_of(verdicts=[ruling("uphold", number=2), "yes"]), None, "NEEDS WORK"),
        (review_of(claim(severity="low")), None, "NEEDS WORK"),
        (review_of(), None, "NEEDS WORK"),
    ],
)
def test_only_a_grounded_answer_decides_a_claim(project, council, second, standing, expected):
    changed(project)
    report = council(review_of(HIGH), second)
    (found,) = from_model(report)
    assert (found.get("standing"), report["verdict"]) == (standing, expected)
    shown = council.server.asked[1].prompt
    assert "Claim 1, high, shop/cart.py:7: The first price" in shown
    assert f"7+|     {FAULT}" in shown


def test_a_challengers_own_finding_is_grounded_and_cannot_block(project, council):
    changed(project)
    report = council(review_of(), review_of(HIGH, claim(quote="made = up(here)")), council="always")
    assert [it["voices"][0]["source"] for it in from_model(report)] == ["second"]
    assert [it["source"] for it in report["semantic"]["rejected"]] == ["second"]
    assert report["verdict"] == "NEEDS WORK"


def test_a_failed_challenger_keeps_the_claim_and_is_named(project, council):
    changed(project)
    report = council(review_of(HIGH), "{}")
    assert (report["verdict"], report["semantic"]["status"]) == ("NEEDS WORK", "partial")
    assert report["semantic"]["unread"][0]["reason"].startswith("not challenged")


@pytest.mark.parametrize(
    ("after", "first", "mode", "why"),
    [
        (None, review_of(claim()), "adaptive", None),
        (None, review_of(HIGH), "single", None),
        (None, review_of(claim(severity="high", confidence=10)), "adaptive", None),
        (None, review_of(), "always", "the settings ask"),
        (None, review_of(HIGH), "adaptive", "a claim is high"),
        (None, review_of(claim(ruleId="npe")), "adaptive", "the sources disagree"),
        ({"login.py": "tries = 3\n"}, review_of(), "adaptive", "high-risk"),
        ({"rows.py": "row = 1\n" * 450}, review_of(), "adaptive", "large"),
    ],
)
def test_when_the_council_sits(project, council, after, first, mode, why):
    changed(project, after=after)
    chosen = {"challenger_model": ""} if mode == "single" else {}
    detail = council(first, review_of(), council=mode, **chosen)["semantic"]["detail"]
    assert [request.model for request in council.server.asked] == ["first"] + ["second"] * bool(why)
    assert (why or "reviewed 1 file") in detail


def test_without_a_second_model_it_says_so(project, sergeant, models):
    changed(project)
    server = models("plain", ["first"]).script(review_of(HIGH))
    report = reviewed(sergeant, server, council="always")
    assert (report["verdict"], len(server.asked)) == ("NEEDS WORK", 1)
    assert "no second model" in report["semantic"]["detail"]


def test_a_model_that_nobody_chose_only_advises(project, sergeant, models):
    changed(project)
    server = models("ollama", ["tiny"]).script(review_of(HIGH))
    report = reviewed(sergeant, server, base_url="", model="", ollama_url=server.url)
    assert [it["standing"] for it in from_model(report)] == ["advisory"]
    assert report["verdict"] == "PASS"


def test_models_cannot_remove_or_lower_a_rules_finding(project, council):
    changed(project, after={"app.py": INJECTION})
    quote = 'db.execute("SELECT * FROM items'
    mild = claim(file="app.py", quote=quote, title="SQL injection", category="security")
    report = council(review_of(mild), review_of(verdicts=[ruling("refute", quote)]))
    (found,) = (it for it in report["findings"] if it["rule"] == "sql-injection")
    assert (found["origin"], found["severity"], "standing" in found) == ("rule", "high", False)
    assert [(it["source"], it["stance"]) for it in found["voices"]] == [
        ("sql-injection", "reports"),
        ("first", "reports"),
        ("second", "refutes"),
    ]
    assert (from_model(report), report["verdict"]) == ([], "BLOCK")


def finding(origin, rule, severity="high", line=3, **fields):
    usual = {"id": f"{origin} {rule}", "officer": "security", "confidence": 90, "message": rule}
    if origin == "model":
        usual["voices"] = (Voice("model", "first", "reports", rule, severity),)
    fields = usual | fields
    return Finding("a.py", line, 1, line, 9, origin=origin, rule=rule, severity=severity, **fields)


def test_consensus_merges_one_place_and_kind():
    rule = finding("rule", "sql-injection", "medium", cwe=(89,))
    tool = finding("external", "tool/sqli", cwe=(89,))
    model = finding("model", "sql-injection", "critical", standing="upheld")
    (merged,) = merge([model, tool, rule])
    assert (merged.id, merged.severity, len(merged.voices)) == (rule.id, "high", 3)
    assert merge([merged, model]) == [merged]


@pytest.mark.parametrize(
    "other",
    [
        finding("model", "sql-injection", line=4),
        finding("model", "authz"),
        finding("model", "model-correctness", officer="bugs"),
        finding("model", "model-security", "high"),
        finding("external", "tool/other"),
        finding("rule", "xss", cwe=(89,)),
    ],
)
def test_consensus_keeps_other_places_and_kinds_apart(other):
    rule = finding("rule", "sql-injection", "low", cwe=(89,))
    assert merge([rule, other]) == [rule, other]


def test_the_verdict_weighs_each_source():
    said = finding("model", "model-security", "critical")
    standings = {"upheld": "BLOCK", "refuted": "PASS", "advisory": "PASS"}
    assert {it: verdict([replace(said, standing=it)], True) for it in standings} == standings
    assert verdict([said], True) == "NEEDS WORK"
    assert verdict([finding("external", "failing-test")], True) == "BLOCK"
    assert verdict([replace(said, standing="refuted")], False) is None
