"""Real code-server with the built VSIX, and a Chromium window on it."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError, expect, sync_playwright

PATIENCE_MILLISECONDS = 90_000
TRY_MILLISECONDS = 15_000
# Chromium probes outside addresses whatever its flags, so where it can it gets loopback alone.
ISOLATED = ["unshare", "-rn", "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && "$@"', "sh"]
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "git.enabled": False,
    "security.workspace.trust.banner": "never",
    "security.workspace.trust.startupPrompt": "never",
    "workbench.colorTheme": "Default Dark Modern",
}


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


def _command(program):
    """conda-forge's wrapper script splits arguments at spaces."""
    prefix = Path(program).resolve().parent.parent
    entry = prefix / "share/code-server/out/node/entry.js"
    return [prefix / "bin/node", entry] if entry.exists() else [program]


@contextmanager
def serving(program, chromium, vsix, home, env):
    """Gives a function that opens a folder in a new window."""
    for kind in ("User", "Machine"):
        (home / "data" / kind).mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(QUIET))
    env = {**env, "HOME": str(home), "EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}
    can_isolate = shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"]).returncode
    command = [*ISOLATED * bool(can_isolate), *_command(program), "--config", home / "config.yaml"]
    command += ["--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True, timeout=300)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none"]
    command += ["--disable-telemetry", "--disable-update-check"]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            lines = (re.search(r"listening on (http\S+)", line) for line in process.stdout)
            address = next(filter(None, lines))[1]
            if can_isolate:
                enter = f"nsenter -t {process.pid} -U -n --preserve-credentials"
                chromium = script(home / "chromium", f'exec {enter} {shlex.quote(chromium)} "$@"')
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium)

                @contextmanager
                def window(folder, settings=None):
                    (home / "data/Machine/settings.json").write_text(json.dumps(settings or {}))
                    with browser.new_context(
                        viewport={"width": 1280, "height": 760},
                        permissions=["clipboard-read", "clipboard-write"],
                    ) as context:
                        page = context.new_page()
                        page.set_default_timeout(PATIENCE_MILLISECONDS)
                        page.goto(f"{address}?folder={folder}")
                        try:
                            yield Window(page)
                        finally:
                            page.screenshot(path=folder.parent / "last.png")

                expect.set_options(timeout=PATIENCE_MILLISECONDS)
                yield window
        finally:
            expect.set_options(timeout=None)
            os.killpg(process.pid, signal.SIGKILL)


class Window:
    def __init__(self, page):
        self.page = page
        self.status = page.locator(".statusbar-item[id='sergeant.sergeant.status']")
        self.input = page.locator(".quick-input-box input")

    def choose(self, typed, row=None, timeout=None):
        self.input.fill(typed, timeout=timeout)
        rows = self.page.locator(".quick-input-list .monaco-list-row", has_text=row or typed)
        rows.first.click(timeout=timeout)

    def command(self, title):
        self._from_palette(f">{title}", title)

    def open(self, name, place=""):
        self._from_palette(name + place, name)

    def _from_palette(self, typed, row):
        """The editor's own palette closes if a view that was still loading takes the focus."""
        for _ in range(PATIENCE_MILLISECONDS // TRY_MILLISECONDS):
            if not self.input.is_visible():
                self.page.locator(".command-center-center").click()
            with suppress(TimeoutError):
                return self.choose(typed, row, TRY_MILLISECONDS)
        raise AssertionError(f"The palette never offered {row}.")

    def toast(self, text):
        return self.page.locator(".notification-toast", has_text=text).first

    def row(self, text):
        return self.page.locator(".sidebar .monaco-list-row", has_text=text).first

    def webview(self):
        outer = self.page.locator("iframe.webview.ready:visible").last
        return outer.content_frame.frame_locator("#active-frame")
