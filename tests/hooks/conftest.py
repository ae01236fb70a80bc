import json
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401

from sergeant_lsp.core.text import Text
from sergeant_lsp.review.change.ripples import MAX_BYTES_REVIEWED_WHOLE
from sergeant_lsp.workspace.edit_log import EditLog


class Agent:
    """Calls the hooks around its edits, with the events that Claude Code sends."""

    def __init__(self, place, sergeant):
        self.place, self.root, self.sergeant = place, place.root, sergeant
        self.session, self._calls = "5b1f0c3e-7a52-4d0b-9c61-2e8f4a7d9b10", count(1)

    def given(self, files):
        """The project as it was before the agent began."""
        self.place.write(files)
        if (self.root / ".git").exists():
            # A small project is reviewed in full, so the repositories here are large.
            self.place.commit({"ballast.py": "# Nothing.\n" * (MAX_BYTES_REVIEWED_WHOLE // 10)})

    def event(self, tool, path, **given):
        return {
            "session_id": self.session,
            "transcript_path": str(self.root.parent / "transcript.jsonl"),
            "cwd": str(self.root),
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": {"file_path": str(self.root / path), **given},
            "tool_use_id": f"toolu_{next(self._calls):024}",
        }

    def hook(self, name, event, **options):
        """The answer, with its two levels as one."""
        kind = {"pre-edit": "PreToolUse", "post-edit": "PostToolUse"}[name]
        sent = json.dumps({**event, "hook_event_name": kind}) if isinstance(event, dict) else event
        done = self.sergeant("hook", name, input=sent, **options)
        assert (done.returncode, done.stderr) == (0, "")
        if not done.stdout:
            return {}
        answer = json.loads(done.stdout)
        specific = answer.pop("hookSpecificOutput")
        assert specific.pop("hookEventName") == kind
        assert specific.get("permissionDecision") != "allow"
        return answer | specific

    def propose(self, path, content):
        return self.hook("pre-edit", self.event("Write", path, content=content))

    def propose_edit(self, path, old, new, replace_all=False):
        given = {"old_string": old, "new_string": new, "replace_all": replace_all}
        return self.hook("pre-edit", self.event("Edit", path, **given))

    def edit(self, path, old, new):
        """Makes an edit that `pre-edit` lets through, and returns what `post-edit` says."""
        event = self.event("Edit", path, old_string=old, new_string=new, replace_all=False)
        before = (self.root / path).read_text("utf-8")
        assert before.count(old) == 1
        return self._make(event, path, before.replace(old, new), {"originalFile": before})

    def write(self, path, content):
        """The response is the documented least: it does not have the content before."""
        return self._make(self.event("Write", path, content=content), path, content, {})

    def held(self, path):
        """What the edit log keeps of a file while an edit is under way."""
        log = EditLog(self.root)
        with closing(sqlite3.connect(log.agent_file)) as database:
            (name,) = database.execute("SELECT name FROM held WHERE path = ?", [path]).fetchone()
        return str(*log.release(path, name, Text(b"")))

    def _make(self, event, path, content, response):
        assert "permissionDecision" not in self.hook("pre-edit", event)
        self.place.write({path: content})
        response = {"filePath": str(self.root / path), **response}
        said = self.hook("post-edit", {**event, "tool_response": response})
        assert set(said) <= {"additionalContext"}, said
        return said.get("additionalContext", "")


@pytest.fixture(autouse=True)
def no_agent_around(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture(params=["repo", "folder"], ids=["in git", "out of git"])
def agent(request, sergeant):
    return Agent(request.getfixturevalue(request.param), sergeant)


@pytest.fixture
def in_git(repo, sergeant):  # noqa: F811
    return Agent(repo, sergeant)


@pytest.fixture
def out_of_git(folder, sergeant):  # noqa: F811
    return Agent(folder, sergeant)
