"""How strict a review is where the settings do not say."""

from sergeant_lsp.core.findings import OFFICERS, Officer
from sergeant_lsp.core.settings import Settings

THRESHOLDS: dict[Officer, int] = dict.fromkeys(OFFICERS, 80) | {"security": 70, "polish": 85}
USUAL_OFFICERS = tuple(officer for officer in OFFICERS if officer not in ("quality", "polish"))
STEP, LOWEST, HIGHEST = 5, 60, 95
"""How feedback moves a threshold."""


def threshold(settings: Settings, officer: Officer) -> int:
    return settings.thresholds.get(officer, THRESHOLDS[officer])


def stepped(level: int, step: int, start: int) -> int:
    """Settings may start a threshold outside the bounds, and then it moves no further out."""
    return max(min(LOWEST, start), min(level + step, max(HIGHEST, start)))
