"""A string as a program builds it: literal text, and the expressions between."""

from collections.abc import Iterable, Sequence

from msgspec import Struct


class Hole(Struct, frozen=True):
    """An expression whose value becomes part of a string."""

    code: str
    is_text: bool = False
    """Whether its value is known to be a string already."""


Piece = str | Hole
Pieces = Sequence[Piece]


def merged(pieces: Iterable[Piece]) -> list[Piece]:
    """With neighbouring texts joined, and none empty."""
    result: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and result and isinstance(result[-1], str):
            result[-1] += piece
        elif piece:
            result.append(piece)
    return result


MARK = "\0"


def marked(pieces: Pieces) -> tuple[str, list[Hole]] | None:
    """One text with MARK for each hole, and the holes. None if the text has that character."""
    if any(isinstance(piece, str) and MARK in piece for piece in pieces):
        return None
    text = "".join(piece if isinstance(piece, str) else MARK for piece in pieces)
    return text, [piece for piece in pieces if isinstance(piece, Hole)]


def unmarked(text: str, holes: list[Hole]) -> list[Piece]:
    """The pieces of a part of a marked text. Takes its holes from the front of the list."""
    first, *rest = text.split(MARK)
    return merged([first, *(piece for after in rest for piece in (holes.pop(0), after))])
