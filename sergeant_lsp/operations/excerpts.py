"""Code that no mission holds: a file to show, and a snippet to review."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import suffix_for
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.jobs import Caller, Job, Result, perform
from sergeant_lsp.missions.scope import UNTITLED
from sergeant_lsp.review.secrecy import quoting
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.home import data_folder
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.snapshot import Snapshot


def masked_file(root: Path, path: str) -> Text:
    """Without its own secrets or any other file's. It reads the whole project."""
    listing = list_files(root)
    text = quoting(listing, _secrets(listing))(path) if path in listing.versions else None
    if text is None:
        raise SergeantError(f"{path} is not among the project's files now.")
    return text


def _secrets(listing: Snapshot) -> Iterator[Finding]:
    for path in listing.versions:
        with suppress(OSError):
            text = listing.text(path)
            for hit in scan(path, text).hits:
                yield Finding(
                    *text.locate(path, hit.start, hit.end).span,
                    id="",
                    rule="secret-exposure",
                    officer="security",
                    severity="high",
                    confidence=hit.confidence,
                    message=hit.message,
                )


def review_snippet(
    code: str, language: str, officers: tuple[Officer, ...] | None, asker: Caller | None
) -> Result:
    """It stands alone, takes no gate and is not kept. Only with an `asker` is a model asked."""
    if (suffix := suffix_for(language)) is None:
        raise SergeantError(f"{language!r} is not a language that Sergeant reviews.")
    if not code.strip():
        raise SergeantError("Paste some code to review.")
    # Code that is copied from a page or a chat often has no-break spaces.
    plain = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")
    text = Text.of(dedent(plain).rstrip() + "\n")
    if len(text.data) > MAX_FILE_BYTES:
        raise SergeantError(f"A snippet has at most {MAX_FILE_BYTES:,} bytes.")
    path = f"{UNTITLED}snippet{suffix}"
    mission = replace(MISSIONS["file"], policy="preferred" if asker else "disabled")
    root = data_folder() / "untitled"
    job = Job(
        root, "file", mission, (path,), None, officers, {path: text}, cached=False, caller=asker
    )
    return perform(job, lambda _: None)
