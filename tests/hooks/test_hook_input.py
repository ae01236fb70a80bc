"""Edits as tools really send them, and all that can go wrong without blocking one."""

import json

import pytest
from proposals import EVAL, FLASK, TOKEN, denial, view


def unchecked(answer):
    assert set(answer) == {"systemMessage", "additionalContext"}, answer
    assert answer["systemMessage"].startswith("Sergeant did not check")
    return answer["systemMessage"]


@pytest.mark.parametrize(
    "saved",
    [
        FLASK.replace("\n", "\r\n").encode(),
        FLASK.encode("utf-8-sig"),
        FLASK.replace("\n", "\r\n").encode("utf-16"),
        FLASK.rstrip().encode(),
    ],
    ids=["CRLF", "BOM", "UTF-16", "no final newline"],
)
def test_how_a_file_was_saved_makes_no_difference(agent, saved):
    agent.given({"app.py": saved})
    for end in ("\n", "\r\n"):
        old = f'    pass{end}    return "done"'
        assert "app.py:18 " in denial(agent.propose_edit("app.py", old, old.replace("pass", EVAL)))
    assert agent.propose_edit("app.py", "\ufeffimport ast\n", "") == {}
    assert agent.propose("app.py", FLASK) == {}


def test_replacements_apply_as_the_tool_applies_them(in_git):
    in_git.given({"app.py": view("print(text)  # it’s\n    print(text)")})  # noqa: RUF001
    assert denial(in_git.propose_edit("app.py", "print", "eval", True)).count("code-injection") == 2
    assert "2 times" in unchecked(in_git.propose_edit("app.py", "print", "eval"))
    assert "0 times" in unchecked(in_git.propose_edit("app.py", "absent", EVAL))
    assert "not exist" in unchecked(in_git.propose_edit("gone.py", "pass", EVAL))
    denial(in_git.propose_edit("app.py", "print(text)  # it's", EVAL))
    denial(in_git.propose_edit("deep/down/new.py", "", view(EVAL)))
    denial(in_git.propose("new.py", view(f"{EVAL}  # \ud83d")))


def test_several_replacements_are_judged_by_their_result(in_git):
    in_git.given({"app.py": FLASK})
    steps = [{"old_string": "pass", "new_string": EVAL}, {"old_string": EVAL, "new_string": "pass"}]
    denial(in_git.hook("pre-edit", in_git.event("MultiEdit", "app.py", edits=steps[:1])))
    assert in_git.hook("pre-edit", in_git.event("MultiEdit", "app.py", edits=steps)) == {}


@pytest.mark.parametrize("hook", ["pre-edit", "post-edit"])
def test_input_that_it_does_not_understand_is_not_checked(in_git, hook):
    in_git.given({"app.py": FLASK, "folder/a.txt": "", "book.ipynb": "{}"})
    notebook = {"notebook_path": str(in_git.root / "book.ipynb"), "new_source": "eval(input())"}
    for event in (
        "",
        "[]",
        "[" * 100_000,
        {"tool_name": "Bash", "tool_input": {"command": "ls"}},
        {"tool_name": ["Write"], "tool_input": {}},
        {"tool_name": "Write", "tool_input": {"content": ""}},
        in_git.event("Write", "app.py", content=None),
        in_git.event("Write", "a\0.py", content=""),
        in_git.event("Write", "folder", content=""),
        in_git.event("Edit", "app.py", old_string="pass"),
        in_git.event("MultiEdit", "app.py", edits=[7]),
        in_git.event("NotebookEdit", "book.ipynb") | {"tool_input": notebook},
    ):
        assert "internal error" not in unchecked(in_git.hook(hook, event)), event


@pytest.mark.parametrize("arguments", [[], ["pre"], ["pre-edit", "--strict"]])
def test_bad_usage_does_not_block(sergeant, arguments):
    done = sergeant("hook", *arguments)
    assert done.returncode == 0
    assert "did not check" in json.loads(done.stdout)["systemMessage"]


def test_a_broken_installation_does_not_block(in_git, tmp_path):
    (tmp_path / "msgspec.py").write_text(f"raise RuntimeError('{TOKEN}')")
    event = in_git.event("Write", "app.py", content=view(EVAL))
    notice = unchecked(in_git.hook("pre-edit", event, env={"PYTHONPATH": str(tmp_path)}))
    assert "internal error: RuntimeError" in notice and TOKEN not in notice


def test_what_stops_a_review_is_named(in_git):
    assert "larger than" in unchecked(in_git.propose("big.py", "x = 1\n" * 2_000_000))
    assert "does not parse at line 18" in unchecked(in_git.propose("app.py", view("x = = 1")))
    in_git.given({"sergeant.toml": "[rules\n"})
    assert "sergeant.toml" in unchecked(in_git.propose("app.py", view(EVAL)))


def test_a_log_that_cannot_be_written_lets_no_flaw_through(out_of_git, sergeant_home):
    (sergeant_home / "data").write_text("not a folder")
    denial(out_of_git.propose("app.py", view(EVAL)))
    assert "edit log" in unchecked(out_of_git.propose("app.py", FLASK))


def test_a_link_is_judged_as_the_file_that_it_leads_to(in_git):
    in_git.given({"app.py": FLASK})
    try:
        (in_git.root / "notes.txt").symlink_to("app.py")
    except OSError:
        pytest.skip("links need a privilege here")
    assert "app.py:18" in denial(in_git.propose_edit("notes.txt", "pass", EVAL))


def test_a_file_in_no_project_is_judged_alone_and_not_kept(out_of_git, sergeant_home):
    out_of_git.given({"runner.py": "def go(code):\n    return eval(code)\n"})
    home = {"env": dict.fromkeys(("HOME", "USERPROFILE"), str(out_of_git.root))}

    def propose(path, content):
        return out_of_git.hook("pre-edit", out_of_git.event("Write", path, content=content), **home)

    denial(propose("script.py", view(EVAL)))
    assert propose("script.py", "import runner\n\nrunner.go(input())\n") == {}
    answer = propose(".config/tool/hosts.yml", f"token: {TOKEN}\n")
    assert "permissionDecision" not in answer and "secret-exposure" in answer["systemMessage"]
    assert not (sergeant_home / "data").exists()
    denial(out_of_git.propose("script.py", "import runner\n\nrunner.go(input())\n"))


def test_the_project_is_where_the_agent_started_wherever_it_has_gone(out_of_git):
    out_of_git.given({"runner.py": "def go(code):\n    return eval(code)\n", "jobs/a.txt": ""})
    event = out_of_git.event("Write", "jobs/a.py", content="import runner\n\nrunner.go(input())\n")
    event["cwd"] = str(out_of_git.root / "jobs")
    started = {"CLAUDE_PROJECT_DIR": str(out_of_git.root)}
    assert "- runner.py:2 " in denial(out_of_git.hook("pre-edit", event, env=started))
