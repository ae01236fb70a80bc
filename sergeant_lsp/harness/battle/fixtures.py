"""The fixture format: two commits, and the faults that lie between them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import rtoml
from msgspec import Meta, Struct

from sergeant_lsp.core.battles import Labeller
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.core.text import decode
from sergeant_lsp.rules.catalogue import RULES

OWN_FOLDER = ".sergeant/battles"
SHIPPED = Path(__file__).parent / "shipped"
REPOSITORY = r"\w[\w.-]*/(?!\.\.?(?![\w.-]))[\w.-]+"

_Line = Annotated[int, Meta(ge=1)]
_Words = Annotated[str, Meta(min_length=1)]


class Label(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    path: _Words
    lines: tuple[_Line, _Line]
    says: _Words
    officer: Officer | None = None
    rule: str | None = None
    tag: str | None = None
    source: str | None = None
    """The comment or the commit that it rests on."""

    def __post_init__(self) -> None:
        if self.lines[0] > self.lines[1]:
            raise ValueError("`lines` should be the first line and then the last")
        if self.rule is not None and self.rule not in RULES:
            raise ValueError(f"there is no rule {self.rule!r}")


class Fixture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    repository: str | None = None
    """On GitHub. Without one, only a clone can supply the commits."""
    pull: _Line | None = None
    base: str
    head: str
    """The code with the faults. For a fix in reverse, the base is the fix and this its parent."""
    paths: tuple[_Words, ...] = ()
    """If given, every other file is as at the head on both sides."""
    about: str = ""
    labelled: Labeller
    expect: tuple[Label, ...] = ()

    def __post_init__(self) -> None:
        if self.repository is not None and not re.fullmatch(REPOSITORY, self.repository, re.ASCII):
            raise ValueError("`repository` should be OWNER/NAME")
        for key in ("base", "head"):
            if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", getattr(self, key)):
                raise ValueError(f"`{key}` should be a commit's full id, as `git rev-parse` gives")
        if self.base == self.head:
            raise ValueError("`base` and `head` are the same commit")


def find_fixtures(places: Sequence[Path]) -> dict[str, Fixture]:
    """By name, from files and from all below folders. Raises SergeantError."""
    files: dict[str, Path] = {}
    for place in places:
        found = sorted(place.rglob("*.toml")) if place.is_dir() else [place]
        if not found:
            raise SergeantError(f"{place} holds no fixture; `sergeant fixture` makes one.")
        for file in found:
            # A name heads a section in every format, so it holds no markup.
            name = re.sub(r"(?:[^\w .]|_)+", "-", file.stem)
            if files.setdefault(name, file).resolve() != file.resolve():
                raise SergeantError(f"{files[name]} and {file} have the same name; rename one.")
    return {name: _read(file) for name, file in files.items()}


def _read(file: Path) -> Fixture:
    try:
        return msgspec.convert(rtoml.loads(decode(file.read_bytes())), Fixture)
    except OSError as error:
        raise SergeantError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        problem = " ".join(str(error).replace("`$.", "`").split())
        raise SergeantError(f"{file}: not a fixture: {problem}") from None


def as_toml(fixture: Fixture) -> str:
    return rtoml.dumps(msgspec.json.decode(msgspec.json.encode(fixture)))
