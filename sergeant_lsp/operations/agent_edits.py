"""Guarding a coding agent's edit before it is made, and telling it what else the edit did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, Officer, at_least
from sergeant_lsp.core.learning import WATCHMAN
from sergeant_lsp.core.text import Text, decode
from sergeant_lsp.operations.edited_file import EditedFile, plain
from sergeant_lsp.review.change.one_edit import EditReview, load_engine, review_edit
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.exclusions import IGNORED
from sergeant_lsp.workspace.kinds import is_environment_file, is_source
from sergeant_lsp.workspace.listing import why_unlisted
from sergeant_lsp.workspace.roots import is_repository

if TYPE_CHECKING:
    from sergeant_lsp.workspace.edit_log import EditLog

GUARDED_RULES = frozenset(
    {"code-injection", "unsafe-deserialization", "sql-injection", "command-injection", "xss",
     "secret-exposure", "jwt-unverified"}
)  # fmt: skip
"""With workflow injection, these stop an edit at medium severity too."""
_WORKFLOWS, _CODE_INJECTION = "github-actions-security", 94
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
_DENIED = "denied"
_SECURITY: tuple[Officer, ...] = ("security",)


@dataclass(frozen=True)
class AgentEdit:
    file: EditedFile
    before: str | None
    """None if the edit creates the file."""
    after: str
    session: str


@dataclass
class Ruling:
    flaws: list[Finding] = field(default_factory=list)
    silenced: list[Finding] = field(default_factory=list)
    """Like the flaws, these stop the edit."""
    loosenings: list[Finding] = field(default_factory=list)
    """How it weakens the review that stopped an earlier edit. The user has to agree to these."""
    findings: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def denies(self) -> bool:
        return bool(self.flaws or self.silenced)


def judge_proposal(edit: AgentEdit, hold_as: str | None) -> Ruling:
    """With `hold_as`, the content before is kept under that name for `review_made`."""
    file, ruling = edit.file, Ruling()
    if _is_environment(file.path):
        return Ruling(remarks=[_environment_warning(file)])
    if edit.before == edit.after or not file.is_reviewed:
        return ruling
    with _logging(ruling):
        _record(edit)
    review = review_edit(_change(edit, _SECURITY), _SECURITY, left_out=["authz"])
    ruling.unchecked += _gaps(review)
    for found in _by_severity(review.introduced):
        # A token belongs in the likes of ~/.npmrc.
        is_private = found.rule == "secret-exposure" and file.is_loose and not is_source(file.path)
        if _stops(found) and not is_private:
            ruling.flaws.append(found)
        elif is_private or found.rule == "cors-wildcard":
            ruling.findings.append(found)
    ruling.silenced = list(filter(_stops, review.silenced))
    loosenings = [it for it in review.introduced if it.rule == WATCHMAN and file.steers_reviews]
    if not file.is_loose:
        with _logging(ruling):
            if loosenings and _log(file).was_told(edit.session, _DENIED):
                ruling.loosenings = loosenings
            if told := [_DENIED] if ruling.denies else [it.id for it in ruling.findings]:
                _log(file).tell_once(edit.session, told)
            if hold_as is not None and not ruling.denies:
                _log(file).hold(file.path, hold_as, _masked(file, edit.before))
    return ruling


def review_made(edit: AgentEdit) -> Ruling:
    """Leaves out whatever this session has been told."""
    file, ruling = edit.file, Ruling()
    if file.is_loose or _is_environment(file.path) or not file.is_reviewed:
        return ruling
    edits: dict[str, int] = {}
    with _logging(ruling):
        _record(edit)
        _log(file).count_agent_edit(file.path)
        edits = _log(file).agent_edits()
    change = _change(edit, None)
    review = review_edit(change, None) if edit.before != edit.after else EditReview()
    ruling.unchecked += _gaps(review)
    findings = {
        found.id: found
        for found in _by_severity(review.introduced)
        if at_least(found.severity, "medium") or _is_guarded(found)
    }
    remarks = _remarks(change.files[0], edits.get(file.path, 0))
    untold = {*findings, *remarks}
    with _logging(ruling):
        untold = _log(file).tell_once(edit.session, untold)
    ruling.findings = [found for name, found in findings.items() if name in untold]
    ruling.remarks = [remark for name, remark in remarks.items() if name in untold]
    return ruling


def _remarks(file: ChangedFile, edits: int) -> dict[str, str]:
    """Each under the name by which it is told only once."""
    from sergeant_lsp.review.change.risk import Activity, assess

    path, remarks = file.path, {}
    (risk,) = assess([file], [], {}, Activity())
    if risk.tier in ("critical", "high"):
        remarks[f"risk {path}"] = (
            f"This edit to {path} is high-risk: it {', and '.join(risk.reasons)}. "
            "Test it, and tell the user that it needs a close review."
        )
    (lately,) = assess(
        [ChangedFile(path, file.status)], [], {}, Activity(agent_edits={path: edits})
    )
    if any("churn" in reason for reason in lately.reasons):
        remarks[f"churn {path}"] = (
            f"{path} has churn: it was edited {edits} times today. "
            "If these are attempts at one fix, find the cause before the next."
        )
    return remarks


def note_unread_edit(file: EditedFile, is_made: bool) -> None:
    """Feeds the edit log for an edit whose result cannot be worked out."""
    if file.is_loose or _is_environment(file.path):
        return
    if is_made:
        _log(file).count_agent_edit(file.path)
    else:
        _record(AgentEdit(file, file.read(), "", ""))


def held_before(file: EditedFile, name: str, after: str) -> list[str | None]:
    """The content that `judge_proposal` held, as a list of one, or else an empty one."""
    held = [] if file.is_loose else _log(file).release(file.path, name, Text.of(after))
    return [None if text is None else str(text) for text in held]


def last_recorded(file: EditedFile, after: str) -> str | None:
    """What a change review would compare the file with: HEAD's version, or the edit log's."""
    if not is_repository(file.root):
        original = _log(file).original(file.path, Text.of(after))
        return None if original is None else str(original)
    from sergeant_lsp.workspace.git.objects import read_blobs, read_tree
    from sergeant_lsp.workspace.git.repository import open_repository

    repository = open_repository(file.root)
    if not repository or not (entry := read_tree(repository.git, repository.head).get(file.path)):
        return None
    return plain(decode(read_blobs(repository.git, [entry.id])[entry.id] or b""))


def _change(edit: AgentEdit, officers: tuple[Officer, ...] | None) -> Change:
    load = partial(load_engine, edit.file.path, Text.of(edit.after), officers)
    return edit.file.change(edit.before, edit.after, load)


def _is_guarded(found: Finding) -> bool:
    is_injection = found.rule == _WORKFLOWS and _CODE_INJECTION in found.cwe
    return is_injection or found.rule in GUARDED_RULES


def _stops(found: Finding) -> bool:
    floor = at_least(found.severity, "medium" if _is_guarded(found) else "high")
    return found.officer == "security" and floor


def _by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: SEVERITIES.index(found.severity))


def _gaps(review: EditReview) -> list[str]:
    return [f"{gap.path}: {gap.reason}" for gap in review.unchecked]


def _is_environment(path: str) -> bool:
    """A template of one is meant to be committed, so it is judged like any file."""
    name = path.rpartition("/")[2].lower()
    return is_environment_file(name) and not (name.endswith(_TEMPLATE_ENDINGS) or is_source(name))


def _environment_warning(file: EditedFile) -> str:
    advice = "Keep its values out of code, logs and replies."
    if not file.is_loose and why_unlisted(file.root, file.path) != IGNORED:
        advice = f"It is not ignored: add it to .gitignore before anything is committed. {advice}"
    return f"{file.path} is an environment file, which usually holds secrets. {advice}"


def _log(file: EditedFile) -> "EditLog":
    from sergeant_lsp.workspace.edit_log import EditLog

    return EditLog(file.root)


@contextmanager
def _logging(ruling: Ruling) -> Iterator[None]:
    """A log that cannot be written must not let a flaw through."""
    try:
        yield
    except SergeantError as error:
        ruling.unchecked = list(dict.fromkeys([*ruling.unchecked, str(error)]))


def _masked(file: EditedFile, content: str | None) -> tuple[Text, Text] | None:
    text = Text.of(content or "")
    return None if content is None else (scan(file.path, text).masked, text)


def _record(edit: AgentEdit) -> None:
    file = edit.file
    if file.is_loose or is_repository(file.root):
        return
    if original := _masked(file, edit.before):
        _log(file).record(file.path, *original)
    else:
        _log(file).record_creation(file.path)
