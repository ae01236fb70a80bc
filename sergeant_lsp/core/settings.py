"""A project's settings. They never choose an endpoint, a key or a program to run."""

from dataclasses import dataclass, field
from typing import Literal

from sergeant_lsp.core.findings import Officer, Severity
from sergeant_lsp.core.missions import Mission, Standard
from sergeant_lsp.core.models import Models, Strict
from sergeant_lsp.core.notes import PathNote
from sergeant_lsp.core.structure import Layer, StyleLimits

SETTINGS_FILES = ("sergeant.toml", "pyproject.toml")


@dataclass
class CustomRule(Strict):
    """A rule of the project's own. Rows in `models` say where it applies."""

    id: str
    message: str
    severity: Severity = "medium"
    officer: Officer = "security"
    cwe: tuple[int, ...] = ()


@dataclass
class Settings(Strict):
    exclude: tuple[str, ...] = ()
    """Patterns as in .gitignore, from the folder of the settings file."""
    include: tuple[str, ...] = ()
    """Patterns of files to review although they look vendored, generated or minified."""
    officers: tuple[Officer, ...] | None = None
    """The officers to run where a review names none."""
    rules: dict[str, Severity | Literal["off"]] = field(default_factory=dict)
    thresholds: dict[Officer, int] = field(default_factory=dict)
    """The least confidence that an officer's findings need."""
    custom_rules: tuple[CustomRule, ...] = ()
    models: Models = field(default_factory=Models)
    limits: StyleLimits = field(default_factory=StyleLimits)
    layers: tuple[Layer, ...] = ()
    notes: tuple[PathNote, ...] = ()
    standard: Standard = field(default_factory=Standard)
    missions: dict[str, Mission] = field(default_factory=dict)
    evidence: tuple[str, ...] = ()
    """Globs, from the root, of the test results, coverage and SARIF that missions read."""
    keep_reports: int = 200
