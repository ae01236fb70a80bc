"""`sergeant brief` and `sergeant submit`: an agent in the model's place."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from proposals import TOKEN
from semantic.changed_shop import CHANGED_CART, INJECTION, changed, claim, review_of
from semantic.fake_models import FakeServer

from sergeant_lsp.missions.gate import take_gate
from sergeant_lsp.semantic.briefs import BRIEFS, EVIDENCE


@pytest.fixture
def submit(sergeant):
    def run(review, *options, **more):
        sent = review if isinstance(review, str) else json.dumps(review)
        done = sergeant("submit", "-", "--format", "json", *options, input=sent, **more)
        return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr

    return run


def test_it_is_grounded_merged_judged_and_kept(project, sergeant, submit):
    changed(project, after={"shop/cart.py": CHANGED_CART, "search.py": INJECTION})
    invented = claim(quote="amount = max(prices)", title="Invented")
    review = review_of(claim(line=1), invented, claim(file="shop/none.py"), claim(severity="grave"))
    status, report = submit(review, "--reviewer", "Codex")
    found = [(it["origin"], it["path"], it["line"]) for it in report["findings"]]
    assert {("rule", "search.py", 11), ("model", "shop/cart.py", 7)} <= set(found)
    assert (status, report["verdict"]) == (1, "BLOCK")
    semantic = report["semantic"]
    assert (semantic["status"], semantic["models"]) == ("ran", ["Codex"])
    quote, file, severity = (it["reason"] for it in semantic["rejected"])
    assert "quote is not in" in quote and "not among" in file and "`severity` must" in severity
    assert json.loads(sergeant("reports", "show", "--format", "json").stdout) == report


def test_it_is_weighed_as_a_models_answer_is_and_asks_no_model(project, sergeant, submit):
    changed(project)
    review = review_of(claim(severity="critical"), claim(quote="return max(prices)"))
    with FakeServer() as server:
        server.script(review)
        env = server.env() | {"SERGEANT_LLM_POLICY": "required", "SERGEANT_LLM_COUNCIL": "single"}
        assert sergeant("packet", env=env).returncode == 0
        status, ours = submit(review, "--reviewer", "test-model", env=env)
        assert server.requests == []
        theirs = json.loads(sergeant("pr-review", "--format", "json", env=env).stdout)
    assert (status, ours["verdict"], ours["complete"]) == (1, "NEEDS WORK", True)
    assert ours["findings"] == theirs["findings"]
    assert ours["semantic"]["rejected"] == theirs["semantic"]["rejected"] != []


def test_scopes_officers_and_files(project, sergeant, submit, tmp_path):
    root = changed(project)
    review = review_of(claim())
    assert submit(review_of())[1]["verdict"] == "PASS"
    assert submit(review, "--staged")[1]["semantic"]["rejected"]
    assert submit(review, "--files", "shop/cart.py")[0] == 1
    status, report = submit(review, "--officers", "security")
    assert (status, "1 filtered out" in report["semantic"]["detail"]) == (0, True)
    saved = tmp_path / "review é.json"
    saved.write_bytes(json.dumps(review, indent=1).replace("\n", "\r\n").encode("utf-16"))
    done = sergeant("submit", saved, root, "--format", "sarif", cwd=tmp_path)
    assert (done.returncode, "shop/cart.py" in done.stdout) == (1, True)


def test_a_plain_folder_needs_no_git(project, submit):
    project({"shop/cart.py": CHANGED_CART})
    assert submit(review_of(claim()))[1]["verdict"] == "NEEDS WORK"


@pytest.mark.parametrize(
    ("review", "error"),
    [
        ("", "not JSON"),
        ("```json\n{}\n```", "not JSON"),
        ({}, 'list of "findings"'),
        (review_of(claim(severity="grave")), "findings[0] is malformed: `severity` must be one of"),
        (review_of(claim(confidence=900), claim(quote=None)), "findings[1] is malformed"),
    ],
)
def test_an_invalid_result_says_what_to_correct(project, sergeant, submit, review, error):
    changed(project)
    status, said = submit(review)
    assert status == 2 and error in said and "sergeant brief" in said and said.count("\n") == 1
    assert json.loads(sergeant("reports", "list", "--format", "json").stdout) == []


def test_a_secret_in_the_answer_is_masked(project, submit):
    changed(project)
    review = review_of(claim(body=f"See {TOKEN}."), claim(quote=TOKEN, title=TOKEN))
    assert TOKEN not in json.dumps(submit(review, "--reviewer", TOKEN))


def test_it_is_refused_while_a_mission_runs(project, submit):
    release = take_gate(changed(project), "the full mission")
    try:
        status, said = submit(review_of())
    finally:
        release()
    assert status == 2 and "the full mission" in said
    assert submit(review_of())[0] == 0


def test_the_brief_is_the_models(sergeant):
    brief = sergeant("brief", "--officers", "tests,polish").stdout
    assert all(words in brief for words in (BRIEFS["tests"], BRIEFS["polish"], *EVIDENCE))
    assert BRIEFS["bugs"] not in brief and BRIEFS["bugs"] in sergeant("brief").stdout


def test_no_model_sdk_is_a_dependency():
    sdk = re.compile(
        r"(?i)anthropic|openai|claude|litellm|langchain|llama|cohere|mistral|groq|gemini|genai"
        r"|generativeai|vertexai|boto|lmstudio|transformers|huggingface|pydantic[-_]ai"
    )
    root = Path(__file__).parents[2]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [name for names in project["optional-dependencies"].values() for name in names]
    sources = "\n".join(file.read_text("utf-8") for file in root.glob("sergeant_lsp/**/*.py"))
    imported = set(re.findall(r"(?m)^ *(?:from|import) (\w+)", sources))
    assert "httpx" in imported
    assert [
        name for name in (*project["dependencies"], *extras, *imported) if sdk.search(name)
    ] == []
