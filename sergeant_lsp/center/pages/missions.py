"""The mission planner."""

import msgspec

from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.missions import Mission
from sergeant_lsp.missions.definitions import MISSIONS, mission_named, missions_of, title_of
from sergeant_lsp.missions.request import MissionRequest, check_request

_SCOPES = {
    "file": "named files",
    "changes": "the change",
    "changes-or-repository": "the change, else the tree",
    "repository": "the whole tree",
    "release": "all since the last tag",
    "installation": "Sergeant itself",
}
_TRIALS: dict[str, dict[str, object]] = {
    "base": {"base": "HEAD"},
    "staged": {"staged": True},
    "pr": {"pr": 1},
    "files": {"files": ("a",)},
    "officers": {"officers": ("bugs",)},
    "instruction": {"instruction": "a"},
    "evidence": {"evidence": ("a",)},
    "battle": {"fixtures": ("a",)},
}


def _takes(name: str, mission: Mission) -> list[str]:
    """The options to offer: those that its request may have. One that it needs is renamed."""
    options = []
    renamed = {"files": "file"} if mission.scope == "file" else {}
    renamed |= {"pr": name} if name == "pull-request" else {}
    for option, fields in _TRIALS.items():
        needed = {"pr": 1} if name == "pull-request" else {}
        try:
            check_request(_request({"mission": name} | needed | fields), mission)
        except SergeantError:
            continue
        options.append(renamed.get(option, option))
    idle = {
        "instruction": mission.policy == "disabled",
        "evidence": mission.scope == "installation",
    }
    return [option for option in options if not idle.get(option)]


def _group(name: str, mission: Mission) -> str:
    if name not in MISSIONS:
        return "This project's own"
    if mission.gate or mission.scope == "installation":
        return "Gates and checks"
    return "One concern" if mission.scope == "changes-or-repository" else "Reviews"


def _view(visit: Visit) -> Context:
    missions, problem = MISSIONS, None
    try:
        missions = missions_of(visit.root)
    except SergeantError as error:
        problem = str(error)
    groups: dict[str, list[object]] = {}
    for name, it in missions.items():
        row = name, title_of(name, it), _SCOPES[it.scope], it, _takes(name, it)
        groups.setdefault(_group(name, it), []).append(row)
    chosen = visit.text("mission") if visit.text("mission") in missions else "changes"
    return {"groups": groups, "chosen": chosen, "problem": problem, "file": visit.host.open_path()}


def _request(fields: dict[str, object]) -> MissionRequest:
    try:
        return msgspec.convert({name: it for name, it in fields.items() if it}, MissionRequest)
    except msgspec.ValidationError as error:
        raise SergeantError(str(error)) from None


def _launch(visit: Visit) -> Done:
    fields: dict[str, object] = {
        **{it: visit.text(it) for it in ("mission", "base", "pr", "instruction")},
        "uri": visit.root.as_uri(),
        "staged": "staged" in visit.fields,
        "officers": visit.fields.getlist("officers"),
        **{it: visit.lines(it) for it in ("files", "evidence", "fixtures", "clones")},
    }
    download = {"yes": True, "no": False}.get(visit.text("download"))
    request = msgspec.structs.replace(_request(fields), download=download)
    if mission_named(request.mission, visit.root).scope == "file" and not request.files:
        raise SergeantError("Name the file to review.")
    visit.host.start(request)
    return Done()


def _cancel(visit: Visit) -> Done:
    host = visit.host
    host.on_desk(lambda: host.missions.cancel(visit.text("id")))
    return Done()


PAGE = Page("missions", "Missions", _view, {"launch": _launch, "cancel": _cancel})
