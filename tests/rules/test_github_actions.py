import os
import shutil
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.security.github_actions.rule import RULE
from sergeant_lsp.rules.security.secrets.scan import scan

PATH = ".github/workflows/triage.yml"
TITLE = "${{ github.event.issue.title }}"


def workflow(step, runner="ubuntu-latest"):
    opening = f"name: Trié 🚀\non: issues\njobs:\n  a:\n    runs-on: {runner}\n    steps:\n      - "
    return opening + step.replace("@@", TITLE).replace("\n", "\n        ") + "\n"


def run(script):
    return "run: |\n  " + script.replace("\n", "\n  ")


def javascript(script):
    return f"uses: actions/github-script@v7\nwith:\n  script: |\n    {script}"


def hits(source):
    return RULE.check_text(PATH, scan(PATH, Text.of(source)).masked)


def fixed_step(source):
    (hit,) = hits(source)
    fix = RULE.fix(FixSite(PATH, Text.of(source), hit.start, hit.end))
    if fix is None:
        return None
    result = fix.applied_to(source.encode()).decode()
    assert hits(result) == []
    assert ("\r\n" in source) == ("\n" not in result.replace("\r\n", ""))
    return yaml.safe_load(result)["jobs"]["a"]["steps"][0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "step",
    ["run: echo é @@", "run: 'echo ''é'' @@'", 'run: "echo \\"@@\\""', "run: >\n  echo\n  @@"],
)
def test_the_range_is_the_expression(step, end):
    source = workflow(step).replace("\n", end)
    (hit,) = hits(source)
    assert Text.of(source).slice(hit.start, hit.end) == TITLE


def test_a_masked_secret_does_not_hide_its_step():
    source = workflow("env: {}\nrun: echo @@").replace("{}", "\n          PASSWORD: Vq7mZ2xK9pLr4")
    assert len(hits(source)) == 1


def test_an_aliased_step_is_reported_once():
    assert len(hits(workflow("&greet\nrun: echo @@") + "  b:\n    steps: [*greet]\n")) == 1


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("step", "printed"),
    [
        ('run: echo "is @@!"', "is %s!"),
        ("run: echo @@", "%s"),
        ("run: echo '@@'", "%s"),
        ("name: Greet\nenv:\n  OTHER: b\nrun: echo 'a @@ c'", "a %s c"),
        (run('# it\'s one\necho "$(echo @@)"'), "%s"),
        (run("cat <<END\nit's @@\nEND"), "it's %s"),
        (run("cat <<END\nit's\nEND\necho @@"), "it's\n%s"),
        (run('ISSUE_TITLE=a\necho "$ISSUE_TITLE @@"'), "a %s"),
        ('env:\n  T: @@\nrun: echo "${{ env.T }}"', "%s"),
    ],
)
def test_a_fixed_script_prints_the_text_as_it_is(step, printed, end):
    title = 'two  "spaces" and it\'s * $HOME'
    step = fixed_step(workflow(step).replace("\n", end))
    variables = {name: value.replace(TITLE, title) for name, value in step["env"].items()}
    output = subprocess.check_output(["bash", "-c", step["run"]], env=os.environ | variables)
    assert output.decode() == printed % title + "\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("core.info('@@')", "core.info(process.env.ISSUE_TITLE)\n"),
        ("core.info(`is @@`)", "core.info(`is ${process.env.ISSUE_TITLE}`)\n"),
    ],
)
def test_javascript_reads_the_environment(before, after):
    step = fixed_step(workflow(javascript(before)))
    assert (step["env"], step["with"]["script"]) == ({"ISSUE_TITLE": TITLE}, after)


@pytest.mark.parametrize(
    "source",
    [
        workflow('run: eval "@@"'),
        workflow("run: python -c \"print('@@')\""),
        workflow(run("python - <<END\nprint('@@')\nEND")),
        workflow(run('node -e "\nlog(\\"a\\", @@)"')),
        workflow(run("cat <<'END'\n@@\nEND")),
        workflow(run("@@ --help")),
        workflow('run: echo "T=@@" >> $GITHUB_ENV'),
        workflow('run: echo "@@"', runner="windows-latest"),
        workflow("shell: python\nrun: print('@@')"),
        workflow(javascript("const title = @@")),
    ],
    ids=lambda source: source.splitlines()[-1].strip(),
)
def test_no_fix_where_a_variable_would_be_unsafe_or_mean_something_else(source):
    assert fixed_step(source) is None


@pytest.mark.parametrize(
    "tail",
    ["\tb: [", "  b: *missing", "  b: " + "[" * 5000, "\x00", "  b: ${{ " + "(" * 5000 + " }}"],
    ids=["tab", "alias", "deep", "control", "brackets"],
)
def test_what_does_not_parse_hides_nothing_else(tail):
    assert len(hits(workflow("run: echo @@") + tail)) == 1


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 200), st.integers(0, 9), st.text("'\"[]{}():.,|&*!#$ \n\t-é", max_size=5))
def test_any_edit_gives_hits_inside_the_file(position, removed, typed):
    source = workflow(run("echo ${{ format('{0}', github['event'].commits[0].message) }}"))
    source = source[:position] + typed + source[position + removed :]
    for hit in hits(source):
        assert 0 <= hit.start < hit.end <= len(source.encode())
        RULE.fix(FixSite(PATH, Text.of(source), hit.start, hit.end))
