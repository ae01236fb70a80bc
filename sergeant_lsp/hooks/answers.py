"""A hook's answer, in Claude Code's shape. It loads no engine, so that a failure can use it."""

import json

MAX_ANSWER_CHARACTERS = 9_000
"""Claude Code moves a string of over 10,000 to a file."""

EVENTS = {"pre-edit": "PreToolUse", "post-edit": "PostToolUse"}


def answer(
    hook: str, for_agent: str = "", for_user: str = "", decision: str = "", reason: str = ""
) -> str:
    """Empty if there is nothing to say. It is never "allow", which would skip the user's prompt."""
    specific = _filled(
        permissionDecision=decision, permissionDecisionReason=reason, additionalContext=for_agent
    )
    output: dict[str, object] = {**_filled(systemMessage=for_user)}
    if specific and hook in EVENTS:
        output["hookSpecificOutput"] = {"hookEventName": EVENTS[hook], **specific}
    return json.dumps(output) + "\n" if output else ""


def not_checked(hook: str, why: str) -> str:
    notice = f"Sergeant did not check this edit: {why.rstrip('.')}."
    return answer(hook, notice, notice)


def _filled(**fields: str) -> dict[str, str]:
    return {name: text[:MAX_ANSWER_CHARACTERS] for name, text in fields.items() if text}
