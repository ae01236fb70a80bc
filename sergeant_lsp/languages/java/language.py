from functools import cache

import tree_sitter_java
from tree_sitter import Language as Grammar

from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.languages.java.declarations import lower_module
from sergeant_lsp.languages.java.expressions import CONSTRUCTOR
from sergeant_lsp.languages.java.imports import package_files, resolve
from sergeant_lsp.languages.language import Language


@cache
def _grammar() -> Grammar:
    return Grammar(tree_sitter_java.language())


LANGUAGE = Language(
    name="java",
    dialect=Dialect(
        constructor=CONSTRUCTOR,
        static_types=True,
        implicit_receiver=True,
        overloads=True,
        accessors=True,
    ),
    comment="//",
    grammar=lambda path: _grammar(),
    lower=lower_module,
    blocks=frozenset({
        "program", "block", "constructor_body", "class_body", "interface_body", "enum_body",
        "enum_body_declarations", "switch_block", "switch_block_statement_group",
    }),
    resolve=resolve,
    package_files=package_files,
)  # fmt: skip
