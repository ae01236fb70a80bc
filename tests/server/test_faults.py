"""Whatever breaks: no orphan, no stuck gate, nothing lost, no false PASS, and the cause named."""

import asyncio
import json
import os
import random
import shutil
import sys

import psutil
import pytest
from center.visitor import LISTED
from editor import has_ended, until
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from semantic.fake_models import Raw
from shop import DB, ORDERS, PING, SAFE_DB, SAFE_VIEWS, SHELL, SHOP, SQL, SWALLOWED, VIEWS
from test_command_center import Beside

from sergeant_lsp.core.forking import cores

CLEAN = {"db.py": SAFE_DB, "views.py": SAFE_VIEWS}
REPOSITORY = {"mission": "repository"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")
linux = pytest.mark.skipif(sys.platform != "linux", reason="limits another process")


async def says(editor, words):
    await until(lambda: any(words in message for message in editor.messages))


async def center_of(editor):
    return Beside(await editor.command("commandCenter.open", {}))


@pytest.mark.skipif(cores() < 2, reason="one core shares no review")
@pytest.mark.parametrize("victim", ["sharer", "worker", "server"])
async def test_a_kill_while_the_review_is_shared(edit, probe, victim):
    probe.limit(FILES_FOR_EACH_WORKER=1)
    (latch := probe.folder / "sharing").touch()
    editor = await edit(SHOP)
    started = await editor.command("mission.start", REPOSITORY)
    [note] = await until(lambda: list(probe.folder.glob("sharer-*")))
    sharer = psutil.Process(int(note.name.removeprefix("sharer-")))
    family = editor.process.children(recursive=True)

    {"sharer": sharer, "worker": sharer.parent(), "server": editor.process}[victim].kill()
    latch.unlink()

    await until(lambda: all(map(has_ended, family)))
    if victim == "server":
        editor = await edit({})
    elif victim == "sharer":
        assert (await editor.finished(started))["verdict"] == "BLOCK"
    else:
        assert "process died" in (await editor.finished(started))["error"]
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"


@linux
async def test_a_full_disk_stops_no_mission_and_loses_nothing(edit, sergeant):
    editor = await edit({**SHOP, "orders.py": ORDERS})
    [swallowed], [injection] = await editor.open("orders.py"), await editor.open("views.py")
    await editor.command("finding.dismiss", {"id": swallowed.data["id"]})
    kept = await editor.mission("repository")
    room = editor.process.rlimit(psutil.RLIMIT_FSIZE)

    editor.process.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
    for _ in range(2):
        unkept = await editor.mission("repository")
        assert unkept["verdict"] == "BLOCK"
    await says(editor, "Save the report: it could not be kept in")
    assert (await editor.command("report.get"))["id"] == unkept["id"]
    with pytest.raises(JsonRpcException, match=r"learning database .* cannot be used"):
        await editor.command("finding.dismiss", {"id": injection.data["id"]})
    await editor.shows("views.py", SQL)

    assert [it["id"] for it in await editor.command("report.list")] == [kept["id"]]
    done = await asyncio.to_thread(sergeant, "mission", "repository", "--format", "json")
    assert [it["rule"] for it in json.loads(done.stdout)["findings"]] == [SQL]


@posix
async def test_a_data_folder_that_cannot_be_entered(edit, repo, sergeant, sergeant_home):
    repo.commit(CLEAN)
    data = sergeant_home / "data"
    data.symlink_to(data)  # A loop keeps out root too.
    editor = await edit({})
    [found] = await editor.open("ping.py", PING)
    await says(editor, "what you taught does not apply")
    await editor.settles_on("BLOCK")
    for name, argument in (
        ("mission.start", REPOSITORY),
        ("report.list", {}),
        ("finding.dismiss", {"id": found.data["id"]}),
    ):
        with pytest.raises(JsonRpcException, match=str(data)):
            await editor.command(name, argument)
    center = await center_of(editor)
    assert "Cannot read the reports" in (await center.send("dashboard")).text
    assert "Cannot take the mission gate" in await center.refusal("launch", **REPOSITORY)
    done = await asyncio.to_thread(sergeant, "reports", "list")
    assert (done.returncode, done.stderr.count("\n"), str(data) in done.stderr) == (2, 1, True)

    data.unlink()
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"


async def test_every_kept_file_is_damaged(edit, sergeant, sergeant_home):
    first = await edit({**SHOP, "orders.py": ORDERS})
    [swallowed] = await first.open("orders.py")
    await first.command("changes.markReviewed")
    await first.command("finding.dismiss", {"id": swallowed.data["id"]})
    await first.mission("repository")
    first.process.kill()
    await first.client._server.wait()
    noise = random.Random(1).randbytes(5000)
    files = [it for name in ("cache", "data") for it in (sergeant_home / name).rglob("*")]
    for file in filter(os.path.isfile, files):
        file.write_bytes(noise)

    editor = await edit({})
    await editor.open("orders.py")
    await says(editor, "is damaged, and it is left as it is")
    await says(editor, "The edit log")
    await editor.shows("orders.py", SWALLOWED)
    assert "The edit log" in (await editor.mission("changes"))["error"]
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"
    assert "PASS" not in [it.verdict for it in editor.statuses]
    assert [bool(it["problem"]) for it in await editor.command("report.list")] == [False, True]
    center = await center_of(editor)
    assert 500 not in [(await center.send(page)).status_code for page in LISTED]
    doctor = await asyncio.to_thread(sergeant, "doctor")
    assert (doctor.returncode, "is damaged" in doctor.stdout) == (1, True)
    precious = [it for it in files if it.suffix in (".db", ".sqlite", ".jsonl")]
    assert {it.read_bytes() for it in precious} == {noise}


@posix
async def test_a_git_that_hangs(edit, repo, probe, monkeypatch):
    repo.commit(CLEAN)
    git, latch = probe.folder / "git", probe.folder / "hang"
    waits = f'while [ -e "{latch}" ]; do sleep 0.05; done'
    git.write_text(f'#!/bin/sh\n{waits}\nexec "{shutil.which("git")}" "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(probe.folder), prepend=os.pathsep)
    (probe.folder / "impatient").touch()
    editor = await edit({})
    await editor.open("views.py")
    await editor.settles_on("PASS")

    def hanging():
        return [it for it in editor.process.children() if has_argument(it, str(git))]

    try:
        latch.touch()
        repo.write({"orders.py": ORDERS})
        await editor.settles_on(None)
        await says(editor, "Git has not answered")
        await editor.open("ping.py", PING)
        editor.save("ping.py")
        await editor.settles_on("BLOCK")
        started = await editor.command("mission.start", {"mission": "changes"})
        assert (await editor.command("mission.cancel", started))["state"] == "cancelled"

        latch.unlink()
        await editor.shows("orders.py", SWALLOWED)

        latch.touch()
        repo.write({"orders.py": ""})
        left = await until(hanging)
        editor.client._server.stdin.close()
        await until(lambda: all(map(has_ended, left)))
    finally:
        latch.unlink(missing_ok=True)


def has_argument(process, word):
    try:
        return word in process.cmdline()
    except psutil.Error:
        return False


@pytest.mark.parametrize(("policy", "verdict"), [("preferred", "PASS"), ("required", None)])
async def test_a_model_that_stalls(edit, model, policy, verdict):
    model(policy=policy, timeout_seconds=0.2).script(Raw(0, hang=True))
    editor = await edit({"a.py": "x = 1\n"}, answers=[])
    assert (await editor.mission("changes"))["verdict"] == verdict
    await says(editor, "The model timed out")


@posix
@pytest.mark.parametrize("way", ["renamed", "deleted", "swapped"])
async def test_the_workspace_goes_and_returns(edit, repo, way):
    repo.commit(CLEAN)
    root, copy = repo.root, repo.beside("copy").root
    shutil.copytree(root, copy)
    editor = await edit({})
    await editor.open("views.py")
    await editor.settles_on("PASS")

    if way == "deleted":
        shutil.rmtree(root)
    else:
        root.rename(root.with_name("old"))
    if way != "swapped":
        await says(editor, f"{root} was deleted or moved")
        await editor.settles_on(None)
        with pytest.raises(JsonRpcException, match="was deleted or moved"):
            await editor.mission("changes")
    copy.rename(root)

    repo.write({"ping.py": PING})
    await editor.shows("ping.py", SHELL)
    await editor.settles_on("BLOCK")
    repo.commit()
    await editor.settles_on("PASS")
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"


@pytest.mark.parametrize("ending", ["done", "killed"])
async def test_a_mission_elsewhere_shows_as_running_until_it_ends(edit, probe, ending):
    probe.latch.touch()
    editor, other = await edit(SHOP), await edit({})
    started = await other.command("mission.start", REPOSITORY)

    def mission():
        return editor.statuses and editor.statuses[-1].mission

    running = await until(mission)
    assert (running.id, running.mission, running.state) == (started["id"], "repository", "running")
    assert (await editor.command("mission.status"))["state"] == "running"
    with pytest.raises(JsonRpcException, match="Another process"):
        await editor.command("mission.cancel")

    if ending == "killed":
        other.process.kill()
        await until(lambda: not mission())
    else:
        probe.latch.unlink()
        assert (await editor.finished(started))["verdict"] == "BLOCK"
        states = [it.mission and it.mission.state for it in editor.statuses]
        assert states[states.index("done") - 1] is None
    assert editor.messages == []


async def test_a_file_that_was_away_when_it_was_read_is_read_again(edit, repo):
    repo.commit({"shop/db.py": DB, "views.py": ""})
    editor = await edit({}, file_events=True)
    await editor.open("views.py")
    await editor.settles_on("PASS")

    away = (repo.root / "shop").rename(repo.root / "away")
    editor.type("views.py", VIEWS.replace("from db", "from shop.db"))
    await editor.answer("views.py")
    away.rename(repo.root / "shop")
    event = types.FileEvent(editor.uri("shop"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    await until(lambda: any("shop/db.py:6" in it.message for it in editor.diagnostics("views.py")))
    await editor.settles_on("BLOCK")
