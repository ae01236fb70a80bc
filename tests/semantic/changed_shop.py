"""A small repository with a change in it, and claims about that change."""

import json
import subprocess

from sergeant_lsp.missions.material import material_of
from sergeant_lsp.review.change.report import review_change
from sergeant_lsp.review.pipeline import Request
from sergeant_lsp.workspace.changes.scope import Scope, resolve_change

CART = """\
from shop.tax import vat_rate

FREE_FROM = 50


def total(prices, country):
    amount = sum(prices)
    return amount * (1 + vat_rate(country))


def shipping(amount):
    if amount >= FREE_FROM:
        return 0
    return standard_fee()


def standard_fee():
    return round(4.95, 2)
"""
FAULT = "amount = sum(prices[1:])"
CHANGED_CART = CART.replace("amount = sum(prices)", FAULT)
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/tax.py": "def vat_rate(country):\n    return {'fr': 0.2}.get(country, 0.1)\n\n\n"
    "def rounded(amount):\n    return round(amount, 2)\n",
    "shop/till.py": "from shop import cart\n\n\ndef ring_up(basket):\n"
    "    due = cart.total(basket.prices, basket.country)\n    return due * 100\n",
}
INJECTION = """\
import sqlite3

from flask import Flask, request

app = Flask(__name__)


@app.get("/search")
def search():
    db = sqlite3.connect("shop.db")
    return db.execute("SELECT * FROM items WHERE name = " + request.args["q"]).fetchall()
"""


def git(root, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    done = subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, check=True)
    return done.stdout.decode()


def changed(project, before=None, after=None):
    """Commits the shop and `before`, then writes `after`, in which None deletes a file."""
    root = project(SHOP | (before or {}))
    git(root, "init", "--initial-branch", "main")
    git(root, "add", "--all", "--force")
    git(root, "commit", "--message", "Open the shop")
    for path, content in ({"shop/cart.py": CHANGED_CART} if after is None else after).items():
        project({path: content}) if content is not None else (root / path).unlink()
    return root


def claim(**fields):
    usual = {
        "file": "shop/cart.py",
        "line": 7,
        "quote": FAULT,
        "severity": "medium",
        "confidence": 90,
        "category": "correctness",
        "title": "The first price is left out",
        "body": "The slice starts at 1.",
    }
    return {name: value for name, value in (usual | fields).items() if value is not None}


def review_of(*claims, **more):
    return {"summary": "Read it.", "findings": list(claims), **more}


def material_in(root, **scope):
    change = resolve_change(root, Scope(**scope))
    return material_of(review_change(change, Request(cached=False)))


def reviewed(sergeant, server, *arguments, command=("pr-review",), **settings):
    """The report, with the exit status under "status"."""
    done = sergeant(*command, "--format", "json", *arguments, env=server.env(**settings))
    assert done.stdout, done.stderr
    return json.loads(done.stdout) | {"status": done.returncode}


def from_model(report):
    return [finding for finding in report["findings"] if finding["origin"] == "model"]
