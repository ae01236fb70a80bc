import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SERVER = os.environ.get("SERGEANT_TEST_SERVER") or shutil.which(
    "sergeant-lsp", path=sysconfig.get_path("scripts")
)

STORE = """\
import sqlite3  # To Neovim, a stray\r# carriage return ends no line.


def orders_of(customer):
    rows = sqlite3.connect("shop.db").cursor()
    note = "café 😀"; rows.execute("SELECT * FROM orders WHERE customer = '" + customer + "'")
    return rows.fetchall()
"""
WEB = """\
from flask import Flask, request

from store import orders_of

app = Flask(__name__)


@app.route("/orders")
def orders():
    orders_of("guest")
    return "ok"
"""


@pytest.fixture
def neovim():
    if found := shutil.which("nvim"):
        return found
    if os.environ.get("CI"):
        pytest.fail("CI must have Neovim on PATH")
    pytest.skip("Neovim is not on PATH")


def test_a_cross_file_finding_its_fix_and_missions(neovim, project, tmp_path):
    root = project({"store.py": STORE, "web.py": WEB, "pyproject.toml": ""})
    manual = (HERE.parent.parent / "docs" / "editors.md").read_text(encoding="utf-8")
    configuration = tmp_path / "init.lua"
    configuration.write_text("\n".join(re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)))
    folders = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("DATA", "STATE", "CACHE")}

    finished = subprocess.run(
        [neovim, "--clean", "--headless", "-l", HERE / "neovim.lua", configuration, SERVER],
        cwd=root,
        env={**os.environ, **folders},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )

    assert finished.returncode == 0, finished.stderr
    fixed = 'rows.execute("SELECT * FROM orders WHERE customer = ?", (customer,))\n'
    assert f'"café 😀"; {fixed}' in (root / "store.py").read_text(encoding="utf-8")
    assert (root / "web.py").read_text(encoding="utf-8") == WEB
