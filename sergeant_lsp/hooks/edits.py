"""The two hooks, from an event's JSON to the answer's."""

from contextlib import suppress

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.hooks import wording
from sergeant_lsp.hooks.answers import answer
from sergeant_lsp.hooks.calls import Call, read_call, text_in
from sergeant_lsp.operations import agent_edits
from sergeant_lsp.operations.agent_edits import AgentEdit


def pre_edit(event: bytes) -> str:
    call = read_call(event)
    try:
        if call.is_opaque:
            raise SergeantError("notebooks are not reviewed")
        before = call.file.read()
        after = call.applied_to(before)
    except SergeantError:
        agent_edits.note_unread_edit(call.file, is_made=False)
        raise
    hold_as = None if before is not None and call.undone_in(after) == before else call.id
    ruling = agent_edits.judge_proposal(AgentEdit(call.file, before, after, call.session), hold_as)
    if ruling.denies:
        return answer("pre-edit", decision="deny", reason=wording.denial(ruling))
    said = _joined(wording.advice(ruling), wording.gaps(ruling))
    if ruling.loosenings:
        return answer("pre-edit", said, said, "ask", wording.question(ruling))
    return answer("pre-edit", said, said)


def post_edit(event: bytes) -> str:
    call = read_call(event)
    if call.is_opaque:
        agent_edits.note_unread_edit(call.file, is_made=True)
        raise SergeantError("notebooks are not reviewed")
    if (after := call.file.read()) is None:
        raise SergeantError("the file does not exist")
    ruling = agent_edits.review_made(
        AgentEdit(call.file, _before(call, after), after, call.session)
    )
    gaps = wording.gaps(ruling)
    return answer("post-edit", _joined(wording.advice(ruling), gaps), gaps)


def _before(call: Call, after: str) -> str | None:
    """From the surest witness there is. `pre-edit` may not be installed."""
    held: list[str | None] = []
    with suppress(SergeantError):  # The review meets the same error, and reports it.
        held = agent_edits.held_before(call.file, call.id, after)
    if call.response.get("type") == "create":
        return None
    if call.response.get("originalFile"):
        return text_in(call.response, "originalFile")
    if held:
        return held[0]
    return call.undone_in(after) or agent_edits.last_recorded(call.file, after)


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
