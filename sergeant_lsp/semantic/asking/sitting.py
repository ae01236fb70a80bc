"""A model review from start to end: the officers read, the council sits, and all is accounted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import UNSET

from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.semantic import Rejection, Semantic, Unread, Usage
from sergeant_lsp.semantic.asking import council
from sergeant_lsp.semantic.asking.reading import Reader, Reading, Task
from sergeant_lsp.semantic.grounding.claims import distinct
from sergeant_lsp.semantic.packet.splitting import Piece
from sergeant_lsp.semantic.routes.models import Model

MAX_NAMED_FILES = 5
MAX_SUMMARIES = 5


@dataclass
class Sitting:
    reader: Reader
    council: str
    admit: Callable[[list[Finding]], list[Finding]]
    """The central filters. A claim that they hide is not worth a challenger's time."""
    progress: Callable[[int, int], None] | None
    notes: list[str] = field(default_factory=list)
    """What the council did, in sentences."""
    _readings: list[Reading] = field(default_factory=list)
    _challenges: list[Reading] = field(default_factory=list)
    _rejected: list[Rejection] = field(default_factory=list)
    _done: int = 0
    _total: int = 0

    def review(
        self, teams: Sequence[tuple[Officer, ...]], is_challenged: bool = True
    ) -> list[Finding]:
        """Each team of officers reads each bundle in a request of its own, the riskiest first."""
        tasks = [
            Task(self.reader.model_of(team), team, pieces)
            for pieces in self.reader.plan.groups
            for team in teams
        ]
        if self.reader.exchange.route.parallel == 1:
            # Loading one model may evict the last, so each does all its work in turn.
            models = [task.model for task in tasks[: len(teams)]]
            tasks.sort(key=lambda task: models.index(task.model))
        readings = self._run(tasks)
        self._readings += readings
        claims = self._admitted([it for each in readings for it in each.grounded.findings])
        officers = tuple(officer for team in teams for officer in team)
        is_read = any(not reading.failure for reading in readings)
        return (
            self._challenge(claims, readings, officers)
            if is_challenged and (is_read or claims)
            else claims
        )

    def _run(self, tasks: Sequence[Task]) -> list[Reading]:
        def done() -> None:
            self._done += 1
            if self.progress:
                self.progress(self._done, self._total)

        self._total += len(tasks)
        if self.progress and tasks:
            self.progress(self._done, self._total)
        results = self.reader.exchange.run(map(self.reader.read, tasks), done)
        readings = [reading for result in results for reading in result]
        self._rejected += (it for reading in readings for it in reading.grounded.rejected)
        return readings

    def _admitted(self, findings: list[Finding]) -> list[Finding]:
        return self.admit(distinct(findings))

    def _challenge(
        self, claims: list[Finding], readings: list[Reading], officers: tuple[Officer, ...]
    ) -> list[Finding]:
        material, route = self.reader.material, self.reader.exchange.route
        reasons = council.reasons_to_convene(self.council, material, claims)
        if not reasons:
            return claims
        why = " and ".join(reasons)
        if route.challenger is None:
            self.notes.append(
                f"A challenger was wanted, as {why}, but there is no second model, "
                "so no model's finding can block."
            )
            return claims
        reads_all = bool({council.ALWAYS, council.LARGE} & {*reasons})
        challenges = self._run(self._tasks(claims, readings, officers, route.challenger, reads_all))
        self._challenges += challenges
        judged, added = {claim.id: claim for claim in claims}, []
        for reading in challenges:
            answered, own, rejected = council.judge(reading, material)
            judged |= {claim.id: claim for claim in answered}
            added += own
            self._rejected += rejected
        added = self._admitted(added)
        self._note(route.challenger, why, [*judged.values()], added, challenges)
        return distinct([*judged.values(), *added])

    def _tasks(
        self,
        claims: list[Finding],
        readings: list[Reading],
        officers: tuple[Officer, ...],
        challenger: Model,
        reads_all: bool,
    ) -> list[Task]:
        """Each claim goes with the bundle that it came from, to a model that did not make it."""
        waiting, primary = {claim.id: claim for claim in claims}, self.reader.exchange.route.primary
        bundles: dict[int, tuple[Sequence[Piece], list[Finding]]] = {}
        for reading in readings:
            own = [waiting.pop(it.id) for it in reading.grounded.findings if it.id in waiting]
            pieces = reading.task.pieces
            is_risky = any(piece.file.path in self.reader.material.risky for piece in pieces)
            if own or (not reading.failure and (reads_all or is_risky)):
                bundles.setdefault(id(pieces), (pieces, []))[1].extend(own)
        tasks = []
        for pieces, made in bundles.values():
            its_own = [it for it in made if it.voices and it.voices[0].source == challenger.name]
            tasks.append(
                Task(challenger, officers, pieces, [it for it in made if it not in its_own])
            )
            tasks += [Task(primary, officers, pieces, its_own)] * bool(its_own)
        # If the budget ends, it should end on second opinions and not on claims.
        return sorted(tasks, key=lambda task: (task.model != challenger, not task.claims))

    def _note(
        self,
        challenger: Model,
        why: str,
        claims: list[Finding],
        added: list[Finding],
        challenges: list[Reading],
    ) -> None:
        if all(reading.failure for reading in challenges):
            self.notes.append(f"The challenger, {challenger.name}, was asked as {why}, and failed.")
            return
        stances = Counter(claim.voices[-1].stance for claim in claims if claim.voices)
        left = f", left {stances['reports']} unanswered" * bool(stances["reports"])
        self.notes.append(
            f"{challenger.name} challenged, as {why}: it upheld {stances['upholds']}, refuted "
            f"{stances['refutes']}{left} and added {len(added)}."
        )

    def account(self, seconds: float) -> Semantic:
        reader, readings = self.reader, self._readings
        unread = [Unread(gap.path, gap.reason) for gap in reader.plan.too_long]
        unread += (it for reading in readings for it in reading.unread)
        unchallenged = [it for reading in self._challenges for it in reading.unread]
        unread += (Unread(it.path, f"not challenged: {it.reason}") for it in unchallenged)
        unread = list(dict.fromkeys(unread))
        is_read = any(not reading.failure for reading in readings)
        summaries = dict.fromkeys(it.grounded.summary for it in readings if it.grounded.summary)
        spent = reader.exchange.channel.usage
        tokens = spent.input_tokens, spent.output_tokens
        models = dict.fromkeys(
            it.task.model.name for it in readings + self._challenges if not it.failure
        )
        return Semantic(
            "ran" if not unread else "partial" if is_read else "failed",
            " ".join(filter(None, self._sentences(unread, is_read))),
            list(dict.fromkeys(self._rejected)),
            unread or UNSET,
            " ".join([*summaries][:MAX_SUMMARIES]) or UNSET,
            [*models] or UNSET,
            Usage(spent.requests, reader.exchange.cached, *tokens, round(seconds, 2)),
        )

    def _sentences(self, unread: list[Unread], is_read: bool) -> Iterator[str]:
        reader, route = self.reader, self.reader.exchange.route
        models = {it.task.model: None for it in self._readings} or {route.primary: None}
        asked = [*models, *(it.task.model for it in self._challenges)]
        where = "off this machine" if any(it.leaves_machine for it in asked) else "on this machine"
        who = f"{', '.join(it.name for it in models)} ({route.provider}, {where})"
        paths = {
            it.file.path for each in self._readings if not each.failure for it in each.task.pieces
        }
        if is_read:
            extent = "all or part of " * any(it.path in paths for it in unread)
            yield f"{who} reviewed {extent}{len(paths)} file{'s' * (len(paths) != 1)}."
        else:
            yield (
                f"{who} did not review this." if unread else f"There was nothing to send to {who}."
            )
        if unread:
            yield f"Unread: {_named(it.path for it in unread)}. {_sentence(unread[0].reason)}"
        withheld = reader.material.disclosure.withheld
        if private := [gap.path for gap in reader.plan.skipped if withheld(gap.path) == gap.reason]:
            yield f"Never sent, for privacy: {_named(private)}."
        if reader.guidance.shortened:
            yield f"Shortened to fit: {_named(sorted(reader.guidance.shortened))}."
        yield from self.notes
        everyone = {
            it.task.model: None for it in self._readings + self._challenges if not it.failure
        }
        for model in (it for it in everyone if it.advises):
            yield f"{model.name} only advises: what it says is not counted until you choose it."


def _named(names: Iterable[str]) -> str:
    every = list(dict.fromkeys(names))
    more = len(every) - MAX_NAMED_FILES
    return ", ".join(every[:MAX_NAMED_FILES]) + f" and {more:,} more" * (more > 0)


def _sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}{'.' * (not reason.endswith('.'))}"
