"""Teaching from the editor, and hearing what was taught elsewhere."""

import asyncio
import json
import shutil

import pytest
from editor import until
from pygls.exceptions import JsonRpcException
from shop import ORDERS, PING, SHELL, SHOP, SQL, SWALLOWED, TOP

from sergeant_lsp.review.learning.learned import database_file, learning_folder


async def choose(editor, name, at, title):
    [action] = [it for it in await editor.actions(name, at) if title in it.title]
    command = action.command.command.removeprefix("sergeant.")
    return await editor.command(command, *action.command.arguments)


async def test_not_a_problem_lasts_through_typing_and_a_restart(edit, sergeant):
    editor = await edit({"ping.py": PING})
    [found] = await editor.open("ping.py")
    await editor.settles_on("BLOCK")
    await choose(editor, "ping.py", found.range, "Not a problem")
    assert editor.diagnostics("ping.py") == []
    await editor.settles_on("PASS")
    assert await editor.replace("ping.py", "def ping", "\n\ndef reach") == []
    assert len(await editor.replace("ping.py", '"ping "', '"rm "')) == 1
    assert await (await edit({})).open("ping.py") == []
    assert json.loads(sergeant("review", "--format", "json").stdout)["hidden"]["dismissed"] == 1
    assert {it.name for it in editor.root.iterdir()} == {"ping.py"}


async def test_a_flow_across_files_never_flickers_back(edit):
    editor = await edit(SHOP)
    [call] = await editor.open("views.py")
    await editor.command("finding.dismiss", {"id": call.data["id"], "reason": "names are checked"})
    editor.close("views.py")
    seen = len(editor.published[editor.uri("db.py")])
    await editor.open("db.py")
    for _ in range(3):
        await editor.replace("db.py", "def find", "# A remark.\ndef find")
    await editor.settles_on("PASS")
    history = editor.published[editor.uri("db.py")][seen:]
    assert [it for it in history if it.version and it.version > 1 and it.diagnostics] == []


async def test_a_finding_in_an_unsaved_buffer(edit):
    editor = await edit({"ping.py": ""})
    [found] = await editor.open("ping.py", PING)
    await editor.command("feedback", {"kind": "not a problem", "id": found.data["id"]})
    assert editor.diagnostics("ping.py") == []
    [new] = await editor.replace("ping.py", PING, PING + PING.replace("ping()", "copy()"))
    assert new.range.start.line > found.range.start.line


@pytest.mark.parametrize("file_events", [False, True])
async def test_other_windows_and_the_command_line_are_heard(repo, edit, sergeant, file_events):
    first = await edit({"ping.py": PING, **SHOP}, file_events=file_events)
    second = await edit({}, file_events=file_events)
    [found] = await first.open("ping.py")
    await second.open("ping.py")
    [sink] = await second.shows("db.py", SQL)
    await first.command("finding.dismiss", {"id": found.data["id"]})
    await second.shows("ping.py")
    await asyncio.to_thread(sergeant, "dismiss", sink.data["id"])
    await second.shows("db.py")
    await asyncio.to_thread(sergeant, "feedback", "undo", found.data["id"])
    await first.shows("ping.py", SHELL)
    shutil.rmtree(learning_folder())
    await second.shows("db.py", SQL)
    await asyncio.to_thread(sergeant, "dismiss", found.data["id"])
    await first.shows("ping.py")


async def test_too_noisy_and_show_more(edit, project, sergeant):
    project({"orders.py": ORDERS})
    [report] = json.loads(sergeant("review", "--format", "json").stdout)["findings"]
    editor = await edit({"sergeant.toml": f"[thresholds]\nerrors = {report['confidence']}\n"})
    [found] = await editor.open("orders.py")
    await choose(editor, "orders.py", found.range, "Too noisy")
    assert editor.diagnostics("orders.py") == []
    assert f"errors {report['confidence'] + 5}" in editor.messages[-1]
    await choose(editor, "orders.py", TOP, "Show more")
    assert [it.code for it in editor.diagnostics("orders.py")] == [SWALLOWED]
    await choose(editor, "orders.py", found.range, "Useful")
    assert f"errors {report['confidence'] - 5}" in editor.messages[-1]


async def test_spellings_and_refusals(edit):
    editor = await edit({"ping.py": PING})
    for kind, level in (("tooNoisy", 85), ("too_noisy", 90), ("Show more", 85), ("more", 80)):
        taught = await editor.command("feedback", {"kind": kind, "officer": "bugs"})
        assert taught["thresholds"][0]["after"] == level
    for name, argument, words in (
        ("feedback", {"kind": "louder"}, "Unknown kind"),
        ("feedback", {"kind": "useful", "officer": "cook"}, "unknown officer"),
        ("feedback", {"kind": "not-a-problem"}, "which finding"),
        ("finding.dismiss", {"id": "0123"}, "no finding has the id"),
        ("finding.dismiss", {}, "id"),
    ):
        with pytest.raises(JsonRpcException, match=words):
            await editor.command(name, argument)


async def test_a_missions_own_finding_goes_and_comes_back(edit, sergeant):
    settings = (
        '[[custom-rules]]\nid = "plain"\nmessage = "No."\nofficer = "quality"\n'
        '[[models.sink]]\ncall = "audit.record"\nrule = "plain"\nneeds = "xss"\n'
    )
    code = PING.replace("import os", "import audit").replace("os.system", "audit.record")
    editor = await edit({"a.py": code, "sergeant.toml": settings})
    await editor.open("a.py")
    await editor.mission("repository", officers=["quality"])
    shown = editor.diagnostics("a.py")
    await editor.command("finding.dismiss", {"id": shown[0].data["id"]})
    assert len(editor.diagnostics("a.py")) == len(shown) - 1
    await asyncio.to_thread(sergeant, "feedback", "reset")
    await editor.shows("a.py", *(it.code for it in shown))


async def test_a_damaged_database_is_reported_once(edit, project):
    file = database_file(project({}))
    file.parent.mkdir(parents=True)
    file.write_bytes(b"not a database" * 99)
    editor = await edit({"ping.py": PING})
    [found] = await editor.open("ping.py")
    assert len(await editor.replace("ping.py", "def", "\ndef")) == 1
    with pytest.raises(JsonRpcException, match="damaged"):
        await editor.command("finding.dismiss", {"id": found.data["id"]})
    await until(lambda: editor.statuses and editor.statuses[-1].verdict)
    assert ["damaged" in message for message in editor.messages] == [True]
    assert file.read_bytes() == b"not a database" * 99
