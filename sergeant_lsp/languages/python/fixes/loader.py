"""Loading YAML as plain data."""

import re

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fix_syntax import around, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.python.fixes.syntax import call_of, importing, without_argument

_NEEDS_OBJECTS = re.compile(rb"add_(?:multi_)?constructor|YAMLObject|!!python/")


def safe_loader(site: FixSite) -> Fix | None:
    call = call_of(around(site, "call"))
    if call is None or not site.sink.startswith("yaml.") or _NEEDS_OBJECTS.search(site.text.data):
        return None
    module, loader = importing("yaml", call.node, site), call.operand(1, "Loader")
    removal = without_argument(loader) if loader else None
    if module is None or (loader and not removal):
        return None
    function = "safe_load_all" if site.sink.endswith("_all") else "safe_load"
    edits = [
        *module[1],
        replacing(call.callee, f"{module[0]}.{function}"),
        *filter(None, [removal]),
    ]
    return Fix(f"Load it with `yaml.{function}`", site.path, tuple(edits))
