"""JavaScript's spelling of each fix, by name."""

from collections.abc import Callable

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fixing import FixSite

FIXES: dict[str, Callable[[FixSite], Fix | None]] = {}
