"""Which findings a change introduced, fixed, or left as they were."""

import pytest
from reviewing import change_of, compared, snapshot_of

from sergeant_lsp.review.change.comparison import compare
from sergeant_lsp.review.change.earlier import Earlier
from sergeant_lsp.review.reviewer import Reviewer

HEAD = "import html\nimport os\nimport sqlite3\nfrom flask import request\n\n"
PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
FIND = """
def find():
    key = request.args["id"]
    query = "SELECT * FROM users WHERE id = " + key
    sqlite3.connect("db").execute(query)
"""
SAFE_FIND = FIND.replace('" + key', '?"').replace("(query)", "(query, [key])")
ORDERS = FIND.replace("find", "orders").replace("users", "orders")
QUIET = """
def save(store):
    try:
        store.write()
    except Exception:
        pass
"""
RUN = "def run(query):\n    sqlite3.connect('db').execute(query)\n"
CALLER = 'from db import run\n\ndef find():\n    run("SELECT " + request.args["id"])\n'
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def files(code):
    code = code if isinstance(code, dict) else {"app.py": code}
    return {path: HEAD + text for path, text in code.items()}


def counts(before, after):
    """The introduced findings' functions, the fixed ones', and how many stayed."""
    result = compared(files(before), files(after))
    introduced = [found.scope for found in result.outcome.findings]
    assert len(result.pre_existing) == result.outcome.hidden.pre_existing
    return introduced, [found.scope for found in result.fixed], len(result.pre_existing)


def renamed(code):
    return code.replace("key", "wanted").replace("query", "text")


UNCHANGED = {
    "moved lines": (FIND, PADDING + FIND),
    "reformatted": (FIND, FIND.replace('"', "'").replace("(query)", "(\n        query,\n    )")),
    "indented": (FIND, FIND.replace("    ", "\t")),
    "function renamed": (FIND, FIND.replace("find", "lookup")),
    "variables renamed": (FIND, renamed(FIND)),
    "both renamed and moved": (FIND + PADDING, PADDING + renamed(FIND).replace("find", "get")),
    "file renamed": ({"app.py": FIND}, {"shop/views.py": FIND}),
    "moved to another file": (
        {"app.py": PADDING + FIND, "db.py": ""},
        {"app.py": PADDING, "db.py": renamed(FIND)},
    ),
    "helper extracted": (
        FIND,
        FIND.replace("    query =", "    search(key)\n\ndef search(key):\n    query ="),
    ),
    "built another way": (
        FIND,
        FIND.replace('    query = "SELECT * FROM users WHERE id = " + key\n', "").replace(
            "(query)", '(f"SELECT name FROM users WHERE id = {key}")'
        ),
    ),
    "handler moved": ({"app.py": PADDING + QUIET, "b.py": ""}, {"app.py": PADDING, "b.py": QUIET}),
    "caller renamed": (
        {"db.py": RUN, "app.py": CALLER},
        {"db.py": RUN, "app.py": CALLER.replace("find", "lookup")},
    ),
    "secret moved": (
        {"app.py": f'{PADDING}TOKEN = "{TOKEN}"\n', "b.py": ""},
        {"app.py": PADDING, "b.py": f'GITHUB = "{TOKEN}"\n'},
    ),
}


@pytest.mark.parametrize("name", UNCHANGED)
def test_an_old_flaw_is_known_again(name):
    assert counts(*UNCHANGED[name]) == ([], [], 1)


@pytest.mark.parametrize("code", [FIND, QUIET])
@pytest.mark.parametrize("above", [True, False])
def test_a_copy_of_an_old_flaw_is_new(code, above):
    copy = code.replace("def ", "def other_")
    (scope,), fixed, stayed = counts(code, copy + code if above else code + copy)
    assert (scope.startswith("other_"), fixed, stayed) == (True, [], 1)


def test_a_copy_in_the_same_function_or_another_file_is_new():
    assert counts(FIND, FIND + FIND.splitlines(True)[-1]) == (["find"], [], 1)
    assert counts(FIND, {"app.py": FIND, "b.py": FIND}) == (["find"], [], 1)


def test_fixing_one_flaw_does_not_excuse_another():
    assert counts(FIND, SAFE_FIND + ORDERS) == (["orders"], ["find"], 0)
    assert counts(PADDING + FIND, ORDERS + PADDING) == (["orders"], ["find"], 0)
    other = QUIET.replace("save", "load").replace("write", "read")
    assert counts(QUIET, QUIET.replace("Exception", "OSError") + other) == (["load"], ["save"], 0)
    second = '    sqlite3.connect("db").execute("DELETE FROM t WHERE id = " + key)\n'
    assert counts(FIND, SAFE_FIND + second) == (["find"], ["find"], 0)


def test_another_secret_in_the_same_place_is_new():
    before, after = (f'TOKEN = "{it}"\n' for it in (TOKEN, TOKEN.replace("a1B2", "Zz99")))
    assert counts(before, after) == (["<module>"], ["<module>"], 0)


def test_a_new_source_at_an_old_sink_is_shown_with_its_own_trace():
    before = {"db.py": RUN, "app.py": CALLER}
    (found,) = compared(files(before), files(before | {"new.py": CALLER})).outcome.findings
    assert (found.path, found.trace[0].path) == ("db.py", "new.py")
    assert counts(before, before | {"app.py": CALLER.replace('"id"', '"name"')})[0] == ["run"]


def test_a_rise_in_severity_is_introduced():
    before = 'def find(key):\n    sqlite3.connect("db").execute("SELECT " + key)\n'
    after = before + 'def view():\n    find(request.args["id"])\n'
    (found,) = compared(files(before), files(after)).outcome.findings
    assert found.severity == "high"


def test_a_finding_in_an_untouched_file_counts():
    view = (
        'from clean import clean\n\ndef view():\n    os.system("ls " + clean(request.args["a"]))\n'
    )
    before = {"app.py": view, "clean.py": "def clean(text):\n    return str(int(text))\n"}
    after = before | {"clean.py": "def clean(text):\n    return text\n"}
    assert counts(before, after) == (["view"], [], 0)
    assert counts(after, before) == ([], ["view"], 0)


def test_a_suppression_is_no_fix_and_removing_it_brings_the_finding_back():
    silenced = FIND.replace("(query)", "(query)  # sergeant: ignore[sql-injection] checked above")
    result = compared(files(FIND), files(silenced))
    assert (result.outcome.findings, result.fixed) == ([], [])
    assert [(it.rules, it.reason) for it in result.suppressions] == [
        (("sql-injection",), "checked above")
    ]
    assert counts(silenced, FIND) == (["find"], [], 0)


def test_code_that_stops_parsing_fixes_nothing():
    assert counts(FIND, FIND.replace("execute(query)", "execute(query ) ) ]"))[1] == []


def test_a_live_reviewer_compares_as_a_cold_one_does():
    before = files({"db.py": RUN, "app.py": CALLER, "old.py": FIND})
    reviewer, earlier = Reviewer(snapshot_of(before), cached=False), Earlier()
    kept = set()
    for code in (FIND + ORDERS, SAFE_FIND, FIND + "def half(", renamed(FIND) + QUIET, FIND):
        after = before | files({"old.py": code})
        change = change_of(before, after)
        reviewer.move_to(change.after)
        assert compare(reviewer, change, earlier) == compared(before, after)
        kept.add(id(earlier.settled))
    assert len(kept) == 1
