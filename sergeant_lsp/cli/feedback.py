"""`sergeant feedback`."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator
from pathlib import Path

from sergeant_lsp.cli.terminal import progress_line, show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.learning import Kind
from sergeant_lsp.operations import learning
from sergeant_lsp.operations.learning import Taught
from sergeant_lsp.operations.sightings import sighting
from sergeant_lsp.operations.syllabus import Keeper, Syllabus, syllabus
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import as_json
from sergeant_lsp.workspace.roots import resolve_paths

_ACTIONS = """\
actions:
  list                    show everything learned (the default)
  useful ID|OFFICER       lower a threshold by 5: the rule's if it was raised, else the officer's
  too-noisy [ID|OFFICER]  raise the officer's threshold by 5; with neither, every officer's
  show-more [ID|OFFICER]  lower it by 5
  lesson TEXT             add a note for the model, about --paths or the whole project
  confirm ID              let a proposed lesson take effect
  undo ID|OFFICER|RULE    take back an entry, reject a proposed lesson, or restore a threshold
  reset                   forget all that you taught about this project
  export                  add your dismissals and lessons to the file that a team commits"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _ACTIONS, RawDescriptionHelpFormatter
    add = parser.add_argument
    add("action", nargs="?", default="list", metavar="ACTION", help="see below")
    add("subject", nargs="?", metavar="SUBJECT", help="what the action is about")
    add("--officer", type=learning.officer_of, help="the officer that feedback is about")
    add("--paths", metavar="A,B", help="what a lesson covers, as patterns in .gitignore")
    add("--project", type=Path, metavar="PATH", help="default: the current folder")
    add("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: Namespace) -> int:
    root, _ = resolve_paths([arguments.project] if arguments.project else [])
    action, as_data = arguments.action, arguments.format == "json"
    kind = learning.kind_of(action)
    if arguments.officer and not kind:
        raise SergeantError("--officer goes with useful, too-noisy or show-more")
    if arguments.paths is not None and action != "lesson":
        raise SergeantError("--paths goes with lesson")
    if action in ("list", "show") and arguments.subject is None:
        learned = syllabus(root)
        show(
            as_json(learned) if as_data else "".join(f"{printable(it)}\n" for it in _lines(learned))
        )
        if learned.problems:
            raise SergeantError(learned.problems[0])
        return 0
    taught = _vote(root, kind, arguments) if kind else _act(root, action, arguments)
    named = f" (id {taught.id})" if taught.id else ""
    show(as_json(taught) if as_data else f"{printable(taught.message)}{named}\n")
    return 0


def _vote(root: Path, kind: Kind, arguments: Namespace) -> Taught:
    subject: str | None = arguments.subject
    if subject is None:
        return learning.give_feedback(root, kind, officer=arguments.officer)
    if subject.lower() in OFFICERS:
        if arguments.officer not in (None, subject.lower()):
            raise SergeantError("name one officer")
        return learning.give_feedback(root, kind, officer=learning.officer_of(subject))
    with progress_line() as progress:
        seen = sighting(root, subject, progress=progress)
    return learning.give_feedback(seen.snapshot.root, kind, seen, arguments.officer)


def _act(root: Path, action: str, arguments: Namespace) -> Taught:
    paths = [] if arguments.paths is None else arguments.paths.split(",")
    match action, arguments.subject:
        case "reset", None:
            return learning.reset(root)
        case "export", None:
            return learning.export(root)
        case "lesson", str(text):
            return learning.add_lesson(root, text, paths)
        case "confirm", str(name):
            return learning.confirm_lesson(root, name.strip())
        case "undo" | "reject", str(name):
            return learning.undo(root, name.strip())
        case "reset" | "export" | "list" | "show", _:
            problem = f"{action} takes no subject"
        case "lesson" | "confirm" | "undo" | "reject", _:
            problem = f"{action} needs {'some text' if action == 'lesson' else 'an id'}"
        case _:
            problem = f"unknown action {action!r}"
    raise SergeantError(f"{problem} (see `sergeant feedback --help`)")


def _shared(keepers: list[Keeper]) -> str:
    return " [team]" * ("team" in keepers)


def _lines(learned: Syllabus) -> Iterator[str]:
    yield f"Confidence needed in {learned.root}:"
    for level in learned.thresholds:
        name = f"  {level.rule}" if level.rule else level.officer
        yield f"  {name:<26} {level.now}{f' (from {level.start})' * (level.now != level.start)}"
    votes = [f"{it.id}  {it.kind}: {it.rule or it.officer}" for it in learned.feedback]
    dismissals = [
        f"{it.id}  {it.rule} in {it.path}{f' ({it.scope})' * bool(it.scope)}{_shared(it.kept_by)}"
        + f": {it.reason}" * bool(it.reason)
        for it in learned.dismissals
    ]
    lessons: dict[bool, list[str]] = {True: [], False: []}
    for it in learned.lessons:
        source = _shared(it.kept_by) if it.confirmed else f" (from {it.proposed_from})"
        covered = ", ".join(it.paths) or "everywhere"
        lessons[it.confirmed].append(f"{it.id}  {covered}: {it.text}{source}")
    sections = {
        "Feedback:": votes,
        "Dismissed:": dismissals,
        "Lessons:": lessons[True],
        "Proposed lessons, which take effect after `sergeant feedback confirm ID`:": lessons[False],
    }
    for heading, rows in sections.items():
        if rows:
            yield from ("", heading, *(f"  {row}" for row in rows))
    if any(sections.values()):
        yield from ("", "`sergeant feedback undo ID` takes any of it back.")
    elif not learned.problems:
        yield from ("", "Nothing has been learned yet.")
