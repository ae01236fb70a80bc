"""The model's findings in the editor: on saving and from missions, and through later edits."""

import asyncio
import json
import threading

import pytest
from editor import until
from lsprotocol import types
from semantic.changed_shop import CART, CHANGED_CART, FAULT, SHOP, claim, review_of
from semantic.fake_models import HANG, error
from shop import PING, SHELL, TOKEN

PATH, RULE = "shop/cart.py", "model-correctness"


@pytest.fixture(autouse=True)
def committed(repo):
    repo.commit(SHOP)


async def saving(edit, **options):
    """An editor that has just saved the faulty cart."""
    editor = await edit({}, **options)
    await editor.open(PATH)
    await editor.replace(PATH, CART, CHANGED_CART)
    editor.save(PATH)
    return editor


async def at_rest(editor):
    """Waits out any review that a save or a keystroke has begun."""
    await asyncio.sleep(1)
    await editor.route(reviewing=False)


def lines(diagnostics):
    return [it.range.start.line + 1 for it in diagnostics]


async def drafts(editor, at):
    return [it for it in await editor.actions(PATH, at) if "draft" in it.title]


async def test_a_save_has_its_changed_code_reviewed_and_typing_does_not(edit, model, repo):
    server = model(background=True).script(review_of(claim()))
    repo.write({"other.py": "ANOTHER_FILES_CHANGE = 1\n"})
    editor = await edit({})
    await editor.open("shop/tax.py", SHOP["shop/tax.py"].replace("0.2", "UNSAVED"))
    await editor.open(PATH)
    editor.save(PATH)
    await at_rest(editor)
    await editor.replace(PATH, CART, CHANGED_CART)
    await at_rest(editor)
    assert server.asked == []
    await editor.settles_on("PASS")

    editor.save(PATH)
    [found] = await editor.shows(PATH, RULE)
    assert editor.covered(CHANGED_CART, found.range) == FAULT
    assert found.message.startswith("Model: The first price is left out.")
    await editor.settles_on("NEEDS WORK")
    [request] = server.asked
    assert "UNSAVED" not in request.prompt
    assert "ANOTHER_FILES_CHANGE" not in request.prompt
    assert editor.statuses[-1].mission is None
    assert await editor.command("report.list") == []

    repo.commit()
    await editor.shows(PATH)
    await editor.settles_on("PASS")


async def test_without_git_only_what_was_edited_is_reviewed(edit, model, tmp_path):
    old = claim(line=12, quote="if amount >= FREE_FROM:")
    model(background=True).script(review_of(claim(), old))
    (file := tmp_path / "plain é" / PATH).parent.mkdir(parents=True)
    file.write_bytes(CART.replace("\n", "\r\n").encode("utf-8-sig"))
    editor = await edit({}, folders=[file.parents[1]])
    await editor.open(file, CART)
    editor.type(file, CHANGED_CART)
    editor.save(file)
    assert lines(await editor.shows(file, RULE)) == [7]


async def test_the_same_code_is_not_sent_twice(edit, model, probe):
    server = model(background=True).script(review_of(claim()))
    editor = await saving(edit)
    await editor.shows(PATH, RULE)
    editor.save(PATH)
    await at_rest(editor)
    assert sum("missions.worker" in it for it in probe.started()) == 2  # The search is the other.
    another = await saving_again(edit)
    await another.shows(PATH, RULE)
    assert len(server.asked) == 1


async def saving_again(edit):
    editor = await edit({})
    await editor.open(PATH)
    editor.save(PATH)
    return editor


async def test_secrets_and_ignored_files_are_not_sent(edit, model):
    server = model(background=True)
    editor = await edit({".gitignore": "notes.py\n"})
    for name in ("notes.py", ".env", "keys.py"):
        await editor.open(name, f'TOKEN_{name.strip(".py")} = "{TOKEN}"\n')
        editor.save(name)
    await until(lambda: server.asked)
    await at_rest(editor)
    [request] = server.asked
    assert "TOKEN_keys" in request.prompt
    assert not any(word in request.prompt for word in (TOKEN, "TOKEN_notes", "TOKEN_env"))


async def test_a_finding_follows_its_lines_and_goes_with_its_code(edit, model):
    model(background=True).script(review_of(claim()))
    editor = await saving(edit)
    await editor.shows(PATH, RULE)

    assert lines(await editor.replace(PATH, "from shop", "# 😀\n\nfrom shop")) == [9]
    both_sides = editor.texts[editor.uri(PATH)].replace("# 😀\n", "").replace("4.95", "5")
    assert lines(await editor.replace(PATH, editor.texts[editor.uri(PATH)], both_sides)) == [8]
    assert lines(await editor.replace(PATH, both_sides, both_sides.replace("\n", "\r\n"))) == [8]
    assert await editor.replace(PATH, "[1:]", "[0:]") == []
    await editor.settles_on("PASS")
    assert lines(await editor.replace(PATH, "[0:]", "[1:]")) == [8]
    editor.close(PATH)
    await until(lambda: lines(editor.diagnostics(PATH)) == [7])
    (editor.root / PATH).unlink()
    await editor.shows(PATH)


@pytest.mark.parametrize("way", ["edit", "save", "disable"])
async def test_an_outdated_review_is_cancelled(edit, model, way):
    server = model(background=True).script(HANG, review_of(claim()))
    editor = await saving(edit)
    await until(lambda: server.asked)
    await editor.route(reviewing=True)
    if way == "edit":
        await editor.replace(PATH, "[1:]", "[2:]")
    elif way == "save":
        await editor.replace(PATH, "from shop", "\nfrom shop")
        editor.save(PATH)
    else:
        editor.configure(enabled=False, policy="disabled")
    await until(server.client_left.is_set)
    await at_rest(editor)
    assert lines(editor.diagnostics(PATH)) == [8] * (way == "save")
    assert len(server.asked) == 1 + (way == "save")
    assert editor.messages == []


async def test_a_review_under_way_holds_no_gate_and_survives_added_lines(edit, model):
    go_on = threading.Event()
    server = model(background=True).script(lambda _: go_on.wait(60) and review_of(claim()))
    editor = await saving(edit)
    try:
        await until(lambda: server.asked)
        await editor.replace(PATH, "from shop", "\n\nfrom shop")
        assert (await editor.mission("standards"))["state"] == "done"
    finally:
        go_on.set()
    assert lines(await editor.shows(PATH, RULE)) == [9]

    editor.configure(background=False)
    await editor.shows(PATH)


async def test_a_failure_is_told_once_and_loses_no_finding(edit, model):
    server = model(background=True).script(review_of(claim()), error(400, "Out of order."))
    editor = await saving(edit)
    await editor.shows(PATH, RULE)
    for fee in ("5", "6"):
        asked = len(server.asked)
        editor.type(PATH, CHANGED_CART.replace("4.95", fee))
        editor.save(PATH)
        await until(lambda asked=asked: len(server.asked) > asked)
        await at_rest(editor)
    [message] = editor.messages
    assert "did not finish" in message
    assert lines(editor.diagnostics(PATH)) == [7]

    server.script(review_of())
    editor.save(PATH)
    await editor.shows(PATH)


@pytest.mark.parametrize(
    ("ruling", "label", "severity", "verdict"),
    [
        ("uphold", "Model, upheld", "Error", "BLOCK"),
        ("refute", "Refuted, not counted", "Hint", "PASS"),
    ],
)
async def test_a_challenged_finding_shows_its_voices(edit, model, ruling, label, severity, verdict):
    answer = {"claim": 1, "verdict": ruling, "quote": FAULT, "reason": "See ![this](http://x/y)."}
    server = model(models=["first", "second"], background=True, challenger_model="second")
    server.script(review_of(claim(severity="high")), review_of(verdicts=[answer]))
    editor = await saving(edit)
    [found] = await editor.shows(PATH, RULE)
    assert (found.message.startswith(label), found.severity.name) == (True, severity)
    await at_rest(editor)
    await editor.settles_on(verdict)
    assert editor.statuses[-1].counts.high == (verdict == "BLOCK")
    hover = (await editor.hover(PATH, found.range.start)).contents.value
    assert "- `first` reports it as high." in hover
    assert f"- `second` {ruling}s it: See !\\[this\\]" in hover


async def test_an_advisory_finding_does_not_count(edit, model):
    model("ollama", ["tiny:1b"]).script(review_of(claim(severity="high")))
    editor = await saving(edit, llm={"background": True})
    [found] = await editor.shows(PATH, RULE)
    assert found.message.startswith("Advisory, not counted: ")
    assert found.severity == types.DiagnosticSeverity.Information
    await at_rest(editor)
    await editor.settles_on("PASS")
    assert not any(editor.statuses[-1].counts)


async def test_a_rules_finding_shows_that_a_model_agrees(edit, model):
    agreeing = claim(file="ping.py", line=8, quote='os.system("ping " + host)', ruleId=SHELL)
    model().script(review_of(agreeing))
    editor = await edit({"ping.py": PING})
    await editor.open("ping.py")
    await editor.mission("changes")
    [found] = await editor.replace("ping.py", "import os", "\nimport os")
    assert (
        "`test-model` reports" in (await editor.hover("ping.py", found.range.start)).contents.value
    )


@pytest.mark.parametrize("source", ["save", "mission"])
async def test_a_dismissed_finding_stays_away(edit, model, source):
    server = model(background=source == "save").script(review_of(claim()))
    editor = await saving(edit)
    if source == "mission":
        await editor.mission("changes")
    await editor.shows(PATH, RULE)
    [found] = await editor.replace(PATH, "from shop", "\nfrom shop")
    [action] = [it for it in await editor.actions(PATH, found.range) if "Not a" in it.title]
    await editor.command("finding.dismiss", *action.command.arguments)
    await editor.shows(PATH)
    await editor.settles_on("PASS")

    server.script(review_of(claim(title="Other words for it")))
    editor.save(PATH)
    await at_rest(editor)
    assert (await editor.mission("changes"))["verdict"] == "PASS"
    assert editor.diagnostics(PATH) == []


async def test_a_suppression_applies_at_once(edit, model):
    model(background=True).script(review_of(claim()))
    editor = await saving(edit)
    [found] = await editor.shows(PATH, RULE)
    action = next(it for it in await editor.actions(PATH, found.range) if "Suppress" in it.title)
    text = editor.edited(CHANGED_CART, action.edit.changes[editor.uri(PATH)])
    assert await editor.replace(PATH, CHANGED_CART, text) == []


async def test_a_draft_is_off_until_enabled_and_keeps_the_line_ends(edit, model):
    mended = "amount = 0\namount += sum(prices)"
    server = model().script(review_of(claim(suggestion=mended)))
    editor = await edit({PATH: CHANGED_CART.replace("\n", "\r\n")})
    await editor.open(PATH)
    await editor.mission("changes")
    [found] = editor.diagnostics(PATH)
    assert await drafts(editor, found.range) == []

    editor.configure(drafts=True)
    await editor.mission("changes")
    [found] = await editor.replace(PATH, "from shop", "\r\nfrom shop")
    [draft] = await drafts(editor, found.range)
    assert "model's draft" in draft.title
    assert not draft.is_preferred
    text = editor.edited(editor.texts[editor.uri(PATH)], draft.edit.changes[editor.uri(PATH)])
    expected = "\n" + CHANGED_CART.replace(FAULT, mended.replace("\n", "\n    "))
    assert text == expected.replace("\n", "\r\n")
    editor.configure(drafts=False)
    assert await drafts(editor, found.range) == []

    editor.configure(drafts=True)
    server.script(review_of(claim(suggestion="amount = sum(prices")))
    await editor.mission("changes")
    [found] = editor.diagnostics(PATH)
    assert await drafts(editor, found.range) == []


async def test_a_missions_finding_outlives_the_comparison_and_counts(edit, model, repo):
    model().script(review_of(claim()))
    editor = await edit({PATH: CHANGED_CART})
    await editor.mission("changes")
    await editor.open(PATH)
    await editor.replace(PATH, "from shop", "\nfrom shop")
    await editor.open("new.py", PING)
    await editor.settles_on("BLOCK")
    editor.close("new.py")
    await editor.settles_on("NEEDS WORK")
    assert lines(editor.diagnostics(PATH)) == [8]
    editor.save(PATH)
    repo.commit()
    await editor.shows(PATH)


async def test_a_selection_is_reviewed_alone_and_old_code_does_not_count(edit, model):
    old = claim(line=12, quote="if amount >= FREE_FROM:")
    model().script(review_of(old, claim(quote="amount = sum(prices)")))
    editor = await edit({})
    await editor.open(PATH, CART + "# A change.\n")
    start, end = types.Position(10, 0), types.Position(14, 0)
    assert not [
        it for it in await editor.actions(PATH, types.Range(start, start)) if "selec" in it.title
    ]
    [action] = [
        it for it in await editor.actions(PATH, types.Range(start, end)) if "selec" in it.title
    ]
    status = await editor.finished(await editor.command("mission.start", *action.command.arguments))
    assert (status["mission"], status["verdict"]) == ("file", "NEEDS WORK")
    assert lines(editor.diagnostics(PATH)) == [12]
    await at_rest(editor)
    assert editor.statuses[-1].verdict == "PASS"


async def test_outside_evidence_follows_its_lines(edit):
    editor = await edit({PATH: CHANGED_CART})
    place = {"artifactLocation": {"uri": PATH}, "region": {"startLine": 7}}
    result = {"ruleId": "x", "message": {"text": "Hm."}, "locations": [{"physicalLocation": place}]}
    run = {"tool": {"driver": {"name": "lint"}}, "results": [result]}
    (file := editor.root.parent / "a.sarif").write_text(
        json.dumps({"version": "2.1.0", "runs": [run]})
    )
    await editor.open(PATH)
    await editor.mission("changes", evidence=[str(file)])
    await editor.settles_on("PASS")
    assert lines(await editor.replace(PATH, "from shop", "\nfrom shop")) == [8]
    assert await editor.replace(PATH, "[1:]", "") == []


async def test_a_quality_finding_follows_its_lines_until_its_rule_is_content(edit):
    body = "".join(f"    total = step(total, '{count}')\n" for count in range(120))
    code = f'"""Sums."""\n\n\ndef long(total: int) -> int:\n    """All of it."""\n{body}'
    editor = await edit({"long.py": code})
    await editor.open("long.py")
    await editor.mission("file", uri=editor.uri("long.py"), officers=["quality"])

    def long_ones():
        return lines(it for it in editor.diagnostics("long.py") if it.code == "long-function")

    assert long_ones() == [4]
    await editor.replace("long.py", "\ndef", "\n\ndef")
    assert long_ones() == [5]
    editor.save("long.py")
    await asyncio.sleep(1)
    assert long_ones() == [5]
    await editor.replace("long.py", body, "    return total\n")
    editor.save("long.py")
    await until(lambda: not long_ones())
