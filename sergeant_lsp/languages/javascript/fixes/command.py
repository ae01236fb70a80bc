"""Running a program with `execFile` and a list of arguments, in place of a shell's command."""

import re

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.built_text import Hole, Pieces
from sergeant_lsp.languages.command_text import command_words
from sergeant_lsp.languages.fix_syntax import code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.javascript.fixes.building import built, spelled, usual_quote
from sergeant_lsp.languages.javascript.fixes.syntax import (
    call_at,
    call_of,
    declaration,
    entries,
    first_value,
    is_callback,
    root_of,
    variables,
)
from sergeant_lsp.languages.lowering import parts

_WITHOUT_SHELL = {"exec": "execFile", "execSync": "execFileSync"}
_BATCH_FILES = frozenset({"npm", "npx", "pnpm", "yarn"})
"""On Windows only a shell can start these."""
_MODULE = r"""(?:require\(|from\s*)['"](?:node:)?child_process['"]"""

Renaming = tuple[str, list[Edit]]
"""How to spell the function that needs no shell, and the edits that bring it into scope."""


def argument_list(site: FixSite) -> Fix | None:
    call = call_at(site)
    command = call and built(call.arguments[0])
    words = command and command_words(command.pieces)
    if not call or not command or not words or site.style != "exec" or words[0][0] in _BATCH_FILES:
        return None
    options = [
        entries(first_value(other)) for other in call.arguments[1:] if not is_callback(other)
    ]
    renamed = _renamed(call.callee, site)
    if renamed is None or any(given is None or "shell" in given for given in options):
        return None
    program, *others = [_word(word, site) for word in words]
    listed = replacing(call.arguments[0], f"{program}, [{', '.join(others)}]")
    edits = [*renamed[1], replacing(call.callee, renamed[0]), listed]
    if statement := command.declaration:
        following = statement.next_sibling
        if len(parts(statement)) > 1 or following is None or following.is_extra:
            return None
        edits.append(Edit(statement.start_byte, following.start_byte, ""))
    return Fix("Run the program with a list of arguments, and no shell", site.path, tuple(edits))


def _word(pieces: Pieces, site: FixSite) -> str:
    if len(pieces) == 1 and isinstance(pieces[0], Hole):
        is_typed = "ts" in site.path.rpartition(".")[2]
        return f"String({pieces[0].code})" if is_typed else pieces[0].code
    return spelled(pieces, usual_quote(site), site.text.newline)


def _renamed(callee: Syntax, site: FixSite, is_kept: bool = False) -> Renaming | None:
    """`is_kept` where the code goes on using the old function at this place."""
    if callee.type == "member_expression":
        owner, name = parts(callee)[0], _WITHOUT_SHELL.get(code(parts(callee)[-1]))
        declared = declaration(owner) if owner.type == "identifier" else owner
        is_module = declared and re.search(_MODULE, code(_statement(declared)))
        return (f"{code(owner)}.{name}", []) if name and is_module else None
    declared = declaration(callee)
    if declared is None or declared.parent is None:
        return None
    is_last_use = not is_kept and len(variables(root_of(callee), code(callee))) == 2
    if declared.parent.type == "variable_declarator":
        return _redeclared(declared.parent, site, is_last_use)
    return _imported(declared, is_last_use)


def _statement(node: Syntax) -> Syntax:
    while node.parent and not node.type.endswith(("_statement", "_declaration")):
        node = node.parent
    return node


def _imported(declared: Syntax, is_last_use: bool) -> Renaming | None:
    """From `import { exec }` or `const { exec } = require()`, with or without another name."""
    entry = declared if declared.type.startswith("shorthand") else declared.parent
    name = _WITHOUT_SHELL.get(re.split(r"\W", code(entry))[0])
    statement = _statement(declared)
    if not entry or not name or not re.search(_MODULE, code(statement)):
        return None
    if places := variables(root_of(declared), name):
        known = declaration(places[0])
        is_same = known and _statement(known) == statement and f"{name} as" not in code(statement)
        return (name, []) if is_same else None
    added = (
        replacing(entry, name) if is_last_use else Edit(entry.end_byte, entry.end_byte, f", {name}")
    )
    return name, [added]


def _redeclared(declarator: Syntax, site: FixSite, is_last_use: bool) -> Renaming | None:
    """From `const exec = module.exec` or `const run = promisify(exec)`."""
    value, statement = declarator.child_by_field_name("value"), _statement(declarator)
    wrapper = call_of(value)
    if wrapper and (not code(wrapper.callee).endswith("promisify") or len(wrapper.arguments) != 1):
        return None
    inner = wrapper.arguments[0] if wrapper else value
    renamed = inner and (wrapper or parts(inner)) and _renamed(inner, site, not is_last_use)
    if not renamed or (statement.parent and statement.parent.type == "export_statement"):
        return None
    name = renamed[0].rpartition(".")[2] + ("Async" if wrapper else "")
    made = f"{name} = " + (f"{code(wrapper.callee)}({renamed[0]})" if wrapper else renamed[0])
    if places := variables(root_of(declarator), name):
        known = declaration(places[0])
        return (name, []) if known and code(known.parent) == made else None
    if is_last_use:
        return name, [*renamed[1], replacing(declarator, made)]
    line = site.text.line(site.text.line_of(statement.start_byte))
    keyword, indent = code(statement.children[0]), line[: len(line) - len(line.lstrip())]
    added = f"{keyword} {made};{site.text.newline}{indent}"
    return name, [*renamed[1], Edit(statement.start_byte, statement.start_byte, added)]
