"""Missions that the command line or another window keeps in the locker."""

import asyncio
import json
import shutil

import pytest
from editor import until
from pygls.exceptions import JsonRpcException
from semantic.changed_shop import CHANGED_CART, claim, review_of
from semantic.changed_shop import SHOP as CARTS
from shop import PING, SHELL, SHOP, SQL

CART = "shop/cart.py"


async def run(sergeant, *arguments):
    done = await asyncio.to_thread(sergeant, *arguments, "--format", "json")
    return json.loads(done.stdout)


async def test_the_command_lines_mission_shows_here(edit, repo, sergeant, sergeant_home):
    repo.commit({**SHOP, "ping.py": PING})
    await run(sergeant, "mission", "repository")
    editor = await edit({})
    await editor.settles_on("PASS")
    with pytest.raises(JsonRpcException, match="No mission"):
        await editor.command("mission.status")

    shutil.rmtree(sergeant_home / "data" / "locker")
    report = await run(sergeant, "mission", "repository")
    status = await editor.finished(report)
    assert status == {
        "id": report["id"],
        "mission": "repository",
        "state": "done",
        "verdict": "BLOCK",
    }
    assert await editor.command("mission.status") == status
    assert [it.code for it in editor.diagnostics("db.py")] == [SQL]
    assert (await editor.command("report.get"))["id"] == report["id"]
    assert (editor.messages, editor.client.shown_documents) == ([], [])

    (editor.root / "ping.py").write_text("")
    await editor.shows("ping.py")
    await editor.finished(await run(sergeant, "mission", "ide"))
    assert editor.diagnostics("db.py")


async def test_another_windows_findings_show_only_on_the_code_that_it_reviewed(edit, repo):
    repo.commit({**SHOP, "ping.py": ""})
    first, second = await edit({}), await edit({})
    await first.open("ping.py", PING)
    status = await first.mission("repository")
    assert await second.finished(status) == {k: v for k, v in status.items() if k != "progress"}
    assert [it.code for it in second.diagnostics("db.py")] == [SQL]
    assert not any(it.diagnostics for it in second.published[second.uri("ping.py")])
    assert [it.code for it in first.diagnostics("ping.py")] == [SHELL]
    assert len(first.messages) == 1


async def test_a_models_findings_find_their_lines_in_edited_text(edit, repo, sergeant, model):
    fee = claim(line=18, quote="return round(5.95, 2)", title="The fee")
    model().script(review_of(claim(), fee))
    repo.commit(CARTS)
    changed = CHANGED_CART.replace("4.95", "5.95")
    editor = await edit({CART: changed}, llm={"enabled": False, "policy": "disabled"})
    await editor.open(CART, "# Unsaved.\n" + changed.replace("5.95", "6"))
    await editor.finished(await run(sergeant, "mission", "changes"))
    assert [it.range.start.line + 1 for it in editor.diagnostics(CART)] == [8]
    await editor.settles_on("NEEDS WORK")
    editor.close(CART)
    await until(lambda: [it.range.start.line + 1 for it in editor.diagnostics(CART)] == [7, 18])
    repo.commit()
    await editor.shows(CART)


async def test_an_agents_submitted_finding_shows_and_can_be_dismissed(edit, repo, sergeant):
    repo.commit(CARTS)
    editor = await edit({CART: CHANGED_CART})
    await editor.open(CART)
    (review := editor.root.parent / "review.json").write_text(json.dumps(review_of(claim())))
    await editor.finished(await run(sergeant, "submit", review))
    [found] = editor.diagnostics(CART)
    assert "The first price" in found.message
    await editor.settles_on("NEEDS WORK")
    await asyncio.to_thread(sergeant, "dismiss", found.data["id"])
    await editor.shows(CART)
    await editor.settles_on("PASS")


async def test_a_damaged_report_is_passed_over(edit, sergeant, sergeant_home):
    editor = await edit(SHOP)
    await editor.mission("repository")
    [folder] = (sergeant_home / "data" / "locker").iterdir()
    (folder / "29990101-damaged.jsonl").write_bytes(b"\xff{")
    assert (await editor.finished(await run(sergeant, "mission", "security")))["state"] == "done"
    assert len(editor.messages) == 1
