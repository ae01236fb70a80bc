"""Links to a section that a Markdown page does not have."""

import posixpath
import re
from collections.abc import Iterator
from unicodedata import normalize
from urllib.parse import unquote

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.rules.docs.pages import Page
from sergeant_lsp.rules.facts import remembered
from sergeant_lsp.rules.rule import Hit

_LINK = rb"\]\(((?:[\w./-]+\.md)?)#([^\s()]+)\)"
_HEADING = r"(?m)^[ \t>*-]*#{1,6}[ \t]*(.+)|^(.+)\r?\n[=-]{2,}[ \t\r]*$"
_NAMED = r"""\b(?:id|name)=["']?([^\s"'>]+)|\{[:/* ]*#([^\s}]+)|\(([\w.-]+)\)="""
_BRINGS_IN_TEXT = r"(?m)^(?::::? ?\w+[.-]|--8<--|import |\{[!%{*])|@include|\{include\}|^!INCLUDE"


def missing_sections(program: Program, page: Page) -> Iterator[Hit]:
    for found in re.finditer(_LINK, page.sentences) if page.path.endswith(".md") else ():
        file, anchor = found[1].decode(), unquote(found[2].decode(errors="replace"))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), file))
        sections = sections_of(program, target if file else page.path, "")
        # A second heading of the same words gets a number, and a line or the top needs no heading.
        spellings = {_letters(it) for it in (anchor, re.sub(r"[-_]\d+$", "", anchor))}
        is_special = re.fullmatch(r"L\d.*|top|readme|(?:user-content|fn)\b.*|[/!].*", anchor)
        if sections and not is_special and all(spellings) and spellings.isdisjoint(sections):
            message = "This links to a section that its page does not have. Correct the link."
            yield Hit(*found.span(2), message, 85, "low", identity=f"{file}#{anchor}")


@remembered(list[str])
def sections_of(program: Program, path: str, _: str) -> list[str]:
    """Empty for a page that is missing, or that gets more when its site is built."""
    text = program.text(path)
    if text is None or re.search(_BRINGS_IN_TEXT.encode(), Page(path, text).prose):
        return []
    names = [a or b or c for a, b, c in re.findall(_NAMED, str(text))]
    # Samples are searched too, as one stray fence would hide every heading after it.
    for heading in (a or b for a, b in re.findall(_HEADING, str(text))):
        linkless = re.sub(
            r"!\[[^\]]*\]\([^)]*\)|(?<=\])(?:\([^)]*\)|\[[^\]]*\])|&\w+;", "", heading
        )
        names += [heading, linkless, re.sub(r"<[^<>]*>|\{.*\}|:\w+:| \[.*\]\s*$", "", linkless)]
    # A word that is a secret elsewhere on the page is masked in its headings too.
    return [] if any("****" in it for it in names) else sorted(set(map(_letters, names)))


def _letters(name: str) -> str:
    """Generators agree on a heading's letters, and on nothing else."""
    spelled = normalize("NFKD", name.lower())
    return "".join(letter for letter in spelled if letter.isalnum())
