"""The Command Center inside the language server."""

import asyncio
import sys

import httpx
import pytest
from center.visitor import Visitor
from editor import until
from pygls.exceptions import JsonRpcException
from shop import PING, SAFE_DB, SHOP, SQL


class Beside:
    """A visitor that leaves the editor's event loop free."""

    def __init__(self, opened):
        self.visitor = Visitor(opened["url"])

    def __getattr__(self, name):
        return lambda *a, **k: asyncio.to_thread(getattr(self.visitor, name), *a, **k)


def ports(editor):
    return [it.laddr for it in editor.process.net_connections() if it.status == "LISTEN"]


async def test_it_listens_only_once_opened(edit):
    editor = await edit(SHOP)
    await editor.open("db.py")
    assert ports(editor) == []
    first, second = await asyncio.gather(*(editor.command("commandCenter.open", {}) for _ in "ab"))
    assert first == second and ports(editor) == [("127.0.0.1", Visitor(first["url"]).port)]
    assert editor.client.shown_documents == []

    await editor.command("commandCenter.browse")
    (shown,) = await until(lambda: editor.client.shown_documents)
    assert (shown.uri, shown.external) == (first["url"], True)

    center, proxied = Beside(first), {"host": "a.example.com", "origin": "https://a.example.com"}
    assert (await center.send("", headers=proxied)).status_code == 403
    framed = {"origin": proxied["origin"], "ancestors": ["https://b.example.com"], "theme": "dark"}
    url = (await editor.command("commandCenter.open", framed))["url"]
    answer = await asyncio.to_thread(httpx.get, url, headers=proxied, trust_env=False)
    assert 'data-theme="dark"' in answer.text
    assert answer.headers["content-security-policy"].endswith(" https://b.example.com")
    with pytest.raises(JsonRpcException, match="is not an origin"):
        await editor.command("commandCenter.open", {"ancestors": ["*"]})


async def test_the_web_stack_is_not_loaded_with_the_server():
    code = "import sys, sergeant_lsp.server.factory; print(*sys.modules)"
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdout=-1)
    loaded = set((await process.communicate())[0].decode().split())
    assert "sergeant_lsp.server.center_commands" in loaded
    assert not loaded & {"starlette", "uvicorn", "jinja2", "sergeant_lsp.center"}


async def test_unsaved_text_opening_a_place_and_dismissing(edit):
    editor = await edit({**SHOP, "db.py": SAFE_DB})
    await editor.open("db.py", SHOP["db.py"].replace("cursor.execute", '"😀"; cursor.execute'))
    center = Beside(await editor.command("commandCenter.open", {}))
    assert 'value="db.py"' in await center.markup("missions")
    assert "BLOCK" in await center.mission("repository")
    (finding,) = (await editor.command("report.get"))["findings"]

    await center.do("reveal", path="db.py", line=finding["line"], column=finding["column"])
    (shown,) = await until(
        lambda: [it for it in editor.client.shown_documents if it.uri == editor.uri("db.py")]
    )
    assert shown.selection.start == (await editor.shows("db.py", SQL))[0].range.start
    (editor.root.parent / "outside.py").touch()
    assert (await center.do("reveal", path="../outside.py"))["go"].startswith("./code?")

    await center.do("judge", id=finding["id"], kind="not-a-problem")
    await editor.shows("db.py")
    await center.do("undo", id=finding["id"])
    await editor.shows("db.py", SQL)


async def test_the_page_and_the_editor_share_one_mission(edit, probe):
    editor = await edit(SHOP)
    await editor.open("views.py")
    center = Beside(await editor.command("commandCenter.open", {}))
    probe.latch.touch()
    started = await editor.command("mission.start", {"mission": "repository"})
    assert "The repository mission is running" in await center.read("dashboard")
    assert started["id"] in await center.refusal("launch", 409, mission="security")
    await center.do("cancel", id=started["id"])
    assert (await editor.finished(started))["state"] == "cancelled"


async def test_the_dashboard_follows_the_live_verdict(edit, repo):
    repo.commit({"ping.py": ""})
    editor = await edit({})
    await editor.open("ping.py")
    await editor.settles_on("PASS")
    center = Beside(await editor.command("commandCenter.open", {}))
    assert "In the editor now: PASS no findings" in await center.read("dashboard")

    with center.visitor.news() as news:
        before = await asyncio.to_thread(next, news)
        editor.type("ping.py", PING)
        assert (await asyncio.to_thread(next, news))["stamp"] != before["stamp"]
    assert "In the editor now: BLOCK 1 critical" in await center.read("dashboard")
