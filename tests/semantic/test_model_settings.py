"""The user's settings for the model: their layers, their errors and where the key may go."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.semantic.routes.addresses import base_address, is_loopback
from sergeant_lsp.semantic.routes.choices import choices_file, choose, choose_background
from sergeant_lsp.semantic.routes.models import Offer
from sergeant_lsp.semantic.routes.settings import model_settings

KEY = "key-of-the-test-0123456789"
A, B = "https://a.invalid/v1", "https://b.invalid/v1"


@pytest.fixture
def config(sergeant_home):
    def write(text):
        path = sergeant_home / "config" / "config.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else f"[llm]\n{text}\n".encode())
        return path

    return write


@pytest.fixture
def layered(llm, config):
    def settings(editor, environment, file):
        llm(**environment)
        config("\n".join(f'{name} = "{value}"' for name, value in file.items()))
        return model_settings({"llm": editor})

    return settings


def test_defaults(llm):
    settings = model_settings()
    assert (settings.policy, settings.provider, settings.council) == (
        "preferred",
        "auto",
        "adaptive",
    )
    assert (settings.timeout_seconds, settings.max_output_tokens) == (90, 5000)
    assert (settings.max_input_chars, settings.max_file_chars) == (120_000, 18_000)
    assert (settings.drafts, settings.background, settings.key) == (False, None, None)


def test_the_editor_outranks_the_environment_which_outranks_the_file(layered):
    settings = layered(
        {"model": "editor", "challengerModel": "", "council": None, "provider": "auto"},
        {"model": "variable", "challenger_model": "variable", "provider": "ollama"},
        {"model": "file", "challenger-model": "file", "council": "single"},
    )
    assert (settings.model, settings.challenger_model) == ("editor", "variable")
    assert (settings.council, settings.provider) == ("single", "ollama")


def test_every_kind_of_value_is_read_from_a_variable(llm):
    llm(policy=" Required\r\n", protocol="chat-completions", timeout_seconds="0.5", drafts="1")
    llm(preferred_models="Kimi K2, b,", officer_models="security=a:7b, bugs = b", budget_tokens=9)
    settings = model_settings()
    assert (settings.policy, settings.protocol) == ("required", "chat_completions")
    assert (settings.timeout_seconds, settings.drafts, settings.budget_tokens) == (0.5, True, 9)
    assert settings.preferred_models == ("Kimi K2", "b")
    assert settings.officer_models == {"security": "a:7b", "bugs": "b"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_it_is_saved(llm, config, encoding):
    text = '[llm]\r\n# é\r\npreferred-models = ["x"]\r\n[llm.officer-models]\r\ndocs = "y"'
    config(text.encode(encoding))
    settings = model_settings()
    assert (settings.preferred_models, settings.officer_models) == (("x",), {"docs": "y"})


def test_enabled_false_disables(llm):
    llm(enabled="false", policy="preferred")
    assert model_settings().policy == "disabled"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"enabled": "false", "policy": "required"}, "ENABLED=false contradicts .*POLICY=required"),
        ({"enabled": "true", "policy": "disabled"}, "contradicts"),
        ({"provider": "fcc", "protocol": "chat_completions"}, "contradicts"),
        ({"provider": "configured"}, "needs a base URL"),
        ({"policy": KEY}, "POLICY: should be preferred, required or disabled"),
        ({"polcy": "disabled"}, "did you mean policy"),
        ({"timeout_seconds": "0"}, "above 0"),
        ({"timeout_seconds": "nan"}, "above 0"),
        ({"max_input_chars": "120,000"}, "whole number"),
        ({"max_output_tokens": "-1"}, "whole number"),
        ({"officer_models": "cook=a"}, "officers, which are"),
        ({"base_url": "localhost:8080"}, "should be an http"),
        ({"base_url": f"https://me:{KEY}@a.invalid"}, "no password"),
        ({"base_url": f"https://a.invalid/v1?key={KEY}"}, "no password"),
        ({"base_url": f"https://a.invalid:{KEY}"}, "should be an http"),
        ({"base_url": f"https://a.invalid/{KEY}", "api_key": KEY}, "holds the key"),
        ({"ollama_url": "http://127.0.0.1.a.invalid:1"}, "on this machine"),
        ({"api_key": f"{KEY}\nmore"}, "API_KEY: should be"),
        ({"api_key": f"{KEY}é"}, "API_KEY: should be"),
    ],
)
def test_a_bad_setting_is_one_line_without_the_key(llm, variables, words):
    llm(**variables)
    with pytest.raises(SergeantError, match=words) as raised:
        model_settings()
    assert KEY not in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [f"[llm]\napi-key = {KEY}", f'api-key = "{KEY}"', "llm = 3", '[llm]\nmodel = ["a"]',
     "[llm]\nmax-file-chars = true", "[llm]\nmax-file-chars = 1\nmax_file_chars = 2"],
)  # fmt: skip
def test_a_bad_file_is_named_and_not_quoted(llm, config, text):
    path = config(text.encode())
    with pytest.raises(SergeantError) as raised:
        model_settings()
    assert str(raised.value).startswith(str(path)) and KEY not in str(raised.value)


def test_layers_can_contradict_each_other(layered):
    with pytest.raises(SergeantError, match=r"editor's sergeant\.llm\.enabled=false contradicts"):
        layered({"enabled": False}, {"policy": "required"}, {})


@pytest.mark.parametrize(
    ("editor", "environment", "file", "receivers"),
    [
        ({}, {"base_url": A, "api_key": KEY}, {}, [A]),
        ({}, {"api_key": KEY}, {"base_url": A}, [A]),
        ({"apiKey": KEY}, {"base_url": A}, {"base_url": B}, [A]),
        ({"baseUrl": f"{A}/"}, {"base_url": A, "api_key": KEY}, {}, [A]),
        ({"baseUrl": B}, {"base_url": A, "api_key": KEY}, {}, []),
        ({"baseUrl": B}, {"api_key": KEY}, {}, []),
        ({"baseUrl": A.replace("https", "http")}, {"base_url": A, "api_key": KEY}, {}, []),
        ({}, {"base_url": B}, {"base_url": A, "api_key": KEY}, []),
        ({"provider": "ollama"}, {"base_url": A, "api_key": KEY}, {}, []),
        ({}, {"api_key": KEY}, {}, []),
    ],
)
def test_the_key_goes_only_where_it_was_meant_to(layered, editor, environment, file, receivers):
    settings = layered(editor, environment, file)
    assert [url for url in settings.addresses.values() if settings.key_for(url)] == receivers


def test_a_provider_in_a_stronger_layer_drops_a_weaker_layers_endpoint(layered):
    settings = layered({"provider": "ollama"}, {"base_url": A, "model": "theirs"}, {})
    assert (settings.base_url, settings.model) == (None, None)


def test_layers_that_agree_on_the_endpoint_add_up(layered):
    settings = layered({"provider": "configured"}, {"base_url": A}, {"base_url": A, "model": "m"})
    assert (settings.base_url, settings.model) == (A, "m")


def test_the_key_cannot_be_printed_or_encoded(llm):
    llm(base_url=A, api_key=f"{KEY}\n")
    settings = model_settings()
    assert settings.key.value == KEY and KEY not in f"{settings} {settings.key!r}"
    assert pickle.loads(pickle.dumps(settings)) == settings
    with pytest.raises(TypeError):
        msgspec.json.encode(settings)


def test_one_address_has_one_spelling():
    assert base_address("HTTPS://A.invalid:443/v1/chat/completions/") == A
    assert base_address("http://[::1]:80/v1") == "http://[::1]/v1"


@pytest.mark.parametrize(
    ("host", "loopback"),
    [("localhost", True), ("LOCALHOST.", True), ("127.9.9.9", True), ("127.1", True),
     ("[::1]", True), ("[::ffff:127.0.0.1]", True), ("0.0.0.0", True),
     ("localhost.a.invalid", False), ("192.0.2.1", False), ("127.0.0.1.a.invalid", False)],
)  # fmt: skip
def test_loopback(host, loopback):
    assert is_loopback(f"http://{host}:1/v1") is loopback


def test_choices_are_remembered_privately_beside_the_users_file(llm, config):
    path = config("# Mine.")
    offer = Offer("ollama", model_settings().ollama_url, 'odd "name"', False)
    with ThreadPoolExecutor() as pool:
        for stored in (pool.submit(choose, offer), pool.submit(choose_background, False)):
            stored.result()
    settings = model_settings()
    assert (settings.provider, settings.model, settings.background) == (
        "ollama",
        offer.model,
        False,
    )
    assert path.read_text() == "[llm]\n# Mine.\n"
    assert os.name == "nt" or choices_file().stat().st_mode & 0o077 == 0
    choose(None)
    assert (model_settings().provider, model_settings().background) == ("auto", False)


def test_settings_outrank_choices(llm):
    choose(Offer("fcc", model_settings().fcc_url, None, True))
    choose_background(True)
    llm(provider="ollama", background="no")
    assert (model_settings().provider, model_settings().background) == ("ollama", False)


def test_a_choice_lapses_with_its_endpoint(llm):
    choose(Offer("configured", A, "m", True))
    assert (model_settings().base_url, model_settings().model) == (None, None)
    assert model_settings({"llm": {"baseUrl": B}}).model is None
    assert model_settings({"llm": {"baseUrl": A}}).model == "m"


def test_a_choice_does_not_attract_a_stray_key(llm):
    llm(api_key=KEY)
    choose(Offer("fcc", model_settings().fcc_url, None, True))
    settings = model_settings()
    assert settings.provider == "fcc" and not settings.key_for(settings.fcc_url)


def test_damaged_choices_are_reported_and_kept(llm):
    choose_background(True)
    choices_file().write_text("{")
    for action in (model_settings, lambda: choose_background(False)):
        with pytest.raises(SergeantError, match="delete it"):
            action()
    assert choices_file().read_text() == "{"
