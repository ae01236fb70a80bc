"""The battle mission: it judges the reviewer on real history, and says nothing of the project."""

import gc
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from sergeant_lsp import __version__
from sergeant_lsp.core.battles import Battle, Battles
from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.core.report import AuditEvent, Clause, Gap, Report, new_id
from sergeant_lsp.core.semantic import Semantic, Usage
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.harness.battle.downloads import Downloads
from sergeant_lsp.harness.battle.fixtures import OWN_FOLDER, SHIPPED, Fixture, find_fixtures
from sergeant_lsp.harness.battle.judging import fight, score_of, unfought
from sergeant_lsp.harness.battle.stores import store_for
from sergeant_lsp.harness.matching import DISTANCE
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.missions.model_pass import ModelWish, add_model_review
from sergeant_lsp.missions.request import BattlePlan
from sergeant_lsp.review.change.report import review_change
from sergeant_lsp.review.pipeline import Request
from sergeant_lsp.semantic.routes.settings import model_settings
from sergeant_lsp.workspace.changes.change import Change

MAX_UNASKED_DOWNLOAD_BYTES = 25_000_000

_REMEDY = "Read the misses and extra findings: each is the reviewer's fault, or its label's."


def run_battles(job: Job, plan: BattlePlan, progress: Callable[[int, int], None]) -> Report:
    wish = ModelWish(job.caller.settings if job.caller else {}, instruction=job.instruction)
    model_settings(wish.editor_settings)  # A mistake in them should cost no download.
    fixtures, skipped = _chosen(job.root, plan)
    report = Report(id=new_id(), mission=job.name, verdict=None, complete=True, findings=[])
    report.skipped = skipped
    report.audit = [
        AuditEvent("scope", f"{counted(len(fixtures), 'fixture')}: {some_of(list(fixtures))}"),
        AuditEvent("settings", _settings(job)),
    ]
    passes: list[Semantic] = []

    def review(change: Change) -> Report:
        request = Request(mission=job.name, officers=job.officers, cached=False, personal=False)
        reviewed = review_change(change, request)
        add_model_review(reviewed, wish, keep_going, None)
        passes.append(reviewed.report.semantic)
        report.stats.files += reviewed.report.stats.files
        report.stats.lines += reviewed.report.stats.lines
        return reviewed.report

    downloads, battles = Downloads(_allowance(plan)), []
    for done, (name, fixture) in enumerate(fixtures.items()):
        progress(done, len(fixtures))
        try:
            with store_for(fixture, job.root, plan.clones, downloads) as store:
                battles.append(fight(name, fixture, store, review))
        except SergeantError as error:
            battles.append(unfought(name, fixture, str(error)))
            report.failures.append(Gap(name, str(error)))
        # A review freezes what it built, which would keep every repository in memory.
        gc.unfreeze()
        gc.collect()
    report.complete = not report.failures
    report.battles = Battles(DISTANCE, score_of(battles), battles)
    report.gate = [_clause(it, report.complete) for it in battles if it.status != "failed"]
    report.semantic = _together(passes)
    report.audit.append(AuditEvent("route", report.semantic.detail))
    return report


def _allowance(plan: BattlePlan) -> float:
    if plan.download is None:
        return 0 if plan.clones else MAX_UNASKED_DOWNLOAD_BYTES
    return math.inf if plan.download else 0


def _chosen(root: Path, plan: BattlePlan) -> tuple[dict[str, Fixture], list[Gap]]:
    """Those that were named, else the project's own, else Sergeant's."""
    if plan.fixtures:
        return find_fixtures([_place(it) for it in plan.fixtures]), []
    if any((root / OWN_FOLDER).rglob("*.toml")):
        return find_fixtures([root / OWN_FOLDER]), []
    shipped = find_fixtures([SHIPPED])
    if plan.clones or plan.download is not None:
        return shipped, []
    pulls = {name: fixture for name, fixture in shipped.items() if fixture.pull}
    reason = "replayed only if you name `clones`, or ask to `download`"
    return pulls, [Gap(name, reason) for name in shipped if name not in pulls]


def _place(named: Path) -> Path:
    """Where there is no such file, the name may be that of a shipped fixture, or `shipped`."""
    if named.exists():
        return named
    shipped = SHIPPED if named.name == SHIPPED.name else SHIPPED / f"{named.name}.toml"
    return shipped if shipped.exists() else named


def _settings(job: Job) -> str:
    officers = f"; officers {', '.join(job.officers)}" if job.officers else ""
    return f"Sergeant {__version__}; those of each base; personal learning ignored{officers}"


def _clause(battle: Battle, is_scored: bool) -> Clause:
    groups = {
        "agreed": [f"{it.expected.path}:{it.expected.line}" for it in battle.agreed],
        "missed": [f"{it.path}:{it.line}" for it in battle.missed],
        "extra": [f"{it.path}:{it.line}" for it in battle.extra],
    }
    evidence = ", ".join(
        f"{len(places)} {word}" + f" ({some_of(places)})" * bool(places)
        for word, places in groups.items()
    )
    if not is_scored:
        return Clause(battle.name, battle.name, "noted", evidence)
    return Clause.judged(battle.name, battle.name, battle.status == "won", evidence, _REMEDY)


def _together(passes: Sequence[Semantic]) -> Semantic:
    """The model's part in all the reviews."""
    asked = [it for it in passes if it.status not in ("disabled", "unavailable")]
    if not asked:
        return passes[0] if passes else Semantic()
    ran = sum(it.status == "ran" for it in passes)
    models = list(dict.fromkeys(model for it in asked for model in it.models or ()))
    spent = [it.usage for it in asked if it.usage]
    usage = Usage(*(sum(getattr(it, key) for it in spent) for key in Usage.__struct_fields__))
    rejected = counted(sum(len(it.rejected) for it in asked), "claim")
    detail = (
        f"{', '.join(models) or 'The model'} read {ran} of {counted(len(passes), 'change')} "
        f"in full; {rejected} could not be grounded."
    )
    together = Semantic("ran", detail, models=models, usage=usage)
    if ran < len(passes):
        together.status = "failed" if all(it.status == "failed" for it in asked) else "partial"
    return together
