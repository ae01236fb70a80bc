from functools import cache

from tree_sitter import Language as Grammar

from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.languages.javascript.classes import CONSTRUCTOR
from sergeant_lsp.languages.javascript.imports import library_name, resolve
from sergeant_lsp.languages.javascript.modules import lower_module
from sergeant_lsp.languages.language import Language


@cache
def _grammar(ending: str) -> Grammar:
    if "ts" in ending:
        import tree_sitter_typescript as typescript

        return Grammar(
            typescript.language_tsx() if "x" in ending else typescript.language_typescript()
        )
    import tree_sitter_javascript

    return Grammar(tree_sitter_javascript.language())


LANGUAGE = Language(
    name="javascript",
    dialect=Dialect(constructor=CONSTRUCTOR, explicit_exports=True),
    comment="//",
    grammar=lambda path: _grammar(path.rpartition(".")[2].lower()),
    lower=lower_module,
    blocks=frozenset({"program", "statement_block", "class_body", "switch_case", "switch_default"}),
    resolve=resolve,
    library_name=library_name,
    # What the project's own tooling exports, only that tooling calls.
    is_private=lambda path: path.startswith(("bin/", "scripts/", "benchmark/", "benchmarks/")),
)
