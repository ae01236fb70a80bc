"""Each mission and the locker, as an editor uses them."""

import asyncio
import json
from pathlib import Path

import pytest
from editor import until
from lsprotocol import types
from missions.scenarios import PING, SCENARIOS, SOUND, check, set_up
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.uris import to_fs_path
from shop import ORDERS, SHOP, TOP


@pytest.mark.parametrize("flawed", [False, True], ids=["passes", "fails"])
@pytest.mark.parametrize("name", SCENARIOS)
async def test_from_the_editor(edit, repo, name, flawed):
    request = set_up(repo, name, flawed)
    editor = await edit({})
    status = await editor.finished(await editor.command("mission.start", request))
    report = await editor.command("report.get", {"id": status["id"]})
    check(report, name, flawed)
    assert status["verdict"] == report["verdict"]
    for finding in report["findings"]:
        assert finding["rule"] in [it.code for it in editor.diagnostics(finding["path"])]


async def test_the_ide_mission_names_the_editor_and_what_it_lacks(edit):
    editor = await edit({}, client_info=types.ClientInfo("Neovim", "0.12"))
    await editor.mission("ide")
    [seen] = [it for it in (await editor.command("report.get"))["gate"] if it["name"] == "client"]
    assert seen["evidence"].startswith("Neovim 0.12 has ")
    assert seen["evidence"].endswith("lacks file events")


async def test_the_locker_is_shared_with_the_command_line(edit, sergeant, tmp_path):
    editor = await edit(SHOP)
    first = json.loads(sergeant("mission", "repository", "--format", "json").stdout)
    assert await editor.command("report.get") == first
    (editor.root / "views.py").write_text(PING)
    second = await editor.mission("repository")
    assert [it["id"] for it in await editor.command("report.list")] == [second["id"], first["id"]]
    assert second["id"] in sergeant("reports", "list").stdout
    compared = await editor.command(
        "report.compare", {"before": first["id"], "after": second["id"]}
    )
    assert [it["rule"] for it in compared["new"]] == ["command-injection"]
    target = tmp_path / "a report.sarif"
    await editor.command("report.export", {"id": first["id"], "path": target.as_uri()})
    assert json.loads(target.read_text("utf-8"))["version"] == "2.1.0"
    with pytest.raises(JsonRpcException, match="No report has the id"):
        await editor.command("report.get", {"id": "nope"})


async def test_a_finished_mission_opens_as_markdown_unless_our_client_shows_it(edit):
    plain, own = await edit(SHOP), await edit({}, initialization_options={"client": "vscode"})
    await own.mission("repository")
    await plain.mission("repository")
    [shown] = await until(lambda: plain.client.shown_documents)
    file = Path(to_fs_path(shown.uri))
    assert file.read_text("utf-8").startswith("## Sergeant: BLOCK")
    assert not file.is_relative_to(plain.root)
    assert shown.selection
    assert own.client.shown_documents == []


async def test_every_mission_and_report_can_be_picked_with_no_palette(edit):
    editor = await edit(SOUND)
    offered = []

    @editor.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
    def choose(params):
        offered.append([it.title for it in params.actions])
        return params.actions[-1]

    await editor.open("shop/prices.py")
    actions = {it.title: it.command for it in await editor.actions("shop/prices.py", TOP)}
    for count, title in enumerate(("Launch a mission…", "Open a report…"), 1):
        command = actions[f"Sergeant: {title}"]
        await editor.command(command.command.removeprefix("sergeant."), *command.arguments)
        await until(lambda count=count: len(editor.client.shown_documents) == count)
    assert offered[0][-1] == "api: Review the API"
    assert offered[1][0].startswith("api: PASS")


async def test_an_editor_that_refuses_pickers_is_told_what_to_use(edit):
    editor = await edit(SOUND)

    @editor.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
    def refuse(params):
        raise JsonRpcMethodNotFound

    await editor.command("mission.pick")
    await until(lambda: any("no picker" in it.message for it in editor.client.messages))


async def test_unsaved_code_makes_evidence_stale(edit):
    editor = await edit({**SOUND, "junit.xml": "<testsuite><testcase name='a'/></testsuite>"})
    await editor.open("shop/prices.py")
    await editor.mission("repository", evidence=[editor.uri("junit.xml")])
    assert (await editor.command("report.get"))["evidence"][0]["status"] == "fresh"
    await editor.replace("shop/prices.py", "*", "+")
    await editor.mission("repository", evidence=["junit.xml"])
    assert (await editor.command("report.get"))["evidence"][0]["status"] == "stale"


async def test_twenty_starts_from_three_windows_run_one_mission(edit, probe, sergeant):
    probe.latch.touch()
    editors = [await edit(SHOP) for _ in range(3)]
    starts = (editors[n % 3].command("mission.start", {"mission": "security"}) for n in range(20))
    answers = await asyncio.gather(*starts, return_exceptions=True)
    [started] = [it for it in answers if isinstance(it, dict)]
    refusals = {(it.code, started["id"] in it.message) for it in answers if it is not started}
    assert refusals == {(-32803, True)}
    refused = sergeant("mission", "docs")
    assert (refused.returncode, started["id"] in refused.stderr) == (2, True)


async def test_a_gates_own_finding_outlasts_the_next_live_review(edit, repo):
    request = set_up(repo, "release", True)
    editor = await edit({})
    await editor.finished(await editor.command("mission.start", request))
    findings = (await editor.command("report.get"))["findings"]
    [path] = {it["path"] for it in findings if it["rule"] == "api-break"}
    repo.write({"later.py": ORDERS})
    await until(lambda: editor.diagnostics("later.py"))
    assert "api-break" in [it.code for it in editor.diagnostics(path)]
