"""Two runs side by side, on the cases that both have."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.harness.results import CaseResult, ModelUse, Run, Scores
from sergeant_lsp.harness.scoring import model_use, scores

_GUARDED = {
    "detection_rate": "the detection rate",
    "severity_weighted_recall": "severity-weighted recall",
    "precision": "precision",
}


class Side(Scores, kw_only=True):
    id: str
    reviewer: str
    complete: bool
    model: ModelUse | None


class Item(Struct, frozen=True, order=True):
    case: str
    path: str
    line: int
    kind: str


class Comparison(Struct, rename="camel", kw_only=True):
    before: Side
    after: Side
    shared_cases: int
    left_out: list[str]
    """Cases that only one run has, or whose labels differ."""
    regressions: list[str]
    lost: list[Item]
    gained: list[Item]
    new_extras: list[Item]
    gone_extras: list[Item]


def compare(before: Run, after: Run, tolerance: float = 0) -> Comparison:
    """A rate may fall by `tolerance` and be no regression. Raises SergeantError."""
    if before.distance != after.distance and not (before.corpus or after.corpus):
        raise SergeantError(
            f"the runs matched within {before.distance} and {after.distance} lines; "
            "give both the same --distance"
        )
    earlier = {case.name: case for case in before.cases}
    new = [
        case
        for case in after.cases
        if case.name in earlier and _labels(case) == _labels(earlier[case.name])
    ]
    if not new:
        raise SergeantError(f"the runs {before.id} and {after.id} have no case in common")
    old = [earlier[case.name] for case in new]
    names = {case.name for case in (*before.cases, *after.cases)}
    first, second = _side(before, old), _side(after, new)
    return Comparison(
        before=first,
        after=second,
        shared_cases=len(new),
        left_out=sorted(names - {case.name for case in new}),
        regressions=list(_regressions(first, second, tolerance)),
        lost=_less(_found(old), _found(new)),
        gained=_less(_found(new), _found(old)),
        new_extras=_less(_extras(new), _extras(old)),
        gone_extras=_less(_extras(old), _extras(new)),
    )


def _labels(case: CaseResult) -> list[list[tuple[str, int, int | None, str]]]:
    kinds = case.expected, case.clean
    return [[(it.path, it.line, it.end_line, it.kind) for it in labels] for labels in kinds]


def _side(run: Run, cases: list[CaseResult]) -> Side:
    return Side(
        **structs.asdict(scores(cases)),
        id=run.id,
        reviewer=run.reviewer,
        complete=run.complete,
        model=model_use(cases),
    )


def _regressions(before: Scores, after: Scores, tolerance: float) -> Iterator[str]:
    for field, name in _GUARDED.items():
        old, new = getattr(before, field), getattr(after, field)
        if old is not None and new is not None and round(old - new, 6) > tolerance:
            yield f"{name} fell from {old:.1%} to {new:.1%}"
    if after.clean_hits - before.clean_hits > tolerance * before.clean_labels:
        yield f"hits on clean lines rose from {before.clean_hits} to {after.clean_hits}"


def _found(cases: Iterable[CaseResult]) -> Iterator[Item]:
    for case in cases:
        yield from (
            Item(case.name, it.path, it.line, it.kind) for it in case.expected if it.flagged
        )


def _extras(cases: Iterable[CaseResult]) -> Iterator[Item]:
    for case in cases:
        yield from (Item(case.name, it.path, it.line, it.rule) for it in case.extra)


def _less(items: Iterable[Item], others: Iterable[Item]) -> list[Item]:
    return sorted((Counter(items) - Counter(others)).elements())
