import json
import sys

import pytest
from editor import has_ended, until
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from shop import DB, PING, SAFE_DB, SAFE_VIEWS, SHELL, SHOP, SOURCE, SQL, TOP, VIEWS

REPOSITORY = {"mission": "repository"}


async def held_mission(edit, probe):
    probe.latch.touch()
    editor = await edit(SHOP)
    started = await editor.command("mission.start", REPOSITORY)
    await probe.held()
    return editor, started


async def rules_reported(editor):
    return sorted(finding["rule"] for finding in (await editor.command("report.get"))["findings"])


async def test_a_mission_shows_progress_findings_and_its_verdict(edit):
    editor = await edit({**SHOP, "ping.py": PING})
    status = await editor.mission("repository")

    assert (status["state"], status["verdict"]) == ("done", "BLOCK")
    assert [it.code for it in editor.diagnostics("db.py")] == [SQL]
    assert [it.code for it in editor.diagnostics("ping.py")] == [SHELL]
    begin, *reports, end = editor.client.progress_reports[status["id"]]
    percentages = [report.percentage for report in reports]
    assert begin.cancellable
    assert percentages == sorted(percentages)
    assert percentages[-1] == 100
    assert "BLOCK" in end.message
    assert "BLOCK, 2 findings" in editor.messages[-1]
    assert "running" in [it.mission.state for it in editor.statuses if it.mission]


async def test_the_report_is_the_command_lines_in_any_format(edit, sergeant):
    editor = await edit({**SHOP, "ping.py": PING})
    first = await editor.mission("repository")
    second = await editor.mission("file", uri=editor.uri("ping.py"))

    assert (await editor.command("report.get", {}))["id"] == second["id"]
    assert await rules_reported(editor) == [SHELL]
    report = await editor.command("report.get", {"id": first["id"]})
    assert (
        report["findings"] == json.loads(sergeant("review", "--format", "json").stdout)["findings"]
    )
    (editor.root / "ping.py").write_text("")
    assert 'os.system("ping " + host)' in await editor.command("report.get", {"format": "text"})
    assert json.loads(await editor.command("report.get", {"format": "sarif"}))["version"] == "2.1.0"
    with pytest.raises(JsonRpcException, match="unknown format"):
        await editor.command("report.get", {"format": "pdf"})


async def test_missions_read_unsaved_buffers(edit):
    editor = await edit({"db.py": DB, "views.py": SAFE_VIEWS, ".gitignore": "scratch.py\n"})
    await editor.mission("file", files=["views.py"])
    assert await rules_reported(editor) == []
    await editor.open("new.py", PING)
    await editor.open("scratch.py", PING)
    await editor.open("views.py", VIEWS)
    await editor.mission("repository")
    assert await rules_reported(editor) == [SHELL, SQL]
    await editor.mission("file")
    assert await rules_reported(editor) == [SQL]
    await editor.mission("file", uri=editor.uri("new.py"))
    assert await rules_reported(editor) == [SHELL]


async def test_officers_files_and_a_range_narrow_a_mission(edit):
    editor = await edit({**SHOP, "ping.py": PING})
    assert (await editor.mission("repository", officers=["errors"]))["verdict"] == "PASS"
    for name in ("ping.py", editor.uri("ping.py")):
        await editor.mission("file", files=[name])
        assert await rules_reported(editor) == [SHELL]
    for end, verdict in ((7, "PASS"), (8, "BLOCK")):
        lines = {"start": {"line": 0, "character": 0}, "end": {"line": end, "character": 0}}
        status = await editor.mission("file", uri=editor.uri("ping.py"), range=lines)
        assert status["verdict"] == verdict


async def test_a_missions_findings_last_until_mended_deleted_or_superseded(edit):
    editor = await edit({**SHOP, "a.py": PING, "b.py": PING, "c.py": PING, "clean.py": ""})
    await editor.mission("repository")

    await editor.open("a.py")
    assert await editor.replace("a.py", "+ host", "") == []
    editor.close("a.py")
    await editor.shows("a.py", SHELL)
    (editor.root / "a.py").write_text("\n" + PING)
    await until(lambda: [it.range.start.line for it in editor.diagnostics("a.py")] == [8])
    (editor.root / "b.py").unlink()
    await editor.shows("b.py")
    (editor.root / "db.py").write_text(SAFE_DB)
    await editor.shows("db.py")
    assert editor.diagnostics("c.py")
    await editor.mission("file", uri=editor.uri("clean.py"))
    assert editor.diagnostics("c.py") == []


async def test_a_missions_finding_does_not_outlast_the_edit_that_mends_it(edit):
    editor = await edit(SHOP)
    await editor.open("views.py")
    await editor.mission("repository")
    assert await editor.replace("views.py", SOURCE, '"guest"') == []


async def test_a_second_mission_is_refused_even_by_another_server(edit, probe):
    editor, started = await held_mission(edit, probe)
    other = await edit({})
    for each in (editor, other):
        with pytest.raises(
            JsonRpcException, match=f"repository mission {started['id']}"
        ) as refusal:
            await each.mission("file", uri=each.uri("views.py"))
        assert refusal.value.code == -32803
    probe.latch.unlink()
    await editor.finished(started)
    assert (await other.mission("repository"))["state"] == "done"


async def test_typing_stays_live_and_late_results_are_dropped(edit, probe):
    probe.latch.touch()
    editor = await edit(SHOP)
    await editor.open("views.py")
    started = await editor.command("mission.start", REPOSITORY)
    await probe.held()
    if sys.platform != "win32":
        assert editor.process.children()[0].nice() > editor.process.nice()

    assert await editor.replace("views.py", SOURCE, '"guest"') == []
    await editor.shows("db.py")
    seen = {uri: len(history) for uri, history in editor.published.items()}
    probe.latch.unlink()
    assert (await editor.finished(started))["verdict"] == "BLOCK"
    late = [it for uri, count in seen.items() for it in editor.published[uri][count:]]
    # The sink is still unsafe on its own, but no longer for the source that the mission saw.
    assert not [found for it in late for found in it.diagnostics if "views.py" in found.message]
    assert editor.diagnostics("views.py") == []


@pytest.mark.parametrize("way", ["command", "progress", "action"])
async def test_cancelling_stops_the_work_and_frees_the_gate(edit, probe, way):
    editor, started = await held_mission(edit, probe)
    [worker] = editor.process.children()

    if way == "progress":
        cancel = types.WorkDoneProgressCancelParams(token=started["id"])
        editor.client.window_work_done_progress_cancel(cancel)
    elif way == "action":
        [action] = [it for it in await editor.actions("views.py", TOP) if "Cancel" in it.title]
        await editor.command("mission.cancel", *action.command.arguments)
    else:
        assert (await editor.command("mission.cancel", {}))["state"] == "cancelled"

    assert (await editor.finished(started))["state"] == "cancelled"
    await until(lambda: has_ended(worker))
    assert editor.client.progress_reports[started["id"]][-1].kind == "end"
    with pytest.raises(JsonRpcException, match="cancelled"):
        await editor.command("report.get", started)
    probe.latch.unlink()
    assert (await editor.mission("repository"))["state"] == "done"
    assert (await editor.command("mission.cancel"))["state"] == "done"


async def test_a_killed_worker_fails_the_mission(edit, probe):
    editor, started = await held_mission(edit, probe)
    editor.process.children()[0].kill()
    status = await editor.finished(started)
    assert (status["state"], status.get("verdict")) == ("failed", None)
    assert "died" in editor.messages[-1]


async def test_a_killed_server_leaves_no_worker_and_no_lock(edit, probe):
    editor, _ = await held_mission(edit, probe)
    [worker] = editor.process.children()
    editor.process.kill()
    await until(lambda: has_ended(worker))
    probe.latch.unlink()
    assert (await (await edit({})).mission("repository"))["state"] == "done"


async def test_a_mission_never_imports_the_project(edit):
    trap = "open('imported', 'w')\n"
    editor = await edit({**SHOP, "msgspec.py": trap, "pickle.py": trap})
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"
    assert not (editor.root / "imported").exists()


async def test_bad_requests_are_refused_with_their_cause(edit):
    editor = await edit(SHOP)
    refusals = [
        ("mission.start", [], "`mission`"),
        ("mission.start", ["file"], "Expected `object`"),
        ("mission.start", [{"mission": "nope"}], "file, changes"),
        ("mission.start", [{"mission": "file"}], "needs a `uri`"),
        ("mission.start", [{"mission": "file", "uri": editor.uri("gone.py")}], "gone.py"),
        ("mission.start", [{"mission": "file", "files": ["../a.py"]}], "outside"),
        ("mission.start", [{"mission": "file", "uri": editor.root.as_uri()}], "whole workspace"),
        ("mission.start", [{**REPOSITORY, "officers": ["cook"]}], "cook"),
        ("mission.start", [{**REPOSITORY, "base": "main"}], "`base`"),
        ("mission.start", [{**REPOSITORY, "offcers": []}], "offcers"),
        ("mission.status", [{}], "No mission"),
        ("mission.cancel", [{"id": "x"}], "'x'"),
        ("report.get", [[]], "no report"),
        ("mission.list", [{}, {}], "one object"),
    ]
    for name, arguments, cause in refusals:
        with pytest.raises(JsonRpcException, match=cause) as refusal:
            await editor.command(name, *arguments)
        assert refusal.value.code == -32602
    offered = [it["name"] for it in await editor.command("mission.list", {})]
    assert offered[:4] == ["file", "changes", "pull-request", "repository"]
    assert "gone.py" in (await editor.mission("file", files=["gone.py"]))["error"]
