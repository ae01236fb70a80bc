from functools import partial

from sergeant_lsp.languages.registry import spell
from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_SETTING = """\
import subprocess
from flask import request


def ping():
    host = request.args["host"]
"""

RULE = Rule(
    id="command-injection",
    officer="security",
    severity="high",
    cwe=(78,),
    title="Untrusted data reaches a shell command",
    explanation="""\
A shell reads `;`, `|` and `$(...)` in its input as more commands, which then run with the
program's own rights.

The rule needs untrusted data to reach a shell's script, or to choose the program. One argument in
a list, with no shell, is safe, and so is data that the language's own quoting function has quoted.

Start a fixed program and give it a list of arguments.
""",
    example=Example(
        path="app.py",
        bad=_SETTING
        + """\
    subprocess.run(f"ping -c 1 {host}", shell=True, check=True)
""",
        good=_SETTING
        + """\
    subprocess.run(["ping", "-c", "1", host], check=True)
""",
    ),
    judge_flow=judge(
        "can change what this command runs",
        "Run a fixed program with a list of arguments, and no shell.",
        "high",
        remote="critical",
    ),
    fix=partial(spell, "argument-list"),
)
