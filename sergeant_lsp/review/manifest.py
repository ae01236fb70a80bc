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
        chosen, reason = settings.rules.get(rule), ""
        if officer not in officers and not (chosen and asked is None):
            reason = "its officer was not asked for"
        elif chosen == "off":
            reason = "the settings turn it off"
        elif not compares and rule in RULES and RULES[rule].compares:
            reason = "it needs a change to compare"
        entry = ManifestEntry(rule, officer, "skipped", reason=reason)
        if not reason or rule in failed:
            entry.status = "failed" if rule in failed else "ran"
            entry.seconds = round(reviewer.roster.seconds[rule], 6)
        entries.append(entry)
    return entries
