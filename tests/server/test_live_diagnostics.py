import json
import random

import pytest
from editor import until
from lsprotocol import types
from shop import DB, PING, SAFE_DB, SAFE_VIEWS, SHELL, SHOP, SOURCE, SQL, TOKEN, VIEWS

from sergeant_lsp.core.limits import MAX_FILE_BYTES


async def test_an_unsaved_edit_gets_its_finding_in_the_first_answer(edit):
    editor = await edit({"db.py": DB, "views.py": SAFE_VIEWS})
    assert await editor.open("views.py") == []

    [call] = await editor.replace("views.py", '"guest"', SOURCE)

    assert (call.source, call.code, call.severity) == ("sergeant", SQL, 1)
    assert "find_user" in editor.covered(VIEWS, call.range)
    assert "db.py:6" in call.message
    first, *_, last = (step.location for step in call.related_information)
    assert (first.uri, first.range.start.line) == (editor.uri("views.py"), 9)
    assert (last.uri, last.range.start.line) == (editor.uri("db.py"), 5)
    assert (editor.root / "views.py").read_text() == SAFE_VIEWS


async def test_a_closed_sink_is_marked_only_while_an_open_file_causes_it(edit):
    editor = await edit(SHOP)
    await editor.open("views.py")
    await editor.shows("db.py", SQL)
    assert await editor.replace("views.py", SOURCE, '"guest"') == []
    await editor.shows("db.py")
    await editor.replace("views.py", '"guest"', SOURCE)
    await editor.shows("db.py", SQL)
    editor.close("views.py")
    await editor.shows("db.py")
    await editor.shows("views.py")


async def test_editing_one_file_updates_the_others(edit):
    editor = await edit(SHOP)
    await editor.open("db.py")
    await editor.shows("db.py", SQL)
    await editor.open("views.py")

    assert await editor.replace("db.py", DB, SAFE_DB) == []
    await editor.shows("views.py")
    editor.close("db.py")
    await editor.shows("views.py", SQL)


async def test_a_finding_caused_elsewhere_moves_with_its_line(edit):
    editor = await edit(SHOP)
    await editor.open("db.py")
    await editor.shows("db.py", SQL)
    [moved] = await editor.replace("db.py", "    cursor.execute", "    x = 1\n    cursor.execute")
    assert moved.range.start.line == 6


async def test_every_edit_is_answered_with_its_version_and_never_identically(edit):
    editor = await edit({"ping.py": PING})
    before = await editor.open("ping.py")
    after = await editor.replace("ping.py", PING, PING + "# note\n")
    assert [it.range for it in after] == [it.range for it in before] != []
    assert after != before


async def test_a_burst_of_edits_ends_on_the_last_and_nothing_comes_after_closing(edit):
    editor = await edit({"ping.py": PING})
    await editor.open("ping.py")
    for count in range(40):
        editor.type("ping.py", "\n" * count + PING)
    [last] = await editor.answer("ping.py")
    assert last.range.start.line == 39 + 7
    versions = [it.version for it in editor.published[editor.uri("ping.py")]]
    assert versions == sorted(versions)

    editor.type("ping.py", PING)
    editor.close("ping.py")
    await editor.shows("ping.py")
    await editor.open("other.py", "")
    assert editor.diagnostics("ping.py") == []


async def test_half_typed_code_keeps_its_findings_and_then_settles(edit):
    editor = await edit({"ping.py": PING})
    await editor.open("ping.py")
    line = '    log("pinging %s" % (host,), {"at": [1, 2]})\n'
    head, tail = PING.split("    os.system")
    for length in range(len(line)):
        editor.type("ping.py", f"{head}{line[:length]}\n    os.system{tail}")
        [kept] = await editor.answer("ping.py")
        assert (kept.code, kept.range.start.line) == (SHELL, 8), line[:length]

    broken = PING.replace('host = request.args["host"]', 'host = ("')
    editor.type("ping.py", broken)
    assert [it.code for it in await editor.answer("ping.py")] == [SHELL]
    await editor.shows("ping.py")


async def test_settled_diagnostics_equal_a_cold_review(edit, sergeant):
    files = {**SHOP, "ping.py": PING}
    editor = await edit(files)
    for name in files:
        await editor.open(name)
    chance = random.Random(2)
    for _ in range(4):
        for _ in range(12):
            name = chance.choice(list(files))
            lines = files[name].splitlines(keepends=True)
            at = chance.randrange(len(lines))
            lines[at] = chance.choice(["", "\n" + lines[at], lines[at] * 2, lines[at][:9] + "\n"])
            editor.type(name, "".join(lines))
        for name in files:
            editor.save(name)
        report = json.loads(sergeant("review", "--format", "json", "--no-cache").stdout)
        cold = {
            (at["path"], finding["rule"], at["line"] - 1, at["column"] - 1)
            for finding in report["findings"]
            for at in (finding, *finding["calls"])
        }

        def live():
            return {
                (name, it.code, it.range.start.line, it.range.start.character)
                for name in files
                for it in editor.diagnostics(name)
            }

        for name in files:
            await editor.answer(name)
        await until(lambda cold=cold: live() == cold)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_are_in_the_agreed_encoding(edit, encoding):
    db = DB.replace("    cursor.execute", '    é = "😀 中"; cursor.execute')
    editor = await edit({"db.py": DB, "views.py": VIEWS}, encoding=encoding)
    assert editor.offer.capabilities.position_encoding == encoding
    await editor.open("db.py")
    [plain] = await editor.shows("db.py", SQL)

    [wide] = await editor.replace("db.py", DB, db)

    assert editor.covered(db, wide.range) == editor.covered(DB, plain.range) != ""
    assert (await editor.hover("db.py", wide.range.start)).range == wide.range
    fix, *_ = await editor.actions("db.py", wide.range)
    fixed = editor.edited(db, fix.edit.changes[editor.uri("db.py")])
    assert '"😀 中"; cursor.execute("SELECT * FROM users WHERE name = ?", (name,))\n' in fixed


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_only_the_protocols_line_ends_end_lines(edit, line_end):
    text = f"# a\fb\u2028c\x85d\n{PING}".replace("\n", line_end)
    editor = await edit({})
    assert editor.offer.capabilities.text_document_sync.change == types.TextDocumentSyncKind.Full
    [found] = await editor.open("ping.py", text)
    assert found.range.start.line == 8

    # An editor may send a range all the same.
    source = types.Range(types.Position(7, 11), types.Position(7, 31))
    assert editor.covered(text, source) == 'request.args["host"]'
    editor.type("ping.py", "", types.TextDocumentContentChangePartial(range=source, text='"here"'))
    assert await editor.answer("ping.py") == []


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
async def test_a_closed_file_is_read_as_it_was_saved(edit, codec):
    db = DB.replace("\n", "\r\n")
    editor = await edit({"db.py": db.encode(codec), "views.py": VIEWS})
    await editor.open("views.py")
    [sink] = await editor.shows("db.py", SQL)
    assert "{name}" in editor.covered(db, sink.range)


async def test_javascript(edit):
    text = (
        'const { exec } = require("child_process");\nconst app = require("express")();\n'
        'app.get("/", (req, res) => {\n  exec("ping " + req.query.host);\n});\n'
    )
    editor = await edit({})
    [found] = await editor.open("app.js", text, "javascript")
    assert (found.code, found.range.start.line) == (SHELL, 3)


async def test_status_carries_the_verdict_and_counts(edit, repo):
    repo.commit({**SHOP, "views.py": VIEWS.replace(SOURCE, '"guest"')})
    editor = await edit(SHOP)
    await editor.open("views.py")
    await editor.settles_on("BLOCK")
    status = editor.statuses[-1]
    assert (status.counts.high, status.counts.low, status.mission) == (1, 0, None)
    await editor.route(status="disabled")
    await editor.replace("views.py", SOURCE, '"guest"')
    await editor.settles_on("PASS")


async def test_a_secret_is_marked_and_never_repeated(edit, sergeant_home, capfd):
    editor = await edit({})
    [found] = await editor.open("deploy.yaml", f"token: {TOKEN}\n", "yaml")
    assert found.code == "secret-exposure"
    said = [found, await editor.hover("deploy.yaml", found.range.start)]
    said += await editor.actions("deploy.yaml", found.range)
    await editor.mission("repository")
    for format in ("json", "text", "sarif", "markdown"):
        said.append(await editor.command("report.get", {"format": format}))
        assert "deploy.yaml" in str(said[-1])
    editor.client.protocol._send_data(
        {"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": TOKEN}}
    )
    await editor.command("mission.list")
    said += [file.read_bytes() for file in sergeant_home.rglob("*") if file.is_file()]
    assert TOKEN[8:] not in str([said, editor.messages, capfd.readouterr()])


async def test_open_files_that_a_review_leaves_out_get_nothing(edit):
    secret = f"TOKEN={TOKEN}\n"
    editor = await edit({".gitignore": ".env\nbuild/\n", ".env": secret, "build/a.py": PING})
    assert await editor.open(".env", language="dotenv") == []
    assert await editor.open("build/a.py") == []
    assert await editor.open("node_modules/unsaved/a.py", PING) == []
    assert await editor.open("made.py", f"# Code generated by a tool. DO NOT EDIT.\n{PING}") == []
    assert [it.code for it in await editor.open("shared.env", secret)] == ["secret-exposure"]

    (editor.root / ".gitignore").write_text("")
    await editor.shows(".env", "secret-exposure")
    await editor.shows("build/a.py", SHELL)


async def test_an_open_file_that_cannot_be_reviewed_is_named_once(edit, repo):
    repo.commit({"ping.py": "", "huge.py": PING + "x = 1\n" * (MAX_FILE_BYTES // 6)})
    editor = await edit({})
    await editor.open("ping.py")
    await editor.settles_on("PASS")
    assert await editor.open("huge.py") == []
    await editor.replace("huge.py", "x = 1", "x = 2")
    await editor.settles_on(None)
    [message] = editor.messages
    assert "huge.py was not fully reviewed: larger than" in message


async def test_a_crash_costs_one_file_and_never_passes(edit, probe, capfd):
    (probe.folder / "crash").touch()
    editor = await edit({**SHOP, "crash.py": f"token = '{TOKEN}'\n", "clean.py": ""})
    await editor.open("clean.py")
    await until(lambda: editor.messages)
    assert await editor.open("crash.py") == []
    assert [it.code for it in await editor.open("views.py")] == [SQL]
    await editor.settles_on("BLOCK")
    await editor.replace("views.py", SOURCE, '"guest"')
    await editor.settles_on(None)
    assert "PASS" not in [status.verdict for status in editor.statuses]
    assert (await editor.mission("repository")).get("verdict") != "PASS"
    assert len([it for it in editor.messages if "live review crashed with ValueError" in it]) == 1
    assert TOKEN not in str([editor.messages, capfd.readouterr()])
    editor.client.messages.clear()
