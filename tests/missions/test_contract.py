import json
import re
from pathlib import Path

import pytest
import rtoml
from jsonschema import Draft202012Validator, ValidationError, validate
from missions.scenarios import PING, SOUND

from sergeant_lsp.server.factory import create_server

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def contract(sergeant):
    return json.loads(sergeant("contract").stdout)


def test_the_schemas_describe_what_the_product_prints(contract, repo, sergeant, mission):
    repo.commit(SOUND)
    repo.write({"shop/ping.py": PING})
    for name in ("final-proof", "repository", "changes"):
        validate(mission(name), contract["report"])
    validate(json.loads(sergeant("packet").stdout), contract["packet"])
    labels = json.loads(sergeant("reports", "list", "--format", "json").stdout)
    validate(labels, contract["commands"]["sergeant.report.list"]["result"])
    validate(
        {"mission": "file", "range": {"start": {"line": 1}, "end": {"line": 2}}},
        contract["request"],
    )
    for name, wrong in (("request", {"mission": 1}), ("report", {}), ("settings", {"colour": 1})):
        with pytest.raises(ValidationError):
            validate(wrong, contract[name])


def test_every_command_of_the_server_has_schemas(contract):
    assert contract["commands"].keys() == create_server().protocol.fm.commands.keys()
    for schemas in contract["commands"].values():
        for schema in schemas.values():
            Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("page", ["missions", "settings", "structure", "libraries"])
def test_the_settings_in_the_docs_are_valid(contract, repo, sergeant, page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        validate(rtoml.loads(example), contract["settings"])
        repo.write({"sergeant.toml": example})
        assert sergeant("mission", "--list").stderr == ""


def test_the_python_example_runs(repo, monkeypatch, capsys):
    [example] = re.findall(
        r"```python\n(.*?)```", (DOCS / "programs.md").read_text("utf-8"), re.DOTALL
    )
    repo.commit({"ping.py": PING})
    monkeypatch.chdir(repo.root)
    exec(example, names := {})
    assert "ping.py 6 command-injection" in capsys.readouterr().out
    assert names["page"].startswith("<!doctype html>")
