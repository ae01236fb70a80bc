"""Reading a page of the docs: its samples, its inline code, and what its sentences speak of."""

import re
from collections.abc import Iterator
from functools import cached_property

from sergeant_lsp.core.paths import is_document, is_test
from sergeant_lsp.core.text import Text

Span = tuple[int, int]

_HISTORY = r"""(?ix)(?:^|[/_.-])(?: change(?:s|log|logs|set|sets|lo?g\.d)? | history | news
  | releases? | release[_-]?notes | whats[_-]?new | upgrad\w+ | migrat\w+ | deprecat\w+ | adrs?
  | decisions | rfcs? | blog | posts | archived? | v\d+ | versioned | proposals? | announce\w*
  | [a-z]{1,2}[ei]p-?\d{3,} )(?:[/_.-]|$)"""
_HEADS_A_PLAN = rb"""(?imx) ^[ \t|*:-]*status\b[ \t|*:]+
    (?: draft | proposed | accepted | rejected | obsolete | superseded | withdrawn | deferred )
  | \A[\s=~#-]* .* \b(?: proposal | refactor | announcing | design[ ]doc\w* )\b"""
_OPENING = 400
_TELLS_OF_THE_PAST = r"""(?ix)\b(?: removed | renamed | deprecated | dropped | replaced | formerly
  | previously | no\s+longer | used\s+to\s+be | was\s+called
  | older\s+(?:versions?|releases?|code|name) | version(?:added|changed|removed)
  | before\s+(?:version\s+|v)?\d )"""
_LEADS_TO_THE_PAST = r"(?i)\b(?:instead of|replaces|older) (?:\S+ ){0,2}\S*$"
_FENCE = rb"(?ms)^[ \t>]*(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t>]*\1[`~]*[ \t\r]*$|\Z)"
_INLINE = rb"``([^\n]+?)``|`([^`\n]+)`"
_DEFINITION = (
    r"(?m)^[ \t>]*(?:async )?(?:def|class|function|func|const|let|var) +([\w$]++).*[:{=]"
    r"|^[ \t]*\.\. (?:py:)?(?:class|attribute|data):: +(\w+)"
)
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def is_manual(path: str) -> bool:
    """Whether a file says how things are today."""
    return is_document(path) and not is_test(path) and not re.search(_HISTORY, path)


class Page:
    def __init__(self, path: str, text: Text) -> None:
        self.path, self.text = path, text
        self.shown = _blanked(rb"(?s)<!--.*?(?:-->|\Z)", text.parsable())

    @cached_property
    def prose(self) -> bytes:
        """Without fenced samples, at the same offsets."""
        is_fenced = not self.path.endswith((".rst", ".txt"))
        return _blanked(_FENCE, self.shown) if is_fenced else self.shown

    @cached_property
    def sentences(self) -> bytes:
        """Without inline code too."""
        return _blanked(_INLINE, self.prose)

    def is_a_plan(self) -> bool:
        """Whether its title or its status says that it tells how things were meant to become."""
        return bool(re.search(_HEADS_A_PLAN, self.shown[:_OPENING]))

    def inline_code(self) -> Iterator[tuple[int, bytes]]:
        """Each piece with its offset."""
        for found in re.finditer(_INLINE, self.prose):
            yield found.start(found.lastindex or 0), found[found.lastindex or 0]

    def defines(self, name: str) -> bool:
        """Whether an example declares a namesake with a body, or a Sphinx directive declares it."""
        return name in self._defined

    @cached_property
    def _defined(self) -> set[str]:
        return {a or b for a, b in re.findall(_DEFINITION, str(self.text))}

    def is_of_the_past(self, offset: int) -> bool:
        text, number = self.text, self.text.line_of(offset)
        before = text.slice(text.line_start(number), offset).lstrip()
        lead = f"{text.line(number - 1) if number > 1 else ''} {before}"
        return bool(
            re.search(_TELLS_OF_THE_PAST, self.paragraph(offset))
            or re.search(_LEADS_TO_THE_PAST, lead)
        )

    def paragraph(self, offset: int) -> str:
        """The lines next to one, as far as they run on from it, and the directive that holds it."""
        text, number = self.text, self.text.line_of(offset)
        lines = [text.line(number)]
        above = (text.line(earlier) for earlier in range(number, 0, -1))
        holder = next((line for line in above if line[:1].strip()), "")
        lines += [holder] if holder.startswith("..") else []
        for step in (-1, 1):
            other = text.line(number + step) if number + step >= 1 else ""
            lines += [] if other.lstrip().startswith(("|", "- ", "* ")) else [other]
        return " ".join(lines)

    def introduction(self, offset: int) -> str:
        """The words of a place's paragraph or, for a sample, of the sentence that leads to it."""
        if self.prose[offset : offset + 1].strip():
            words = self.paragraph(offset)
        else:
            words = (
                self.prose[:offset].rstrip()[-200:].rpartition(b"\n\n")[2].decode(errors="ignore")
            )
        return re.sub(r"`+[^`]*`+|(?<![^\s`])[^\s/]*+/\S*", " ", words)


def _blanked(pattern: bytes, data: bytes) -> bytes:
    return re.sub(pattern, lambda found: found[0].translate(_BLANKS), data)
