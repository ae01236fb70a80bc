"""The JSON Schemas of everything that other programs send and receive."""

from typing import Any

import msgspec

from sergeant_lsp.core.report import Difference, Report
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.missions.locker import Label
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations import commands as shapes
from sergeant_lsp.operations.learning import Taught
from sergeant_lsp.semantic.grounding.result import ReviewResult
from sergeant_lsp.semantic.packet.shapes import Packet

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_COMMANDS: dict[str, tuple[object, object]] = {
    "mission.start": (MissionRequest, shapes.Started),
    "mission.pick": (shapes.Where, None),
    "mission.status": (shapes.WhichMission, shapes.MissionStatus),
    "mission.cancel": (shapes.WhichMission, shapes.MissionStatus),
    "mission.list": (shapes.Where, list[shapes.Listed]),
    "pullRequest.pick": (shapes.Where, None),
    "report.list": (shapes.Where, list[Label]),
    "report.get": (shapes.WhichReport, Report | str),
    "report.open": (shapes.WhichReport, shapes.Written),
    "report.pick": (shapes.Where, None),
    "report.export": (shapes.Export, shapes.Written),
    "report.compare": (shapes.TwoReports, Difference),
    "changes.markReviewed": (shapes.Where, shapes.Marked),
    "finding.dismiss": (shapes.Dismiss, Taught),
    "feedback": (shapes.Feedback, Taught),
    "model.choose": (shapes.Where, None),
    "commandCenter.open": (shapes.Opening, shapes.Opened),
    "commandCenter.browse": (shapes.Opening, shapes.Opened),
}


def contract() -> dict[str, Schema]:
    return {
        "request": _schema(MissionRequest),
        "report": _schema(Report),
        "packet": _schema(Packet),
        "reviewResult": _schema(ReviewResult),
        "settings": _settings(),
        "commands": {
            f"sergeant.{name}": {"argument": _schema(argument), "result": _schema(result)}
            for name, (argument, result) in _COMMANDS.items()
        },
    }


def _schema(shape: object) -> Schema:
    """Each stands alone, with its own properties at the top."""
    schema = msgspec.json.schema(shape)
    if reference := schema.pop("$ref", None):
        schema = schema["$defs"].pop(reference.rpartition("/")[2]) | schema
    return {"$schema": _DIALECT, **{key: part for key, part in schema.items() if part != {}}}


def _settings() -> Schema:
    """A key may be spelled with dashes or with underscores, and no other key is allowed."""
    schema = _schema(Settings)
    for table in (schema, *schema["$defs"].values()):
        keys = table["properties"]
        table["properties"] = {name.replace("_", "-"): part for name, part in keys.items()} | keys
        table["additionalProperties"] = False
    return schema
