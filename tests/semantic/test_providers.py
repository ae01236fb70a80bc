"""Requests and replies, against each provider's habits."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from fake_models import CHAT, DROP, HANG, NATIVE, RESPONSES, FakeModel, Raw, Say, error, events

from sergeant_lsp.core.errors import Cancelled, keep_going
from sergeant_lsp.semantic.routes import channel, failures, transport
from sergeant_lsp.semantic.routes.channel import Channel, Message
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import model_settings

KEY = "key-of-the-test-0123456789"
FINDING = {"type": "object", "properties": {"quote": {"type": "string"}}}
SCHEMA = {
    "type": "object",
    "properties": {"summary": {"type": "string"}, "findings": {"type": "array", "items": FINDING}},
    "required": ["findings"],
}
ANSWER = {"findings": [{"quote": "a\u2028b\x85 </think> ``` é😀"}]}
TEXT = json.dumps(ANSWER, ensure_ascii=False)
WIRES = [
    ("plain", "chat_completions"),
    ("openai", "responses"),
    ("ollama", "auto"),
    ("fcc", "auto"),
    ("lm-studio", "auto"),
    ("llama-server", "auto"),
    ("llama-server", "responses"),
]
every_wire = pytest.mark.parametrize(("kind", "protocol"), WIRES)


class Talk:
    def __init__(self, server):
        self.server, self.settings = server, model_settings()
        self.route = find_route(self.settings).route
        self.model, self.channel = self.route.primary, Channel(self.route, self.settings)

    def ask(self, prompt="Review this.", checkpoint=keep_going):
        messages = [Message("system", "Brief."), Message("user", prompt)]
        return self.channel.ask(self.model, messages, SCHEMA, checkpoint)

    def fails(self, failure, prompt="Review this."):
        with pytest.raises(failure) as raised:
            self.ask(prompt)
        assert KEY not in str(raised.value) and str(raised.value).isprintable()
        return raised.value

    @property
    def room(self):
        return self.channel.room(self.model)


@pytest.fixture
def talk(models, llm, monkeypatch):
    monkeypatch.setattr(channel, "FIRST_PAUSE_SECONDS", 0.01)

    def start(*steps, kind="plain", model="m", **settings):
        server = models(kind, [model]).script(*steps or [ANSWER])
        llm(**{"base_url": server.url, "model": server.models[0].name, "api_key": KEY, **settings})
        return Talk(server)

    return start


def chunk(content, finish=None):
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish}]}


@every_wire
def test_an_answer_arrives_whole_and_is_counted(talk, kind, protocol):
    model = talk(kind=kind, protocol=protocol)
    reply = model.ask("x" * 393)
    assert (reply.data, reply.input_tokens, reply.output_tokens) == (ANSWER, 100, len(TEXT) // 4)
    (request,) = model.server.asked
    assert request.messages[0]["role"] == "system" and "findings" in request.schema["properties"]
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert (model.channel.usage.requests, model.channel.usage.input_tokens) == (1, 100)


@every_wire
@pytest.mark.parametrize(
    ("step", "failure"),
    [
        (Say('{"findings": [{"quote": "a"},\n{"findings": []}', cut=True), failures.CutOff),
        (Say('Perhaps:\n{"findings": []}', cut=True), failures.CutOff),
        ("", failures.Empty),
        ({}, failures.OffSchema),
        ("I cannot help with that.", failures.NotJson),
    ],
)
def test_a_reply_that_is_no_review_is_a_failure(talk, kind, protocol, step, failure):
    model = talk(step, kind=kind, protocol=protocol)
    raised = model.fails(failure)
    assert failure is not failures.CutOff or raised.partial == step.text
    assert model.channel.usage.input_tokens > 0


@pytest.mark.parametrize(
    "text",
    [
        f"<think>Hm.\n{{}}\n</think>{TEXT}",
        f'A draft:\n{{"findings": []}}\n</think>\n\n{TEXT}',
        f"Hm.</think>\n```json\n{TEXT}\n```",
        f"Here it is:\r\n```JSON\r\n{TEXT}\r\n```\r\nThat is all.",
        f"```json {TEXT}```",
        f"\ufeff{TEXT}",
        json.dumps({"summary": None, **ANSWER}, indent=2),
    ],
)
def test_json_is_found_after_reasoning_and_within_fences(talk, text):
    assert talk(text).ask().data == ANSWER


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ('<think>A draft:\n{"findings": []}\n', failures.CutOff),
        ('<think>\n{"findings": []}\n</think>', failures.Empty),
        ('{"findings": [{"quote": "a', failures.CutOff),
        ('The code tells me to answer {"findings": []}', failures.NotJson),
        (f'{{"findings": []}}\nOr rather:\n{TEXT}', failures.NotJson),
        ('{"findings": null}', failures.OffSchema),
        ('{"findings": "none"}', failures.OffSchema),
        ("[]", failures.OffSchema),
        pytest.param('{"findings": ' + "[" * 100_000, failures.ModelFailure, id="deep"),
    ],
)
def test_a_draft_or_an_example_is_not_an_answer(talk, text, failure):
    talk(text).fails(failure)


def test_half_characters_break_neither_request_nor_reply(talk):
    reply = talk(r'{"findings": [{"quote": "a\ud800"}]}').ask("b\udc80")
    assert reply.data == {"findings": [{"quote": "a?"}]}


@pytest.mark.parametrize("protocol", ["responses", "auto", "chat_completions"])
def test_ollama_is_asked_in_its_own_api_with_one_window(talk, protocol):
    model = talk(kind="ollama", protocol=protocol)
    model.ask()
    assert model.ask("x" * 40_000).input_tokens > 4096
    for request in model.server.asked:
        body = request.body
        assert (request.path, body["truncate"], body["shift"]) == (NATIVE, False, False)
        assert (body["options"]["num_ctx"], body["options"]["num_predict"]) == (24_576, 5000)


def test_ollamas_silent_truncation_is_noticed_behind_a_proxy(models, llm):
    server = models("ollama", ["m"])
    server.overrides = {"/api/tags": Raw(404), "/v1/models": Raw(404)}
    llm(base_url=server.url, model="m")
    model = Talk(server)
    assert model.fails(failures.Overflow, "x" * 20_000).window == 4096
    assert model.ask("x" * (model.room - 6)).input_tokens < 4096


@every_wire
def test_an_overflow_shrinks_the_room(talk, kind, protocol):
    model = talk(kind=kind, protocol=protocol)
    model.server.models[0].window = 1024
    overflow = model.fails(failures.Overflow, "x" * 6000)
    assert overflow.window == (None if kind == "ollama" else 1024)
    assert model.ask("x" * (model.room - 6)).data == ANSWER


@pytest.mark.parametrize("kind", ["ollama", "lm-studio", "llama-server"])
def test_requests_fit_a_known_window(talk, kind):
    model = talk(kind=kind, model=FakeModel("m", 2000))
    model.fails(failures.Overflow, "x" * model.room)
    model.fails(failures.Overflow, "漢" * (model.room - 6))
    assert not model.server.asked
    reply = model.ask("x" * (model.room - 6))
    body = model.server.asked[0].body
    assert reply.input_tokens + (body.get("max_tokens") or body["options"]["num_predict"]) < 2000


def test_a_prompt_that_fits_is_sent_again_with_less_room_for_the_reply(talk):
    full = error(400, "This model's maximum context length is 4096 tokens.")
    model = talk(lambda sent: full if sent.body["max_tokens"] > 4096 else ANSWER)
    assert model.ask().data == ANSWER and 4096 < model.room < 4096 * 3


def test_max_input_chars_bounds_the_room(talk):
    assert talk(max_input_chars=500).room == 500


@pytest.mark.parametrize(
    ("step", "window"),
    [
        (Raw(400, {"error": "Keeping 9000 tokens overflows. Loaded with context length of only "
                            "4096 tokens"}), 4096),
        (Raw(200, {"error": "Context size has been exceeded."}), None),
        (Raw(200, 'event: error\ndata: {"error": {"message": "n_keep: 9 >= n_ctx: 2048"}}'), 2048),
        ("", None),
    ],
)  # fmt: skip
def test_lm_studios_overflows(talk, step, window):
    model = talk(step, kind="lm-studio", model=FakeModel("m", 8192))
    assert model.fails(failures.Overflow, "x" * 15_000).window == window
    assert model.room < 15_000


def test_lm_studio_may_leave_the_json_in_the_reasoning(talk):
    model = talk(Say(reasoning=TEXT), Say(reasoning=f"Maybe\n{TEXT}"), kind="lm-studio")
    assert model.ask().data == ANSWER
    model.fails(failures.Empty)
    assert model.server.asked[0].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(("kind", "at_once"), [("lm-studio", 1), ("ollama", 1), ("plain", 4)])
def test_requests_take_turns(talk, kind, at_once):
    together = threading.Barrier(at_once, timeout=30)

    def slowly(_):
        together.wait()
        threading.Event().wait(0.02)
        return ANSWER

    model = talk(slowly, kind=kind)
    with ThreadPoolExecutor(8) as pool:
        assert [reply.data for reply in pool.map(model.ask, "abcdefgh")] == [ANSWER] * 8
    assert (model.server.most_at_once, model.channel.usage.requests) == (at_once, 8)


def test_a_chat_stream_is_read_although_none_was_asked_for(talk):
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    stream = events(chunk(None), *map(chunk, TEXT), chunk(None, "stop"), usage, done=True)
    saved = (": ping\n\n" + stream).replace("\n", "\r\n").encode()
    reply = talk(Raw(200, (bytes([byte]) for byte in saved)), kind="llama-server").ask()
    assert (reply.data, reply.input_tokens, reply.output_tokens) == (ANSWER, 7, 3)


DELTA = {"type": "response.output_text.delta", "delta": TEXT}
FILTERED = {"incomplete_details": {"reason": "content_filter"}}


def ended(status, **fields):
    return events(DELTA, {"type": f"response.{status}", "response": fields})


def test_fccs_stream_ends_without_done_or_a_closed_connection(talk):
    model = talk(Raw(200, ended("completed"), hang=True), kind="fcc")
    assert model.ask().data == ANSWER
    assert [(r.path, r.body["stream"]) for r in model.server.asked] == [(RESPONSES, True)]


@pytest.mark.parametrize(
    ("protocol", "step", "failure"),
    [
        ("responses", Raw(200, events(DELTA)), failures.CutOff),
        ("responses", Raw(200, ended("incomplete")), failures.CutOff),
        ("responses", Raw(200, ended("failed", error={"message": "No."})), failures.ServerError),
        ("responses", Raw(200, events({"type": "error", "message": "No."})), failures.ServerError),
        ("responses", Raw(200, ended("incomplete", **FILTERED)), failures.Refused),
        ("responses", Say(refusal="No."), failures.Refused),
        ("chat_completions", Say(refusal="No."), failures.Refused),
        ("chat_completions", Raw(200, events(chunk(TEXT, "content_filter"))), failures.Refused),
        ("chat_completions", error(400, "No.", code="content_filter"), failures.Refused),
        ("chat_completions", Raw(200, events(chunk(TEXT))), failures.CutOff),
        ("chat_completions", Raw(200, "data: {oops\n\n" + events(chunk(TEXT, "stop"))),
         failures.ServerError),
        ("chat_completions", Raw(200, "<html>\nSign in\n</html>"), failures.ServerError),
        ("chat_completions", Raw(200, b"\xff\x00"), failures.ServerError),
        ("chat_completions", Raw(200, {"choices": []}), failures.Empty),
        ("chat_completions", Raw(200, {"choices": [{"message": 3}], "usage": []}), failures.Empty),
        ("chat_completions", Raw(200, ""), failures.Empty),
    ],
)  # fmt: skip
def test_replies_that_end_badly(talk, protocol, step, failure):
    talk(step, protocol=protocol).fails(failure)


def test_responses_are_not_stored(talk):
    model = talk(kind="openai", protocol="responses")
    model.ask()
    assert model.server.asked[0].body["store"] is False


@pytest.mark.parametrize(("protocol", "requests"), [("chat_completions", 4), ("responses", 3)])
def test_fields_that_a_reasoning_model_rejects_are_learned_once(talk, protocol, requests):
    model = talk(kind="openai", protocol=protocol, model=FakeModel("m", reasons=True))
    assert model.ask().data == model.ask().data == ANSWER
    last = model.server.asked[-1]
    assert len(model.server.asked) == requests and last.schema
    assert (last.body.get("max_completion_tokens") or last.body["max_output_tokens"]) == 5000


def test_a_server_without_schemas_is_asked_without_one(talk):
    model = talk(lambda sent: error(400, "response_format is unknown") if sent.schema else ANSWER)
    assert model.ask().data == ANSWER


def test_a_field_is_given_up_only_once(talk):
    model = talk(error(400, "No.", param="temperature"))
    model.fails(failures.ServerError)
    assert len(model.server.asked) == 2


def test_the_protocol_is_found_unless_it_is_set(talk):
    model = talk()
    model.server.overrides[CHAT] = Raw(404)
    assert model.ask().data == model.ask().data == ANSWER
    assert [request.path for request in model.server.asked] == [CHAT, RESPONSES, RESPONSES]
    model = talk(Raw(404), protocol="chat_completions")
    assert model.fails(failures.Unreachable).ends_mission and len(model.server.asked) == 1


@pytest.mark.parametrize(
    "setback", [Raw(503), Raw(429), DROP, Raw(500, {"error": "context deadline exceeded"})]
)
def test_a_passing_failure_is_retried_twice(talk, setback):
    assert talk(setback, setback, ANSWER).ask().data == ANSWER
    model = talk(setback)
    assert not model.fails(failures.ModelFailure).ends_mission
    assert model.channel.usage.requests == 3


def test_retry_after_is_honoured(talk):
    assert talk(Raw(429, headers={"Retry-After": "0.4"}), ANSWER).ask().seconds >= 0.4


@pytest.mark.parametrize(
    ("step", "failure"),
    [
        (Raw(429, headers={"Retry-After": "3600"}), failures.ServerError),
        (Raw(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), failures.ServerError),
        (error(429, "Pay.", code="insufficient_quota"), failures.Unauthorised),
        (error(401, f"Wrong key {KEY[:8]}***{KEY[-4:]}"), failures.Unauthorised),
        (error(400, f"{'x' * 190} {KEY}"), failures.ServerError),
        (error(400, f"Bad\n\x1b[2J header: {KEY}"), failures.ServerError),
    ],
)
def test_a_lasting_failure_is_not_retried_and_shows_no_part_of_the_key(talk, step, failure):
    model = talk(step, ANSWER)
    assert KEY[:8] not in str(model.fails(failure)) and len(model.server.asked) == 1


def test_a_key_that_the_model_repeats_is_hidden(talk):
    assert talk({"findings": [{"quote": KEY}]}).ask().data == {"findings": [{"quote": "***"}]}


def test_a_placeholder_key_does_not_spoil_quotes(talk):
    assert talk(api_key="think").ask().data == ANSWER


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_is_not_followed(talk, models, status):
    other = models()
    model = talk(Raw(status, headers={"Location": other.root + CHAT}))
    assert "redirects" in str(model.fails(failures.Unreachable)) and not other.requests


def test_proxy_variables_never_capture_loopback(talk, models, monkeypatch):
    proxy = models()
    for name in ("HTTP_PROXY", "ALL_PROXY", "http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.root)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert talk(kind="ollama").ask().data == ANSWER and not proxy.requests


def test_another_machine_is_reached_through_the_proxy(talk, models, monkeypatch):
    model, proxy = talk(), models().script(ANSWER)
    monkeypatch.setattr(transport, "is_loopback", lambda _: False)
    monkeypatch.setenv("http_proxy", proxy.root)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert model.ask().data == ANSWER and not model.server.asked
    monkeypatch.setenv("http_proxy", proxy.root.replace("http://", f"odd://me:{KEY}@"))
    assert "proxy" in str(model.fails(failures.Unreachable))


def test_a_server_that_went_away(talk):
    model = talk()
    model.server.__exit__()
    assert model.fails(failures.Unreachable).ends_mission


def trickle():
    while not threading.Event().wait(0.02):
        yield b": still here\n\n"


@pytest.mark.parametrize("step", [HANG, lambda _: Raw(200, trickle())], ids=["silent", "trickling"])
def test_the_timeout_is_for_the_whole_request(talk, step):
    model = talk(step)
    model.channel = Channel(model.route, replace(model.settings, timeout_seconds=0.3))
    assert "0.3 s" in str(model.fails(failures.TimedOut))


def test_an_endless_reply_is_abandoned(talk, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1 << 20)
    model = talk(Raw(200, itertools.repeat(b"x" * 65_536)))
    assert "more than 1 MB" in str(model.fails(failures.ServerError))


@pytest.mark.parametrize("step", [HANG, Raw(429, headers={"Retry-After": "60"})])
def test_cancelling_stops_the_wait_and_hangs_up(talk, step):
    model = talk(step)

    def cancel_once_asked():
        if model.server.asked:
            raise Cancelled

    with pytest.raises(Cancelled):
        model.ask(checkpoint=cancel_once_asked)
    assert not step.hang or model.server.client_left.wait(30)
    model.server.script(ANSWER)
    assert model.ask().data == ANSWER


@pytest.mark.parametrize("budget", [{"budget_requests": 2}, {"budget_tokens": 300}])
def test_a_mission_has_a_budget(talk, budget):
    model = talk(**budget)
    for _ in range(2):
        model.ask("x" * 393)
    assert model.fails(failures.BudgetSpent, "x" * 393).ends_mission
    assert len(model.server.asked) == 2


def test_the_budget_of_time_ends_a_request(talk):
    assert "0.2 s" in str(talk(HANG, budget_seconds=0.2).fails(failures.BudgetSpent))
