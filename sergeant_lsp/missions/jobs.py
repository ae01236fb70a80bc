"""A review as a worker process receives it, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.missions import Mission
from sergeant_lsp.core.report import Report
from sergeant_lsp.core.text import Text
from sergeant_lsp.missions.request import BattlePlan
from sergeant_lsp.workspace.snapshot import content_version

RULES_ALONE = Mission(scope="repository", policy="disabled")
_SUM_BYTES = 4


@dataclass(frozen=True)
class ChangeScope:
    """With nothing set, the change that the live review follows too."""

    staged: bool = False
    base: str | None = None
    pr: str | None = None
    diff: bytes | Path | None = None
    within: tuple[str, ...] = ()


@dataclass(frozen=True)
class Caller:
    """The editor that a mission comes from."""

    name: str = ""
    capabilities: Mapping[str, bool] = field(default_factory=dict)
    """Whether it has each feature that Sergeant uses."""
    settings: Mapping[str, object] = field(default_factory=dict, repr=False)
    """Its user-level `sergeant` section, which may hold a key."""


@dataclass(frozen=True)
class Job:
    root: Path
    name: str = "repository"
    mission: Mission = field(default_factory=lambda: RULES_ALONE)
    paths: tuple[str, ...] | None = None
    lines: range | None = None
    officers: tuple[Officer, ...] | None = None
    buffers: Mapping[str, Text] = field(default_factory=dict)
    scope: ChangeScope | None = None
    """None to review files as they stand."""
    instruction: str = ""
    evidence: tuple[Path, ...] = ()
    battle: BattlePlan | None = None
    cached: bool = True
    caller: Caller | None = None
    id: str | None = None
    """Given once it holds the gate. Without one it is a plain review, and is not kept."""

    @property
    def is_live_change(self) -> bool:
        is_whole = self.scope == ChangeScope() and not self.paths and not self.officers
        return is_whole and self.mission.scope == "changes" and not self.mission.gate


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    stage: str = "rules"

    @property
    def doing(self) -> str:
        return "Asking the model" if self.stage == "model" else "Reviewing"

    @property
    def percent(self) -> int:
        return min(100, 100 * self.done // max(self.total, 1))


@dataclass(frozen=True)
class Result:
    report: Report
    sources: dict[str, Text | None]
    """The masked text of each file that a finding names, as it was reviewed."""
    placed: list[Finding]
    """The findings that can be shown, as their files hold the text that was reviewed."""
    is_local: bool = True
    """Whether every changed file does."""
    digests: dict[str, str | None] = field(default_factory=dict)
    """The local text of each file that a finding or the change names; None if missing."""
    sums: dict[str, bytes] = field(default_factory=dict)
    """Of the masked lines of each file with a model's or an outside finding: see `line_sums`."""


def lines_digest(text: Text) -> str:
    """An editor or a checkout may change line ends, which moves no finding."""
    return content_version(b"\n".join(text.data.splitlines()))


def line_sums(text: Text) -> list[bytes]:
    """Enough to follow lines through edits, without keeping the code."""
    return [crc32(line.rstrip()).to_bytes(_SUM_BYTES) for line in text.data.splitlines()]


def unpacked_sums(packed: bytes) -> list[bytes]:
    return [packed[at : at + _SUM_BYTES] for at in range(0, len(packed), _SUM_BYTES)]


def perform(job: Job, on_progress: Callable[[Progress], None]) -> Result:
    # Imported here because the server itself loads this module, and only its workers need that.
    from sergeant_lsp.missions.conduct import conduct
    from sergeant_lsp.missions.placing import placed

    return placed(conduct(job, on_progress))
