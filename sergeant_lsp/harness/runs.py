"""Sums up a run, and keeps it in the data folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.report import new_id, now
from sergeant_lsp.core.text import decode
from sergeant_lsp.harness import scoring
from sergeant_lsp.harness.results import CaseResult, Run, Scores
from sergeant_lsp.workspace.home import data_folder, write_atomically

MAX_KEPT_RUNS = 100


class Summary(Scores, kw_only=True):
    """The part of a kept run that a list needs."""

    id: str
    finished: str
    subject: str
    reviewer: str
    complete: bool


class Setting(Struct, frozen=True):
    """What a run is of."""

    subject: str
    reviewer: str
    distance: int | None = None
    corpus: str | None = None


def run_of(setting: Setting, cases: Sequence[CaseResult], seconds: float, unjudged: int = 0) -> Run:
    groups = scoring.by_group(cases)
    return Run(
        **structs.asdict(scoring.scores(cases)),
        **structs.asdict(setting),
        id=new_id(),
        finished=now(),
        version=__version__,
        complete=not any(case.failure for case in cases),
        seconds=round(seconds, 2),
        mean_youden=scoring.mean_youden(groups.values()) if setting.corpus else None,
        unjudged=unjudged,
        model=scoring.model_use(cases),
        officers=scoring.by_officer(cases),
        groups=groups,
        bands=scoring.by_band(cases),
        rules=scoring.by_rule(cases),
        cases=list(cases),
    )


def _folder() -> Path:
    return data_folder() / "evaluations"


def _kept() -> list[Path]:
    """The newest first."""
    return sorted(_folder().glob("*.json"), reverse=True)


def keep(run: Run) -> None:
    """Raises OSError."""
    write_atomically(_folder() / f"{run.id}.json", msgspec.json.encode(run))
    for file in _kept()[MAX_KEPT_RUNS:]:
        file.unlink(missing_ok=True)


def kept_runs() -> list[Summary]:
    """The newest first, without any that cannot be read."""
    summaries = []
    for file in _kept():
        with suppress(OSError, msgspec.DecodeError):
            summaries.append(msgspec.json.decode(file.read_bytes(), type=Summary))
    return summaries


def kept_run(name: str) -> Run:
    """By its id, or `latest`. Raises SergeantError."""
    for file in _kept():
        if name in ("latest", file.stem):
            return _read(file)
    raise SergeantError(f"{name}: no such run; `sergeant eval --list` shows those that are kept")


def find_run(name: str) -> Run:
    """From a JSON file, or else a kept one. Raises SergeantError."""
    return _read(Path(name)) if Path(name).is_file() else kept_run(name)


def _read(file: Path) -> Run:
    try:
        return msgspec.json.decode(decode(file.read_bytes()), type=Run)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SergeantError(f"{file}: is not a run of `sergeant eval`: {error}") from None
