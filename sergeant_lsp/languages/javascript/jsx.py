"""Lowering JSX. A tag's attributes are writes on a `<jsx>.tag`, and a component is a call."""

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.javascript.patterns import Patterns
from sergeant_lsp.languages.lowering import parts

_ELEMENT = "<jsx>"
_RAW_CONTENT = "dangerouslySetInnerHTML"
"""Components hand it on to the tag that they wrap."""
_CHILDREN = frozenset({"jsx_element", "jsx_self_closing_element", "jsx_expression", "ERROR"})


class Jsx(Patterns):
    def on_jsx_expression(self, node: Syntax) -> ir.Node:
        return self.first(node)

    def on_jsx_element(self, node: Syntax) -> ir.Node:
        opening, *inside = node.named_children
        return self._element(node, opening, self.each(c for c in inside if c.type in _CHILDREN))

    def on_jsx_self_closing_element(self, node: Syntax) -> ir.Node:
        return self._element(node, node, [])

    def _element(self, node: Syntax, opening: Syntax, children: list[ir.Node]) -> ir.Node:
        start, end = self.span(node)
        named = opening.child_by_field_name("name")
        tag = self.text(named)
        is_component = tag[:1].isupper() or "." in tag
        body: list[ir.Node] = []
        properties: list[tuple[ir.Node | None, ir.Node]] = []
        for attribute in opening.children_by_field_name("attribute"):
            span, sides = self.span(attribute), parts(attribute)
            if attribute.type != "jsx_attribute":
                properties += [(None, self.first(spread)) for spread in sides]
                continue
            name = self.text(sides[0])
            value = self.lower(sides[-1]) if len(sides) > 1 else ir.Const(*span, True)
            if is_component and name != _RAW_CONTENT:
                properties.append((self.key(sides[0]), value))
            elif type(value) is not ir.Const:
                element = ir.Entries(*span, (), ir.Name(*span, f"{_ELEMENT}.{tag}"))
                body.append(ir.Assign(*span, ir.Attribute(*span, element, name), value))
        if is_component:
            if children:
                given = children[0] if len(children) == 1 else ir.Items(start, end, children)
                properties.append((ir.Const(start, start, "children"), given))
            arguments = [ir.Entries(start, end, properties)]
            body.append(ir.Call(*self.span(opening), self.lower(named), arguments))
        else:
            body += [*(value for _, value in properties), *children]
        # What is rendered is escaped, so the element holds none of its parts' data.
        return ir.Do(start, end, [ir.Unknown(start, end, body)], ir.Unknown(start, end))
