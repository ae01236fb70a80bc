"""One model's reading of one bundle: fitted to its window, with lookups, and grounded."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from msgspec import structs

from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.semantic import Unread
from sergeant_lsp.semantic.asking import prompts
from sergeant_lsp.semantic.asking.exchange import Answer, Conversation, Exchange, Garbled, Question
from sergeant_lsp.semantic.asking.guidance import Guidance
from sergeant_lsp.semantic.asking.lookups import MAX_LOOKUP_ROUNDS, Lookups, lookups_in
from sergeant_lsp.semantic.grounding.claims import Grounded, ground, supplied_in
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.semantic.packet.building import BUNDLE_TOKENS, Plan
from sergeant_lsp.semantic.packet.shapes import BYTES_IN_A_TOKEN, Bundle, excerpt_size
from sergeant_lsp.semantic.packet.splitting import Piece
from sergeant_lsp.semantic.routes.channel import Message
from sergeant_lsp.semantic.routes.failures import (
    CutOff,
    Empty,
    ModelFailure,
    NotJson,
    OffSchema,
    Overflow,
)
from sergeant_lsp.semantic.routes.models import Model
from sergeant_lsp.semantic.routes.settings import ModelSettings

MAX_REFITS = 3
MAX_INSTRUCTION_CHARACTERS = 4_000
MAX_TITLE_CHARACTERS = 200

# Of what a window has left after the instructions. The rest is for guidance, hints and claims.
_SHARE_OF_BUNDLE, _SHARE_OF_GUIDANCE = 0.7, 0.2
_LEAST_BUNDLE_BYTES = 200
_HEADINGS = 80 + len(prompts.REMINDER)
_FINDINGS_OPEN = re.compile(r'"findings"\s*:\s*\[')
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Task:
    model: Model
    officers: tuple[Officer, ...]
    pieces: Sequence[Piece]
    claims: Sequence[Finding] = ()
    """Another model's, to uphold or refute."""


@dataclass
class Reading:
    task: Task
    grounded: Grounded = field(default_factory=Grounded)
    verdicts: object = None
    """As the model gave them."""
    supplied: set[str] = field(default_factory=set)
    failure: str | None = None

    @property
    def unread(self) -> Iterator[Unread]:
        for piece in self.task.pieces if self.failure else ():
            yield Unread(piece.file.path, f"{self.failure}{_part(piece)}")


def _part(piece: Piece) -> str:
    if sum(len(it.lines) for it in piece.hunks) == sum(len(it.lines) for it in piece.file.hunks):
        return ""
    last = piece.hunks[-1]
    return f" (lines {piece.hunks[0].new_start} to {last.new_start + max(last.new_lines - 1, 0)})"


class Reader:
    """Knows the material in bundles that the models have room for."""

    def __init__(
        self,
        material: Material,
        exchange: Exchange,
        settings: ModelSettings,
        guidance: Guidance,
        instruction: str,
        teams: Sequence[Sequence[Officer]],
    ) -> None:
        self.material, self.exchange, self.guidance = material, exchange, guidance
        self._settings = settings
        prose = material.disclosure.prose
        self._instruction = prose(instruction)[:MAX_INSTRUCTION_CHARACTERS]
        if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
            guidance.shortened.add("The instruction")
        self._title = prose(material.source.title or "")[:MAX_TITLE_CHARACTERS]
        self._room = min(self._bundle_room(self.model_of(team), team) for team in teams)
        self.plan = Plan(material, self._room, settings.max_file_chars)
        self._latest: tuple[Sequence[Piece], Bundle] | None = None

    def model_of(self, team: Sequence[Officer]) -> Model:
        route = self.exchange.route
        return route.officers.get(team[0], route.primary) if len(team) == 1 else route.primary

    def _free(self, model: Model, officers: Sequence[Officer]) -> int:
        room = self.exchange.channel.room(model)
        fixed = prompts.instructions(officers, self.material.is_whole, room, may_look=True)
        return room - len(fixed + self._instruction + self._title)

    def _bundle_room(self, model: Model, officers: Sequence[Officer]) -> int:
        room = int(self._free(model, officers) * _SHARE_OF_BUNDLE)
        return max(_LEAST_BUNDLE_BYTES, min(BUNDLE_TOKENS * BYTES_IN_A_TOKEN, room))

    def read(self, task: Task, refits: int = 0) -> Conversation[list[Reading]]:
        """One reading, or several if the bundle had to be divided."""
        reading = Reading(task)
        try:
            yield from self._converse(reading)
        except Overflow as overflow:
            if refits < MAX_REFITS and (parts := self._divided(task)):
                readings = []
                for part in parts:
                    readings += yield from self.read(part, refits + 1)
                return readings
            reading.failure = str(overflow)
        except CutOff as cut:
            reading.failure = str(cut)
            self._take(reading, {"findings": _whole_findings(cut.partial)})
        except Garbled as garbled:
            reading.failure = str(garbled)
            self._take(reading, garbled.answer)
        except ModelFailure as failure:
            reading.failure = str(failure)
        return [reading]

    def _divided(self, task: Task) -> list[Task]:
        size = sum(piece.size for piece in task.pieces)
        # Claims take room too, so with many of them each part must be smaller.
        room = min(
            self._bundle_room(task.model, task.officers), size * 2 // 3 if task.claims else size
        )
        groups = list(self.plan.refit(task.pieces, max(room, _LEAST_BUNDLE_BYTES)))
        homes = [_home_of(claim, groups) for claim in task.claims] if groups else []
        return [
            replace(
                task,
                pieces=group,
                claims=[c for c, h in zip(task.claims, homes, strict=True) if h == at],
            )
            for at, group in enumerate(groups)
        ]

    def _bundle(self, task: Task) -> Bundle:
        """Officers read one bundle in turn, so the latest is kept."""
        if self._latest is None or self._latest[0] is not task.pieces:
            self._latest = task.pieces, self.plan.bundle(task.pieces, "", self._room)
        return self._latest[1]

    def _converse(self, reading: Reading) -> Conversation[None]:
        task = reading.task
        if failure := self.exchange.ended(task.model):
            raise failure
        bundle = self._bundle(task)
        lookups = Lookups(self.material, bundle.paths)
        for round_ in count():
            may_look = round_ < MAX_LOOKUP_ROUNDS
            question, supplied = self._question(task, bundle, lookups, may_look)
            reading.supplied |= supplied
            answer = yield from _insisting(question)
            # Each answer replaces the last, which stands if the next one fails.
            self._take(reading, answer)
            if not (asked := lookups_in(answer)):
                return
            if not may_look:
                if answer["findings"] or answer.get("verdicts"):
                    return
                raise OffSchema("the model kept asking for more code, and gave no review")
            lookups.answer(asked)

    def _take(self, reading: Reading, answer: Answer) -> None:
        model, drafts = reading.task.model, self._settings.drafts
        grounded = ground(answer, self.material, reading.supplied, model.name, drafts=drafts)
        if model.advises:
            grounded.findings = [
                structs.replace(it, standing="advisory") for it in grounded.findings
            ]
        # A retry that fails must not lose what an earlier reply had grounded.
        if not reading.failure or grounded.findings or not reading.grounded.findings:
            reading.grounded, reading.verdicts = grounded, answer.get("verdicts")

    def _question(
        self, task: Task, bundle: Bundle, lookups: Lookups, may_look: bool
    ) -> tuple[Question, set[str]]:
        """With the files that it shows. What helps least gives way first; the code never does."""
        is_whole, judges = self.material.is_whole, bool(task.claims)
        room = self.exchange.channel.room(task.model)
        system = prompts.instructions(
            task.officers, is_whole, room, judges=judges, may_look=may_look
        )
        request = prompts.section("The user asks", [self._instruction])
        title = prompts.section("Title", [prompts.one_line(self._title)])
        code = prompts.code_section(bundle, is_whole)
        known = prompts.findings_section(bundle.findings)
        claims = prompts.claims_section(task.claims)
        misses = prompts.section("Your lookups", lookups.misses)
        needed = (system, request, title, code, known, claims, misses)
        left = room - sum(map(len, needed)) - _HEADINGS
        if left < 0:
            raise Overflow(f"the code does not fit a request to {task.model.name}")
        share = int(self._free(task.model, task.officers) * _SHARE_OF_GUIDANCE)
        guidance = self.guidance.for_paths(bundle.paths, min(left, share))
        left -= len(guidance)
        forms = (prompts.hints_section(bundle.matched_rules, it) for it in (False, True))
        hints = next((it for it in forms if len(it) <= left // 2), "")
        left -= len(hints)
        of_file = Counter({piece.file.path: piece.size for piece in task.pieces})
        excerpts = []
        for excerpt in dict.fromkeys((*lookups.excerpts, *bundle.context)):
            size = excerpt_size(excerpt)
            if size <= min(left, self._settings.max_file_chars - of_file[excerpt.path]):
                excerpts.append(excerpt)
                left, of_file[excerpt.path] = left - size, of_file[excerpt.path] + size
        guidance = prompts.section("The project's conventions", [guidance])
        context = prompts.context_section(excerpts)
        parts = (request, guidance, title, hints, known, context, misses, code, claims)
        messages = Message("system", system), Message("user", "\n\n".join(filter(None, parts)))
        schema = prompts.answer_schema(judges=judges, may_look=may_look)
        shown = supplied_in([structs.replace(bundle, context=excerpts)])
        return Question(task.model, messages, schema), shown | {it.path for it in task.claims}


def _insisting(question: Question) -> Conversation[Answer]:
    """A reply in the wrong form gets one more try. The same words would get the same reply."""
    try:
        return (yield question)
    except (Empty, NotJson, OffSchema):
        system, user = question.messages
        reminded = Message("user", f"{user.content}\n\n{prompts.REMINDER}")
        return (yield replace(question, messages=(system, reminded)))


def _home_of(claim: Finding, groups: Sequence[Sequence[Piece]]) -> int:
    """The group whose lines are nearest to a claim."""

    def distance(at: int) -> float:
        hunks = [it for piece in groups[at] if piece.file.path == claim.path for it in piece.hunks]
        gaps = (
            max(it.new_start - claim.line, claim.line - it.new_start - it.new_lines + 1)
            for it in hunks
        )
        return min(gaps, default=float("inf"))

    return min(range(len(groups)), key=distance)


def _whole_findings(partial: str) -> list[object]:
    """Those that had arrived in full when a reply was cut off."""
    opening, found = _FINDINGS_OPEN.search(partial), []
    position = opening.end() if opening else len(partial)
    with suppress(ValueError, RecursionError):
        while gap := _BETWEEN_ITEMS.match(partial, position):
            item, position = json.JSONDecoder().raw_decode(partial, gap.end())
            found += [item] * isinstance(item, dict)
    return found
