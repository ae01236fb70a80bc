"""How strict a review is where the settings do not say."""

from sergeant_lsp.core.findings import OFFICERS, Officer
from sergeant_lsp.core.settings import Settings

THRESHOLDS: dict[Officer, int] = dict.fromkeys(OFFICERS, 80) | {"security": 70, "polish": 85}
USUAL_OFFICERS = tuple(officer for officer in OFFICERS if officer not in ("quality", "polish"))


def threshold(settings: Settings, officer: Officer) -> int:
    return settings.thresholds.get(officer, THRESHOLDS[officer])
