"""Checking this installation: `sergeant doctor`, and the ide mission."""

import platform
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import SergeantError, describe, keep_going
from sergeant_lsp.core.report import AuditEvent, Clause, Report, new_id
from sergeant_lsp.core.text import Text
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.missions.definitions import missions_of
from sergeant_lsp.missions.jobs import Caller
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.missions.processes import cause_of
from sergeant_lsp.missions.samples import SAMPLES
from sergeant_lsp.missions.scope import may_crawl, uncrawled
from sergeant_lsp.reports.render import FORMATS, render
from sergeant_lsp.review.learning.learned import personal_learning
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.review.workers import settle
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.edit_log import EditLog
from sergeant_lsp.workspace.git.command import Git
from sergeant_lsp.workspace.git.repository import open_repository
from sergeant_lsp.workspace.home import cache_folder, data_folder, write_atomically
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.settings import ProjectSettings

_LIBRARIES = ("pygls", "lsprotocol", "tree-sitter", "httpx")
_Check = Callable[[Path, Caller | None], tuple[bool | None, str]]
"""Whether all is well, or None where nothing is required; and what was seen."""


def check_installation(root: Path, caller: Caller | None) -> Report:
    clauses = list(_clauses(root, caller))
    audit = [AuditEvent("scope", "this installation")]
    return Report(
        id=new_id(),
        mission="ide",
        verdict=None,
        complete=True,
        findings=[],
        gate=clauses,
        audit=audit,
    )


def _clauses(root: Path, caller: Caller | None) -> Iterator[Clause]:
    for name, title, check, remedy in _CHECKS:
        try:
            is_well, seen = check(root, caller)
        except SergeantError as error:
            is_well, seen = False, str(error)
        except OSError as error:
            is_well, seen = False, cause_of(error)
        except Exception as crash:
            is_well, seen = False, f"it failed with {describe(crash)}"
        is_noted = is_well is None
        yield (
            Clause(name, title, "noted", seen)
            if is_noted
            else Clause.judged(name, title, is_well, seen, remedy)
        )


def _versions(root: Path, caller: Caller | None) -> tuple[bool, str]:
    installed = (f"{name} {metadata.version(name)}" for name in _LIBRARIES)
    python = f"Python {platform.python_version()} on {platform.system()}"
    return True, ", ".join((f"Sergeant {__version__}", python, *installed))


def _client(root: Path, caller: Caller | None) -> tuple[None, str]:
    if caller is None:
        return None, "none: run the ide mission in an editor to check that one"
    has, lacks = (
        [it for it, there in caller.capabilities.items() if there is wanted]
        for wanted in (True, False)
    )
    parts = (
        f"{verb} {', '.join(names)}" for verb, names in (("has", has), ("lacks", lacks)) if names
    )
    return None, f"{caller.name or 'an unnamed editor'} {', and '.join(parts)}"


def _git(root: Path, caller: Caller | None) -> tuple[bool | None, str]:
    repository = open_repository(root)
    if repository:
        return True, f"{repository.git.ask('version')}; HEAD is {repository.head or 'yet to come'}"
    try:
        version = Git(root).ask("version")
    except SergeantError:
        version = "git is not on the PATH"
    return None, f"{version}; this folder is not a repository, so the edit log tells its changes"


def _settings(root: Path, caller: Caller | None) -> tuple[bool, str]:
    files = ProjectSettings(list_files(root) if may_crawl(root) else uncrawled(root), RULES).files
    return True, f"{some_of(files) or 'the defaults'}; {counted(len(missions_of(root)), 'mission')}"


def _folders(root: Path, caller: Caller | None) -> tuple[bool, str]:
    for folder in (data_folder(), cache_folder()):
        trial = folder / f"trial-{new_id()}"
        write_atomically(trial, b"A full disk would take an empty file." * 200)
        trial.unlink()
    return True, f"{data_folder()} and {cache_folder()}"


def _records(root: Path, caller: Caller | None) -> tuple[bool, str]:
    if problem := personal_learning(root, afresh=True).problem:
        return False, problem
    EditLog(root).is_marked()
    EditLog(root).agent_edits()
    labels = Locker(root).labels()
    unread = sum(bool(it.problem) for it in labels)
    reports = counted(len(labels), "report") + f", of which {unread:,} cannot be read" * bool(
        unread
    )
    return True, f"what was taught, the edit log and {reports}"


def _route(root: Path, caller: Caller | None) -> tuple[bool | None, str]:
    from sergeant_lsp.semantic.routes.route import find_route
    from sergeant_lsp.semantic.routes.settings import model_settings

    settings = model_settings(caller.settings if caller else {})
    routing = find_route(settings)
    is_needed = settings.policy == "required"
    return (routing.route is not None) if is_needed or routing.route else None, routing.detail


def _sample(root: Path, caller: Caller | None) -> tuple[bool, str]:
    """From files on disk to every format of report, and on to a fix."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for path, text in {**SAMPLES, "sergeant.toml": ""}.items():
            (folder / path).write_text(text, encoding="utf-8")
        reviewed = review(list_files(folder), Request(cached=False, personal=False))
        report, reviewer = reviewed.report, reviewed.reviewer
        for format in FORMATS:
            render(report, format, reviewer.sources.text, RULES)
        found = [it for it in report.findings if it.rule == "sql-injection"]
        if missed := sorted(SAMPLES.keys() - {it.path for it in found}):
            return False, f"the planted flaw was not found in {some_of(missed)}"
        for fix in [fix for finding in found for fix in reviewer.fixes(finding)]:
            fixed = Text(fix.applied_to(reviewer.snapshot.text(fix.path).data))
            reviewer.move_to(reviewer.snapshot.overlaid({fix.path: fixed}))
        settle(reviewer, keep_going)
        left = [it.path for it in reviewer.outcome().findings if it.rule == "sql-injection"]
    if left:
        return False, f"the planted flaw was found, but not fixed, in {some_of(left)}"
    return True, f"a planted SQL injection was found and fixed in {', '.join(SAMPLES)}"


_REINSTALL = "Install Sergeant again."
_CHECKS: tuple[tuple[str, str, _Check, str], ...] = (
    ("versions", "Versions", _versions, _REINSTALL),
    ("client", "The editor", _client, ""),
    ("git", "Git", _git, "Install git, or mend the repository."),
    ("settings", "The project's settings", _settings, "Mend the project's settings."),
    (
        "folders",
        "Folders to write in",
        _folders,
        "Set SERGEANT_HOME to a folder that can be written.",
    ),
    ("records", "What is kept of this project", _records, "Mend that file, or move it away."),
    ("route", "The model's route", _route, "Mend the model's settings: see `sergeant llm-status`."),
    ("sample", "A sample, end to end", _sample, _REINSTALL),
)
