import asyncio
import json
import os
import shutil
import sys
from collections import Counter

import pytest
from editor import looks_of, until
from pygls.exceptions import JsonRpcException
from shop import (
    CART,
    GUARDED,
    ORDERS,
    PING,
    PRICES,
    SAFE_VIEWS,
    SHELL,
    SHOP,
    SQL,
    SWALLOWED,
    TOKEN,
    TOP,
    VIEWS,
)

from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.listing import list_files

NEW, OLD = (SWALLOWED, "Warning", False), (SWALLOWED, "Hint", True)
NEW_SHELL, OLD_SHELL = (SHELL, "Error", False), (SHELL, "Error", True)
TRY_BLOCK = ORDERS.partition("\n")[2]


async def agrees(editor, sergeant, verdict):
    """The status comes to say what the command line does."""
    report = json.loads(sergeant("pr-review", "--format", "json", cwd=editor.root).stdout)
    assert report["verdict"] == verdict
    counts = Counter(finding["severity"] for finding in report["findings"])

    def is_same():
        status = editor.statuses[-1]
        return status.verdict == verdict and +Counter(status.counts._asdict()) == counts

    await until(lambda: editor.statuses and is_same())


async def test_closed_files_follow_edits_commits_and_branch_switches(edit, repo, sergeant):
    repo.commit({"old.py": PING})
    repo.write({"ping.py": PING.replace("ping", "trace")})
    editor = await edit({})
    await editor.looks("ping.py", NEW_SHELL)
    await agrees(editor, sergeant, "BLOCK")

    repo.git("switch", "-c", "team/feature")
    repo.commit({"orders.py": ORDERS})
    await editor.looks("orders.py", NEW)
    await agrees(editor, sergeant, "BLOCK")
    repo.git("switch", "main")
    await editor.looks("ping.py")
    await agrees(editor, sergeant, "PASS")
    repo.git("switch", "team/feature")
    await editor.looks("ping.py", NEW_SHELL)
    # No file changes here, only a reference.
    repo.git("branch", "--force", "main", "HEAD")
    await editor.looks("ping.py")
    await editor.looks("orders.py")
    await agrees(editor, sergeant, "PASS")
    assert editor.published[editor.uri("old.py")] == editor.messages == []


@pytest.mark.parametrize("file_events", [False, True])
async def test_a_commit_in_a_linked_worktree_ages_its_findings(launch, repo, file_events):
    repo.commit({"readme.md": ""})
    repo.git("switch", "-c", "parked")
    linked = repo.beside("linked")
    repo.git("worktree", "add", linked.root, "main")
    linked.write({"orders.py": ORDERS})
    editor = await launch(linked.root)
    await editor.initialize([linked.root], file_events=file_events)
    await editor.open("orders.py")
    await editor.settles_on("NEEDS WORK")
    linked.commit()
    await editor.looks("orders.py", OLD)
    await editor.settles_on("PASS")


async def test_what_a_merge_brings_is_not_introduced(edit, repo, sergeant):
    repo.commit({"notes.py": "a = 1\n"})
    repo.git("branch", "feature")
    repo.commit({"notes.py": "a = 2\n", "ping.py": PING})
    repo.git("switch", "feature")
    repo.commit({"notes.py": "a = 3\n"})
    editor = await edit({})
    await editor.settles_on("PASS")
    repo.git("merge", "main", check=False)
    await editor.shows("notes.py", "merge-marker")
    await agrees(editor, sergeant, "NEEDS WORK")
    assert editor.diagnostics("ping.py") == []
    repo.git("merge", "--abort")
    await editor.shows("notes.py")


async def test_staging_an_ignored_file_brings_it_into_the_change(edit, repo, sergeant):
    repo.commit({".gitignore": "local.py\n"})
    editor = await edit({"local.py": PING})
    await agrees(editor, sergeant, "PASS")
    repo.git("add", "--force", "local.py")
    await agrees(editor, sergeant, "BLOCK")
    await editor.looks("local.py", NEW_SHELL)


async def test_old_findings_are_quiet_unless_they_are_grave(edit, repo):
    repo.commit({"orders.py": ORDERS, "ping.py": PING})
    editor = await edit({})
    await editor.settles_on("PASS")
    assert looks_of(await editor.open("orders.py")) == [OLD]
    assert looks_of(await editor.open("ping.py")) == [OLD_SHELL]
    editor.close("ping.py")
    await editor.looks("ping.py")


@pytest.mark.parametrize("in_git", [True, False])
async def test_encodings_and_line_ends_are_no_change(edit, folder, in_git):
    windows = f"# café 😀\n{ORDERS}".replace("\n", "\r\n").rstrip()
    files = {f"my {codec} é.py": windows.encode(codec) for codec in ("utf-8-sig", "utf-16")}
    if in_git:
        folder.git("init")
        folder.commit(files)
    editor = await edit({} if in_git else files)
    for name in files:
        await editor.open(name, windows.replace("\r", "") + "\n")
        await editor.replace(name, "def", "\ndef")
        await editor.looks(name, OLD)
    await editor.settles_on("PASS")


async def test_typing_shows_at_once_keeps_each_look_and_runs_no_git(edit, repo, probe):
    repo.commit({"orders.py": ORDERS})
    editor = await edit({})
    await editor.settles_on("PASS")
    await editor.open("orders.py")
    await asyncio.sleep(1)
    started = probe.started()
    assert any("git" in command for command in started)

    # A look-alike above the old finding takes its id.
    typed = await editor.replace("orders.py", "order):\n", "order):\n    step()\n" + TRY_BLOCK)
    assert looks_of(typed) == [NEW, OLD]
    history = editor.published[editor.uri("orders.py")]
    seen = len(history)
    await editor.settles_on("NEEDS WORK")
    for pause in (0, 0.5, 0, 0.5):
        await editor.replace("orders.py", "def save", "# A note.\ndef save")
        await asyncio.sleep(pause)
    assert {tuple(looks_of(it.diagnostics)) for it in history[seen:]} == {(NEW, OLD)}
    assert probe.started() == started

    editor.save("orders.py")
    await until(lambda: probe.started() != started)
    await asyncio.sleep(2)
    assert {tuple(looks_of(it.diagnostics)) for it in history[seen:]} == {(NEW, OLD)}
    started = probe.started()
    await asyncio.sleep(1)
    assert probe.started() == started


async def test_an_unsaved_edit_introduces_a_finding_in_an_untouched_file(edit, repo, sergeant):
    repo.commit({**SHOP, "views.py": SAFE_VIEWS})
    editor = await edit({})
    await editor.open("views.py")
    await editor.settles_on("PASS")
    editor.type("views.py", VIEWS)
    await editor.settles_on("BLOCK")
    editor.save("views.py")
    editor.close("views.py")
    await agrees(editor, sergeant, "BLOCK")
    await editor.looks("db.py", (SQL, "Error", False))


async def test_the_rules_that_compare_follow_typing(edit, repo, sergeant):
    repo.commit({"billing.py": GUARDED, "prices.py": PRICES, "cart.py": CART})
    editor = await edit({})
    await editor.open("billing.py")
    await editor.open("prices.py")
    await editor.replace("billing.py", "@login_required\n", "")
    [removed] = await editor.shows("billing.py", "guard-removed")
    [moved] = await editor.replace("billing.py", "app =", "\napp =")
    assert moved.range.start.line == removed.range.start.line + 1
    await editor.replace("prices.py", "(item)", "(item, tax)")
    await editor.looks("cart.py", ("broken-caller", "Warning", False))
    editor.save("billing.py")
    editor.save("prices.py")
    await agrees(editor, sergeant, "BLOCK")

    editor.type("billing.py", GUARDED)
    editor.type("prices.py", PRICES)
    await editor.shows("billing.py")
    await editor.shows("cart.py")
    await editor.settles_on("PASS")


async def test_a_buffer_left_behind_by_a_branch_switch_is_not_unsaved_work(edit, repo, sergeant):
    repo.commit({"readme.md": ""})
    repo.git("switch", "-c", "feature")
    repo.commit({"ping.py": PING})
    editor = await edit({})
    await editor.open("ping.py")
    await editor.settles_on("BLOCK")
    repo.git("switch", "main")
    await agrees(editor, sergeant, "PASS")
    assert (await editor.mission("changes"))["verdict"] == "PASS"
    assert looks_of(await editor.replace("ping.py", "\n", "\n\n")) == [NEW_SHELL]
    await editor.settles_on("BLOCK")


async def test_a_large_change_is_compared_by_another_process(edit, repo, probe, sergeant):
    probe.limit(MAX_COMPARED_IN_PROCESS=1)
    repo.commit({"orders.py": ORDERS})
    editor = await edit({"a.py": PING, "b.py": ""})
    await editor.open("orders.py")
    await agrees(editor, sergeant, "BLOCK")
    await editor.looks("orders.py", OLD)
    assert any("missions.worker" in command for command in probe.started())
    await editor.open("a.py", "")
    await editor.settles_on("PASS")


@pytest.mark.parametrize("fault", ["missing", "broken"])
async def test_without_git_diagnostics_go_on_and_the_cause_is_named_once(
    edit, repo, monkeypatch, fault
):
    repo.commit({"orders.py": ORDERS})
    if fault == "missing":
        monkeypatch.setenv("PATH", os.devnull)
    else:
        (repo.root / ".git" / "HEAD").write_text("nonsense")
    editor = await edit({})
    await editor.open("orders.py")
    await until(lambda: editor.messages)
    await editor.settles_on("NEEDS WORK")
    assert looks_of(await editor.replace("orders.py", "def", "\ndef")) == [NEW]
    await editor.replace("orders.py", "pass", "raise")
    editor.save("orders.py")
    await editor.settles_on(None)
    await asyncio.sleep(1)
    [message] = editor.messages
    assert ("not on the PATH" if fault == "missing" else "not a git repository") in message
    if fault == "broken":
        (repo.root / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        await editor.settles_on("PASS")


async def test_a_plain_folder_is_compared_with_its_edit_log(edit, sergeant):
    keys = f'TOKEN = "{TOKEN}"\n'
    editor = await edit({"orders.py": ORDERS, "keys.py": keys, ".gitignore": "local.py\n"})
    assert looks_of(await editor.open("orders.py")) == [NEW]
    await agrees(editor, sergeant, "BLOCK")
    assert editor.published[editor.uri("keys.py")] == []

    await editor.open("keys.py")
    await editor.open("local.py", "ignored_name = 1\n")
    for name in ("orders.py", "keys.py", "local.py"):
        await editor.replace(name, "\n", "\n\n")
        editor.save(name)
    await editor.looks("orders.py", OLD)
    await agrees(editor, sergeant, "PASS")
    (editor.root / "ping.py").write_text(PING)
    await editor.looks("ping.py", NEW_SHELL)

    log = EditLog(editor.root)
    originals = log.originals(list_files(editor.root))
    assert originals.keys() == {"orders.py", "keys.py"}
    assert originals["orders.py"].data == ORDERS.encode()
    assert TOKEN.encode() not in originals["keys.py"].data
    assert log.agent_edits() == {}


async def test_asking_for_a_plain_folders_changes_shows_them_all(edit):
    editor = await edit({"ping.py": PING, "notes.py": ""})
    await editor.mission("changes")
    await editor.open("notes.py", ORDERS)
    await until(lambda: editor.statuses[-1].counts.medium)
    assert looks_of(editor.diagnostics("ping.py")) == [NEW_SHELL]


async def test_a_branch_switch_is_followed_even_if_the_editor_misses_it(edit, repo):
    repo.commit({"readme.md": ""})
    repo.git("switch", "-c", "feature")
    repo.commit({"ping.py": PING})
    editor = await edit({}, file_events=True)
    await editor.looks("ping.py", NEW_SHELL)
    repo.git("switch", "main")
    await editor.settles_on("PASS")
    await editor.looks("ping.py")


async def test_marking_the_present_state_as_reviewed(edit, sergeant):
    editor = await edit({"orders.py": "", "ping.py": PING})
    await editor.open("orders.py", ORDERS)
    await editor.settles_on("BLOCK")
    [mark] = [it.command for it in await editor.actions("orders.py", TOP) if "Mark" in it.title]
    assert await editor.command(mark.command.removeprefix("sergeant."), *mark.arguments) == {
        "files": 2
    }
    await editor.looks("orders.py", OLD)
    await editor.settles_on("PASS")

    (editor.root / "trace.py").write_text(PING)
    await editor.looks("trace.py", NEW_SHELL)
    editor.save("orders.py")
    assert sergeant("mark-reviewed").returncode == 0
    await editor.looks("trace.py")


@pytest.mark.skipif(sys.platform == "win32", reason="git's objects cannot be deleted so there")
async def test_a_folder_becomes_a_repository_and_ceases_to_be_one(edit, folder):
    editor = await edit({"orders.py": ORDERS})
    await editor.open("orders.py")
    await editor.settles_on("NEEDS WORK")
    folder.git("init")
    folder.commit()
    await editor.looks("orders.py", OLD)
    with pytest.raises(JsonRpcException, match="commit the work"):
        await editor.command("changes.markReviewed")
    shutil.rmtree(folder.root / ".git")
    await editor.looks("orders.py", NEW)


async def test_a_large_unmarked_folder_is_not_crawled(edit, probe):
    probe.limit(MAX_UNMARKED_ENTRIES=2)
    editor = await edit({**SHOP, "ping.py": PING})
    assert await editor.open("views.py") == []
    await editor.settles_on("PASS")
    assert [it.code for it in await editor.open("ping.py")] == [SHELL]

    marked = await edit({"setup.py": ""})
    assert [it.code for it in await marked.open("views.py")] == [SQL]


async def test_in_a_vast_project_only_a_mission_finds_closed_callers(edit, repo, probe):
    probe.limit(MAX_SWEPT_FILES=1)
    editor = await edit(SHOP)
    await editor.open("db.py")
    await until(lambda: editor.messages)
    assert "too many files" in editor.messages[0]
    assert not any("views.py" in it.message for it in editor.diagnostics("db.py"))
    assert probe.started() == []
    await editor.mission("changes")
    assert any("views.py" in it.message for it in editor.diagnostics("db.py"))
