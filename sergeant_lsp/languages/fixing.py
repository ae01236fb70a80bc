"""What a language needs in order to spell a fix."""

from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.core.text import Text

if TYPE_CHECKING:
    from sergeant_lsp.languages.language import Project


class FixSite(Struct, frozen=True):
    """The place of a finding, in the file's real text."""

    path: str
    text: Text
    start: int
    end: int
    sink: str = ""
    """For a flow, the resolved name of the call or property that it reaches."""
    style: str = ""
    """For a flow, the `style` of that sink's row, such as a driver's placeholder."""
    project: "Project | None" = None
    """For a fix that depends on what the project is built with."""
