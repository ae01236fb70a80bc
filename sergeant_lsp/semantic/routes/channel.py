"""Asks a route's models for JSON, within a mission's budget."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock, Semaphore
from time import monotonic, sleep
from typing import Any, Literal, Self

from sergeant_lsp.core.errors import Checkpoint, keep_going
from sergeant_lsp.semantic.routes.answers import answer
from sergeant_lsp.semantic.routes.complaints import BadField, Busy, NotFound
from sergeant_lsp.semantic.routes.failures import BudgetSpent, Overflow, TimedOut
from sergeant_lsp.semantic.routes.models import Model, Protocol, Route
from sergeant_lsp.semantic.routes.protocols import Completion, completion, request
from sergeant_lsp.semantic.routes.settings import ModelSettings
from sergeant_lsp.semantic.routes.transport import POLL_SECONDS, Dropped, exchange

MAX_RETRIES = 2

FIRST_PAUSE_SECONDS = 0.5
_BYTES_PER_TOKEN = 3
"""Few, since code is dense and some servers overflow in silence."""
_TEMPLATE_TOKENS = 64
_SHRINK = 0.6
_TRUNCATED_AT = frozenset(size - spare for size in (2048, 4096, 32768) for spare in (0, 1))
"""Ollama's usual windows. Behind a proxy, a prompt of just this length is its only sign."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]
    """Has the fields that the schema requires at its top, and no nulls. Validate the rest."""
    input_tokens: int
    output_tokens: int
    seconds: float


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    """Retries and failed requests included."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Both are estimates where the server does not count."""
    seconds: float = 0
    """From the start of the first request to the end of the last."""


@dataclass
class _Learned:
    """What a model's failures have shown."""

    window: int | None = None
    room: int | None = None
    protocol: Protocol | None = None
    rejected: set[str] = field(default_factory=set)


class Channel:
    """One for each mission: `with Channel(route, settings) as channel`. Thread-safe."""

    def __init__(self, route: Route, settings: ModelSettings) -> None:
        self.usage = Usage()
        self._settings = settings
        self._turns = Semaphore(route.parallel)
        self._lock = Lock()
        self._learned: defaultdict[Model, _Learned] = defaultdict(_Learned)
        self._began: float | None = None
        self._promised_tokens = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Ends the requests that other threads still wait for."""
        self._closed = True

    def room(self, model: Model) -> int:
        """How many characters the messages of one request may hold, all told. It allows for the
        reply and `max_input_chars`, and shrinks after an Overflow."""
        room = min(self._prompt_tokens(model) * _BYTES_PER_TOKEN, self._settings.max_input_chars)
        learned = self._of(model).room
        return room if learned is None else min(room, learned)

    def ask(
        self,
        model: Model,
        messages: Sequence[Message],
        schema: Mapping[str, Any],
        checkpoint: Checkpoint = keep_going,
    ) -> Reply:
        """Blocks until the model has answered, or raises a ModelFailure (see failures.py).

        `schema` is a plain JSON Schema of an object, without `$ref`; its fields may be optional,
        as it is made strict for the servers that need that. Some servers ignore it, so the prompt
        must describe the answer too. `checkpoint` is called on this thread ten times a second.
        """
        characters = sum(len(message.content) for message in messages)

        def watch() -> None:
            checkpoint()
            self._check_time()

        with self._turn(watch):
            if characters > self.room(model):
                raise Overflow(f"the request is too long for {model.name}", self._window(model))
            while True:
                window = self._window(model)
                try:
                    return self._ask(model, messages, schema, watch)
                except Overflow as overflow:
                    self._learn_from(overflow, model, characters, window)
                    # It may fit a window that is only now known, with less room for the reply.
                    if characters > self.room(model) or self._window(model) >= window:
                        raise

    def _ask(
        self,
        model: Model,
        messages: Sequence[Message],
        schema: Mapping[str, Any],
        watch: Checkpoint,
    ) -> Reply:
        server, learned, began = model.server, self._of(model), monotonic()
        texts = [message.content.encode(errors="replace") for message in messages]
        sent = [
            {"role": m.role, "content": t.decode()} for m, t in zip(messages, texts, strict=True)
        ]
        tokens = sum(map(len, texts)) // _BYTES_PER_TOKEN
        if tokens > self._prompt_tokens(model):  # Text beyond ASCII takes more than `room` knew.
            raise Overflow(f"the request is too long for {model.name}")
        left = self._window(model) - tokens - _TEMPLATE_TOKENS
        reply_tokens = min(self._settings.max_output_tokens, left)
        deadline, retries = began + self._settings.timeout_seconds, 0
        protocol = learned.protocol or server.protocol
        missing: NotFound | None = None
        while True:
            rejected = frozenset(learned.rejected)
            url, body = request(model, protocol, sent, schema, reply_tokens, rejected)
            try:
                with self._spending(tokens):
                    read = partial(completion, server, protocol)
                    written = exchange(server, url, body, read, deadline, watch)
                    spent = self._count(written, tokens)
                break
            except BadField as failure:
                if failure.field in rejected or protocol == "ollama":
                    raise
                learned.rejected.add(failure.field)
            except NotFound as failure:
                guessed = server.kind == "other" and self._settings.protocol == "auto"
                if missing or learned.protocol == protocol or not guessed:
                    raise missing or failure from None
                missing = failure
                protocol = "responses" if protocol == "chat_completions" else "chat_completions"
            except (Busy, Dropped) as failure:
                named = failure.wait if isinstance(failure, Busy) else None
                until = monotonic() + (FIRST_PAUSE_SECONDS * 2**retries if named is None else named)
                if retries == MAX_RETRIES or until >= deadline:
                    raise
                retries += 1
                while (wait := until - monotonic()) > 0:
                    watch()
                    sleep(min(wait, POLL_SECONDS))
            except TimedOut:
                seconds = self._settings.timeout_seconds
                raise TimedOut(f"the model timed out after {seconds:g} s") from None
        learned.protocol = protocol
        self._check_all_was_read(model, written, tokens)
        hide_key = server.key.hidden_in_answer if server.key else str
        return Reply(answer(written, schema, reply_tokens, hide_key), *spent, monotonic() - began)

    def _check_all_was_read(self, model: Model, written: Completion, tokens: int) -> None:
        """Catches the overflows that come with status 200 and no error."""
        window, counted = self._window(model), written.input_tokens
        problem = "the request overflows the model's context window"
        if model.window_assumed and counted in _TRUNCATED_AT and tokens > counted:
            raise Overflow(f"{problem} of {counted:,} tokens", counted)
        if not model.window_assumed and counted >= window - 1:
            raise Overflow(f"{problem} of {window:,} tokens", window)
        silent = not (written.text or written.reasoning or written.refused)
        if silent and model.server.kind == "lm-studio" and max(tokens, counted) > window // 2:
            raise Overflow("the model's reply was empty, as when its context window overflows")

    def _of(self, model: Model) -> _Learned:
        with self._lock:
            return self._learned[model]

    def _window(self, model: Model) -> int:
        return self._of(model).window or model.window

    def _prompt_tokens(self, model: Model) -> int:
        window = self._window(model)
        reply = min(self._settings.max_output_tokens, window // 3)
        return max(window - reply - _TEMPLATE_TOKENS, 0)

    def _learn_from(self, overflow: Overflow, model: Model, characters: int, window: int) -> None:
        learned = self._of(model)
        if overflow.window and overflow.window < window:
            learned.window = min(overflow.window, self._window(model))
        elif characters <= self.room(model):
            learned.room = int(characters * _SHRINK)

    @contextmanager
    def _turn(self, watch: Checkpoint) -> Iterator[None]:
        """Waiting for a turn does not count towards the timeout."""
        while not self._turns.acquire(timeout=POLL_SECONDS):
            watch()
        try:
            watch()
            yield
        finally:
            self._turns.release()

    def _check_time(self) -> None:
        seconds = self._settings.budget_seconds
        if self._closed:
            raise BudgetSpent("the mission is over")
        if self._began is not None and monotonic() - self._began >= seconds:
            raise BudgetSpent(f"the mission's budget of {seconds:g} s is spent")

    @contextmanager
    def _spending(self, tokens: int) -> Iterator[None]:
        requests, allowed = self._settings.budget_requests, self._settings.budget_tokens
        with self._lock:
            usage = self.usage
            if usage.requests >= requests:
                raise BudgetSpent(f"the mission's budget of {requests:,} requests is spent")
            if usage.input_tokens + usage.output_tokens + self._promised_tokens + tokens > allowed:
                raise BudgetSpent(f"the mission's budget of {allowed:,} tokens is spent")
            self.usage = replace(usage, requests=usage.requests + 1)
            self._promised_tokens += tokens
            began = self._began = self._began or monotonic()
        try:
            yield
        finally:
            with self._lock:
                self._promised_tokens -= tokens
                self.usage = replace(self.usage, seconds=monotonic() - began)

    def _count(self, written: Completion, estimate: int) -> tuple[int, int]:
        read = max(written.input_tokens, 0) or estimate
        wrote = max(written.output_tokens, 0) or len(written.text) // _BYTES_PER_TOKEN
        with self._lock:
            self.usage = replace(
                self.usage,
                input_tokens=self.usage.input_tokens + read,
                output_tokens=self.usage.output_tokens + wrote,
            )
        return read, wrote
