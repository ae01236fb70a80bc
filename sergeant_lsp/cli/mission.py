"""`sergeant mission`."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path

import msgspec

from sergeant_lsp.cli.reporting import add_review_options, deliver
from sergeant_lsp.cli.scope import add_evidence_option, add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import mission_progress, show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import decode
from sergeant_lsp.missions.definitions import mission_named, missions_of
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.missions.request import MissionRequest
from sergeant_lsp.operations.batch import run_mission
from sergeant_lsp.operations.commands import Listed
from sergeant_lsp.operations.jobs import job_for, requested_job
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import as_json
from sergeant_lsp.workspace.reading import read_input, read_stream
from sergeant_lsp.workspace.roots import resolve_paths

_IN_A_REQUEST = (
    "staged", "base", "files", "diff", "pr", "officers", "instruction", "fixtures", "clones",
    "download",
)  # fmt: skip


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help="the mission; --list shows them")
    add_scope_options(parser)
    add("--request", metavar="FILE", help="take the whole request as JSON; - reads it from stdin")
    add("--instruction", metavar="TEXT", help="tell the model what to look for")
    add("--list", action="store_true", help="list this project's missions")
    add_evidence_option(parser)
    add_review_options(parser)
    add = parser.add_argument_group("the battle mission").add_argument
    for option, about in (
        ("--fixtures", "a fixture, a folder of them, a shipped one's name, or `shipped`"),
        ("--clones", "a clone, or a folder of them"),
    ):
        add(
            option,
            action="append",
            type=_absolute,
            metavar="PATH",
            help=f"{about}; may be repeated",
        )
    add("--download", action=BooleanOptionalAction, help="read what no clone has from GitHub")


def _absolute(name: str) -> str:
    return str(Path(name).absolute())


def run(arguments: Namespace) -> int:
    if arguments.list:
        return _list(arguments)
    job = _from_file(arguments) if arguments.request else _from_options(arguments)
    evidence = (*job.evidence, *arguments.evidence)
    if job.battle and evidence:
        raise SergeantError("The battle mission replays fixtures, and takes no `evidence`.")
    with mission_progress() as progress:
        done = run_mission(replace(job, cached=arguments.cached, evidence=evidence), progress)
    return deliver(done.report, done.read_text, arguments)


def _list(arguments: Namespace) -> int:
    root, _ = resolve_paths([Path(arguments.name)] if arguments.name else [])
    listed = [Listed.of(*entry) for entry in missions_of(root).items()]
    width = max(len(it.name) for it in listed)
    rows = "".join(printable(f"{it.name:{width}}  {it.title}") + "\n" for it in listed)
    show(as_json(listed) if arguments.format == "json" else rows)
    return 0


def _from_options(arguments: Namespace) -> Job:
    if arguments.name is None:
        raise SergeantError(
            "name a mission, or give --request; `sergeant mission --list` shows them"
        )
    root, scope = chosen_scope(arguments)
    mission = mission_named(arguments.name, root)
    if mission.scope == "file" and not (scope.files or scope.within):
        raise SergeantError(f"the {arguments.name} mission needs the PATH of a file")
    # A gate is about the whole project, from whichever of its folders it is started.
    within = () if mission.gate or mission.scope in ("release", "installation") else scope.within
    request = MissionRequest(
        arguments.name,
        staged=scope.staged,
        base=scope.base,
        pr=scope.pr,
        diff=None if scope.diff is None else "",
        files=scope.files or (() if mission.can_compare else within) or None,
        officers=arguments.officers,
        instruction=arguments.instruction,
        fixtures=arguments.fixtures and tuple(arguments.fixtures),
        clones=arguments.clones and tuple(arguments.clones),
        download=arguments.download,
    )
    job = job_for(root, request, mission, None)
    return replace(job, scope=job.scope and replace(job.scope, diff=scope.diff, within=within))


def _from_file(arguments: Namespace) -> Job:
    name = arguments.request
    saved = read_stream(sys.stdin.buffer) if name == "-" else read_input(name)
    try:
        fields = msgspec.json.decode(decode(saved), type=dict[str, object])
        # The request names the mission, so a lone word on the command line is the PATH.
        is_name = arguments.path or arguments.name == fields.get("mission", arguments.name)
        named = {"mission": arguments.name} if is_name and arguments.name else {}
        request = msgspec.convert(named | fields, MissionRequest)
    except msgspec.DecodeError as error:
        raise SergeantError(f"{name}: not a mission request: {error}") from None
    if named and request.mission != arguments.name:
        raise SergeantError(f"{name} asks for the {request.mission} mission, not {arguments.name}")
    for option in _IN_A_REQUEST:
        if getattr(arguments, option) or (option == "download" and arguments.download is False):
            raise SergeantError(f"with --request, put `{option}` in the request")
    place = arguments.path or (Path(arguments.name) if arguments.name and not is_name else None)
    return requested_job(request, place)
