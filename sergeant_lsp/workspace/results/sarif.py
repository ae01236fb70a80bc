"""Another tool's SARIF 2.1.0 log. Only the fields that Sergeant uses are declared."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote, urljoin

import msgspec
from msgspec import Struct, field

from sergeant_lsp.workspace.results.moments import moment_of
from sergeant_lsp.workspace.results.shapes import Place, Results, ToolResult

_Bag = dict[str, msgspec.Raw]
"""Holds anything. msgspec would overflow the C stack on building a value that is nested deeply."""


class _Part(Struct, rename="camel"):
    pass


class _Message(_Part):
    text: str = ""
    id: str = ""
    arguments: list[str] = []


class _Artifact(_Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Region(_Part):
    start_line: int | None = None
    start_column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class _Physical(_Part):
    artifact_location: _Artifact = field(default_factory=_Artifact)
    region: _Region = field(default_factory=_Region)


class _Location(_Part):
    physical_location: _Physical | None = None


class _Rule(_Part):
    id: str = ""
    default_configuration: _Bag = {}
    message_strings: dict[str, _Message] = {}
    properties: _Bag = {}


class _Result(_Part):
    message: _Message
    rule_id: str | None = None
    rule_index: int = -1
    rule: _Rule | None = None
    kind: str = "fail"
    level: str | None = None
    locations: list[_Location] = []
    suppressions: list[_Bag] | None = None
    baseline_state: str = ""
    properties: _Bag = {}


class _Component(_Part):
    name: str = ""
    rules: list[_Rule] = []


class _Tool(_Part):
    driver: _Component
    extensions: list[_Component] = []


class _Invocation(_Part):
    execution_successful: bool = True
    end_time_utc: str | None = None


class _Listed(_Part):
    location: _Artifact = field(default_factory=_Artifact)


class _Run(_Part):
    tool: _Tool
    results: list[_Result] | None = None
    artifacts: list[_Listed] = []
    invocations: list[_Invocation] = []
    original_uri_base_ids: dict[str, _Artifact] = {}
    column_kind: str = ""


class _Log(_Part):
    runs: list[_Run]


def read_sarif(text: str) -> Results:
    runs = msgspec.json.decode(text, type=_Log).runs
    ends = [end for run in runs for it in run.invocations if (end := moment_of(it.end_time_utc))]
    results = Results("sarif", max(ends, default=None))
    for run in runs:
        results.findings += _findings(run)
        if run.results is None or not all(it.execution_successful for it in run.invocations):
            results.unfinished = run.tool.driver.name
    return results


def _findings(run: _Run) -> Iterator[ToolResult]:
    driver = run.tool.driver
    rules = {rule.id: rule for part in (*run.tool.extensions, driver) for rule in part.rules}
    for result in run.results or ():
        standing = [_value(it, "status", "accepted") for it in result.suppressions or ()]
        if result.kind != "fail" or result.baseline_state == "absent" or "accepted" in standing:
            continue
        name = result.rule_id or (result.rule.id if result.rule else "")
        is_indexed = not name and 0 <= result.rule_index < len(driver.rules)
        rule = driver.rules[result.rule_index] if is_indexed else rules.get(name, _Rule(name))
        properties = rule.properties | result.properties
        bags = rule.properties, result.properties
        tags = [_value(bag, key) for bag in bags for key in ("tags", "cwe")]
        yield ToolResult(
            driver.name,
            rule.id,
            result.level or str(_value(rule.default_configuration, "level", "warning")),
            _said(result.message, rule),
            _place(run, result),
            _score(_value(properties, "security-severity")),
            tuple(str(tag) for it in tags if it for tag in (it if isinstance(it, list) else [it])),
            run.column_kind == "utf16CodeUnits",
        )


def _value(bag: _Bag, key: str, default: object = None) -> object:
    return json.loads(bytes(bag[key])) if key in bag else default


def _said(message: _Message, rule: _Rule) -> str:
    text = message.text or rule.message_strings.get(message.id, _Message(rule.id)).text
    given = {str(index): value for index, value in enumerate(message.arguments)}
    return re.sub(r"\{(\d+)\}", lambda hole: given.get(hole[1], hole[0]), text)


def _score(value: object) -> float | None:
    try:
        return float(str(value))
    except ValueError:
        return None


def _place(run: _Run, result: _Result) -> Place | None:
    physical = next(filter(None, (it.physical_location for it in result.locations)), None)
    if physical is None:
        return None
    artifact, region = physical.artifact_location, physical.region
    if not artifact.uri and 0 <= artifact.index < len(run.artifacts):
        artifact = run.artifacts[artifact.index].location
    base = run.original_uri_base_ids.get(artifact.uri_base_id, _Artifact()).uri
    uri = urljoin(base, artifact.uri) if base else artifact.uri
    path = uri if uri.startswith("file:") else unquote(uri)
    ends = region.end_line or 0, region.end_column or 0
    return Place(path, region.start_line or 1, region.start_column or 0, *ends) if uri else None
