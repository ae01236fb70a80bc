"""Parsing a file, and the questions that others may ask of its syntax."""

from functools import cached_property, lru_cache
from threading import get_ident

from tree_sitter import Language as Grammar
from tree_sitter import Node as Syntax
from tree_sitter import Parser, Tree

from sergeant_lsp.core.text import Text
from sergeant_lsp.ir.module import Module
from sergeant_lsp.languages.language import Language
from sergeant_lsp.languages.pages import is_page, scripts_only
from sergeant_lsp.languages.recovery import Span, recover
from sergeant_lsp.languages.reparsing import reparse


class Parsed:
    def __init__(self, language: Language, tree: Tree, source: bytes, unparsed: list[Span]) -> None:
        self.language = language
        self.tree = tree
        self.source = source
        """What the tree is of: the text, less any line that had to be blanked."""
        self.unparsed = unparsed

    @cached_property
    def module(self) -> Module:
        module = self.language.lower(self.tree.root_node, self.source)
        module.unparsed = self.unparsed
        # The units hold their lowering. If it held them too, only a collection would free the tree.
        lowerings, module.units = module.units, dict(module.units)
        lowerings.clear()
        for unit in module.units.values() if self.unparsed else ():
            unit.broken |= any(s <= unit.end and unit.start <= e for s, e in self.unparsed)
        return module

    def in_comment(self, offset: int) -> bool:
        return "comment" in self.node_at(offset).type

    def node_at(self, offset: int) -> Syntax:
        root = self.tree.root_node
        return root.descendant_for_byte_range(offset, offset + 1) or root


@lru_cache(maxsize=16)
def _parser(grammar: Grammar, thread: int) -> Parser:
    """A parser keeps its buffers between files, and must stay with one thread."""
    return Parser(grammar)


def parse(language: Language, path: str, text: Text, previous: Parsed | None = None) -> Parsed:
    """`previous` is an earlier version of the file. It changes the time taken, never the tree."""
    parser, source = _parser(language.grammar(path), get_ident()), text.parsable()
    source = scripts_only(source) if is_page(path) else source
    if language.needs_final_newline and not source.endswith(b"\n"):
        source += b"\n"
    if previous is not None and not previous.tree.root_node.has_error:
        tree = reparse(parser, previous.tree, previous.source, source)
        # How the parser recovers from an error depends on what it could reuse.
        if not tree.root_node.has_error:
            return Parsed(language, tree, source, [])
    tree = parser.parse(source)
    if tree.root_node.has_error:
        return Parsed(language, *recover(parser, tree, source))
    return Parsed(language, tree, source, [])
