"""What a project's settings tell a reviewing model."""

from dataclasses import dataclass

from sergeant_lsp.core.models import Strict


@dataclass
class PathNote(Strict):
    text: str
    paths: tuple[str, ...] = ()
    """Patterns as in .gitignore, from the folder of the settings file. None means everywhere."""
