"""The rule is minor, so its fixes are offered only where its officer is asked for."""

import pytest
from reviewing import reviewer_of, with_all_fixes

PYTHON = "def f(x):\n    try:\n        g(x)\n    except {}:\n        raise Failure('No'){}\n"
GO = "package p\n\nfunc f(name string, err error) error {{\n\treturn fmt.Errorf({})\n}}\n"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", PYTHON.format("OSError", ""), PYTHON.format("OSError as error", " from error")),
        ("a.py", PYTHON.format("(A, B) as e", ""), PYTHON.format("(A, B) as e", " from e")),
        (
            "a.py",
            PYTHON.replace("g(x)", "g(error)").format("OSError", ""),
            PYTHON.replace("g(x)", "g(error)").format("OSError as caught", " from caught"),
        ),
        ("a.go", GO.format('"%s: %v", name, err'), GO.format('"%s: %w", name, err')),
        ("a.go", GO.format('"%v: %s", err, name'), GO.format('"%v: %s", err, name')),
        ("a.go", GO.format('"%s", err.Error()'), GO.format('"%s", err.Error()')),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_fix(path, before, after, newline):
    reviewer = reviewer_of({path: before.replace("\n", newline)}, ["errors"])
    found = reviewer.outcome(officers=["errors"]).findings
    assert [finding.rule for finding in found] == ["lost-cause"]
    assert with_all_fixes(reviewer) == {path: after.replace("\n", newline)}
