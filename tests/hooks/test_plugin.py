"""The Claude Code plugin agrees with Claude Code's formats, and with the server."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from proposals import EVAL, view

from sergeant_lsp import __version__
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.missions.definitions import MISSIONS

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "clients" / "claude-code"
SKILL_FIELDS = {"name", "description", "argument-hint", "allowed-tools", "disable-model-invocation"}


def read(path):
    return (PLUGIN / path).read_text("utf-8")


def page(path):
    _, heading, body = read(path).split("---\n", 2)
    return yaml.safe_load(heading), body


def test_the_manifests_install_this_folder_at_this_version():
    plugin = json.loads(read(".claude-plugin/plugin.json"))
    assert (plugin["name"], plugin["version"]) == ("sergeant", __version__)
    assert "lspServers" not in plugin and not (PLUGIN / ".lsp.json").exists()
    market = json.loads(read(".claude-plugin/marketplace.json"))
    assert market["plugins"] == [{"name": "sergeant", "source": "./"}] and market["owner"]["name"]


def test_the_hooks_run_as_they_are_written(in_git):
    hooks = json.loads(read("hooks/hooks.json"))["hooks"]
    assert list(hooks) == ["PreToolUse", "PostToolUse"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    event = json.dumps(in_git.event("Write", "app.py", content=view(EVAL))).encode()
    for name, (entry,) in hooks.items():
        assert {"Write", "Edit"} <= set(entry["matcher"].split("|"))
        (hook,) = entry["hooks"]
        env = os.environ | {"PATH": path}
        said = subprocess.check_output(hook["command"], shell=True, input=event, env=env)
        assert json.loads(said)["hookSpecificOutput"]["hookEventName"] == name
        assert b"code-injection" in said
        in_git.place.write({"app.py": view(EVAL)})


def test_each_officer_has_a_current_agent_that_only_reads():
    agent = runpy.run_path(str(PLUGIN / "write_agents.py"))["agent"]
    assert sorted(file.stem for file in PLUGIN.glob("agents/*")) == sorted(OFFICERS)
    for officer in OFFICERS:
        assert read(f"agents/{officer}.md") == agent(officer), "run write_agents.py"
        heading, _ = page(f"agents/{officer}.md")
        assert (heading["name"], heading["tools"]) == (officer, "Read, Grep, Glob")


@pytest.mark.parametrize("name", ["full", "quick", "security", "tests", "quality"])
def test_a_command_has_its_missions_officers(name):
    assert f"`--officers {','.join(MISSIONS[name].officers)}`" in page(f"commands/{name}.md")[1]


def test_the_pages_use_real_fields_commands_and_options(sergeant):
    pages = [page(file) for file in (*PLUGIN.glob("commands/*"), *PLUGIN.glob("skills/*/SKILL.md"))]
    assert all("description" in heading and set(heading) <= SKILL_FIELDS for heading, _ in pages)
    block = re.search(r"(?s)```markdown\n(.*?)```", (ROOT / "docs/agents.md").read_text("utf-8"))[1]
    text = "\n".join([block, *(body for _, body in pages)])
    commands = set(re.findall(r"(?:`|  )sergeant ([a-z-]+)", text))
    assert commands == {"brief", "packet", "submit", "feedback", "dismiss"}
    helps = "".join(sergeant(command, "--help").stdout for command in commands)
    for word in {*re.findall(r"--[a-z]+", text), *re.findall(r"sergeant feedback ([a-z-]+)", text)}:
        assert word in helps
    assert not re.search(r"\b(?:gh|curl|pipx?|uvx?|npx) |git push", text)


@pytest.mark.skipif(not shutil.which("claude"), reason="needs Claude Code")
def test_claude_code_validates_it(tmp_path):
    quiet = {"CLAUDE_CONFIG_DIR": str(tmp_path), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    for target in (PLUGIN, PLUGIN / ".claude-plugin" / "plugin.json"):
        command = [shutil.which("claude"), "plugin", "validate", "--strict", target]
        subprocess.run(command, env=os.environ | quiet, check=True, capture_output=True)
