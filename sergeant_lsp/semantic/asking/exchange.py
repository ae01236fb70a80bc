"""Runs conversations side by side. Only the waiting is on other threads: the engine is not."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Any, TypeVar

from sergeant_lsp.core.errors import Cancelled, Checkpoint, SergeantError
from sergeant_lsp.semantic.asking.replies import Replies
from sergeant_lsp.semantic.grounding.result import claims_in, fault_of_all
from sergeant_lsp.semantic.routes.channel import Channel, Message
from sergeant_lsp.semantic.routes.failures import ModelFailure, OffSchema, TimedOut
from sergeant_lsp.semantic.routes.models import Model, Route
from sergeant_lsp.semantic.routes.transport import POLL_SECONDS

MAX_TIMEOUTS_IN_A_ROW = 3


_Result = TypeVar("_Result")
Answer = dict[str, Any]


class Garbled(OffSchema):
    """A review with findings, none of which can be read."""

    def __init__(self, fault: str, answer: Answer) -> None:
        super().__init__(f"no finding in the model's reply can be read ({fault})")
        self.answer = answer


@dataclass(frozen=True)
class Question:
    model: Model
    messages: tuple[Message, ...]
    schema: dict[str, Any]


Conversation = Generator[Question, Answer, _Result]
"""Yields questions, and is sent each answer or has its ModelFailure raised in it."""


class Exchange:
    def __init__(
        self, route: Route, channel: Channel, replies: Replies | None, checkpoint: Checkpoint
    ) -> None:
        self.route, self.channel = route, channel
        self._replies, self._checkpoint = replies, checkpoint
        self.cached = 0
        self._ended: dict[str, ModelFailure] = {}
        self._timeouts: Counter[str] = Counter()
        self._stopped = Event()

    def ended(self, model: Model) -> ModelFailure | None:
        """Why no further request to this model is worth making."""
        return self._ended.get(model.name)

    def run(
        self, conversations: Iterable[Conversation[_Result]], on_done: Callable[[], None]
    ) -> list[_Result]:
        """The results, in the conversations' order."""
        results: dict[int, _Result] = {}
        waiting: dict[Future[Answer], tuple[int, Conversation[_Result], Question]] = {}

        def advance(
            at: int, talk: Conversation[_Result], given: Answer | ModelFailure | None
        ) -> None:
            try:
                while True:
                    failed = isinstance(given, ModelFailure)
                    question = talk.throw(given) if failed else talk.send(given)  # type: ignore[arg-type]
                    if (given := self._known(question)) is None:
                        waiting[pool.submit(self._ask, question)] = at, talk, question
                        return
            except StopIteration as end:
                results[at] = end.value
                on_done()

        def drain(most: int) -> None:
            while len(waiting) > most:
                self._checkpoint()
                for future in wait(waiting, POLL_SECONDS, FIRST_COMPLETED).done:
                    at, talk, question = waiting.pop(future)
                    advance(at, talk, self._outcome(question, future))

        with ThreadPoolExecutor(self.route.parallel, "model") as pool:
            try:
                for at, talk in enumerate(conversations):
                    self._checkpoint()
                    advance(at, talk, None)
                    drain(self.route.parallel - 1)
                drain(0)
            except BaseException:
                self._stopped.set()
                raise
        return [result for _, result in sorted(results.items())]

    def _key(self, question: Question) -> object:
        return self.route.base_url, question.model.name, question.messages, question.schema

    def _known(self, question: Question) -> Answer | ModelFailure | None:
        answer = self._replies.get(self._key(question)) if self._replies else None
        if answer is None or not isinstance(answer.get("findings"), list):
            return self.ended(question.model)
        self.cached += 1
        return answer

    def _ask(self, question: Question) -> Answer:
        def checkpoint() -> None:
            if self._stopped.is_set():
                raise Cancelled

        answer = self.channel.ask(
            question.model, question.messages, question.schema, checkpoint
        ).data
        try:
            claims = claims_in(answer)
        except SergeantError:
            raise OffSchema("the model's reply is not a review") from None
        if not answer.get("verdicts") and (fault := fault_of_all(claims)):
            raise Garbled(fault, answer)
        return answer

    def _outcome(self, question: Question, future: Future[Answer]) -> Answer | ModelFailure:
        name = question.model.name
        try:
            answer = future.result()
        except ModelFailure as failure:
            self._timeouts[name] = self._timeouts[name] + 1 if isinstance(failure, TimedOut) else 0
            if failure.ends_mission or self._timeouts[name] >= MAX_TIMEOUTS_IN_A_ROW:
                self._ended[name] = failure
            return failure
        self._timeouts[name] = 0
        if self._replies:
            self._replies.put(self._key(question), answer)
        return answer
