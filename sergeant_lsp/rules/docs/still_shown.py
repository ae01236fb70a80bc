"""Where the docs still show what a change withdrew."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from sergeant_lsp.rules.comparing import Comparison
from sergeant_lsp.rules.docs.pages import Page, Span, is_manual
from sergeant_lsp.rules.docs.withdrawn import Withdrawn, still_provided, withdrawn_by
from sergeant_lsp.rules.rule import Hit

_DISTINCTIVE = re.compile(r"[a-zA-Z\d]_[a-zA-Z\d]|[a-z][A-Z]|\w[.-]\w")
_LINK = re.compile(r"""(?:\]\(<?|\]: +|(?:href|src)="|(?:include|image|figure):: +)([^\s)>"#?]+)""")
_NOUNS = {"name": "", "file": "the path ", "variable": "the variable "}


def still_shown(change: Comparison) -> Iterator[tuple[str, Hit, list[Span]]]:
    """Each page, with a hit on the first of the places where it shows one thing."""
    things = list(dict.fromkeys(withdrawn_by(change)))
    holders = change.after.mentioning(map(_word, things), is_manual)
    shown: list[tuple[Withdrawn, str, list[Span]]] = []
    for thing in things:
        for path in holders[_word(thing)]:
            text = change.after.program.text(path)
            if text and (spans := list(_showings(thing, Page(path, text)))):
                shown.append((thing, path, spans))
    provided = still_provided(change, [thing for thing, _, _ in shown])
    for thing, path, spans in shown:
        if thing not in provided:
            noun = _NOUNS.get(thing.kind, f"the {thing.kind} ")
            source = "" if thing.is_path else f" in {thing.path}"
            message = (
                f"This still shows {noun}`{thing.name}`, which the change removed or renamed"
                f"{source}. Update the document."
            )
            yield path, Hit(*spans[0], message, 85, identity=thing.name), spans


def _word(thing: Withdrawn) -> str:
    return posixpath.basename(thing.name) if thing.is_path else thing.name


def _showings(thing: Withdrawn, page: Page) -> Iterator[Span]:
    if thing.kind == "name" and page.defines(thing.name):
        return
    pattern, text = re.compile(_pattern(thing, page.path)), page.text
    for number in range(1, text.line_count + 1):
        line = text.line(number)
        if _word(thing) in line and (
            found := _link_to(thing, page.path, line) or pattern.search(line)
        ):
            start, end = (text.offset(number, at + 1) for at in found.span(found.lastindex or 0))
            if not page.is_of_the_past(start):
                yield start, end


def _pattern(thing: Withdrawn, document: str) -> str:
    """An everyday word counts only where it is written as code."""
    name, owner = re.escape(thing.name), re.escape(thing.owner)
    is_distinctive = _DISTINCTIVE.search(thing.name)
    match thing.kind:
        case "parameter":
            return rf"\b{owner}\((?:[^()]|\([^()]*\))*?\b({name}) ?=(?!=)"
        case "option":
            return rf"(?<![\w-])(-{{1,2}}{name.replace(re.escape('--'), '', 1)})(?![\w-])"
        case "route":
            return rf"(?:[\s`'\"]|:\d+)({name})(?![\w/-])"
        case "file" if "/" in thing.name or "/" not in document:
            return rf"(?<![\w/.-])(?:\./)?({name})(?![\w/-]|\.\w)"
        case "folder" if "/" in thing.name or "/" not in document:
            slash = "/?" if "/" in thing.name else "/"
            return rf"(?<![\w/.-])(?:\./)?({name}{slash})(?![\w/-]|\.\w)"
        case "file" | "folder":
            return r"(?!)"  # A guide's `setup.py` is the reader's.
        case "name" if not is_distinctive and owner:
            return rf"\b(?i:{owner})(?:\(\))?[.#]({name})\b"
        case "name" if not is_distinctive:
            module = re.escape(posixpath.basename(thing.path).partition(".")[0])
            qualified = rf"(?:\b{module}\.|\bimport +|:: +)({name})\b"
            return rf"{qualified}|(?<![\w.])({name})\((?!s\))|`({name})`"
        case "setting" | "variable" if not is_distinctive:
            return rf"`\$?({name})`|\b({name})="
    return rf"(?<![\w/-])({name})(?![\w-])"


def _link_to(thing: Withdrawn, document: str, line: str) -> re.Match[str] | None:
    folder = posixpath.dirname(document)
    for link in _LINK.finditer(line) if thing.is_path else ():
        if posixpath.normpath(posixpath.join(folder, unquote(link[1]))).lstrip("/") == thing.name:
            return link
    return None
