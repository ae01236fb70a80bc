import shutil
import sys

import pytest
from editor import until
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from shop import DB, PING, SAFE_DB, SHELL, SHOP, SQL, TOKEN, VIEWS

from sergeant_lsp.core.limits import MAX_SWEPT_IN_PROCESS

SHELL_OFF = f'[rules]\n{SHELL} = "off"\n'


def change_folders(editor, added=(), removed=()):
    added, removed = (
        [types.WorkspaceFolder(uri=it.as_uri(), name=it.name) for it in folders]
        for folders in (added, removed)
    )
    event = types.WorkspaceFoldersChangeEvent(added=added, removed=removed)
    editor.client.workspace_did_change_workspace_folders(
        types.DidChangeWorkspaceFoldersParams(event)
    )


async def test_each_folder_has_its_own_modules_and_settings(edit, project):
    root = project({})
    files = {"a/db.py": DB, "a/views.py": VIEWS, "b/db.py": SAFE_DB, "b/views.py": VIEWS}
    editor = await edit({**files, "a/sergeant.toml": SHELL_OFF}, [root / "a", root / "b"])
    assert [it.code for it in await editor.open("a/views.py")] == [SQL]
    assert await editor.open("b/views.py") == []
    assert await editor.open("a/ping.py", PING) == []
    assert [it.code for it in await editor.open("b/ping.py", PING)] == [SHELL]
    assert (await editor.mission("repository", uri=editor.uri("a")))["verdict"] == "BLOCK"
    assert (await editor.command("report.get"))["findings"][0]["path"] == "db.py"


async def test_folders_come_and_go(edit):
    editor = await edit({"db.py": DB, "web/views.py": VIEWS}, folders=[], root_uri=None)
    elsewhere = editor.root / "web"
    change_folders(editor, added=[elsewhere])
    assert await editor.open("web/views.py") == []
    change_folders(editor, added=[editor.root], removed=[elsewhere])
    await editor.shows("web/views.py", SQL)
    await editor.shows("db.py", SQL)
    change_folders(editor, added=[elsewhere], removed=[editor.root])
    await editor.shows("db.py")
    await editor.shows("web/views.py")


async def test_no_folder_at_all(edit):
    editor = await edit(SHOP, folders=[])
    assert [it.code for it in await editor.open("views.py")] == [SQL]
    assert [it.code for it in await editor.open("untitled:Untitled-1", PING)] == [SHELL]
    assert (await editor.mission("file", uri="untitled:Untitled-1"))["verdict"] == "BLOCK"


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file://"])
async def test_an_untitled_buffer_can_import_the_project(edit, uri):
    editor = await edit({"db.py": DB})
    [call] = await editor.open(uri, VIEWS)
    assert call.related_information[0].location.uri == uri
    await editor.mission("repository")
    assert "untitled" not in str((await editor.command("report.get"))["findings"])
    editor.close(uri)
    await editor.shows(uri)


async def test_an_old_revision_never_stands_in_for_the_file(edit):
    editor = await edit(SHOP)
    await editor.open("views.py")
    assert await editor.open(editor.uri("db.py").replace("file:", "git:"), SAFE_DB) == []
    assert [it.code for it in await editor.replace("views.py", "import", "import ")] == [SQL]


async def test_the_editors_own_spelling_of_a_uri_is_echoed(edit, project):
    root = project({}) / "my shop é"
    editor = await edit({f"my shop é/{name}": text for name, text in SHOP.items()}, [root])
    await editor.open("my shop é/views.py")
    await editor.shows("my shop é/db.py", SQL)

    unusual = editor.uri("my shop é/db.py").replace("%C3%A9", "é").replace("db.py", "%64b.py")
    assert [it.code for it in await editor.open(unusual, DB)] == [SQL]
    assert editor.diagnostics("my shop é/db.py") == []


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
async def test_a_workspace_behind_a_link(launch, project, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(project(SHOP))
    editor = await launch(link)
    await editor.initialize([link])
    await editor.open("views.py")
    await editor.shows("db.py", SQL)


async def test_a_file_in_the_home_folder_crawls_nothing(edit, project, probe, monkeypatch):
    home = project({"photos/old/a.py": PING, "ping.py": PING})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    editor = await edit({})
    assert [it.code for it in await editor.open("ping.py")] == [SHELL]
    await editor.settles_on("BLOCK")
    assert (await editor.mission("file"))["verdict"] == "BLOCK"
    with pytest.raises(Exception, match="is not a project"):
        await editor.mission("repository")
    assert str(home) in probe.listed()
    assert not [folder for folder in probe.listed() if "photos" in folder]


async def test_changes_outside_the_editor_are_seen_without_its_help(edit):
    editor = await edit({"views.py": VIEWS.replace("from db", "from store.sql.db")})
    assert await editor.open("views.py") == []
    await editor.settles_on("PASS")
    folder = editor.root / "store" / "sql"
    for _ in range(2):
        folder.mkdir(parents=True)
        (folder / "db.py").write_text(DB)
        await editor.shows("views.py", SQL)
        (folder / "db.py").write_text(SAFE_DB)
        await editor.shows("views.py")
        (folder / "db.py").write_text(DB)
        await editor.shows("store/sql/db.py", SQL)
        shutil.rmtree(folder.parent)
        await editor.shows("store/sql/db.py")
        await editor.shows("views.py")


async def test_an_editors_file_events_are_asked_for_and_followed(edit):
    editor = await edit(SHOP, profile="visual-studio-code", file_events=True)
    await editor.open("views.py")
    [registration] = await until(lambda: editor.registrations)
    assert registration.method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES
    (editor.root / "db.py").unlink()
    event = types.FileEvent(editor.uri("db.py"), types.FileChangeType.Deleted)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await editor.shows("views.py")
    await editor.shows("db.py")


async def test_an_editor_that_refuses_to_watch_is_made_up_for(launch, project):
    editor = await launch(project(SHOP))
    editor.accepts_registrations = False
    await editor.initialize([editor.root], file_events=True)
    await editor.open("views.py")
    (editor.root / "db.py").write_text(SAFE_DB)
    await editor.shows("views.py")


async def test_watching_starts_no_process_and_enters_no_ignored_folder(edit, probe):
    editor = await edit({**SHOP, "setup.py": "", ".gitignore": "logs/\n", "logs/today/a.log": ""})
    await editor.open("views.py")
    (editor.root / "db.py").write_text(SAFE_DB)
    await editor.settles_on("PASS")
    assert editor.process.children(recursive=True) == []
    assert not [folder for folder in probe.listed() if "today" in folder]


async def test_settings_apply_when_saved_and_the_nearest_wins(edit):
    editor = await edit(
        {"sergeant.toml": "", "ping.py": PING, "web/ping.py": PING}, file_events=True
    )
    for name in ("ping.py", "web/ping.py", "sergeant.toml"):
        await editor.open(name)
    for typed in ("[rul", SHELL_OFF):
        editor.type("sergeant.toml", typed)
        await editor.answer("sergeant.toml")
    assert [it.code for it in await editor.replace("ping.py", "\n", "\n\n")] == [SHELL]
    editor.save("sergeant.toml")
    await editor.shows("ping.py")
    await editor.shows("web/ping.py")

    (editor.root / "web/pyproject.toml").write_text(f'[tool.sergeant.rules]\n{SHELL} = "medium"\n')
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
    [softened] = await editor.shows("web/ping.py", SHELL)
    assert softened.severity == types.DiagnosticSeverity.Warning
    assert editor.diagnostics("ping.py") == editor.messages == []


async def test_a_settings_file_is_itself_reviewed_as_it_is_typed(edit):
    editor = await edit({"pyproject.toml": "[tool.sergeant]\n"})
    await editor.open("pyproject.toml", language="toml")
    [found] = await editor.replace("pyproject.toml", "[", f'[deploy]\ntoken = "{TOKEN}"\n[')
    assert found.code == "secret-exposure"


async def test_a_bad_setting_is_shown_once_and_recovered_from(edit, repo):
    repo.commit({"sergeant.toml": SHELL_OFF})
    editor = await edit({"sergeant.toml": "colour = 1\n", "ping.py": PING})
    settings = editor.root / "sergeant.toml"
    assert [it.code for it in await editor.open("ping.py")] == [SHELL]
    assert await editor.replace("ping.py", "+ host", "") == []
    await editor.replace("ping.py", '"ping " ', '"ping " + host')
    [message] = editor.messages
    assert "sergeant.toml: colour" in message

    settings.write_text(SHELL_OFF)
    await editor.shows("ping.py")
    await editor.settles_on("PASS")
    settings.write_text("[rules")
    await editor.settles_on(None)
    assert await editor.replace("ping.py", "\n", "\n\n") == []
    assert len(editor.messages) == 2
    with pytest.raises(JsonRpcException, match="not valid TOML"):
        await editor.mission("repository")

    settings.unlink()
    await editor.shows("ping.py", SHELL)


async def test_a_large_project_is_swept_by_another_process(edit, probe):
    many = {f"lib/m{count}.py": f"x = {count}\n" for count in range(MAX_SWEPT_IN_PROCESS + 1)}
    probe.latch.touch()
    editor = await edit({**many, **SHOP, "ping.py": PING, "sergeant.toml": ""})
    assert [it.code for it in await editor.open("ping.py")] == [SHELL]
    await until(editor.process.children)

    def traced_to_a_closed_caller():
        return any("views.py" in it.message for it in editor.diagnostics("db.py"))

    await editor.open("db.py")
    assert not traced_to_a_closed_caller()
    probe.latch.unlink()
    await until(traced_to_a_closed_caller)
    assert all(it.diagnostics for it in editor.published[editor.uri("ping.py")])
    await until(lambda: not editor.process.children())
