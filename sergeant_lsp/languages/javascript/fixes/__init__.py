"""JavaScript's spelling of each fix, by name."""

from collections.abc import Callable

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.fixes.command import argument_list
from sergeant_lsp.languages.javascript.fixes.query import parameterise_query
from sergeant_lsp.languages.javascript.fixes.secret import secret_from_environment

FIXES: dict[str, Callable[[FixSite], Fix | None]] = {
    "parameterise-query": parameterise_query,
    "argument-list": argument_list,
    "secret-from-environment": secret_from_environment,
}
