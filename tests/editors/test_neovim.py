# ruff: noqa: F401, F811 - fixtures are imported
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from real_editors import (
    CHECKOUT,
    HERE,
    SERVER,
    commit_with_pull_request,
    folder,
    github,
    needed,
    plain_environment,
    repo,
    server_on_path,
)
from server.shop import ORDERS, PING, SHOP

from sergeant_lsp.workspace.roots import MANIFESTS

PLUGIN = CHECKOUT / "clients" / "neovim"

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


AWKWARD = "café, 100% `touch ran`#1.py"
OWN_MISSIONS = """\
[missions.api]
title = "Review the %{API}"
scope = "repository"

[missions.report]
scope = "repository"
"""


def documented(heading):
    """The Lua of one section of the manual, as it is typed there."""
    manual = (CHECKOUT / "docs" / "neovim.md").read_text(encoding="utf-8")
    section = manual.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "\n".join(re.findall(r"```lua\n(.*?)```", section, re.DOTALL))


@pytest.fixture
def clone(tmp_path):
    """Where the manual has it, in a home folder with an awkward name."""
    root = tmp_path / "my home é" / "src" / "sergeant"
    shutil.copytree(PLUGIN, root / "clients" / "neovim")
    return root


@pytest.fixture
def play(server_on_path, clone, project, tmp_path):
    """Runs one scenario of neovim.lua."""
    neovim = needed(shutil.which("nvim"), "Neovim on PATH")

    def run(scenario, heading="The plugin", **variables):
        configuration = tmp_path / "init.lua"
        configuration.write_text(documented(heading), encoding="utf-8")
        kinds = ("DATA", "STATE", "CACHE")
        variables |= {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in kinds}
        variables |= {"HOME": str(clone.parent.parent), "SCENARIO": scenario}
        finished = subprocess.run(
            [
                neovim,
                "--headless",
                "-n",
                "-i",
                "NONE",
                "-u",
                configuration,
                "-S",
                HERE / "neovim.lua",
            ],
            cwd=project({}),
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (finished.returncode, finished.stdout) == (0, "passed"), finished.stderr

    return run


def test_with_no_plugin_a_cross_file_finding_its_fix_and_missions(play, project):
    root = project({"store.py": STORE, "web.py": WEB, "pyproject.toml": ""})
    play("no_plugin", "Neovim with no plugin")
    fixed = 'rows.execute("SELECT * FROM orders WHERE customer = ?", (customer,))\n'
    assert f'"café 😀"; {fixed}' in (root / "store.py").read_text(encoding="utf-8")
    assert (root / "web.py").read_text(encoding="utf-8") == WEB


def test_findings_traces_the_statusline_and_dismissing(play, project, sergeant):
    store = STORE.replace("\r", " ")
    project({"store.py": store, "web.py": WEB, "orders.py": ORDERS, "pyproject.toml": ""})
    play("findings")
    learned = sergeant("feedback", "--format", "json").stdout
    assert json.dumps('100% safe | echo "<cword>" `ok` \\ #') in learned


def test_missions_with_their_arguments(play, repo, github):
    commit_with_pull_request(repo, {**SHOP, "sergeant.toml": OWN_MISSIONS})
    repo.write({AWKWARD: PING + "\n\n" + ORDERS})
    play("missions", AWKWARD=AWKWARD)
    assert not (repo.root / "ran").exists()


def test_a_reports_columns_are_right_however_the_file_was_saved(play, project):
    code = 'from flask import request; é = "😀"; eval(request.args["code"])\r\n'
    encoded = {f"{name}.py": code.encode(name) for name in ("utf-16", "utf-8-sig")}
    project({**encoded, "crlf.py": code, "pyproject.toml": ""})
    play("encodings")


def test_completion(play, project):
    root = project({"sergeant.toml": OWN_MISSIONS, "sub folder/a b.py": ""})
    play("completion")
    assert not (root / "ran").exists()


def test_cancelling_reports_the_command_center_and_restarting(play, project):
    project({**SHOP, "pyproject.toml": ""})
    play("housekeeping")


@pytest.mark.skipif(sys.platform == "win32", reason="it links the program")
def test_the_program_is_missing_or_in_the_clone(play, clone, project):
    project({**SHOP, "pyproject.toml": ""})
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(it for it in folders if not shutil.which("sergeant-lsp", path=it))
    play("missing_program", PATH=path)

    (clone / ".venv" / "bin").mkdir(parents=True)
    (clone / ".venv" / "bin" / "sergeant-lsp").symlink_to(SERVER)
    play("health", PATH=path)


def test_the_help_has_fresh_tags_and_every_command(play, clone):
    play("help")
    tags = Path("doc", "tags")
    assert (clone / "clients" / "neovim" / tags).read_text() == (PLUGIN / tags).read_text()


def test_the_plugin_knows_a_project_by_the_files_that_the_server_does():
    markers = re.search(
        r"root_markers = (.*?)\n  },", (PLUGIN / "lsp/sergeant.lua").read_text(), re.S
    )
    assert re.findall(r'"(.+?)"', markers[1]) == [".git", *MANIFESTS]
