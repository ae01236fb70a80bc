import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.comparing import ChangeHit, Comparison
from sergeant_lsp.rules.docs.withdrawn import Withdrawn, still_provided, withdrawn_by
from sergeant_lsp.rules.rule import Example, Hit, Rule

_HISTORY = re.compile(
    r"""(?i)(?:^|[/_.-])(?: change(?:s|log|logs|set|sets|lo?g\.d)? | history | news | releases?
      | release-?notes | whats-?new | upgrad\w+ | migrat\w+ | deprecat\w+ | adrs? | decisions
      | rfcs? | blog | posts | archived? | v\d+ )(?:[/_.-]|$)""",
    re.VERBOSE,
)
_TELLS_OF_THE_PAST = re.compile(
    r"""(?i)\b(?: removed | renamed | deprecated | dropped | replaced | formerly | previously
      | no\s+longer | used\s+to\s+be | was\s+called | older\s+(?:versions?|releases?|code|name)
      | version(?:added|changed|removed) | before\s+(?:version\s+|v)?\d )""",
    re.VERBOSE,
)
_LEADS_TO_THE_PAST = re.compile(r"(?i)\b(?:instead of|replaces|older) (?:\S+ ){0,2}\S*$")
_DISTINCTIVE = re.compile(r"[a-zA-Z\d]_[a-zA-Z\d]|[a-z][A-Z]|\w[.-]\w")
_LINK = re.compile(r"""(?:\]\(<?|\]: +|(?:href|src)="|(?:include|image|figure):: +)([^\s)>"#?]+)""")
_NOUNS = {"name": "", "file": "the path ", "variable": "the variable "}


def _is_manual(path: str) -> bool:
    return is_document(path) and not is_test(path) and not _HISTORY.search(path)


def _check(change: Comparison) -> Iterator[ChangeHit]:
    things = list(dict.fromkeys(withdrawn_by(change)))
    holders = change.after.mentioning(map(_word, things), _is_manual)
    shown: list[tuple[Withdrawn, str, tuple[int, int]]] = []
    for thing in things:
        for path in holders[_word(thing)]:
            text = change.after.program.text(path)
            if text and (span := next(_showings(thing, path, text), None)):
                shown.append((thing, path, span))
    provided = still_provided(change, [thing for thing, _, _ in shown])
    for thing, path, span in shown:
        if thing not in provided:
            noun = _NOUNS.get(thing.kind, f"the {thing.kind} ")
            source = "" if thing.is_path else f" in {thing.path}"
            message = (
                f"This still shows {noun}`{thing.name}`, which the change removed or renamed"
                f"{source}. Update the document."
            )
            yield ChangeHit(path, Hit(*span, message, 85, identity=thing.name))


def _word(thing: Withdrawn) -> str:
    return posixpath.basename(thing.name) if thing.is_path else thing.name


def _showings(thing: Withdrawn, path: str, text: Text) -> Iterator[tuple[int, int]]:
    whole = str(text)
    if thing.kind == "name" and _defines(whole, thing.name):
        return
    pattern = re.compile(_pattern(thing, path))
    for number in range(1, text.line_count + 1):
        line = text.line(number)
        if _word(thing) not in line:
            continue
        found = _link_to(thing, path, line) or pattern.search(line)
        if found and not _TELLS_OF_THE_PAST.search(_paragraph(text, number)):
            start, end = found.span(found.lastindex or 0)
            lead = f"{text.line(number - 1) if number > 1 else ''} {line[:start].lstrip()}"
            if not _LEADS_TO_THE_PAST.search(lead):
                yield text.offset(number, start + 1), text.offset(number, end + 1)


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


def _defines(document: str, name: str) -> bool:
    """Whether an example declares a namesake of its own, with a body."""
    declares = r"(?:def|class|function|func|const|let|var) +"
    return bool(
        re.search(rf"(?m)^[ \t>]*(?:async )?{declares}{re.escape(name)}\b.*[:{{=]", document)
    )


def _paragraph(text: Text, number: int) -> str:
    """The lines next to one, as far as they run on from it, and the directive that holds it."""
    lines = [text.line(number)]
    above = (text.line(earlier) for earlier in range(number, 0, -1))
    holder = next((line for line in above if line[:1].strip()), "")
    lines += [holder] if holder.startswith("..") else []
    for step in (-1, 1):
        other = text.line(number + step) if number + step >= 1 else ""
        lines += [] if other.lstrip().startswith(("|", "- ", "* ")) else [other]
    return " ".join(lines)


RULE = Rule(
    id="doc-drift",
    officer="docs",
    severity="medium",
    title="The docs show something that is gone",
    explanation="""\
A reader who follows a document that names a removed function gets an error, and stops trusting the
rest of it.

The rule reports a document that still shows a function, class, parameter, command-line option,
environment variable, setting, route or path that the change removed or renamed. It passes over
changelogs, sentences about the past, and anything that the code still provides elsewhere.

Update the document in the same change.
""",
    example=Example(
        path="prices.py",
        before="def total_price(items):\n    return sum(items)\n",
        bad="def total(items):\n    return sum(items)\n",
        good="def total(items):\n    return sum(items)\n\n\ntotal_price = total\n",
        others={"README.md": "Call `total_price(items)` for the sum.\n"},
    ),
    compares=True,
    check_change=_check,
)
