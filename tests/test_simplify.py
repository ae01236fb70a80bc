"""A `simplify` fix must not change what the code does, so each is run before and after."""

import json
import shutil
import subprocess
from itertools import product

import pytest
from reviewing import reviewer_of, with_all_fixes

PYTHON_TESTS = [
    "a", "a < b", "a == b", "a in [b]", "a is b", "a and b", "a or b", "not a", "a < b < 2",
    "not a in [b]", "not (a is b)", "not (a) in (b,)", "seen(a) or seen(b)", "(c := seen(a))",
    "a if b else 0", "(a or\n        b)", "isinstance(a, int)", "(a in [b]) == False",
    "(a is b) is True", "(not a) != True", "len([a]) > 0", "(a, b)", "lambda: 0", "[x for x in b]",
]  # fmt: skip
PYTHON_FORMS = [
    "if {}:\n        return True\n    else:\n        return False",
    "if {}:\n        return False\n    return True",
    "if {}:\n        r = False\n    else:\n        r = True\n    return r",
    "return True if ({}) else False",
    "return [False if ({}) else True, 1]",
    "if {}:\n        if seen(b) or seen(a):\n            return 'in'\n    return 'out'",
]
SCRIPT_TESTS = [
    "a", "a < b", "a == b", "a === b", "a && b", "a || b", "a ?? b", "!a", "!(a === b)",
    "!(a != b)", "seen(a) || seen(b)", "a = b", "seen(a), b", "a ? b : 0", "(a < b) === false",
    "(a > b) == true", "typeof a", "a ||\n    b", "-a", "a?.length",
]  # fmt: skip
SCRIPT_FORMS = [
    "if ({}) {{ return true; }} else {{ return false; }}",
    "if ({}) return false\n  return true",
    "let r;\n  if ({}) r = true; else r = false;\n  return r;",
    "return ({}) ? true : false;",
    "return [({}) ? false : true, 1];",
    "if ({}) {{\n    if (seen(b) || seen(a)) {{\n      return 'in';\n    }}\n  }}\n  return 'out';",
]
SCRIPT_DRIVER = """
const calls = [], seen = (it) => (calls.push(String(it)), it);
const values = [0, 1, 2, NaN, "", "x", null, undefined, [], true, false];
const results = all.map((f) => values.flatMap((a) => values.map((b) => f(a, b))));
process.stdout.write(JSON.stringify([results, calls]));
"""


class Column:
    """Answers comparisons with something else than a boolean, as arrays do."""

    def __lt__(self, other):
        return "less"

    def __eq__(self, other):
        return []

    def __repr__(self):
        return "column"


def simplified(path, code):
    return with_all_fixes(reviewer_of({path: code}, ["polish"]))[path]


def python_behaviour(code):
    calls, results = [], []
    scope = {"seen": lambda it: calls.append(repr(it)) or it}
    exec(code, scope)
    for a, b in product([0, 1, 2, float("nan"), "", "x", None, [], True, Column()], repeat=2):
        try:
            results.append(repr(scope["f"](a, b)))
        except TypeError:
            results.append("refused")
    return results, calls


@pytest.mark.parametrize("form", PYTHON_FORMS)
def test_python_does_the_same(form):
    changed = 0
    for test in PYTHON_TESTS:
        before = f"def f(a, b):\n    {form.format(test)}\n"
        after = simplified("a.py", before)
        assert python_behaviour(after) == python_behaviour(before), after
        changed += after != before
    assert changed > len(PYTHON_TESTS) * 0.8


def test_a_shadowed_bool_is_not_called():
    code = "def bool(it):\n    return it\n\n\ndef f(a):\n    return True if a else False\n"
    assert simplified("a.py", code) == code


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("form", SCRIPT_FORMS)
def test_javascript_does_the_same(form):
    def behaviour(functions):
        code = f"const all = [{','.join(functions)}];{SCRIPT_DRIVER}"
        return json.loads(subprocess.check_output(["node"], input=code.encode()))

    before = [f"function f(a, b) {{\n  {form.format(test)}\n}}\n" for test in SCRIPT_TESTS]
    after = [simplified("a.js", code) for code in before]
    assert behaviour(after) == behaviour(before)
    assert sum(map(str.__ne__, before, after)) > len(before) * 0.8
