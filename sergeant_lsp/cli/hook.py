"""`sergeant hook`. To an agent, exit status 2 means "block the edit", so it always exits with 0."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.hooks.answers import EVENTS, not_checked

if TYPE_CHECKING:
    from argparse import ArgumentParser


def configure(parser: ArgumentParser) -> None:
    """For `--help` alone."""
    parser.add_argument("hook", choices=EVENTS, help="it reads the agent's event from stdin")


def respond(arguments: list[str]) -> str:
    if len(arguments) != 1 or arguments[0] not in EVENTS:
        raise SergeantError("the command is `sergeant hook pre-edit` or `sergeant hook post-edit`")
    if sys.stdin is None or sys.stdin.isatty():
        raise SergeantError("it needs an agent's event on stdin")
    gc.disable()
    from sergeant_lsp.hooks.edits import post_edit, pre_edit

    return (pre_edit if arguments == ["pre-edit"] else post_edit)(sys.stdin.buffer.read())


def excuse(arguments: list[str], problem: str) -> str:
    return not_checked("".join(arguments[:1]), problem)
