"""Settings that could only make a review pass, or crash it, are mended or refused."""

import pytest
from missions.scenarios import PING, SOUND

from sergeant_lsp import api


@pytest.mark.parametrize("officers", ["", 'officers = ["bugs"]'])
def test_a_mission_runs_the_rules_that_it_names(repo, officers):
    settings = f'[missions.x]\nrules = ["command-injection", "magic-number"]\n{officers}\n'
    tax = "def tax(net):\n    return net * 1.175\n"
    repo.commit({"sergeant.toml": settings, "ping.py": PING, "tax.py": tax})
    report = api.run_mission("x", repo.root).report
    assert {it.rule for it in report.findings} == {"command-injection", "magic-number"}


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('[[models.sink]]\ncall = "a"\nrule = "xss"\nlanguage = "typescript"', "'javascript'"),
        ('[[models.trait]]\ncall = "a"\nkind = "null"', "'nullable'"),
        ('[[models.summary]]\ncall = "a"\ndoes = "anything"', "models.summary[0].does"),
        ('[missions.x]\nscope = "installation"', "missions.x.scope"),
        ('[rules]\nfailing-test = "off"', "failing-test"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(repo, sergeant, settings, named):
    repo.commit({"sergeant.toml": settings})
    done = sergeant("review")
    assert done.returncode == 2
    assert named in done.stderr


def test_a_gates_finding_can_be_rated(repo):
    settings = '[standard]\nforbidden-imports = ["pickle"]\n[rules]\nforbidden-import = "high"\n'
    repo.commit({**SOUND, "sergeant.toml": settings, "load.py": "import pickle\n"})
    [found] = api.run_mission("standards", repo.root).report.findings
    assert (found.rule, found.severity) == ("forbidden-import", "high")
