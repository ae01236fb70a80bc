"""Fake model servers on free ports, each with the habits of the real one.

    with FakeServer("ollama", ["qwen3-coder:30b"]) as server:
        server.script({"findings": []}, Say("{", cut=True), Raw(500, {"error": "no"}))
        ...  # run with `server.env()`
        server.asked[0].prompt

Each step of a script answers one request for a completion, and the last one repeats. A step is a
dict (the model's JSON), a str (its text), a `Say`, a `Raw`, or a function from the `Request` to
one of those. The `models` fixture in conftest.py starts servers and stops them.
"""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KINDS = ("plain", "openai", "ollama", "fcc", "lm-studio", "llama-server")
CHAT, RESPONSES, NATIVE = "/v1/chat/completions", "/v1/responses", "/api/chat"
OWNERS = {
    "ollama": "library",
    "fcc": "free-claude-code",
    "lm-studio": "organization_owner",
    "llama-server": "llamacpp",
}


@dataclass
class FakeModel:
    name: str
    window: int = 131_072
    """What it really reads, at four characters a token."""
    embedding: bool = False
    remote_host: str | None = None
    loaded: bool = True
    reasons: bool = False
    """On `openai`, it rejects `max_tokens` and `temperature`."""
    digest: str | None = None


@dataclass
class Say:
    text: str | dict = ""
    cut: bool = False
    refusal: str | None = None
    reasoning: str | None = None


@dataclass
class Raw:
    """A reply exactly so. `body` is JSON, text, bytes, or an iterator of bytes to stream."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    hang: bool = False
    """Keeps the connection open afterwards, until the client leaves."""


HANG = Raw(status=0, hang=True)
DROP = Raw(status=0)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.messages)

    @property
    def schema(self):
        body = self.body
        shape = body.get("response_format", {}).get("json_schema")
        shape = shape or body.get("text", {}).get("format") or {}
        return body.get("format") or shape.get("schema")


def unused_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def events(*items, done=False):
    lines = [f"data: {json.dumps(item, ensure_ascii=False)}\n\n" for item in items]
    return "".join([*lines, "data: [DONE]\n\n" * done])


def error(status, message, **fields):
    return Raw(status, {"error": {"message": message, "param": None, "code": None, **fields}})


class FakeServer:
    def __init__(self, kind="plain", models=("test-model",), key=None):
        assert kind in KINDS
        self.kind, self.key = kind, key
        self.models = [FakeModel(model) if isinstance(model, str) else model for model in models]
        self.requests = []
        self.overrides = {}
        """A `Raw` for a path, in place of what the server would answer."""
        self.most_at_once = 0
        self.client_left = threading.Event()
        """Set when a client leaves a reply that hangs."""
        self._steps, self._busy = [{"summary": "Nothing found.", "findings": []}], 0
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *steps):
        self._steps = [*steps]
        return self

    @property
    def asked(self):
        """The requests for a completion."""
        return [request for request in self.requests if request.path in (CHAT, RESPONSES, NATIVE)]

    def env(self, **settings):
        """The variables that configure this server and its first model; `council="always"` adds
        SERGEANT_LLM_COUNCIL, and `model=""` leaves the model unchosen."""
        first = self.models[0].name if self.models else ""
        settings = {"policy": "preferred", "base_url": self.url, "model": first, **settings}
        return {f"SERGEANT_LLM_{name.upper()}": str(value) for name, value in settings.items()}

    def answer(self, request):
        self.requests.append(request)
        if request.path in self.overrides:
            return self.overrides[request.path]
        given = request.headers.get("authorization", "")
        if self.key and given != f"Bearer {self.key}":
            return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
        served = {"fcc": [RESPONSES], "ollama": [CHAT, RESPONSES, NATIVE]}
        if request.method == "POST" and request.path in served.get(self.kind, [CHAT, RESPONSES]):
            with self._lock:
                self._busy += 1
                self.most_at_once = max(self.most_at_once, self._busy)
            try:
                return self._complete(request)
            finally:
                with self._lock:
                    self._busy -= 1
        listing = self._listing(request)
        return Raw(200, listing) if listing else self._not_found(request)

    def _not_found(self, request):
        if self.kind == "lm-studio":
            return Raw(200, {"error": f"Unexpected endpoint or method. ({request.path})"})
        return Raw(404, "404 page not found")

    def _listing(self, request):
        match self.kind, request.path:
            case "fcc", "/v1/models":
                aliases = ("anthropic/", "claude-3-freecc-no-thinking/")
                names = [alias + model.name for model in self.models for alias in aliases]
                return {"data": [self._entry(FakeModel(n)) for n in ("claude-opus-4", *names)]}
            case "fcc", "/v1/models?view=responses":
                guess = {"contextWindow": 200_000, "contextWindowSource": "default"}
                entries = [self._entry(model) | guess for model in self.models]
                return {"data": entries, "default_model_id": self.models[-1].name}
            case _, "/v1/models":
                return {"object": "list", "data": [*map(self._entry, self.models)] or None}
            case "ollama", "/api/tags":
                return {"models": [*map(_ollama_tag, self.models)]}
            case "ollama", "/api/ps":
                return {"models": []}
            case "ollama", "/api/show":
                model = self._named(request.model)
                facts = {"general.architecture": "llama", "llama.context_length": model.window}
                capability = "embedding" if model.embedding else "completion"
                return {"model_info": facts, "capabilities": [capability]}
            case "lm-studio", "/api/v1/models":
                return {"models": [*map(_lm_studio_entry, self.models)]}
        return None

    def _entry(self, model):
        entry = {"id": model.name, "object": "model", "owned_by": OWNERS.get(self.kind, "system")}
        return entry | ({"meta": {"n_ctx": model.window}} if self.kind == "llama-server" else {})

    def _named(self, name):
        return next((model for model in self.models if model.name == name), None)

    def _complete(self, request):
        model = self._named(request.model)
        if not model and self.kind in ("ollama", "openai"):
            return error(404, f"model '{request.model}' not found", code="model_not_found")
        model = model or (self.models or [FakeModel("any")])[-1]
        tokens = len(request.prompt) // 4
        if rejection := self._rejection(request, model):
            return rejection
        window = model.window
        if self.kind == "ollama":
            window = min(window, request.body.get("options", {}).get("num_ctx", 4096))
            if request.path != NATIVE or request.body.get("truncate") is not False:
                tokens = min(tokens, window)
        if tokens > window:
            return self._overflow(tokens, window)
        with self._lock:
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        step = step(request) if callable(step) else step
        if isinstance(step, Raw):
            return step
        say = step if isinstance(step, Say) else Say(step)
        text = say.text if isinstance(say.text, str) else json.dumps(say.text, ensure_ascii=False)
        write = {CHAT: _chat, RESPONSES: self._responses, NATIVE: _native}[request.path]
        return Raw(200, write(request, say, text, tokens))

    def _rejection(self, request, model):
        body = request.body
        if self.kind == "fcc" and body.get("stream") is False:
            return error(400, "This endpoint supports streaming only.")
        if self.kind == "ollama" and "reasoning_effort" in body:
            return error(400, "This model does not support thinking")
        if self.kind == "lm-studio" and body.get("response_format") == {"type": "json_object"}:
            return Raw(400, {"error": "'response_format.type' must be 'json_schema' or 'text'"})
        if self.kind == "llama-server" and any("type" not in m for m in body.get("input", ())):
            return error(400, "Cannot determine type of 'item'")
        if self.kind == "openai":
            for name in ("max_tokens", "temperature") if model.reasons else ():
                if name in body:
                    return error(400, "Not supported with this model.", param=name)
            if request.schema and not _is_strict(request.schema):
                return error(400, "Invalid schema.", param="response_format")
        return None

    def _overflow(self, tokens, window):
        facts = {"type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": window}
        match self.kind:
            case "ollama":
                return Raw(400, {"error": "the input length exceeds the context length"})
            case "llama-server":
                return error(400, "request exceeds the available context size", **facts)
            case "fcc":
                return error(400, f"Upstream provider returned HTTP 400.\n{json.dumps(facts)}")
            case "lm-studio":
                return Raw(
                    400, {"error": f"Cannot truncate: n_keep ({tokens}) >= n_ctx ({window})"}
                )
        message = f"This model's maximum context length is {window} tokens."
        return error(400, message, code="context_length_exceeded")

    def _responses(self, request, say, text, tokens):
        cut = say.cut and self.kind not in ("ollama", "llama-server")  # They do not admit it.
        part = {"type": "output_text", "text": text}
        part = {"type": "refusal", "refusal": say.refusal} if say.refusal else part
        wrote = request.body["max_output_tokens"] if say.cut else len(text) // 4
        response = {
            "status": "incomplete" if cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": [{"type": "message", "role": "assistant", "content": [part]}],
            "usage": {"input_tokens": tokens, "output_tokens": wrote},
        }
        if not request.body.get("stream", self.kind == "fcc"):
            return response
        pieces = (text[start : start + 50] for start in range(0, len(text), 50))
        return events(
            {"type": "response.created", "response": {"status": "in_progress", "output": []}},
            *({"type": "response.output_text.delta", "delta": piece} for piece in pieces),
            {"type": f"response.{response['status']}", "response": response},
        )


def _ollama_tag(model):
    remote = {"remote_host": model.remote_host} if model.remote_host else {}
    return {"name": model.name, "model": model.name, "digest": model.digest or model.name, **remote}


def _lm_studio_entry(model):
    instance = {"id": model.name, "config": {"context_length": model.window}}
    return {
        "type": "embedding" if model.embedding else "llm",
        "key": model.name,
        "loaded_instances": [instance] * model.loaded,
        "max_context_length": 262_144,
    }


def _chat(request, say, text, tokens):
    message = {"content": text, "refusal": say.refusal, "reasoning_content": say.reasoning}
    return {
        "choices": [{"message": message, "finish_reason": "length" if say.cut else "stop"}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": len(text) // 4},
    }


def _native(request, say, text, tokens):
    return {
        "message": {"role": "assistant", "content": text, "thinking": say.reasoning},
        "done": True,
        "done_reason": "length" if say.cut else "stop",
        "prompt_eval_count": tokens,
        "eval_count": len(text) // 4,
    }


def _is_strict(schema):
    fields = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and {*schema["required"]} == {*fields}
    parts = [*fields.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return (closed or schema.get("type") != "object") and all(map(_is_strict, parts))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server.fake
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        url = urlsplit(self.path)  # A proxy is sent the whole URL.
        path = f"{url.path}?{url.query}".rstrip("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = fake.answer(Request(self.command, path, headers, json.loads(sent or "{}")))
        with suppress(OSError):
            if reply.status:
                self._write(reply)
        while reply.hang and not fake._stopped.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                fake.client_left.set()
                break

    do_POST = do_GET

    def _write(self, reply):
        body, streamed = reply.body, isinstance(reply.body, str) and reply.body.startswith("data:")
        body = json.dumps(body, ensure_ascii=False) if isinstance(body, dict | list) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        kind = "text/event-stream" if streamed else "application/json"
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    def log_message(self, *_):
        pass
