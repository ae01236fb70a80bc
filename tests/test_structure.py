"""The rules that look across files: their settings, their cost, and their answers after edits."""

import random
import sys

import pytest
from reviewing import reviewer_of, snapshot_of

from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.review.workers import settle

OFFICERS = ["architecture", "docs", "quality"]
COPIED = "".join(f"    total = step_{n}(total, {n})\n" for n in range(7))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('[[layers]]\nname = "web"', "layers[0].paths: field required"),
        ('[[layers]]\nname = "web"\npaths = []', "should name the layer's folders or files"),
        ('[[layers]]\nname = "web"\npaths = ["../web"]', "below the settings file's folder"),
        ('[[layers]]\nname = "web"\npaths = ["web"]\nforbid = ["web"]', "cannot forbid itself"),
        ("[limits]\nfunction-lines = 0", "`function-lines` should be at least 1"),
    ],
)
def test_bad_settings_get_one_line(settings, problem):
    with pytest.raises(SergeantError) as error:
        reviewer_of({"sergeant.toml": settings})
    assert problem in str(error.value)
    assert "\n" not in str(error.value)


def test_following_imports_parses_nothing_else():
    files = {f"m{n}.py": f"import m{(n + 1) % 200}\n" for n in range(200)}
    reviewer = Reviewer(snapshot_of(files), cached=False)
    reviewer.review_file("m0.py")
    assert reviewer.sources.kept == {"m0.py"}


def some_file(chance, name):
    others = [f"m{n}" for n in range(5)]
    if name.endswith(".md"):
        module = chance.choice(others)
        return f"See `shop.{module}.run_{chance.randrange(3)}()` and [it](shop/{module}.py).\n"
    imports = "".join(f"from shop import {it}\n" for it in chance.sample(others, 1))
    body = chance.choice([COPIED, f"    return _helper_{chance.randrange(3)}\n"])
    helper = f"def _helper_{chance.randrange(3)}(): ...\n"
    return f"{imports}{helper}def run_{chance.randrange(3)}(total):\n{body}"


@pytest.mark.parametrize("seed", range(4))
def test_edits_in_any_order_give_a_cold_reviews_answer(seed):
    chance = random.Random(seed)
    names = ["README.md", "docs/a.md", *(f"shop/m{n}.py" for n in range(5))]
    files = {"shop/__init__.py": ""} | {name: some_file(chance, name) for name in names}
    reviewer, rules = reviewer_of(files, OFFICERS), set()
    for _ in range(25):
        name = chance.choice(names)
        files[name] = some_file(chance, name)
        if chance.random() < 0.2:
            del files[name]
        reviewer.move_to(snapshot_of(files))
        reviewer.review_file(chance.choice(names))
        settle(reviewer, keep_going)
        outcome = reviewer.outcome(officers=OFFICERS)
        assert outcome == reviewer_of(files, OFFICERS).outcome(officers=OFFICERS)
        assert not outcome.failures
        rules |= {found.rule for found in outcome.findings}
    assert rules >= {"import-cycle", "doc-drift", "duplication", "dead-code"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_to_a_file_that_is_itself_a_link_is_not_broken(project, sergeant):
    root = project({"README.md": "[a](a.md) and [b](b.md)\n", "a.md": "A\n", "app.py": "x = 1\n"})
    assert sergeant("review").returncode == 1
    (root / "b.md").symlink_to("a.md")
    assert sergeant("review").returncode == 0
    (root / "b.md").unlink()
    assert sergeant("review").returncode == 1
