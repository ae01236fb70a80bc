"""Lowering destructuring to one assignment for each variable."""

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.expressions import Expressions, member
from sergeant_lsp.languages.lowering import parts

PATTERNS = frozenset({"object_pattern", "array_pattern"})
_WITH_DEFAULT = frozenset({"assignment_pattern", "object_assignment_pattern"})


class Patterns(Expressions):
    def temporary(self, node: Syntax) -> ir.Name:
        start, end = self.span(node)
        return ir.Name(start, end, f"<part>{start}-{end}")

    def bind(self, pattern: Syntax | None, value: ir.Node, declares: bool) -> list[ir.Node]:
        if pattern is None:
            return [value]
        start, end = self.span(pattern)
        kind = pattern.type
        if kind in _WITH_DEFAULT:
            value = ir.Binary(start, end, "??", value, self.field(pattern, "right"))
            return self.bind(pattern.child_by_field_name("left"), value, declares)
        if kind == "object_pattern":
            return self._bind_properties(pattern, value, declares)
        if kind == "array_pattern":
            return self._bind_items(pattern, value, declares)
        return [ir.Assign(start, end, self.lower(pattern), value, declares)]

    def _bind_properties(self, pattern: Syntax, whole: ir.Node, declares: bool) -> list[ir.Node]:
        body: list[ir.Node] = []
        module = whole.value if type(whole) is ir.Await else whole
        if type(module) is not ir.Import and not (declares and type(whole) is ir.Name):
            held = self.temporary(pattern)
            body.append(ir.Assign(held.start, max(held.end, whole.end), held, whole, True))
            whole = held
        taken: list[tuple[ir.Node | None, ir.Node]] = []
        for entry in parts(pattern):
            start, end = self.span(entry)
            if entry.type == "rest_pattern":
                rest = ir.Entries(start, end, [(None, whole), *taken])
                body += self.bind(next(iter(parts(entry)), None), rest, declares)
                continue
            named = entry.child_by_field_name("key") or entry.child_by_field_name("left") or entry
            key = self.key(named)
            if type(key) is ir.Const and type(key.value) is str:
                part = member(start, end, whole, key.value)
                taken.append((key, ir.Const(start, end, None)))
            else:
                part = ir.Index(start, end, whole, key)
            body += self.bind(entry.child_by_field_name("value") or entry, part, declares)
        return body

    def _bind_items(self, pattern: Syntax, whole: ir.Node, declares: bool) -> list[ir.Node]:
        items: list[ir.Node] = []
        later: list[ir.Node] = []
        position = 0
        for child in pattern.children:
            if child.type == ",":
                position += 1
                items += [self.temporary(child)] * (position - len(items))
            elif child.is_named and not child.is_extra:
                is_rest = child.type == "rest_pattern"
                inner = next(iter(parts(child)), child) if is_rest else child
                if inner.type in PATTERNS or inner.type in _WITH_DEFAULT:
                    target: ir.Node = self.temporary(inner)
                    later += self.bind(inner, target, declares)
                else:
                    target = self.lower(inner)
                items.append(ir.Spread(*self.span(child), target) if is_rest else target)
        start, end = self.span(pattern)
        unpacked = ir.Assign(
            start, max(end, whole.end), ir.Items(start, end, items), whole, declares
        )
        return [unpacked, *later]
