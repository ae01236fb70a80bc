"""The built VSIX, in real code-server. A test leaves its window's last look in `last.png`."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
from code_server import script, serving
from playwright.sync_api import expect
from real_editors import CHECKOUT, HERE, SERVER, needed

from sergeant_lsp import __version__

CODE_SERVER = os.environ.get("SERGEANT_TEST_CODE_SERVER") or shutil.which("code-server")
CHROMIUM = os.environ.get("SERGEANT_TEST_CHROMIUM") or shutil.which("chromium")
VSIX = CHECKOUT / "clients" / "vscode" / f"sergeant-{__version__}.vsix"
INSTALL = """
const [, bundle, storage] = process.argv;
const { install, installedServer, surroundingsOf } = require(bundle + "/install.js");
const surroundings = surroundingsOf(storage, []);
install(surroundings, bundle, console.error)
  .then(() => installedServer(surroundings, bundle)).then(console.log);
"""


@pytest.fixture(scope="module")
def vsix():
    return needed(VSIX.exists() and VSIX, "the VSIX (`npm run package` in clients/vscode)")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("code")


@pytest.fixture(scope="module")
def window_on(vsix, home):
    """No sergeant-lsp is on its PATH until a test writes one. Its folders are untrusted."""
    others = [it for it in os.get_exec_path() if not Path(it, "sergeant-lsp").exists()]
    env = {
        "PATH": os.pathsep.join([".", str(home / "cloned"), str(home / "bin"), *others]),
        "SERGEANT_HOME": str(home / "sergeant"),
        "SERGEANT_LLM_POLICY": "disabled",
        "PIP_NO_INDEX": "1",
        "PYTHONPATH": str(HERE.parent / "server" / "probe"),
        "PROBE_FOLDER": str(home),
        "LATCH": str(home / "latch"),
    }
    programs = needed(CODE_SERVER, "code-server"), needed(CHROMIUM, "chromium")
    with serving(*programs, vsix, home, env) as window:
        yield window


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_the_demo_from_squiggle_to_command_center(window_on, home):
    script(home / "bin" / "sergeant-lsp", f'exec "{SERVER}"  "$@"')
    root = shutil.copytree(CHECKOUT / "demo", home / "demo")
    (root / "db.py").write_text("NAME = 'shop'\n")
    with window_on(root) as window:
        page = window.page
        expect(window.status).to_contain_text("BLOCK")
        window.status.click()
        window.open("catalogue.py", ":12:25")
        expect(page.locator(".squiggly-error").first).to_be_attached()

        # While the latch exists, a mission waits at db.py.
        (home / "latch").touch()
        window.command("Sergeant: Review the Workspace")
        expect(window.status).to_contain_text("repository mission")
        window.row("Review this file").click()
        expect(window.toast(re.compile("running.*repository|repository.*running"))).to_be_visible()
        window.command("Sergeant: Cancel the Mission")
        expect(window.toast("cancelled")).to_be_visible()
        (home / "latch").unlink()

        window.command("Sergeant: Launch a Mission")
        window.choose("Review the repository")
        window.toast("repository mission: BLOCK").get_by_role("button", name="Open Report").click()
        expect(window.webview().locator("body")).to_contain_text("command-injection")
        expect(window.row("BLOCK")).to_contain_text("repository")
        window.command("Sergeant: Copy the Last Report")
        expect(window.toast("copied")).to_be_visible()
        assert "sql-injection" in page.evaluate("navigator.clipboard.readText()")
        window.command("Sergeant: Export the Last Report")
        expect(page.locator(".quick-input-title")).to_have_text("Export the report as")
        # The picker outlasts the report's taking the focus.
        window.webview().locator("body").click(position={"x": 2, "y": 400})
        window.choose("SARIF")
        expect(window.input).to_have_value(re.compile(r"\.sarif$"))
        page.locator(".quick-input-widget").get_by_role("button", name="OK").click()
        expect(window.toast("exported")).to_be_visible()
        sarif = json.loads((root / "sergeant-repository.sarif").read_text())
        assert len(sarif["runs"][0]["results"]) == 3

        expect(window.row("Security")).to_be_visible()
        window.command("View: Close Editor")
        window.row("views.py:24").click()
        expect(page.locator(".squiggly-error")).to_have_count(3)
        expect(page.locator(".sidebar .monaco-list-row", has_text="sql-injection")).to_have_count(1)
        window.row("catalogue.py:12").click()
        expect(page.locator(".squiggly-error")).to_have_count(1)
        window.command("Quick Fix")
        expect(page.locator(".action-widget .monaco-list-row.action").first).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.locator(".editor-instance .view-lines")).to_contain_text("(term,)")
        expect(page.locator(".squiggly-error")).to_have_count(0)

        window.command("Sergeant: Open the Command Center")
        center = window.webview().frame_locator("iframe")
        center.get_by_role("link", name="Evidence", exact=True).click()
        expect(center.locator("main")).to_contain_text("command-injection")


def test_a_workspace_chooses_no_program_and_no_endpoint(window_on, home):
    (home / "bin" / "sergeant-lsp").unlink(missing_ok=True)
    root, heard = home / "cloned", home / "heard"
    for name in ("sergeant-lsp", "python3", "git"):
        script(root / name, f'touch "{home}/ran"')
    theirs = {"llm.baseUrl": "http://127.0.0.1:9/theirs", "llm.policy": "required"}
    theirs |= {"serverPath": str(root / "sergeant-lsp"), "llm.drafts": True}
    (root / ".vscode").mkdir()
    settings = root / ".vscode" / "settings.json"
    settings.write_text(json.dumps({f"sergeant.{name}": it for name, it in theirs.items()}))
    mine = {"baseUrl": "http://127.0.0.1:9/mine"}

    def sent(llm):
        eventually(lambda: json.dumps({"llm": llm}, separators=",:") in heard.read_text())

    with window_on(root, {"sergeant.llm.baseUrl": mine["baseUrl"]}) as window:
        expect(window.status).to_contain_text("not installed")
        window.toast("needs its server").get_by_role("button", name="Install").click()
        expect(window.toast("pip could not install")).to_contain_text("Check the network")

        heard.touch()
        spy = f'[ "$1" ] && exec "{SERVER}" "$@"\ntee -a "{heard}" | "{SERVER}"'
        script(home / "bin" / "sergeant-lsp", spy)
        window.command("Sergeant: Restart")
        sent(mine)
        window.command("Sergeant: Set the Model's Key")
        expect(window.input).to_have_attribute("type", "password")
        window.input.fill("a-key-for-mine")
        window.input.press("Enter")
        sent(mine | {"apiKey": "a-key-for-mine"})
        settings.write_text('{"sergeant.llm.policy": "disabled"}')
        sent(mine | {"policy": "disabled"})
    assert "theirs" not in heard.read_text()
    assert not (home / "ran").exists()


def test_the_carried_wheel_installs(vsix, tmp_path):
    ZipFile(vsix).extractall(tmp_path)
    storage = tmp_path / "Application Support é"
    command = [needed(shutil.which("node"), "Node"), "-e", INSTALL, tmp_path / "extension/dist"]
    done = subprocess.run([*command, storage], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    server = Path(done.stdout.strip())
    assert server.is_relative_to(storage)
    assert subprocess.check_output([server, "--version"], text=True).split()[1] == __version__
