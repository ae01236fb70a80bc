"""What a mission is, and the standard that some hold a project to. Both are data."""

from dataclasses import dataclass
from typing import Literal, get_args

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.models import Strict

MissionScope = Literal[
    "file", "changes", "changes-or-repository", "repository", "release", "installation"
]
"""A mission about the `installation` judges Sergeant itself, and reviews none of the project."""
Gate = Literal["standard", "public-api", "clean-tree", "test-evidence", "model", "no-open-findings"]
Requirement = Literal["readme", "licence", "tests", "ci", "manifest", "no-secrets", "version"]
GATE_RULES = ("api-break", "forbidden-import", "uncovered-change")
"""What missions report beside the rules, and settings may rate. No setting excuses a test."""


@dataclass
class Mission(Strict):
    title: str = ""
    scope: MissionScope = "changes-or-repository"
    officers: tuple[Officer, ...] | None = None
    """The project's own, unless given."""
    rules: tuple[str, ...] = ()
    """If given, only these rules' findings count."""
    policy: Literal["preferred", "required", "disabled"] = "preferred"
    """For the model. The user's own `disabled` always wins."""
    gate: tuple[Gate, ...] = ()
    instruction: str = ""
    """For the model."""

    def __post_init__(self) -> None:
        if self.officers == ():
            raise ValueError("`officers` should name an officer, or the mission would always pass")
        if self.instruction and self.policy == "disabled":
            raise ValueError("an `instruction` is for the model, which `policy` disables")
        if self.gate and self.scope in ("file", "installation"):
            raise ValueError(f"a `gate` is about the project, and does not suit the {self.scope}")

    @property
    def can_compare(self) -> bool:
        return self.scope in ("changes", "changes-or-repository", "release")


@dataclass
class Standard(Strict):
    clauses: tuple[Requirement, ...] = get_args(Requirement)
    required_files: tuple[str, ...] = ()
    """Patterns as in .gitignore, each of which some file must match."""
    forbidden_imports: tuple[str, ...] = ()
    changed_coverage: float | None = None
    """The least percentage of changed lines that tests must run."""

    def __post_init__(self) -> None:
        if not 0 <= (self.changed_coverage or 0) <= 100:
            raise ValueError("`changed-coverage` should be a percentage from 0 to 100")
        if not all(name.strip() for name in (*self.required_files, *self.forbidden_imports)):
            raise ValueError("a required file or a forbidden import should not be empty")
