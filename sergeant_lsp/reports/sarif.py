"""The report as a SARIF 2.1.0 log."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from sergeant_lsp import __version__
from sergeant_lsp.core.findings import SEVERITIES, Finding, Location, Severity
from sergeant_lsp.core.report import Gap, Report
from sergeant_lsp.reports.rules import rule_as_markdown
from sergeant_lsp.rules.rule import Rule

Json = dict[str, Any]

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.1"}


def sarif_log(report: Report, rules: Mapping[str, Rule]) -> Json:
    # Describing a rule loads it, so those that were skipped are left out.
    skipped = {entry.rule for entry in report.manifest if entry.status == "skipped"}
    found: dict[str, list[Finding]] = {rule: [] for rule in rules if rule not in skipped}
    for finding in report.findings:
        found.setdefault(finding.rule, []).append(finding)
    indexes = {rule: index for index, rule in enumerate(found)}
    descriptors = [_descriptor(name, rules.get(name), found[name]) for name in found]
    run: Json = {
        "tool": {"driver": {"name": "Sergeant", "version": __version__, "rules": descriptors}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, indexes[finding.rule]) for finding in report.findings],
        "invocations": [
            {
                "executionSuccessful": report.complete,
                "toolExecutionNotifications": [
                    *(_notification(gap, "error") for gap in report.failures),
                    *(_notification(gap, "note") for gap in report.skipped),
                ],
            }
        ],
        "properties": {
            "verdict": report.verdict,
            "complete": report.complete,
            "hidden": report.hidden,
            "mission": report.mission,
            "gate": report.gate,
            "semantic": report.semantic,
            "evidence": report.evidence,
        },
    }
    if report.battles:
        run["properties"]["battles"] = report.battles
    if report.source:
        # As results, fixed findings would be shown as open alerts.
        run["properties"] |= {
            "source": report.source,
            "risk": report.risk,
            "fixed": report.fixed,
            "suppressionsAdded": report.suppressions_added,
            "newlyExcluded": report.newly_excluded,
        }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _descriptor(name: str, rule: Rule | None, findings: list[Finding]) -> Json:
    """GitHub ranks alerts by their rule's score, so a rule takes that of its worst finding."""
    severities = [finding.severity for finding in findings] or [rule.severity if rule else "info"]
    severity = min(severities, key=SEVERITIES.index)
    if rule is None:
        cwe = (number for finding in findings for number in finding.cwe)
        return {
            "id": name,
            "shortDescription": {"text": name},
            "defaultConfiguration": {"level": _LEVELS[severity]},
            "properties": _properties(findings[0].officer, cwe, severity),
        }
    return {
        "id": name,
        "name": "".join(word.capitalize() for word in name.split("-")),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": " ".join(rule.explanation.strip().split("\n\n")[0].split())},
        "help": {"text": rule.explanation, "markdown": rule_as_markdown(rule)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": _properties(rule.officer, rule.cwe, severity),
    }


def _properties(officer: str, cwe: Iterable[int], severity: Severity) -> Json:
    tags = [officer, *(f"external/cwe/cwe-{number:03}" for number in dict.fromkeys(cwe))]
    score = {"security-severity": _SCORES[severity]} if officer == "security" else {}
    return {"tags": tags, **score}


def _result(finding: Finding, rule_index: int) -> Json:
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity] if finding.counts else "note",
        "message": _message(finding.message),
        "locations": [_location(finding)],
        "partialFingerprints": {"sergeant/v1": finding.id},
        "properties": {
            **_properties(finding.officer, finding.cwe, finding.severity),
            "severity": finding.severity,
            "confidence": finding.confidence,
            "origin": finding.origin,
            **({"voices": finding.voices} if finding.voices else {}),
            **({"standing": finding.standing} if finding.standing else {}),
        },
    }
    if finding.trace:
        steps = [{"location": {**_location(s), "message": _message(s.note)}} for s in finding.trace]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _message(text: str) -> Json:
    """Even in plain messages, `{0}` is a placeholder and `[words](target)` a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _artifact(path: str) -> Json:
    return {"artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"}}


def _location(location: Location) -> Json:
    region = {
        "startLine": location.line,
        "startColumn": location.column,
        "endLine": location.end_line,
        "endColumn": location.end_column,
    }
    return {"physicalLocation": {**_artifact(location.path), "region": region}}


def _notification(gap: Gap, level: str) -> Json:
    return {
        "level": level,
        "message": _message(f"Not reviewed: {gap.reason}"),
        "locations": [{"physicalLocation": _artifact(gap.path)}],
    }
