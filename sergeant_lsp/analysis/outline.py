"""What a file declares, read off its top level without running anything."""

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Module


class Outline:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.assignments: dict[str, list[ir.Assign]] = {}
        """For each name, and each `Class.member`, the assignments to it or to a part of it."""
        self.conditional: set[int] = set()
        """The identities of the assignments that may not run."""
        self.classes: dict[str, ir.Class] = {}
        self.imported: set[str] = set(module.open_imports)
        self._scan(module.body, "", False)

    def _scan(self, body: ir.Body, prefix: str, conditional: bool) -> None:
        for node in body:
            if type(node) is ir.Assign:
                self._assignment(node, prefix, conditional)
            elif type(node) is ir.Call and prefix and type(node.callee) is ir.Attribute:
                # A class's initialiser block sets its members up by calling them.
                touched = ir.Attribute(node.start, node.end, node.callee.target, "<set up>")
                self._assignment(ir.Assign(node.start, node.end, touched, node), prefix, False)
            elif type(node) is ir.Do and (prefix or not node.scoped):
                self._scan(node.body, prefix, conditional)
            elif type(node) is ir.With:
                bound = [ir.Assign(v.start, v.end, t, v, True) for v, t in node.resources if t]
                self._scan([*bound, *node.body], prefix, conditional)
            elif type(node) is ir.If:
                self._scan([*node.then, *node.otherwise], prefix, True)
            elif type(node) is ir.Try:
                handled = [inner for handler in node.handlers for inner in handler.body]
                self._scan([*node.body, *handled, *node.otherwise], prefix, True)

    def _assignment(self, node: ir.Assign, prefix: str, conditional: bool) -> None:
        value = node.value
        if type(value) is ir.Assign:
            self._assignment(value, prefix, conditional)
        elif type(value) is ir.Class:
            self.classes[value.name] = value
            self._scan(value.body, f"{value.name}.", False)
        elif type(value) is ir.Import:
            self.imported.add(f"{value.module}.{value.name}" if value.name else value.module)
        if conditional:
            self.conditional.add(id(node))
        for name in _roots(node.target):
            self.assignments.setdefault(prefix + name, []).append(node)


def _roots(target: ir.Node) -> list[str]:
    match target:
        case ir.Name():
            return [target.id]
        case ir.Attribute(target=inner) | ir.Index(target=inner) | ir.Spread(value=inner):
            return _roots(inner)
        case ir.Items():
            return [name for item in target.items for name in _roots(item)]
    return []
