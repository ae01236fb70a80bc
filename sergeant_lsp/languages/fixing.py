"""What a language needs in order to spell a fix."""

from msgspec import Struct

from sergeant_lsp.core.text import Text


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
