"""Code that an agent might write."""

FLASK = """\
import ast
import os
import pickle
import sqlite3
import subprocess

import jwt
import yaml
from flask import Flask, request

app = Flask(__name__)
db = sqlite3.connect("shop.db")


@app.post("/run")
def run():
    text = request.form["text"]
    pass
    return "done"
"""
PAGE = """\
export function Banner() {
  const text = new URLSearchParams(location.search).get("text");
  pass;
}
"""
LIBRARY = "import os\n\n\ndef archive(cursor, name):\n    pass\n"
WORKFLOW = """\
on: issues
permissions:
  contents: read
jobs:
  greet:
    runs-on: ubuntu-latest
    steps:
      - run: pass
"""
FILES = {
    "app.py": FLASK,
    "banner.jsx": PAGE,
    "library.py": LIBRARY,
    ".github/workflows/greet.yml": WORKFLOW,
}
TOKEN = "ghp_" + "R8kq2LmZ7vXw4TnB9cYd3HsJ6pFa1GeU5oKi"
PASSWORD = "plum-Tractor-91"
EVAL = "eval(text)"


def view(statement):
    return FLASK.replace("pass", statement)


def denial(answer):
    assert answer["permissionDecision"] == "deny", answer
    return answer["permissionDecisionReason"]
