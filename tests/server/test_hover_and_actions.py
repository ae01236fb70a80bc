from lsprotocol import types
from shop import DB, PING, SHOP, SQL, TOP, VIEWS

from sergeant_lsp.rules.catalogue import RULES


async def test_hover_explains_the_rule_and_shows_the_trace(edit):
    editor = await edit(SHOP)
    [call] = await editor.open("views.py")
    text = (await editor.hover("views.py", call.range.start)).contents.value
    assert RULES[SQL].explanation in text
    assert "1. `views.py:10`" in text
    assert "`db.py:6`" in text
    assert call.data["id"] in text
    assert await editor.hover("views.py", TOP.start) is None
    assert await editor.hover("git:/never/opened.py", TOP.start) is None


async def test_a_projects_own_rule_has_a_hover(edit):
    settings = (
        '[[custom-rules]]\nid = "no-audit-input"\nmessage = "Keep input out of the audit log."\n'
        '[[models.sink]]\ncall = "audit.record"\nrule = "no-audit-input"\nneeds = "xss"\n'
    )
    editor = await edit({"sergeant.toml": settings})
    text = PING.replace("import os", "import audit").replace("os.system", "audit.record")
    [found] = await editor.open("ping.py", text)
    assert "`no-audit-input`" in (await editor.hover("ping.py", found.range.start)).contents.value


async def test_a_path_stays_text_in_a_hover(edit):
    editor = await edit({})
    [found] = await editor.open("a`[link](x).py", PING)
    text = (await editor.hover("a`[link](x).py", found.range.start)).contents.value
    assert "[link](x)" not in text
    assert "\\[link\\]" in text


async def test_a_request_sees_the_edit_before_it(edit):
    editor = await edit({"ping.py": ""})
    await editor.open("ping.py")
    editor.type("ping.py", PING)
    assert await editor.hover("ping.py", types.Position(7, 18))


async def test_the_fix_is_reachable_from_the_call_and_removes_the_finding(edit):
    editor = await edit(SHOP)
    [call] = await editor.open("views.py")

    fix, *_ = await editor.actions("views.py", call.range)

    assert (fix.kind, fix.is_preferred, fix.diagnostics) == ("quickfix", True, (call,))
    assert "db.py" in fix.title
    assert (editor.root / "db.py").read_text() == DB
    fixed = editor.edited(DB, fix.edit.changes[editor.uri("db.py")])
    assert 'execute("SELECT * FROM users WHERE name = ?", (name,))' in fixed
    assert await editor.open("db.py", fixed) == []
    await editor.shows("views.py")


async def test_edits_are_versioned_where_the_editor_can(edit):
    editor = await edit(SHOP, profile="visual-studio-code")
    [call] = await editor.open("views.py")

    async def target():
        fix, *_ = await editor.actions("views.py", call.range)
        [change] = fix.edit.document_changes
        return change.text_document.uri, change.text_document.version, change.edits[0].range

    uri, version, before = await target()
    assert (uri, version) == (editor.uri("db.py"), None)
    await editor.open("db.py")
    await editor.replace("db.py", "import", "\nimport")
    _, version, after = await target()
    assert (version, after.start.line) == (2, before.start.line + 1)


async def test_a_suppression_has_a_reason_and_hides_its_finding(edit):
    editor = await edit({"ping.py": PING})
    [found] = await editor.open("ping.py")
    actions = await editor.actions("ping.py", found.range, only=["quickfix"])
    [suppress] = [action for action in actions if "false positive" in action.title]
    text = editor.edited(PING, suppress.edit.changes[editor.uri("ping.py")])
    assert "# sergeant: ignore[command-injection] false positive" in text
    assert await editor.replace("ping.py", PING, text) == []


async def test_source_actions_start_missions(edit):
    editor = await edit(SHOP)
    [call] = await editor.open("views.py")
    anywhere = await editor.actions("views.py", TOP)
    selection, *others = await editor.actions("views.py", call.range, only=["source"])
    assert (selection.title, others) == ("Sergeant: Review this selection", anywhere)
    assert await editor.actions("views.py", TOP, only=["quickfix"]) == []
    assert await editor.actions("views.py", call.range, only=["source.fixAll"]) == []

    for action, name in zip(anywhere[:3], ["file", "changes", "repository"], strict=True):
        assert action.kind == "source"
        command = action.command.command.removeprefix("sergeant.")
        status = await editor.finished(await editor.command(command, *action.command.arguments))
        assert (status["mission"], status["verdict"]) == (name, "BLOCK")
    assert {file.name for file in editor.root.iterdir()} == {*SHOP}
    assert (editor.root / "views.py").read_text() == VIEWS


async def test_no_more_actions_than_an_editor_shows(edit):
    editor = await edit({})
    text = PING + "".join(f'    os.system("ping{count} " + host)\n' for count in range(12))
    assert len(await editor.open("ping.py", text)) == 13
    actions = await editor.actions("ping.py", types.Range(TOP.start, types.Position(30, 0)))
    assert len(actions) == 20
    assert actions[-1].kind == "source"
