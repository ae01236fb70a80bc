import json
import os

import pytest
from changes.fake_github import FakeGitHub
from editor import has_ended, until
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from shop import CART, DB, GUARDED, ORDERS, PING, PRICES, SHELL, SHOP, SWALLOWED, TOP

UNGUARDED = GUARDED.replace("@login_required\n", "")


async def reported(editor):
    findings = (await editor.command("report.get"))["findings"]
    return sorted((it["path"], it["rule"]) for it in findings)


async def run_action(editor, name, title, at=TOP):
    [action] = [it for it in await editor.actions(name, at) if title in it.title]
    return await editor.finished(await editor.command("mission.start", *action.command.arguments))


async def test_the_changes_mission_is_the_command_lines_with_unsaved_buffers(edit, repo, sergeant):
    repo.commit({"old.py": PING, "billing.py": GUARDED})
    editor = await edit({"orders.py": ORDERS})
    await editor.open("billing.py", UNGUARDED)
    status = await run_action(editor, "billing.py", "Review the changes")

    assert status["verdict"] == "BLOCK"
    assert [it.code for it in editor.diagnostics("billing.py")] == ["guard-removed"]
    assert [it.code for it in editor.diagnostics("orders.py")] == [SWALLOWED]
    assert editor.client.progress_reports[status["id"]][-2].percentage == 100
    assert "BLOCK, 2 findings" in editor.messages[-1]
    editor.save("billing.py")
    expected = json.loads(sergeant("pr-review", "--format", "json").stdout)
    assert (await editor.command("report.get"))["findings"] == expected["findings"]

    repo.commit()
    await editor.shows("orders.py")
    await editor.shows("billing.py")


async def test_a_path_may_stand_for_a_uri(edit, repo):
    repo.commit({"ping.py": PING, "orders.py": ORDERS})
    editor = await edit({})
    await editor.mission("file", uri="ping.py")
    assert await reported(editor) == [("ping.py", SHELL)]
    await editor.mission("file", uri=str(repo.root / "orders.py"))
    assert await reported(editor) == [("orders.py", SWALLOWED)]


async def test_a_base_files_and_officers(edit, repo):
    repo.commit({"prices.py": PRICES, "cart.py": CART})
    taxed = PRICES.replace("(item)", "(item, tax)")
    repo.commit({"orders.py": ORDERS, "ping.py": PING, "prices.py": taxed})
    editor = await edit({})
    await editor.open("orders.py")
    assert (await editor.mission("changes"))["verdict"] == "PASS"
    for narrowing in ({"files": [editor.uri("ping.py")]}, {"officers": ["security"]}):
        await editor.mission("changes", base="HEAD~1", **narrowing)
        assert await reported(editor) == [("ping.py", SHELL)]
    await editor.mission("changes", files=["orders.py"])
    assert await reported(editor) == [("orders.py", SWALLOWED)]

    await editor.mission("changes", base="HEAD~1")
    await editor.looks("orders.py", (SWALLOWED, "Warning", False))
    await editor.open("cart.py")
    await editor.shows("cart.py", "broken-caller")
    repo.write({"prices.py": PRICES})
    await editor.shows("cart.py")
    assert editor.diagnostics("ping.py")


async def test_the_index_is_marked_only_where_it_is_the_local_text(edit, repo):
    repo.commit({"readme.md": ""})
    repo.write({"orders.py": ORDERS, "ping.py": PING})
    repo.git("add", "--all")
    editor = await edit({"ping.py": "# Mended, but not staged.\n"})
    await editor.open("ping.py")
    assert (await run_action(editor, "ping.py", "staged"))["verdict"] == "BLOCK"
    assert await reported(editor) == [("orders.py", SWALLOWED), ("ping.py", SHELL)]
    assert not any(it.diagnostics for it in editor.published[editor.uri("ping.py")])


async def test_a_patch_as_text_or_a_file_is_marked_once_it_is_applied(edit, repo, tmp_path):
    repo.commit({"billing.py": GUARDED})
    repo.commit({"billing.py": UNGUARDED})
    patch = repo.git("diff", "HEAD~1")
    (file := tmp_path / "work é.patch").write_text(patch)
    editor = await edit({})
    for diff in (patch, str(file), file.as_uri()):
        assert (await editor.mission("changes", diff=diff))["verdict"] == "BLOCK"
        assert [it.code for it in editor.diagnostics("billing.py")] == ["guard-removed"]

    repo.commit({"billing.py": GUARDED})
    await editor.shows("billing.py")
    assert (await editor.mission("changes", diff=patch))["verdict"] == "BLOCK"
    assert editor.diagnostics("billing.py") == []
    assert (await editor.mission("changes", diff=""))["verdict"] == "PASS"


async def test_a_pull_request_is_marked_only_where_the_text_is_its_own(edit, repo, monkeypatch):
    repo.commit({"notes.md": "See https://github.com/o/r/pull/7.\n", "ping.py": ""})
    repo.git("switch", "-c", "feature")
    repo.commit({"ping.py": PING, "db.py": "import os\n"})
    repo.git("switch", "main")
    github = FakeGitHub(repo)
    github.comments = [{"id": 1, "path": "db.py", "line": 1, "body": "Why?", "side": "RIGHT"}]
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GITHUB_API_URL", github.url)
    try:
        editor = await edit({})
        await editor.open("notes.md", language="markdown")
        status = await run_action(editor, "notes.md", "Review pull request o/r#7")
        assert (status["mission"], status["verdict"]) == ("pull-request", "BLOCK")
        assert editor.diagnostics("ping.py") == editor.diagnostics("db.py") == []

        repo.git("switch", "feature")
        await editor.shows("ping.py", SHELL)
        await editor.mission("pull-request", pr="o/r#7")
        [comment] = await editor.open("db.py")
        assert comment.severity == types.DiagnosticSeverity.Hint
        assert "Why?" in (await editor.hover("db.py", comment.range.start)).contents.value
        assert await editor.replace("db.py", "import os", "x = 1") == []
        assert (await editor.mission("pull-request", pr="o/r#8"))["state"] == "failed"
    finally:
        github.stop()


async def test_a_changes_mission_can_be_cancelled(edit, repo, probe):
    repo.commit(SHOP)
    probe.latch.touch()
    editor = await edit({"db.py": DB + "\n"})
    await editor.settles_on("PASS")
    await editor.command("mission.start", {"mission": "changes"})
    await probe.held()
    [worker] = editor.process.children()
    assert (await editor.command("mission.cancel"))["state"] == "cancelled"
    await until(lambda: has_ended(worker))


async def test_bad_scopes_name_their_cause(edit, repo):
    repo.commit(SHOP)
    editor = await edit({})
    refused = [
        ({"mission": "pull-request"}, "needs a `pr`"),
        ({"mission": "pull-request", "pr": 7}, "owner/repo#123"),
        ({"base": "main", "diff": ""}, "not both"),
        ({"diff": "gone.patch"}, "neither a patch"),
        ({"files": []}, "names no file"),
        ({"files": ["../a.py"]}, "outside"),
        ({"mission": "file", "uri": editor.uri("db.py"), "staged": True}, "`staged`"),
    ]
    for request, cause in refused:
        with pytest.raises(JsonRpcException, match=cause) as refusal:
            await editor.command("mission.start", {"mission": "changes", **request})
        assert refusal.value.code == -32602
    failing = [
        ({"base": "nowhere"}, "'nowhere' is not a commit"),
        ({"diff": "<html>\n</html>\n"}, "patch"),
        ({"files": ["gone.py"]}, "gone.py"),
    ]
    for request, cause in failing:
        status = await editor.mission("changes", **request)
        assert (status["state"], status.get("verdict")) == ("failed", None)
        assert cause in status["error"]
        assert cause in editor.messages[-1]
