"""Whatever a user does, a real server ends up saying what a cold command line says."""

import asyncio
import json
import re
import shutil
from contextlib import suppress

import pytest
from editor import until
from hooks.conftest import Agent
from lsprotocol import types
from polyglot import LANGUAGES, SETTINGS, Project, seeds

from sergeant_lsp.core.findings import at_least


class User:
    """Works at random in the editor, the file manager and git."""

    def __init__(self, editor, repo, project, reports_events):
        self.editor, self.repo, self.project, self.rng = editor, repo, project, project.rng
        self.root, self.reports_events = repo.root, reports_events
        self.open, self.log = [], []

    def act(self):
        weights = {
            self.type: 8, self.write_elsewhere: 3, self.save: 2, self.close: 2, self.delete: 1,
            self.rename_file: 1, self.rename_folder: 1, self.configure: 1, self.commit: 1,
            self.switch_branch: 2,
        }  # fmt: skip
        [action] = self.rng.choices(list(weights), list(weights.values()))
        path = self.rng.choice(self.project.paths)
        self.log.append(f"{action.__name__} {path}")
        action(path)

    def type(self, path):
        if path not in self.open:
            self.begin(path)
        self.editor.type(path, self.project.edited(path))

    def begin(self, path):
        file = self.root / path
        self.editor.show(path, file.read_bytes().decode() if file.exists() else "")
        self.open.append(path)

    def write_elsewhere(self, path):
        self.repo.write({path: self.project.edited(path)})
        self.tell(path)

    def save(self, path):
        if path in self.open:
            self.editor.save(path)
            self.tell(path)

    def close(self, path):
        if path in self.open:
            self.open.remove(path)
            self.editor.close(path)

    def delete(self, path):
        self.close(path)
        (self.root / path).unlink(missing_ok=True)
        self.tell(path)

    def rename_file(self, path):
        self.swap(path, re.sub(r"([^/]+)$", r"old_\1", path))

    def rename_folder(self, _):
        folder = self.project.paths[0].partition("/")[0]
        self.swap(folder, f"{folder}2")

    def swap(self, one, other):
        old, new = (one, other) if (self.root / one).exists() else (other, one)
        if not (self.root / old).exists():
            return
        shutil.rmtree(self.root / new, ignore_errors=True)
        (self.root / old).replace(self.root / new)
        for path in [it for it in self.open if f"{it}/".startswith((f"{old}/", f"{new}/"))]:
            self.close(path)
            if (self.root / (moved := path.replace(old, new, 1))).exists() and path != moved:
                self.close(moved)
                self.begin(moved)
        self.tell(old, new)

    def configure(self, _):
        self.repo.write({"sergeant.toml": self.rng.choice(SETTINGS)})
        self.tell("sergeant.toml")

    def commit(self, _):
        self.repo.commit()

    def switch_branch(self, _):
        self.repo.commit()
        target = "main" if "work" in self.repo.git("branch", "--show-current") else "work"
        changed = self.repo.git("diff", "--name-only", "--no-renames", target).split()
        self.repo.git("switch", target)
        self.tell(*changed)

    def tell(self, *paths):
        """As VS Code does, it names a folder and not the files in it."""
        if self.reports_events:
            kind = types.FileChangeType.Changed
            events = [types.FileEvent(self.editor.uri(it), kind) for it in paths]
            params = types.DidChangeWatchedFilesParams(events)
            self.editor.client.workspace_did_change_watched_files(params)

    def finish(self):
        """Saves or reloads each buffer, so that the command line can see what the editor does."""
        for path in list(self.open):
            file = self.root / path
            if not file.exists() or self.rng.random() < 0.7:
                self.save(path)
            elif (text := file.read_bytes().decode()) != self.editor.texts[self.editor.uri(path)]:
                self.editor.type(path, text)


def places_of(finding, among):
    """Its own place, and its calls in these files."""
    calls = [it for it in finding["calls"] if it["path"] in among]
    return {(at["path"], at["line"], at["column"], finding["rule"]) for at in (finding, *calls)}


def shown(editor):
    return {
        (uri.removeprefix(editor.root.as_uri() + "/"), at.line + 1, at.character + 1, it.code)
        for uri, history in editor.published.items()
        for it in (history[-1].diagnostics if history else ())
        for at in [it.range.start]
    }


async def cold(sergeant, command):
    done = await asyncio.to_thread(sergeant, command, "--format", "json", "--no-cache")
    return json.loads(done.stdout)


async def agrees_with_the_command_line(editor, sergeant, open_paths, story):
    change, expected = await cold(sergeant, "pr-review"), set()
    for finding in (await cold(sergeant, "review"))["findings"] if open_paths else ():
        if any(at["path"] in open_paths for at in (finding, *finding["calls"])):
            expected |= places_of(finding, open_paths)
    for finding in change["findings"]:
        expected |= places_of(finding, ()) if (editor.root / finding["path"]).exists() else set()

    def state():
        return shown(editor), editor.statuses[-1].verdict if editor.statuses else None

    with suppress(AssertionError):
        await until(lambda: state() == (expected, change["verdict"]))
    extra, missing = shown(editor) - expected, expected - shown(editor)
    assert (extra, missing, state()[1]) == (set(), set(), change["verdict"]), (
        f"{story}\n{extra=}\n{missing=}\n{editor.messages}"
    )
    return change


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", seeds(1))
async def test_the_settled_editor_equals_a_cold_review(edit, repo, sergeant, language, seed):
    project = Project(language, f"editor {seed}")
    repo.commit(project.files)
    repo.git("switch", "--create", "work")
    reports_events = (seed + list(LANGUAGES).index(language)) % 2 == 0
    editor = await edit({}, file_events=reports_events)
    user = User(editor, repo, project, reports_events)
    for _ in range(2):
        for _ in range(10):
            user.act()
            await asyncio.sleep(project.rng.choice([0, 0, 0, 0.02, 0.15]))
        user.finish()
        await agrees_with_the_command_line(editor, sergeant, user.open, "\n".join(user.log))
        user.log.append("settled")


def told_in(advice):
    """The hook words its first few findings, and lists the rest."""
    worded = re.findall(r"(?m)^- (\S+):(\d+) \w+ ([\w-]+):", advice)
    listed = re.findall(r"(\S+):(\d+) ([\w-]+)", advice.partition(" more: ")[2].partition("\n")[0])
    return {(path, int(line), rule) for path, line, rule in worded + listed}


@pytest.mark.parametrize("seed", seeds(1))
async def test_the_hook_the_editor_and_the_command_line_find_the_same_new(
    edit, repo, sergeant, seed
):
    projects = [Project(language, f"hook {seed}") for language in LANGUAGES]
    repo.commit({path: text for it in projects for path, text in it.files.items()})
    agent, editor, told = Agent(repo, sergeant), await edit({}), []
    for project in projects:
        path = project.rng.choice(project.paths[:-1])
        for _ in range(4):
            after = project.edited(path)
        event = agent.event("Write", path, content=after)
        event["tool_response"] = {"originalFile": (repo.root / path).read_bytes().decode()}
        repo.write({path: after})

        change = await agrees_with_the_command_line(editor, sergeant, (), path)
        said = await asyncio.to_thread(agent.hook, "post-edit", event)

        told.append(told_in(said.get("additionalContext", "")))
        assert told[-1] == {
            (it["path"], it["line"], it["rule"])
            for it in change["findings"]
            if at_least(it["severity"], "medium")
        }
        repo.commit()
    assert any(told) or seed, "the seed that always runs must have something to agree on"


async def test_the_change_follows_an_excluded_file_that_goes_and_comes(edit, repo):
    readme, module = '```js\nimport { F } from "./js/b.js";\n```\n', "export function F() {}\n"
    repo.commit({"README.md": readme, "js/a.js": "", "js/b.js": module})
    editor = await edit({"sergeant.toml": 'exclude = ["b.*"]\n'})
    await editor.shows("sergeant.toml", "review-weakened")
    for content, rules in ((None, ["doc-drift"]), (module, [])):
        repo.write({"js/b.js": content})
        await editor.shows("README.md", *rules)
