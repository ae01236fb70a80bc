import re
from collections.abc import Iterator

from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.rule import Example, Hit, Rule

_MARKER = re.compile(rb"(?<![^\r\n])(<{7}|>{7})(?: +(\S[^\r\n]*)| *(?![^\r\n]))")
_DIVIDER = re.compile(rb"(?<![^\r\n])={7}(?![^\r\n])")
_FENCED = rb"(?ms)^ {0,3}(```++|~~~~*+|----|\.{4})[^\r\n]*\r?$.*?^ {0,3}\1"
# A string that is assigned, returned or passed is data. One that stands alone is a docstring.
_LONG_STRING = rb"""(?s)([=(,\[+]\s*|(?::|return) *)?[a-zA-Z]{0,2}(\"\"\"|'''|`).*?\2"""
_ABOUT_CONFLICTS = (".patch", ".diff", ".rej", ".orig", ".snap")
_MESSAGE = "A merge conflict's marker was left here. Keep the right lines and delete the markers."


def _shown(path: str, data: bytes) -> list[range]:
    """The spans that show markers on purpose."""
    if is_document(path) and not path.endswith(".rst"):
        return [range(*block.span()) for block in re.finditer(_FENCED, data)]
    if language_name(path):
        return [range(*text.span()) for text in re.finditer(_LONG_STRING, data) if text[1]]
    return []


def _check(path: str, text: Text) -> Iterator[Hit]:
    data = text.data
    if b"<<<<<<<" not in data and b">>>>>>>" not in data:
        return
    if path.endswith(_ABOUT_CONFLICTS) or (is_test(path) and not language_name(path)):
        return
    shown = _shown(path, text.parsable())
    is_open = False
    for marker in _MARKER.finditer(data):
        opens, label = marker[1].startswith(b"<"), marker[2]
        if opens:
            # With no label and no divider it is an underline, or a drawing.
            is_left = bool(label or (_DIVIDER.search(data, marker.end()) and not is_document(path)))
        else:
            # In prose, a row of these begins a deep quotation.
            is_left = bool(label) and not is_open and not is_document(path)
        is_open = opens
        if is_left and not any(marker.start() in span for span in shown):
            yield Hit(marker.start(), marker.end(), _MESSAGE, 98)


RULE = Rule(
    id="merge-marker",
    officer="bugs",
    severity="medium",
    title="A merge conflict was left unresolved",
    explanation="""\
Git writes both versions of a conflict into the file, between markers. A file that still has them
does not parse, or says two things at once.

The rule reads every text file. It passes over underlined headings, patches, tests' data, and
markers that a document's code block or a program's string shows on purpose.

Keep the right lines and delete the markers.
""",
    example=Example(
        path="service.yaml",
        bad="<<<<<<< HEAD\nreplicas: 2\n=======\nreplicas: 3\n>>>>>>> scale-up\n",
        good="replicas: 3\n",
    ),
    in_tests=True,
    check_text=_check,
)
