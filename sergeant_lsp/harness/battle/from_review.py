"""Turns a pull request's review comments into a fixture."""

import re
from collections import Counter
from contextlib import closing

from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError, keep_going
from sergeant_lsp.core.wording import counted
from sergeant_lsp.harness.battle.drafts import Draft, gist
from sergeant_lsp.harness.battle.fixtures import Fixture, Label
from sergeant_lsp.workspace.github.address import parse_address
from sergeant_lsp.workspace.github.client import Client
from sergeant_lsp.workspace.github.pulls import Commit, Pull, merge_base

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")


class _User(Struct):
    login: str
    type: str = "User"


class _Pull(Pull):
    user: _User | None = None


class _Comment(Struct):
    path: str
    body: str | None = None
    user: _User | None = None
    html_url: str | None = None
    in_reply_to_id: int | None = None
    subject_type: str | None = None
    side: str | None = None
    start_side: str | None = None
    diff_hunk: str = ""
    line: int | None = None
    start_line: int | None = None
    original_commit_id: str | None = None
    original_line: int | None = None
    original_start_line: int | None = None


def from_review(name: str, chosen: str | None) -> Draft:
    """The head is a commit that the reviewers saw, since later ones have answered them."""
    address = parse_address(name)
    if not address.configured:
        raise SergeantError("A fixture names no host, so set GH_HOST to this pull request's.")
    with closing(Client(address, keep_going)) as client:
        pull = client.get(address.pull_url, _Pull)
        rounds: dict[str, list[Label]] = {}
        left_out: Counter[str] = Counter()
        for comment in client.pages(f"{address.pull_url}/comments", list[_Comment]):
            lines = _lines(comment)
            if reason := _why_no_finding(comment, pull):
                left_out[reason] += 1
            elif lines is None:
                left_out["on no line"] += 1
            else:
                says = gist(comment.body or "") or "A reviewer suggested other code here."
                label = Label(comment.path, lines, says, source=comment.html_url or None)
                rounds.setdefault(comment.original_commit_id or pull.head.sha, []).append(label)
        if not rounds:
            raise SergeantError(f"No reviewer commented on a line of {address}.")
        head = _head_among(rounds, chosen)
        base = merge_base(client, Pull(pull.base, Commit(head)))
    if base == head:
        raise SergeantError(f"The base of {address} holds {head[:10]}, so the change is unknown.")
    for commit in rounds.keys() - {head}:
        left_out[f"on {commit[:10]}, which --head would choose"] = len(rounds[commit])
    fixture = Fixture(
        repository=f"{address.owner}/{address.name}",
        pull=address.number,
        base=base,
        head=head,
        about=gist(pull.title or ""),
        labelled="reviewers",
        expect=tuple(rounds[head]),
    )
    notes = [f"Left out {counted(n, 'comment')} {why}." for why, n in sorted(left_out.items())]
    return Draft(f"{address.name}-{address.number}", fixture, notes)


def _why_no_finding(comment: _Comment, pull: _Pull) -> str | None:
    if comment.in_reply_to_id is not None:
        return "in reply to another"
    if comment.user and comment.user.type == "Bot":
        return "by a bot"
    return "by the author" if comment.user and comment.user == pull.user else None


def _lines(comment: _Comment) -> tuple[int, int] | None:
    """In the commit that the comment was written on."""
    first, last = comment.start_line, comment.line
    if comment.original_commit_id:
        first, last = comment.original_start_line, comment.original_line
    if comment.subject_type == "file":
        return None
    if last and comment.side != "LEFT":
        return (min(first, last) if first and comment.start_side != "LEFT" else last), last
    # The hunk ends at the comment. For a removed line, the label goes to the one before the gap.
    header, *rows = comment.diff_hunk.removesuffix("\n").split("\n")
    if not (start := _HUNK.match(header)) or start[1] == "0":
        return None
    line = max(1, int(start[1]) - 1 + sum(not row.startswith(("-", "\\")) for row in rows))
    return line, line


def _head_among(rounds: dict[str, list[Label]], chosen: str | None) -> str:
    fitting = [commit for commit in rounds if commit.startswith((chosen or "").lower())]
    if not fitting:
        known = ", ".join(commit[:10] for commit in rounds)
        raise SergeantError(f"No reviewer commented on {chosen}. Choose from: {known}.")
    head = max(fitting, key=lambda commit: len(rounds[commit]))
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", head):
        raise SergeantError("The comments name no commit, as GitHub's would.")
    return head
