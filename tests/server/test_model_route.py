"""The route in the status, and the offers that follow from it."""

import asyncio
import json

import pytest
from editor import until
from semantic.fake_models import HANG, FakeModel, unused_address
from shop import PING, SHELL, TOP

PREFERRED = "qwen3-coder:30b"


def choices(home):
    file = home / "config" / "choices.json"
    return json.loads(file.read_text()) if file.exists() else {}


def titles(question):
    return [action.title for action in question.actions]


async def a_while():
    """For what must not happen."""
    await asyncio.sleep(1)


@pytest.mark.parametrize("state", ["disabled", "unavailable", "ready"])
async def test_the_server_itself_never_loads_http_or_the_model_pass(edit, model, probe, state):
    if state == "ready":
        model("ollama", [PREFERRED])
    editor = await edit({"ping.py": PING}, llm={"enabled": state != "disabled"})
    await editor.open("ping.py")
    await editor.route(status=state)
    editor.save("ping.py")
    await a_while()
    loaded = probe.imported()
    assert "sergeant_lsp.semantic.routes.settings" in loaded
    heavy = ("httpx", "semantic.asking", "semantic.packet", "semantic.routes.survey")
    assert not [name for name in loaded if any(part in name for part in heavy)]
    assert len(probe.started()) == (state == "ready")


async def test_a_slow_server_delays_no_finding(edit, model):
    server = model(timeout_seconds=600)
    server.overrides["/v1/models"] = HANG
    editor = await edit({"ping.py": PING})
    await until(lambda: server.requests)
    assert [it.code for it in await editor.open("ping.py")] == [SHELL]
    await editor.settles_on("BLOCK")
    assert editor.statuses[-1].route is None


async def test_the_editors_settings_come_first_and_are_followed(edit, model, monkeypatch):
    monkeypatch.setenv("SERGEANT_LLM_API_KEY", "not-for-any-status")
    server = model(models=["a", "b"])
    editor = await edit({}, llm={"policy": "disabled"})
    await editor.route(status="disabled")
    assert server.requests == []

    editor.configure(model="b")
    route = await editor.route(status="ready", model="b")
    assert (route.provider, route.baseUrl, route.leavesMachine) == ("configured", server.url, False)
    assert "not-for-any-status" not in str(editor.statuses)
    asked = len(server.requests)
    await a_while()
    assert len(server.requests) == asked

    editor.configure(policy="sometimes")
    assert "should be preferred" in (await editor.route(status="unavailable")).detail
    await until(lambda: any("sergeant.llm.policy" in it for it in editor.messages))
    editor.configure()
    await editor.route(status="ready", model="a")


async def test_the_users_config_file_is_followed(edit, model, sergeant_home):
    model("ollama", [PREFERRED])
    editor = await edit({"a.py": ""})
    await editor.route(status="ready")
    (sergeant_home / "config").mkdir(exist_ok=True)
    (sergeant_home / "config" / "config.toml").write_text("[llm]\nenabled = false\n")
    await editor.route(status="disabled")


async def test_a_mission_tells_of_a_server_that_has_stopped(edit, model):
    server = model("ollama", [PREFERRED])
    editor = await edit({"ping.py": PING})
    await editor.route(status="ready")
    server.__exit__()
    await editor.mission("repository")
    await editor.route(status="unavailable")


@pytest.mark.parametrize(("answers", "wanted"), [(["Yes"], True), (["No"], False), ([], False)])
async def test_background_review_is_offered_once(edit, model, sergeant_home, answers, wanted):
    model("ollama", [PREFERRED])
    editor = await edit({}, answers=answers)
    await editor.route(background=wanted)
    [question] = editor.questions
    assert PREFERRED in question.message
    assert "stays on this machine" in question.message
    assert choices(sergeant_home) == {"background": wanted}

    later = await edit({}, answers=["Yes"])
    await later.route(status="ready", background=wanted)
    await a_while()
    assert later.questions == []


async def test_a_setting_spares_the_question(edit, model):
    model(background=False)
    editor = await edit({}, answers=["Yes"])
    await editor.route(status="ready")
    await a_while()
    assert editor.questions == []


async def test_an_editor_that_cannot_ask_is_unharmed_and_chooses_nothing(
    edit, model, sergeant_home
):
    fcc, ollama = model("fcc", ["z-ai/glm-5.2"]), model("ollama", [PREFERRED])
    editor = await edit({"ping.py": PING})
    await editor.route(status="ready", model=PREFERRED)
    await editor.open("ping.py")
    editor.save("ping.py")
    await a_while()
    assert await editor.replace("ping.py", "+ host", "") == []
    assert (fcc.asked, ollama.asked, editor.messages) == ([], [], [])
    assert not list(sergeant_home.glob("config/*.json"))


@pytest.mark.parametrize(
    ("kind", "listed"),
    [("fcc", "z-ai/glm-5.2"), ("ollama", FakeModel("glm-5.2", remote_host="https://ollama.com"))],
)
async def test_a_route_that_leaves_the_machine_says_so_and_waits_to_be_chosen(
    edit, model, kind, listed
):
    server = model(kind, [listed])
    declining = await edit({"ping.py": PING}, answers=["No"])
    [question] = await until(lambda: declining.questions)
    assert "your code would leave this machine" in question.message
    assert "code leaves this machine" in titles(question)[0]
    await declining.mission("repository")
    assert server.asked == []

    editor = await edit({}, answers=["Use", "No"])
    await editor.route(status="unavailable")
    await a_while()
    assert editor.questions == []
    [again] = [it for it in await editor.actions("ping.py", TOP) if "model" in it.title]
    await editor.command("model.choose", *again.command.arguments)
    await editor.route(status="ready", leavesMachine=True, background=False)
    assert "would leave this machine" in editor.questions[1].message
    await editor.mission("repository")
    assert server.asked

    editor.answers = ["Forget"]
    await editor.command("model.choose")
    await editor.route(status="unavailable")


async def test_choosing_a_model_that_only_advises(edit, model):
    model("ollama", ["tiny:1b"])
    editor = await edit({}, answers=["Use", "No"])
    await editor.route(model="tiny:1b", advises=False, background=False)
    assert "only advises" in editor.questions[0].message
    assert titles(editor.questions[0]) == ["Use tiny:1b (code stays on this machine)", "No"]
    assert len(editor.questions) == 2


async def test_there_may_be_nothing_to_choose(edit, model):
    editor = await edit({"a.py": ""}, answers=[], llm={"baseUrl": unused_address()})
    await editor.route(status="unavailable")
    assert not [it for it in await editor.actions("a.py", TOP) if "model" in it.title]
    await editor.command("model.choose")
    await until(lambda: any("nothing to choose" in it for it in editor.messages))


async def test_a_search_ends_with_the_server(edit, model):
    server = model(timeout_seconds=600)
    server.overrides["/v1/models"] = HANG
    editor = await edit({})
    await until(lambda: server.requests)
    await editor.client.shutdown_async(None)
    await until(server.client_left.is_set)


async def test_an_answer_that_a_setting_outweighs_is_not_silently_lost(edit, model):
    model(background=True)
    editor = await edit({}, answers=["No"])
    await editor.command("model.choose")
    await until(lambda: any("outweighs" in it for it in editor.messages))
