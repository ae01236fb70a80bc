"""Discovery, the choice of models, and `sergeant llm-status`."""

import json
import subprocess
import sys

import pytest
from fake_models import HANG, FakeModel, Raw, error, unused_address

from sergeant_lsp.core.errors import Cancelled
from sergeant_lsp.semantic.routes import survey
from sergeant_lsp.semantic.routes.choices import choose
from sergeant_lsp.semantic.routes.names import identity, rank
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import ModelSettings, model_settings

KEY = "key-of-the-test-0123456789"
ELSEWHERE = "https://elsewhere.invalid"


@pytest.fixture
def running(models, llm):
    """Starts a server where discovery looks for it."""

    def start(kind, names, at=None, **options):
        server = models(kind, names, **options)
        llm(**{f"{(at or kind).replace('-', '_')}_url": server.url})
        return server

    return start


def found():
    return find_route(model_settings())


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("z-ai/glm-5.2", "GLM-5.2"),
        ("accounts/fireworks/models/glm-5p2", "GLM-5.2"),
        ("zai-org_GLM-5.2-Q4_K_M.gguf", "GLM-5.2"),
        ("glm5.1:latest", "GLM-5.1"),
        ("hf.co/unsloth/Qwen3-Coder-Next-GGUF:Q4_K_M", "Qwen3-Coder-Next"),
        ("qwen3_coder_next", "Qwen3-Coder-Next"),
        ("qwen3-coder:30b", "Qwen3-Coder"),
        ("qwen/qwen-3-coder-480b", "Qwen3-Coder"),
        ("moonshotai.kimi-k2.5", "Kimi K2.5"),
        ("kimi-k2-5", "Kimi K2.5"),
        ("moonshotai/Kimi-K2-Instruct-0905", "Kimi K2"),
        ("kimi-k2:1t-cloud", "Kimi K2"),
        ("kimi-k2-0905", "Kimi K2"),
        ("kimi-k2.6", None),
        ("glm-5.12", None),
        ("glm-5:2b", None),
        ("glm-52", None),
        ("qwen2.5-coder", None),
        ("qwen3:8b", None),
        ("kimi-k2-distill-qwen-1b", None),
    ],
)
def test_spellings(name, wanted):
    preferred = ModelSettings().preferred_models
    assert (*preferred, None)[rank(name, preferred)] == wanted


def test_one_model_has_one_identity():
    assert identity("ollama/Smol:latest") == identity("lmstudio/smol@q4_k_m")
    assert identity("qwen3:8b") != identity("qwen3:32b")


@pytest.mark.parametrize(("policy", "status"), [("disabled",) * 2, ("preferred", "unavailable")])
def test_httpx_is_not_imported_without_a_server(llm, policy, status):
    llm(policy=policy)
    code = (
        "import sys; from sergeant_lsp.operations.model_status import model_status;"
        "print(model_status().status, 'httpx' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout.split() == [status, "False"]


def test_disabled_asks_nobody(running, llm):
    server = running("ollama", ["glm-5.2"])
    llm(policy="disabled")
    assert (found().status, server.requests) == ("disabled", [])


def test_the_order_of_preference_spans_servers_and_is_a_setting(running, llm):
    running("ollama", ["llama3:8b", "qwen3-coder:30b"])
    running("lm-studio", ["moonshotai/kimi-k2.5"])
    route = found().route
    assert (route.provider, route.primary.name) == ("lm-studio", "moonshotai/kimi-k2.5")
    assert (route.challenger.name, route.parallel) == ("qwen3-coder:30b", 1)
    assert not route.primary.advises and not route.leaves_machine
    llm(preferred_models="Llama 3")
    route = found().route
    assert (route.primary.name, route.primary.advises) == ("llama3:8b", False)


def test_another_model_only_advises_until_it_is_chosen(running):
    running("ollama", ["smol:latest"])
    routing = found()
    assert routing.route.primary.advises and "only advises" in routing.detail
    choose(*routing.offers)
    assert not found().route.primary.advises and not found().offers


@pytest.mark.parametrize("pinned", ["smol", "SMOL:latest", "Qwen3 Coder"])
def test_a_pinned_model_is_found_in_any_spelling(running, llm, pinned):
    running("ollama", ["glm-5.2:latest", "qwen3-coder:30b", "smol:latest"])
    llm(model=pinned)
    primary = found().route.primary
    assert primary.name[:4] == pinned[:4].lower() and not primary.advises


def test_a_missing_pinned_model_is_not_replaced(running, llm):
    running("ollama", ["glm-5.2"])
    llm(model="absent")
    assert found().route is None and "absent" in found().detail and "glm-5.2" in found().detail


@pytest.mark.parametrize("kind", ["ollama", "lm-studio"])
def test_embedding_models_are_passed_over(running, kind):
    running(kind, [FakeModel("glm-5.2-vectors", embedding=True), "smol"])
    route = found().route
    assert (route.primary.name, route.challenger) == ("smol", None)


@pytest.mark.parametrize("kind", ["ollama", "lm-studio"])
def test_a_server_without_models(running, kind):
    running(kind, [])
    assert (found().status, found().offers) == ("unavailable", ())
    assert "No chat model" in found().detail


REMOTE = [FakeModel("glm-5.2", remote_host=ELSEWHERE), "kimi-k2.5:cloud", "qwen3-coder:480b-cloud"]


@pytest.mark.parametrize("configured", [False, True])
def test_remote_ollama_models_are_offered_and_not_used(running, llm, configured):
    server = running("ollama", [*REMOTE, "smol"])
    llm(council="always", base_url=server.url if configured else "")
    routing = found()
    assert [model.name for model in routing.route.models] == ["smol"]
    assert not routing.route.leaves_machine
    assert [offer.leaves_machine for offer in routing.offers] == [True, True, True, False]
    assert [request.model for request in server.requests if request.body] == ["smol"]
    choose(routing.offers[0])
    route = found().route
    assert (route.primary.name, route.challenger.name) == ("glm-5.2", "smol")
    assert route.leaves_machine


def test_only_its_exact_name_chooses_a_remote_model(running, llm):
    running("ollama", REMOTE)
    llm(model="kimi-k2.5")
    assert found().route is None
    llm(model="kimi-k2.5:cloud")
    assert found().route.leaves_machine and found().route.challenger is None


def test_a_model_chosen_as_local_is_dropped_when_it_turns_remote(running):
    server = running("ollama", ["smol"])
    choose(*found().offers)
    server.models[0].remote_host = ELSEWHERE
    assert found().route is None and found().offers[0].leaves_machine


def test_a_model_that_only_show_calls_remote_is_not_used(running):
    server = running("ollama", ["glm-5.2"])
    server.overrides["/api/show"] = Raw(200, {"remote_host": ELSEWHERE})
    assert found().route is None


def test_ollama_without_its_own_api_is_not_taken_for_local(models, llm):
    server = models("ollama", ["glm-5.2"])
    server.overrides["/api/tags"] = Raw(404)
    llm(base_url=server.url)
    assert found().route is None
    llm(model="glm-5.2")
    assert found().route.primary.window == 4096


@pytest.mark.parametrize(
    "settings", [{}, {"model": "ollama/glm-5.2"}, {"challenger_model": "ollama/glm-5.2"}]
)
def test_a_discovered_fcc_is_only_offered(running, llm, settings):
    running("fcc", ["ollama/glm-5.2", "nim/kimi-k2.5"])
    running("ollama", ["qwen3-coder"])
    llm(council="always", **settings)
    routing = found()
    assert not (routing.route and routing.route.leaves_machine)
    assert [(offer.provider, offer.leaves_machine) for offer in routing.offers] == [("fcc", True)]


@pytest.mark.parametrize("provider", ["auto", "ollama"])
def test_fcc_on_another_providers_port_is_not_used(running, llm, provider):
    running("fcc", ["nim/glm-5.2"], at="ollama")
    llm(provider=provider)
    assert found().route is None and "Free Claude Code" in found().detail


def test_an_unknown_server_on_a_usual_port_is_only_offered(running):
    running("plain", ["glm-5.2"], at="lm-studio")
    assert found().route is None
    choose(*found().offers)
    assert found().route.primary.name == "glm-5.2"


def test_a_chosen_fcc_leaves_the_machine_and_lists_each_model_once(running):
    running("fcc", ["lmstudio/glm-5.2", "ollama/glm-5.2:latest", "nim/kimi-k2", "nim/other"])
    choose(*found().offers)
    route = found().route
    assert (route.primary.name, route.challenger.name) == ("lmstudio/glm-5.2", "nim/kimi-k2")
    assert route.leaves_machine and route.primary.window_assumed
    assert route.primary.server.protocol == "responses"


def test_fcc_is_never_sent_a_name_that_it_would_replace(running, llm):
    running("fcc", ["ollama/smol:latest", "nim/default"])
    llm(provider="fcc")
    assert found().route.primary.name == "nim/default"
    llm(model="smol")
    assert found().route.primary.name == "ollama/smol:latest"
    llm(model="nope")
    assert found().route is None


def test_fccs_default_token_is_used_once_it_is_chosen(running):
    server = running("fcc", ["nim/glm-5.2"], key="freecc")
    offers = found().offers
    assert not any("authorization" in request.headers for request in server.requests)
    choose(*offers)
    assert found().status == "ready"


def test_discovery_never_sends_the_key(running, llm):
    servers = [running(kind, ["glm-5.2"]) for kind in ("fcc", "ollama", "lm-studio")]
    llm(api_key=KEY)
    assert any("key is not sent" in note for note in found().notes)
    assert all(server.requests and KEY not in str(server.requests) for server in servers)


def test_a_named_provider_gets_its_key_and_is_the_only_one_asked(running, llm):
    other = running("ollama", ["glm-5.2"])
    running("lm-studio", ["smol"], key=KEY)
    llm(provider="lm-studio", api_key=KEY)
    assert found().route.primary.name == "smol" and not other.requests


def test_windows(running, llm):
    server = running("ollama", [FakeModel("glm-5.2", 8192), "kimi-k2"])
    assert [model.window for model in found().route.models] == [8192, 24_576]
    loaded = {"models": [{"name": "kimi-k2", "context_length": 65_536}]}
    server.overrides["/api/ps"] = Raw(200, loaded)
    assert found().route.challenger.window == 65_536
    llm(context_tokens=16_000)
    assert [model.window for model in found().route.models] == [8192, 16_000]


def test_lm_studio_gives_the_loaded_window_and_loaded_models_come_first(running):
    running("lm-studio", [FakeModel("a", loaded=False), FakeModel("b", 9000)])
    routing = found()
    windows = [(model.name, model.window, model.window_assumed) for model in routing.route.models]
    assert windows == [("b", 9000, False), ("a", 4096, True)]
    assert any("LM Link" in note for note in routing.notes)


def test_an_older_lm_studio(running):
    server = running("lm-studio", ["vectors", "a"])
    server.overrides["/api/v1/models"] = Raw(200, {"error": "Unexpected endpoint"})
    older = [{"id": "vectors", "type": "embeddings"}, {"id": "a", "loaded_context_length": 9000}]
    server.overrides["/api/v0/models"] = Raw(200, {"data": older})
    assert [(model.name, model.window) for model in found().route.models] == [("a", 9000)]


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/chat/completions"])
@pytest.mark.parametrize("kind", ["ollama", "llama-server", "lm-studio", "fcc"])
def test_a_base_url_is_recognised_for_what_it_is(models, llm, kind, ending):
    server = models(kind, [FakeModel("a/glm-5.2", 5000)])
    llm(base_url=server.root + ending)
    primary = found().route.primary
    assert (primary.server.kind, primary.server.base_url) == (kind, server.url)
    assert (primary.window == 5000, primary.leaves_machine) == (kind != "fcc", kind == "fcc")


@pytest.mark.parametrize(
    "listing",
    [Raw(404), Raw(500), Raw(200, "<html>"), Raw(200, {"data": [3, {"id": 4}, None]}),
     error(403, "No."), error(401, "Missing scopes: api.model.read"), HANG],
)  # fmt: skip
def test_a_pinned_model_needs_no_list(models, llm, listing):
    server = models()
    server.overrides["/v1/models"] = listing
    llm(base_url=server.url, model="m", timeout_seconds=1)
    assert found().route.primary.name == "m"


def test_a_configured_endpoint_that_is_down_has_no_fallback(running, llm):
    other = running("ollama", ["glm-5.2"])
    llm(base_url=unused_address(), model="glm-5.2")
    assert "cannot be reached" in found().detail and not other.requests


@pytest.mark.parametrize(
    ("kind", "names", "settings"),
    [
        ("ollama", [FakeModel("a", digest="1"), FakeModel("copy", digest="1")], {}),
        ("ollama", ["a:latest", "b"], {"challenger_model": "a"}),
        ("ollama", ["a", "b"], {"challenger_model": "absent"}),
        ("llama-server", ["a"], {"challenger_model": "b"}),
        ("plain", ["a", "text-embedding-3-small", "whisper-1"], {}),
        ("fcc", ["nim/costly", "nim/a"], {}),
    ],
)
def test_no_challenger_is_said_plainly(models, llm, kind, names, settings):
    llm(base_url=models(kind, names).url, model="a", **settings)
    routing = found()
    assert routing.route.challenger is None and "no challenger" in " ".join(routing.notes)


def test_officers_have_their_own_models(running, llm):
    running("ollama", ["glm-5.2", "b"])
    llm(officer_models="security=b,docs=absent", council="single")
    routing = found()
    assert {name: model.name for name, model in routing.route.officers.items()} == {"security": "b"}
    assert routing.route.challenger is None and "absent" in routing.notes[0]


def test_a_server_that_hangs_does_not_hide_the_others(running, monkeypatch):
    monkeypatch.setattr(survey, "MAX_DISCOVERY_SECONDS", 2)
    running("lm-studio", ["a"]).overrides["/v1/models"] = HANG
    running("ollama", ["glm-5.2"])
    routing = found()
    assert routing.route.provider == "ollama" and "timed out" in routing.notes[0]


def test_discovery_can_be_cancelled(running):
    running("ollama", ["a"]).overrides["/v1/models"] = HANG

    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        find_route(model_settings(), cancel)


def test_status_names_the_route_and_never_the_key(sergeant, models):
    server = models("fcc", ["nim/glm-5.2", "nim/kimi-k2"], key=KEY)
    text = sergeant("llm-status", "--require", env=server.env(api_key=KEY))
    data = sergeant("llm-status", "--format", "json", env=server.env(api_key=KEY))
    assert text.returncode == 0 and "leaves this machine" in text.stdout
    expected = {"status": "ready", "leavesMachine": True, "challenger": "nim/kimi-k2"}
    assert json.loads(data.stdout).items() >= expected.items()
    assert KEY not in text.stdout + data.stdout and not server.asked


def test_status_with_a_wrong_key(sergeant, models):
    ran = sergeant("llm-status", "--require", env=models(key="other").env(api_key=KEY))
    assert ran.returncode == 2 and "rejected the key" in ran.stdout
    assert KEY not in ran.stdout + ran.stderr


@pytest.mark.parametrize("policy", ["preferred", "disabled"])
def test_status_without_a_model_fails_only_on_request(sergeant, llm, policy):
    llm(policy=policy)
    assert sergeant("llm-status").returncode == 0
    assert sergeant("llm-status", "--require").returncode == 2


def test_a_projects_files_choose_nothing(sergeant, project, models, llm):
    server = models()
    table = f'[llm]\nbase-url = "{server.url}"\n'
    variables = f"SERGEANT_LLM_BASE_URL={server.url}\n"
    project({"sergeant.toml": table, "config.toml": table, ".env": variables})
    assert "unavailable" in sergeant("llm-status").stdout and not server.requests
