"""An edit's review looks at little code, and finds what a review of the whole change finds."""

import pytest
from reviewing import compared

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.operations.edited_file import EditedFile
from sergeant_lsp.review.change import ripples
from sergeant_lsp.review.change.one_edit import EditReview, review_edit

VIEW = """\
import os

from flask import Flask, request

from shop import steps
from shop.steps import Store, clean as tidy

app = Flask(__name__)


@app.get("/go")
def go():
    {}
    return "done"
"""
STEPS = """\
import os
import re
import shlex
from ast import literal_eval as parse

SHELL = False


def clean(text):
    return shlex.quote(text)


def outer(text):
    return clean(text)


def check(text):
    if not re.fullmatch(r"[a-z]+", text):
        raise ValueError(text)


def _read(text):
    return parse(text)


def launch(text):
    import subprocess

    subprocess.run(text, shell=SHELL and True) if SHELL else None


class Store:
    def save(self, name):
        print(name)
"""
ARG = 'request.args["a"]'
EXPRESS = {
    "package.json": "{}",
    "app.js": 'const app = require("express")();\nconst pages = require("./pages");\n'
    'app.get("/a", pages.first);\n',
    "pages.js": 'exports.first = (a, b) => {\n  b.send("hello");\n};\n'
    "exports.second = (c, d) => {\n  d.send(`<p>${c.query.x}</p>`);\n};\n",
}
TEMPLATED = {
    "app.py": "from flask import Flask, render_template, request\n\napp = Flask(__name__)\n\n\n"
    '@app.get("/")\ndef home():\n    return render_template("home.html", who=request.args["a"])\n',
    "templates/home.html": "<p>{{ who }}</p>\n",
}


def shop(statement):
    return {"shop/__init__.py": "", "shop/steps.py": STEPS, "web.py": VIEW.format(statement)}


EDITS = {
    "a barrier goes, under another name": (
        shop(f'os.system("ls " + tidy({ARG}))'), "shop/steps.py", "shlex.quote(text)", "text",
    ),
    "two calls away": (
        shop(f'os.system("ls " + steps.outer({ARG}))'), "shop/steps.py", "shlex.quote(", "str(",
    ),
    "a check goes": (
        shop(f'a = {ARG}; steps.check(a); os.system("ls " + a)'),
        "shop/steps.py", "raise ValueError(text)", "print(text)",
    ),
    "an import changes": (
        shop(f"steps._read({ARG})"), "shop/steps.py",
        "ast import literal_eval", "builtins import eval",
    ),
    "a constant changes": (
        shop(f"steps.launch({ARG})"), "shop/steps.py", "SHELL = False", "SHELL = True",
    ),
    "a method gains a sink": (
        shop(f"Store().save({ARG})"), "shop/steps.py", "print(name)", "os.system(name)",
    ),
    "a function that was already called appears": (
        shop(f"steps.late({ARG})"), "shop/steps.py",
        "class Store", "def late(text):\n    os.system(text)\n\n\nclass Store",
    ),
    "a handler that another file registers": (
        EXPRESS, "pages.js", '"hello"', "`<p>${a.query.x}</p>`",
    ),
    "a function becomes a handler": (EXPRESS, "app.js", "pages.first", "pages.second"),
    "a template stops escaping": (TEMPLATED, "templates/home.html", "who", "who|safe"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def as_in_a_large_project(monkeypatch):
    monkeypatch.setattr(ripples, "MAX_BYTES_REVIEWED_WHOLE", 0)


def reviewed(root, path, old, new):
    file = EditedFile.at(root / path, [root])
    before = file.read()
    assert before.count(old) == 1
    return review_edit(file.change(before, before.replace(old, new), lambda: None), ["security"])


@pytest.mark.parametrize("name", EDITS)
def test_a_flaw_outside_the_edited_lines(project, name):
    files, path, old, new = EDITS[name]
    whole = compared(files, files | {path: files[path].replace(old, new)}, ["security"])
    assert any(it.severity in ("critical", "high") for it in whole.outcome.findings)
    assert reviewed(project(files), path, old, new).introduced == whole.outcome.findings


def test_callers_beyond_the_bound_are_counted(project, monkeypatch):
    monkeypatch.setattr(ripples, "MAX_FILES_AN_EDIT_REACHES", 2)
    files, *edit = EDITS["a method gains a sink"]
    review = reviewed(project(files | {f"web{n}.py": files["web.py"] for n in (1, 2)}), *edit)
    assert [it.rule for it in review.introduced] == ["command-injection"]
    assert [gap.reason for gap in review.unchecked] == ["2 more files may use the edited code"]


def test_a_harmless_edit_analyses_only_its_own_function(project, monkeypatch):
    analysed, analyse = set(), units.analyse

    def spy(program, path, name, role):
        analysed.add(name)
        return analyse(program, path, name, role)

    monkeypatch.setattr(units, "analyse", spy)
    files, path, *_ = EDITS["a method gains a sink"]
    assert reviewed(project(files), path, "print(name)", "print(name, 1)") == EditReview()
    assert analysed == {"Store.save"}
