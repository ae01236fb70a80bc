from functools import cache

import tree_sitter_python
from tree_sitter import Language as Grammar

from sergeant_lsp.ir.dialect import Dialect
from sergeant_lsp.languages.language import Language
from sergeant_lsp.languages.python.declarations import lower_module
from sergeant_lsp.languages.python.imports import resolve


@cache
def _grammar() -> Grammar:
    return Grammar(tree_sitter_python.language())


LANGUAGE = Language(
    name="python",
    dialect=Dialect(
        constructor="__init__",
        explicit_receiver=True,
        submodules=True,
        iterates_keys=True,
        negative_indexes=True,
        numeric_operators=False,
        percent_formats=True,
    ),
    comment="#",
    grammar=lambda path: _grammar(),
    lower=lower_module,
    blocks=frozenset({"module", "block"}),
    resolve=resolve,
)
