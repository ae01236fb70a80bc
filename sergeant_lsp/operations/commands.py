"""What the editor's commands take and give, apart from any protocol."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.missions import Gate, Mission, MissionScope
from sergeant_lsp.core.report import Verdict
from sergeant_lsp.missions.definitions import title_of

State = Literal["running", "done", "cancelled", "failed"]


class Where(Struct, forbid_unknown_fields=True):
    uri: str | None = None
    """Any file or folder of the workspace that is meant, where the editor has several."""


class WhichMission(Struct, forbid_unknown_fields=True):
    id: str | None = None


class WhichReport(Where):
    id: str | None = None
    format: str | None = None


class Export(WhichReport):
    path: str | None = None
    """A path or a URI to write to. By default the file is made beside the kept report."""


class TwoReports(Where):
    before: str = "previous"
    after: str = "latest"


class Dismiss(Where, kw_only=True):
    id: str
    reason: str | None = None


class Feedback(Where, kw_only=True):
    kind: str
    id: str | None = None
    officer: str | None = None
    reason: str | None = None
    """For the kind `not-a-problem`."""


class Opening(Where):
    theme: Literal["light", "dark"] | None = None
    origin: str | None = None
    """Where the editor's port forwarding serves the pages, if that is not on loopback."""
    ancestors: tuple[str, ...] = ()
    """The origins of the frames above the page, if they are not a known editor's."""


class Opened(Struct):
    url: str


class Started(Struct):
    id: str


class Written(Struct):
    path: str


class Marked(Struct):
    files: int


class Steps(Struct):
    done: int
    total: int
    stage: str


class MissionStatus(Struct, omit_defaults=True):
    id: str
    mission: str
    state: State
    progress: Steps | None = None
    verdict: Verdict | UnsetType | None = UNSET
    """Once it is done. Null if the review is incomplete."""
    error: str | None = None


class Listed(Struct):
    """A mission, for a picker."""

    name: str
    title: str
    scope: MissionScope
    officers: tuple[Officer, ...] | None
    policy: str
    gate: tuple[Gate, ...]

    @classmethod
    def of(cls, name: str, it: Mission) -> "Listed":
        return cls(name, title_of(name, it), it.scope, it.officers, it.policy, it.gate)
