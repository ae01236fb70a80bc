"""What holds whatever is being reviewed."""

import lz4.block
import pytest
from msgspec.structs import replace
from reviewing import ROOT, report_of, snapshot_of

from sergeant_lsp.review import cache
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.rules.catalogue import RULES

SWALLOWED = (
    "def save(store):\n    try:\n        store.write()\n    except Exception:\n        pass\n"
)
INJECTED = (
    "import os\nfrom flask import request\n\n\ndef run():\n    os.system(request.args['a'])\n"
)


@pytest.fixture
def crashing_rule(monkeypatch):
    """`swallowed-error` crashes on any file named bad.py."""
    rule = RULES["swallowed-error"]

    def check(seen):
        if seen.path == "bad.py":
            raise ValueError("the reviewed code")
        return rule.check_unit(seen)

    monkeypatch.setitem(RULES.loaded, rule.id, replace(rule, check_unit=check))


def test_a_rule_that_crashes_costs_only_its_findings_in_that_file(crashing_rule):
    report = report_of({"bad.py": SWALLOWED + INJECTED, "good.py": SWALLOWED})
    found = [(finding.path, finding.rule) for finding in report.findings]
    assert found == [("bad.py", "command-injection"), ("good.py", "swallowed-error")]
    assert (report.complete, report.verdict) == (False, "BLOCK")
    [failure] = report.failures
    assert failure.path == "bad.py"
    assert failure.reason.startswith("the rule swallowed-error failed: ValueError")
    assert "the reviewed code" not in failure.reason
    assert [entry.rule for entry in report.manifest if entry.status == "failed"] == [found[1][1]]


def test_a_crash_is_never_a_pass_even_from_the_cache(crashing_rule):
    for _ in range(2):
        report = report_of({"bad.py": "x = 1\n"})
        assert (report.complete, report.verdict) == (False, None)


def test_a_crash_in_an_officer_that_was_not_asked_for_does_not_count(crashing_rule):
    report = report_of({"bad.py": "x = 1\n"}, ("security",))
    assert (report.complete, report.verdict) == (True, "PASS")


def test_the_cache_holds_constants_but_no_secret():
    secret, plain = "plum-" + "Tractor-91", "a-harmless-constant"
    files = {
        "settings.py": f"DB_PASSWORD = '{secret}'\nBACKUP = '{secret}'\nNAME = '{plain}'\n",
        "tool.py": f"COMMAND = 'login {secret}'\ndef command():\n    return COMMAND\n",
        "db.py": "import settings as s\ndef dsn():\n    return s.DB_PASSWORD, s.BACKUP, s.NAME\n",
    }
    assert {finding.rule for finding in report_of(files).findings} == {"secret-exposure"}
    knowledge = cache.load(ROOT)
    layers = [lz4.block.decompress(layer) for table in knowledge.tables.values() for layer in table]
    stored = b"".join([cache.encode(knowledge), *layers])
    assert plain.encode() in stored
    assert secret.encode() not in stored


def test_a_secret_is_not_quoted_from_a_file_that_repeats_it():
    secret = "plum-" + "Tractor-91"
    files = {"a.py": f"PASSWORD = '{secret}'\n", "b.py": f"{INJECTED}    login('{secret}')\n"}
    for _ in range(2):
        findings = report_of(files).findings
        assert [finding.rule for finding in findings] == ["secret-exposure", "command-injection"]
    quoted = str(quoting(snapshot_of(files), findings)("b.py"))
    assert quoted == files["b.py"].replace(secret, "*" * len(secret))


def test_a_token_that_is_split_is_found_and_masked():
    head, tail = "gh" + "p_Zq8vLm3xTr", "9pWk2Hd7Yb4Nc6Fs1Ju5Ge0AoX"
    files = {"a.js": f'const value = "{head}" +\n  "{tail}";\n'}
    findings = report_of(files).findings
    assert [(finding.rule, finding.severity) for finding in findings] == [
        ("secret-exposure", "critical")
    ]
    assert tail not in str(quoting(snapshot_of(files), findings)("a.js"))
