"""The Command Center in real Chromium, which is launched once."""

import os
import shutil
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from center.visitor import LISTED, MARKUP, PATIENCE_SECONDS
from playwright.sync_api import expect, sync_playwright
from semantic.fake_models import HANG
from server.shop import PING, SHELL, SHOP, SQL

expect.set_options(timeout=PATIENCE_SECONDS * 1000)
PREFIX = "/proxy/1234"


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    assert program, "CI must install Chromium"
    names = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program, args=[names, "--no-proxy-server"]
        )
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A script's error, a dialog, or a breach of the content security policy fails the test."""
    page, troubles = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda it: "Security Policy" in it.text and troubles.append(it.text))
    yield page
    page.close()
    assert troubles == []


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("it => document.activeElement.matches(it)", selector):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_every_page_fits_both_widths_in_both_themes(page, ui, repo, model):
    model("ollama", ["qwen3-coder:30b", "a-model-with-a-long-name" * 3])
    repo.commit(SHOP)
    path = f"{'a_long_folder_name' * 4}/ping.py"
    center = ui({path: PING.replace("abort(502)", f'abort("{MARKUP * 3}")')})
    center.mission("changes")
    center.mission("final-proof")
    center.do("judge", id=center.finding_ids()[0], kind="dismiss", reason=MARKUP * 4)
    center.do("vote", kind="too-noisy", officer="architecture")
    backgrounds = set()
    for width, theme in ((320, "dark"), (1400, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        for name in (*LISTED, "difference", "code"):
            assert page.goto(center.address(name, theme=theme, path=path)).ok
            expect(page.get_by_text("Looking for")).to_have_count(0)
            page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == width, name
            backgrounds.add((theme, page.evaluate("getComputedStyle(document.body).background")))
    assert len(backgrounds) == len({colour for _, colour in backgrounds}) == 2
    page.goto(center.url)
    for theme, colour in backgrounds:
        page.emulate_media(color_scheme=theme)
        assert page.evaluate("getComputedStyle(document.body).background") == colour


def test_a_review_by_keyboard_alone(page, ui, sergeant):
    center = ui(SHOP)
    page.goto(center.url)
    tab_to(page, "#launch-repository")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict .word")).to_have_text("BLOCK")
    tab_to(page, ".plot a")
    page.keyboard.press("Enter")
    expect(page.locator(".finding mark").first).to_contain_text("cursor.execute")
    tab_to(page, "[name=reason]")
    page.keyboard.type("names are")
    sergeant("feedback", "too-noisy", "docs")
    page.keyboard.type(" checked")
    tab_to(page, "[value=not-a-problem]")
    page.keyboard.press("Enter")
    expect(page.locator(".finding.dismissed")).to_contain_text("names are checked")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Dismiss")).to_be_focused()
    page.get_by_role("link", name="views.py:10").first.press("Enter")
    expect(page.locator("#here")).to_contain_text('request.args["name"]')

    page.goto(center.address("armoury"))
    page.keyboard.type("/cwe-89")
    expect(page.locator(".rule[open] > summary > code")).to_have_text([SQL])
    page.goto(center.address("snippet"))
    page.get_by_label("Code").fill(PING)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#reviewed .finding")).to_contain_text(SHELL)
    center.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("has closed")


def test_progress_cancelling_and_what_others_do(page, ui, model, sergeant):
    server = model("plain", ["slow"], council="single").script(HANG)
    center = ui(SHOP)
    page.goto(center.address("missions"))
    page.get_by_label("Review a pull request").check()
    expect(page.get_by_label("Compare with")).to_be_hidden()
    page.get_by_label("Review this file").check()
    page.get_by_label("File", exact=True).fill("db.py")
    launch = page.get_by_role("button", name="Launch")
    launch.click()
    expect(page.locator("#doing")).to_contain_text("Asking the model: 0 of")
    expect(launch).to_be_disabled()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#activity")).to_contain_text("The file mission was cancelled")
    expect(launch).to_be_enabled()

    server.script({"ok": True})
    page.get_by_role("link", name="Model").click()
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator("#trials .tag")).to_have_text("works")

    page.get_by_role("link", name="Officers").click()
    page.get_by_label("A new lesson").fill("Money is")
    sergeant("feedback", "too-noisy", "bugs")
    expect(page.locator("#threshold-bugs")).to_have_text("85")
    expect(page.get_by_label("A new lesson")).to_have_value("Money is")
    expect(page.get_by_label("A new lesson")).to_be_focused()
    page.get_by_role("link", name="Locker").click()
    sergeant("mission", "standards")
    expect(page.locator("tbody")).to_contain_text("standards")


class Proxy(BaseHTTPRequestHandler):
    """As code-server's: it strips its prefix and keeps the Host. Its own page is a frame."""

    def do_GET(self):
        center = self.server.center
        if not self.path.startswith(f"{PREFIX}/"):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            frame = f'<iframe width="900" height="700" src="{PREFIX}/?token={center.token}">'
            self.wfile.write(frame.encode())
            return
        connection = HTTPConnection("127.0.0.1", center.port)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        connection.request(self.command, self.path.removeprefix(PREFIX), body, dict(self.headers))
        answer = connection.getresponse()
        self.send_response(answer.status)
        for name, value in answer.getheaders():
            if name != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        with suppress(Exception):
            while chunk := answer.read1():
                self.wfile.write(chunk)
        connection.close()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def proxy():
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_in_a_frame_behind_a_proxy_s_prefix(page, ui):
    with proxy() as server:
        origin = f"http://editor.test:{server.server_port}"
        server.center = ui(SHOP, "--origin", origin)
        page.goto(origin)
        frame = page.frame_locator("iframe")
        frame.get_by_role("button", name="Review the repository").click()
        frame.get_by_role("link", name="See the evidence").click()
        expect(frame.locator(".finding")).to_contain_text(SQL)
        assert page.context.cookies() == []
