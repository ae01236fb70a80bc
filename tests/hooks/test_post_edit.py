"""What `post-edit` tells the agent, and what both hooks leave in the edit log."""

import json

import pytest
from proposals import EVAL, FLASK, view

from sergeant_lsp.workspace.edit_log import EditLog

PRICES = "def price(item):\n    return item.cost\n"
SHOP = {
    "prices.py": PRICES,
    "till.py": "from prices import price\n\n\ndef due(item):\n    return price(item)\n",
    "test_prices.py": "from prices import price\n\n\ndef test_price(item):\n"
    "    assert price(item) == 3\n    assert item.cost == 3\n",
}
BROKEN = PRICES.replace("(item)", "(item, currency)")


def test_a_broken_caller_is_told_once_in_a_session(agent):
    agent.given(SHOP)
    assert "till.py:5 medium broken-caller" in agent.edit("prices.py", "(item)", "(item, currency)")
    agent.place.write(SHOP)
    assert agent.edit("prices.py", "(item)", "(item, currency)") == ""
    agent.place.write(SHOP)
    agent.session = "another"
    assert "broken-caller" in agent.write("prices.py", BROKEN)


def test_a_weakened_test_is_told(agent):
    agent.given(SHOP)
    assert "test-weakened" in agent.edit("test_prices.py", "    assert price(item) == 3\n", "")


def test_what_was_too_mild_to_deny_is_told(agent):
    agent.given({"app.py": FLASK, "sums.py": "def total(formula):\n    return 0\n"})
    assert "medium debug-enabled" in agent.edit("app.py", "pass", "app.run(debug=True)")
    assert "low code-injection" in agent.edit("sums.py", "0", "eval(formula)")
    assert "review-weakened" in agent.write("sergeant.toml", '[rules]\nxss = "off"\n')
    assert "excludes `*.toml`" in agent.write("sergeant.toml", 'exclude = ["*.toml"]\n')


def test_a_harmless_edit_and_an_old_flaw_are_not_mentioned(agent):
    agent.given({"app.py": view(EVAL)})
    assert agent.edit("app.py", '"done"', '"finished"') == ""
    assert agent.write("app.py", "# The shop.\n" + view(EVAL)) == ""


def test_high_risk_and_churn_are_told_once_each(agent):
    agent.given({"billing.py": "FEE = 0\n"})
    said = [agent.edit("billing.py", str(fee), str(fee + 1)) for fee in range(5)]
    assert "high-risk: it touches payments" in said[0]
    assert "has churn: it was edited 4 times" in said[3] and "risk" not in said[3]
    assert said[1] == said[2] == said[4] == ""


@pytest.mark.parametrize(
    ("tool", "given"),
    [("Edit", {"old_string": "(item)", "new_string": "(item, currency)"}), ("Write", {})],
)
def test_it_works_without_the_other_hook(in_git, tool, given):
    in_git.given(SHOP)
    in_git.place.write({"prices.py": BROKEN})
    event = in_git.event(tool, "prices.py", content=BROKEN, **given)
    assert "broken-caller" in in_git.hook("post-edit", event)["additionalContext"]


def changes(sergeant):
    report = json.loads(sergeant("pr-review", "--format", "json").stdout)
    found = [(it["path"], it["rule"]) for it in report["findings"] if it["severity"] != "low"]
    return found, {it["path"]: it["status"] for it in report["risk"]}


def test_changes_works_without_git(out_of_git, sergeant):
    out_of_git.given({"app.py": view(EVAL)})
    out_of_git.edit("app.py", '"done"', '"finished"')
    out_of_git.edit("app.py", "import ast\n", "")
    out_of_git.write("new.py", PRICES)
    out_of_git.write("new.py", "def add(item, basket=[]):\n    basket.append(item)\n")
    assert changes(sergeant) == (
        [("new.py", "mutable-default")],
        {"app.py": "modified", "new.py": "added"},
    )


def test_post_edit_alone_feeds_the_log(out_of_git, sergeant):
    out_of_git.given({"app.py": view(EVAL).replace("done", "finished")})
    event = out_of_git.event("Edit", "app.py", old_string="done", new_string="finished")
    assert out_of_git.hook("post-edit", event) == {}
    assert changes(sergeant) == ([], {"app.py": "modified"})


def test_damaged_notes_about_agents_are_started_afresh(in_git):
    in_git.given(SHOP)
    in_git.write("notes.txt", "One.\n")
    EditLog(in_git.root).agent_file.write_bytes(b"torn" * 1000)
    in_git.place.write({"prices.py": BROKEN})
    event = in_git.event("Write", "prices.py", content=BROKEN)
    assert "broken-caller" in in_git.hook("post-edit", event)["additionalContext"]
    assert in_git.hook("post-edit", event) == {}
