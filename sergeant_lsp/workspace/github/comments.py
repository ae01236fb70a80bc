"""The review comments on a pull request's code."""

from msgspec import Struct

from sergeant_lsp.core.change import ReviewComment
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_GITHUB_PAGES
from sergeant_lsp.workspace.github.client import Client

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $cursor) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { databaseId } } }
      }
    }
  }
}
"""


class _User(Struct):
    login: str


class _Comment(Struct):
    id: int
    path: str
    body: str | None = None
    user: _User | None = None
    html_url: str = ""
    line: int | None = None
    start_line: int | None = None
    side: str | None = None
    start_side: str | None = None
    subject_type: str | None = None
    in_reply_to_id: int | None = None


class _Opening(Struct, rename="camel"):
    database_id: int | None = None


class _Openings(Struct):
    nodes: list[_Opening]


class _Thread(Struct, rename="camel"):
    is_resolved: bool
    comments: _Openings


class _Page(Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None = None


class _Threads(Struct, rename="camel"):
    page_info: _Page
    nodes: list[_Thread]


class _PullRequest(Struct, rename="camel"):
    review_threads: _Threads


class _Repository(Struct, rename="camel"):
    pull_request: _PullRequest


class _Data(Struct):
    repository: _Repository


class _Answer(Struct):
    data: _Data


def read_comments(client: Client) -> tuple[ReviewComment, ...]:
    comments = client.pages(f"{client.address.pull_url}/comments", list[_Comment])
    resolved = _resolved_threads(client) if comments and client.address.token else {}
    return tuple(_converted(comment, resolved) for comment in comments)


def _converted(comment: _Comment, resolved: dict[int | None, bool]) -> ReviewComment:
    end = comment.line if comment.side != "LEFT" and comment.subject_type != "file" else None
    start = comment.start_line if end and comment.start_side != "LEFT" else None
    return ReviewComment(
        path=comment.path,
        line=start or end,
        end_line=end,
        author=comment.user.login if comment.user else "ghost",
        body=comment.body or "",
        url=comment.html_url,
        outdated=comment.line is None and comment.subject_type != "file",
        reply=comment.in_reply_to_id is not None,
        resolved=resolved.get(comment.in_reply_to_id or comment.id),
    )


def _resolved_threads(client: Client) -> dict[int | None, bool]:
    """By each thread's first comment. A token that GraphQL refuses leaves the state unknown."""
    address = client.address
    pull = {"owner": address.owner, "name": address.name, "number": address.number}
    resolved: dict[int | None, bool] = {}
    cursor = None
    for _ in range(MAX_GITHUB_PAGES):
        try:
            answer = client.query(_THREADS, {**pull, "cursor": cursor}, _Answer)
        except SergeantError:
            break
        threads = answer.data.repository.pull_request.review_threads
        for thread in threads.nodes:
            resolved |= {first.database_id: thread.is_resolved for first in thread.comments.nodes}
        if not threads.page_info.has_next_page:
            break
        cursor = threads.page_info.end_cursor
    return resolved
