"""Running a program with a list of arguments, in place of a shell's command."""

import re

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.command_text import command_words
from sergeant_lsp.languages.fix_syntax import around, code
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.go.fixes.building import operand_of, spelled
from sergeant_lsp.languages.go.fixes.packages import finished, without_line
from sergeant_lsp.languages.lowering import parts

_SHELL = re.compile(r'"(?:(?:/usr)?/bin/)?(?:ba|z|da)?sh" "-c"')
_PROGRAM_AT = {"os/exec.Command": 0, "os/exec.CommandContext": 1}
_TITLE = "Run the program with a list of arguments, and no shell"


def argument_list(site: FixSite) -> Fix | None:
    call = around(site, "call_expression")
    if call is None or site.sink not in _PROGRAM_AT:
        return None
    *shell, script = parts(parts(call)[-1])[_PROGRAM_AT[site.sink] :]
    operand = operand_of(script) if _SHELL.fullmatch(" ".join(map(code, shell))) else None
    words = operand and command_words(operand.pieces)
    if not operand or not words or any(child.is_extra for child in parts(call)[-1].children):
        return None
    removals = [without_line(statement, site) for statement in operand.statements]
    if None in removals:
        return None
    listed = ", ".join(spelled(word, call, site.text.newline) for word in words)
    edits = [*filter(None, removals), Edit(shell[0].start_byte, script.end_byte, listed)]
    return finished(_TITLE, edits, call, site)
