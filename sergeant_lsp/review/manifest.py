"""What ran, was skipped or failed in a review."""

from collections.abc import Collection

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.report import ManifestEntry
from sergeant_lsp.review.outcome import officers_for
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import RULES


def manifest_of(
    reviewer: Reviewer, asked: Collection[Officer] | None, failed: Collection[str], compares: bool
) -> list[ManifestEntry]:
    """Its counts are filled in once the findings are final."""
    settings = reviewer.settings.for_path("")
    officers = officers_for(settings, asked)
    entries = []
    for rule, officer in (
        *RULES.officers.items(),
        *((c.id, c.officer) for c in settings.custom_rules),
    ):
        entry = ManifestEntry(rule, officer, "ran", 0)
        if rule in failed:
            entry.status = "failed"
        elif (
            officer not in officers
            or settings.rules.get(rule) == "off"
            or (rule in RULES and RULES[rule].compares and not compares)
        ):
            entry.status = "skipped"
        entries.append(entry)
    return entries
