"""Keeping a file's imports right, since one that is missing or unused does not compile."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.fix_syntax import ancestors, code, descendants
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.go.imports import package_names
from sergeant_lsp.languages.lowering import parts


def file_of(node: Syntax) -> Syntax:
    return [*ancestors(node)][-1]


def imports(place: Syntax) -> dict[str, Syntax]:
    """Each package that the file imports, and the line that does."""
    declarations = [node for node in parts(file_of(place)) if node.type == "import_declaration"]
    specs = [n for d in declarations for n in descendants(d) if n.type == "import_spec"]
    return {code(spec.child_by_field_name("path"))[1:-1]: spec for spec in specs}


def name_of(package: str, place: Syntax) -> str | None:
    """What to call a package at a place. None if that name may mean something else there."""
    imported = imports(place)
    spec = imported.get(package)
    name = code(spec and spec.child_by_field_name("name")) or package_names(package)[0]
    others = [
        code(other.child_by_field_name("name")) or package_names(path)[0]
        for path, other in imported.items()
        if path != package
    ]
    for word in descendants(file_of(place)):
        if word.type == "identifier" and code(word) == name:
            is_qualifier = word.parent is not None and word.parent.type == "selector_expression"
            if spec is None or not is_qualifier:
                return None
    return None if name in (".", "_", *others) else name


def without_line(node: Syntax, site: FixSite) -> Edit | None:
    """Removes a node with its lines, if it has them to itself."""
    text = site.text
    start, last = text.line_start(text.line_of(node.start_byte)), text.line_of(node.end_byte)
    end = text.line_start(last + 1)
    is_alone = not (text.slice(start, node.start_byte) + text.slice(node.end_byte, end)).strip()
    return Edit(start, end, "") if is_alone else None


def adding(package: str, place: Syntax, site: FixSite) -> list[Edit]:
    """A standard package goes among the others, in the order that gofmt keeps."""
    imported, newline = imports(place), site.text.newline
    if package in imported:
        return []
    grouped = {p: s for p, s in imported.items() if s.parent and s.parent.type.endswith("_list")}
    grouped = {path: spec for path, spec in grouped.items() if without_line(spec, site)}
    if not grouped:
        headers = ("package_clause", "import_declaration")
        last = [node for node in parts(file_of(place)) if node.type in headers][-1]
        start = site.text.line_start(site.text.line_of(last.end_byte) + 1)
        return [Edit(start, start, f'{"" if imported else newline}import "{package}"{newline}')]
    earlier = [s for path, s in grouped.items() if path < package and "." not in path]
    spec = earlier[-1] if earlier else next(iter(grouped.values()))
    start = site.text.line_start(site.text.line_of(spec.start_byte) + bool(earlier))
    return [Edit(start, start, f'\t"{package}"{newline}')]


def finished(title: str, edits: list[Edit], place: Syntax, site: FixSite) -> Fix | None:
    """The fix, less the import of `fmt` if these edits remove its last use."""
    spec, name = imports(place).get("fmt"), name_of("fmt", place)
    if spec is not None and name is not None:
        uses = [
            word.start_byte
            for word in descendants(file_of(place))
            if word.type.endswith("identifier") and code(word) == name and word.parent != spec
        ]
        kept = [use for use in uses if not any(e.start <= use < e.end for e in edits)]
        if uses and not kept and not any(re.search(rf"\b{name}\.[A-Z]", e.text) for e in edits):
            is_grouped = spec.parent is None or spec.parent.type.endswith("_list")
            removal = without_line(spec if is_grouped else spec.parent or spec, site)
            if removal is None:
                return None
            edits = [*edits, removal]
    return Fix(title, site.path, tuple(edits))
