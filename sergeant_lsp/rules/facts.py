"""Facts that a rule works out about a file or the project, remembered like the engine's own."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec import json

if TYPE_CHECKING:
    from sergeant_lsp.analysis.memo import Answer
    from sergeant_lsp.analysis.program import Program

T = TypeVar("T")
Fact = Callable[["Program", str, str], T]
"""From a path and a name. A fact about the whole project has the path `/`."""

_FACTS: dict[str, Fact[object]] = {}


def remembered(result: type[T]) -> Callable[[Fact[T]], Fact[T]]:
    """The function runs again only once something that it asked of the program has changed.

    It may read nothing else, and must never come to ask for itself.
    """

    def remember(work_out: Fact[T]) -> Fact[T]:
        kind = work_out.__name__
        assert kind not in _FACTS, kind
        _FACTS[kind] = work_out

        def recall(program: "Program", path: str, name: str) -> T:
            answer: str | None = program.ask((kind, path, name))
            # A crash is met again here, where it counts against the rule that asked.
            return json.decode(answer, type=result) if answer else work_out(program, path, name)

        return recall

    return remember


def fact_answers(program: Callable[[], "Program"]) -> "dict[str, Answer]":
    def answer(work_out: Fact[object], path: str, name: str) -> tuple[str | None, None]:
        try:
            return json.encode(work_out(program(), path, name)).decode(), None
        except Exception:
            return None, None

    return {kind: partial(answer, work_out) for kind, work_out in _FACTS.items()}
