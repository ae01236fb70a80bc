"""Another tool's SARIF log, as findings to be scored."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.missions.evidence.kinds import weaknesses
from sergeant_lsp.missions.evidence.locating import Locator
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.results.reading import read_results
from sergeant_lsp.workspace.snapshot import Disk, Snapshot


class Outside(NamedTuple):
    tool: str
    findings: list[Finding]
    elsewhere: int
    """How many results are in none of the files."""


def read_outside(log: Path, root: Path, paths: Iterable[str]) -> Outside:
    """Raises SergeantError, also for a log that would score nothing only by mistake."""
    results = read_results(log, str(log))
    if results.kind != "sarif":
        raise SergeantError(f"{log}: is not SARIF")
    if results.unfinished is not None:
        raise SergeantError(f"{log}: {results.unfinished} says that its run failed")
    locator = Locator(Snapshot(root.resolve(), Disk(root), dict.fromkeys(paths, "")))
    findings: list[Finding] = []
    for result in results.findings:
        if result.place and (path := locator.file(result.place.path)):
            # Only what the tool tags counts. A guess from its wording would be Sergeant's.
            cwe = weaknesses(structs.replace(result, rule="", message=""))
            findings.append(
                Finding(
                    *(path, result.place.line, 1, result.place.line, 1),
                    id=str(len(findings)),
                    rule=result.rule,
                    officer=RULES.officers.get(result.rule, "security" if cwe else "bugs"),
                    origin="external",
                    severity="medium",
                    confidence=0,
                    cwe=cwe,
                    message="",
                )
            )
    if results.findings and not findings:
        raise SergeantError(f"{log}: none of its results is in the files that are being scored")
    tools = ", ".join(dict.fromkeys(result.tool for result in results.findings))
    return Outside(f"{tools or log.name} (SARIF)", findings, len(results.findings) - len(findings))
