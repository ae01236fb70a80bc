"""ANSI styles for the terminal."""

from collections.abc import Callable

Paint = Callable[[str, str], str]

_CODES = {
    "bold": "1", "dim": "2", "gutter": "1;34",
    "critical": "1;35", "high": "1;31", "medium": "1;33", "low": "1;36", "info": "1;34",
    "PASS": "1;32", "NEEDS WORK": "1;33", "BLOCK": "1;31",
}  # fmt: skip


def painter(colour: bool) -> Paint:
    """A function of a text and a style, which is a severity, a verdict or a role."""
    return lambda text, style: f"\x1b[{_CODES[style]}m{text}\x1b[0m" if colour and text else text
