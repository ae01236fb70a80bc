from functools import cache

import tree_sitter_go
from tree_sitter import Language as Grammar

from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.languages.go.declarations import lower_module
from sergeant_lsp.languages.go.imports import library_name, package_files, resolve
from sergeant_lsp.languages.language import Language


@cache
def _grammar() -> Grammar:
    return Grammar(tree_sitter_go.language())


LANGUAGE = Language(
    name="go",
    dialect=Dialect(
        constructor="<none>",
        static_types=True,
        detached_methods=True,
        iterates_keys=True,
        several_results=True,
    ),
    comment="//",
    grammar=lambda path: _grammar(),
    lower=lower_module,
    blocks=frozenset({"source_file", "block", "statement_list", "var_spec_list"}),
    resolve=resolve,
    package_files=package_files,
    library_name=library_name,
    is_private=lambda path: "/internal/" in f"/{path}",
    needs_final_newline=True,
)
