"""A file in which callers are looked for, with both sides of the change at hand."""

from collections.abc import Collection
from functools import cached_property

from sergeant_lsp.analysis.interpreter import units
from sergeant_lsp.analysis.observed import Invocation
from sergeant_lsp.analysis.values import Value
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.registry import language_for
from sergeant_lsp.rules.comparing import Comparison


class Site:
    def __init__(self, change: Comparison, path: str) -> None:
        self.change, self.path = change, path
        self.before, self.after = change.before.program, change.after.program
        self.old_path = self.formerly(path)
        language, outline = language_for(path), self.after.outline(path)
        text = self.after.text(path)
        assert language and outline and text
        self.dialect, self.outline = language.dialect, outline
        self.text, self.data = text, text.data

    def formerly(self, path: str) -> str:
        return next((f.old_path or path for f in self.change.files if f.path == path), path)

    def base(self, unit: str) -> int:
        return 0 if unit == TOP_LEVEL else self.outline.module.units[unit].start

    def resolve(self, node: ir.Node) -> Value:
        return units.resolver(self.after, self.path)(node)

    @cached_property
    def _old_code(self) -> bytes:
        text = self.before.text(self.old_path)
        return b"".join(text.data.split()) if text else b""

    def was_written(self, unit: str, node: ir.Node) -> bool:
        """Whether the file had this very code before the change."""
        code = self.data[self.base(unit) + node.start : self.base(unit) + node.end]
        return b"".join(code.split()) in self._old_code


class Code:
    """One of a site's units. It is interpreted only if a call in it has a name that matters."""

    def __init__(self, site: Site, unit: str) -> None:
        found = site.after.function(site.path, unit)
        assert found
        self._site, self.unit, self.function = site, unit, found[0]
        self.nodes = list(walk(self.function))

    def calls(self, names: Collection[str]) -> list[Invocation]:
        if not any(type(node) is ir.Call and last_name(node) in names for node in self.nodes):
            return []
        return [call for call in self._calls if last_name(call.node) in names]

    @cached_property
    def _calls(self) -> list[Invocation]:
        result = units.analyse(self._site.after, self._site.path, self.unit, None)
        return result[1].calls if result else []
