"""What a language package provides."""

from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct
from tree_sitter import Language as Grammar
from tree_sitter import Node as Syntax

from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.ir.module import Module


class Project(Protocol):
    """The files that an import can resolve to. Each question is recorded as a dependency."""

    def named(self, word: str) -> Sequence[str]:
        """The sorted paths whose folder has this name, or whose own name does, up to a dot."""

    def text(self, path: str) -> Text | None: ...

    def has_rows(self, importer: str, module: str) -> bool:
        """Whether the module is a library that Sergeant knows."""


def _as_spelled(module: str) -> str:
    return module


def _never(path: str) -> bool:
    return False


def _no_files(folder: str, name: str, project: Project) -> Sequence[str]:
    return ()


class Language(Struct, frozen=True, kw_only=True):
    name: str
    """Also the folder of its library rows."""
    dialect: Dialect
    comment: str
    """What begins a comment that runs to the end of the line."""
    grammar: Callable[[str], Grammar]
    """Given the file's path."""
    lower: Callable[[Syntax, bytes], Module]
    blocks: frozenset[str]
    """The kinds of syntax node whose children are statements."""
    resolve: Callable[[str, str, Project], str | None]
    """From an importing file and a module as spelled, to a file, or a folder that ends in `/`.

    The root folder is `./`. None leaves the module to the libraries.
    """
    package_files: Callable[[str, str, Project], Sequence[str]] = _no_files
    """From such a folder and a name, to the files that may declare it."""
    is_private: Callable[[str], bool] = _never
    """Whether nothing outside the project can import a file."""
    library_name: Callable[[str], str] = _as_spelled
    """What library rows call a module that is not the project's."""
    needs_final_newline: bool = False
    """Whether the grammar takes a last declaration with no line end for an error."""
