"""For each mission, a project that passes it and the least change that fails it."""

from dataclasses import dataclass, field

PRICES = '''\
"""Prices."""


def price(cost: int, count: int) -> int:
    """The cost of so many."""
    return cost * count
'''
TEST = '''\
"""Tests of prices."""

from shop.prices import price


def test_price() -> None:
    """It multiplies."""
    assert price(1, 1) == 1
'''
SETTINGS = """\
[missions.api]
title = "Review the API"
scope = "repository"
officers = ["security"]
instruction = "Look at who may call each route."
"""
SOUND = {
    "README.md": "# Shop\n\nSee [the prices](shop/prices.py).\n",
    "LICENSE": "Anyone may use this.\n",
    "CHANGELOG.md": "# Changelog\n\n## 1.1.0\n\n- Prices.\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.1.0"\n',
    ".gitlab-ci.yml": "test:\n  script: pytest\n",
    ".gitignore": "junit.xml\n__pycache__\n.pytest_cache\n.coverage\n",
    "sergeant.toml": SETTINGS,
    "shop/__init__.py": "",
    "shop/prices.py": PRICES,
    "tests/test_prices.py": TEST,
}
PING = """\
import os
from flask import request


def ping():
    return os.system(request.args["host"])
"""
PASSED = '<testsuite><testcase classname="tests.test_prices" name="test_price"/></testsuite>'

_INJECTED = {"shop/ping.py": PING}
_BUG = {"shop/cart.py": "def add(item, cart=[]):\n    cart.append(item)\n    return cart\n"}
_QUERIES = """\
import sqlite3


def names(ids):
    db = sqlite3.connect("shop.db")
    return [db.execute("SELECT name FROM items WHERE id = ?", (it,)).fetchone() for it in ids]
"""
_SLOW = """\
import time


async def refresh():
    time.sleep(5)
"""
_LAYERS = """
[[layers]]
name = "web"
paths = ["web"]

[[layers]]
name = "shop"
paths = ["shop"]
"""


@dataclass
class Scenario:
    flaw: dict
    because: str
    """The rule or the clause that then fails it."""
    verdict: str = "NEEDS WORK"
    base: dict = field(default_factory=dict)
    request: dict = field(default_factory=dict)
    is_committed: bool = False


SCENARIOS = {
    "file": Scenario(
        {"shop/prices.py": PING},
        "command-injection",
        "BLOCK",
        request={"files": ["shop/prices.py"]},
    ),
    "changes": Scenario(_INJECTED, "command-injection", "BLOCK"),
    "pull-request": Scenario(
        _INJECTED, "command-injection", "BLOCK", request={"base": "v1.0.0"}, is_committed=True
    ),
    "repository": Scenario(_INJECTED, "command-injection", "BLOCK", is_committed=True),
    "quick": Scenario(_BUG, "mutable-default"),
    "full": Scenario({"shop/slow.py": _SLOW}, "blocking-in-async"),
    "security": Scenario(_INJECTED, "command-injection", "BLOCK", is_committed=True),
    "tests": Scenario(
        {"tests/a.test.js": "it.only('a', () => expect(a()).toBe(1));\n"}, "focused-test"
    ),
    "quality": Scenario(
        {"shop/prices.py": PRICES.replace("    return", "    breakpoint()\n    return")},
        "debug-leftover",
        base={"sergeant.toml": SETTINGS + '\n[rules]\ndebug-leftover = "medium"\n'},
    ),
    "architecture": Scenario(
        {"shop/page.py": "from web import views\n"},
        "layer-violation",
        base={"sergeant.toml": SETTINGS + _LAYERS, "web/__init__.py": "", "web/views.py": ""},
    ),
    "performance": Scenario({"shop/names.py": _QUERIES}, "n-plus-1", is_committed=True),
    "docs": Scenario(
        {"README.md": "See [the costs](shop/costs.py).\n"}, "doc-drift", is_committed=True
    ),
    "standards": Scenario({"LICENSE": None}, "licence", is_committed=True),
    "release": Scenario(
        {"shop/old.py": "def kept():\n    return 1\n"},
        "api-break",
        base={"shop/old.py": "def kept():\n    return 1\n\n\ndef dropped():\n    return 2\n"},
        is_committed=True,
    ),
    "final-proof": Scenario(
        {"notes.txt": "later\n"}, "clean-tree", request={"evidence": ["junit.xml"]}
    ),
    "battle": Scenario({"shop/prices.py": PRICES.replace("*", "+")}, "history"),
    "ide": Scenario({"sergeant.toml": "officers = 3\n"}, "settings"),
    "api": Scenario(_INJECTED, "command-injection", "BLOCK"),
}


def set_up(repo, name, flawed):
    """Gives the mission's request."""
    scenario = SCENARIOS[name]
    repo.commit(SOUND | scenario.base)
    repo.git("tag", "v1.0.0")
    repo.commit({"README.md": SOUND["README.md"] + "\nMore.\n"})
    if name in ("changes", "quick", "full"):
        repo.write({"shop/prices.py": PRICES.replace("so many", "that many")})
    if name == "battle":
        _keep_history(repo, scenario.flaw if flawed else {"shop/prices.py": PING})
    elif flawed:
        (repo.commit if scenario.is_committed else repo.write)(scenario.flaw)
    repo.write({"junit.xml": PASSED})
    return {"mission": name, **scenario.request}


def _keep_history(repo, fault):
    """The battle mission fails on a fault that the rules cannot find."""
    base, head = repo.commit(), repo.commit(fault)
    label = '{path = "shop/prices.py", lines = [6, 6], says = "A fault."}'
    fixture = f'base = "{base}"\nhead = "{head}"\nlabelled = "model"\nexpect = [{label}]\n'
    repo.write({".sergeant/battles/history.toml": fixture})


def check(report, name, flawed):
    scenario = SCENARIOS[name]
    causes = {it["rule"] for it in report["findings"] if it["severity"] not in ("low", "info")}
    causes |= {clause["name"] for clause in report["gate"] if clause["status"] == "unmet"}
    assert (report["mission"], report["complete"]) == (name, True)
    if flawed:
        assert (report["verdict"], scenario.because in causes) == (scenario.verdict, True), causes
        assert report["remaining"]
    else:
        assert (report["verdict"], causes) == ("PASS", set())
    assert report["stats"]["files"] or name == "ide"
