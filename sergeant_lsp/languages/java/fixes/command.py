"""Running a program with a list of arguments, in place of one string."""

import re

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.command_text import command_words
from sergeant_lsp.languages.fix_syntax import around, code
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.java.fixes.building import spelled
from sergeant_lsp.languages.java.fixes.operand import built_operand
from sergeant_lsp.languages.java.fixes.places import arguments, child
from sergeant_lsp.languages.lowering import parts

_SHELL = re.compile(r'"(?:/usr)?(?:/bin/)?(?:ba)?sh" "-c"')
_TITLE = "Run the program with a list of arguments, and no shell"


def argument_list(site: FixSite) -> Fix | None:
    given = arguments(around(site, "method_invocation", "object_creation_expression"))
    is_exec = site.sink.endswith(".exec")
    in_array = bool(given) and given[0].type == "array_creation_expression"
    if in_array:
        given = parts(child(given[0], "value"))
    has_shell = len(given) == 3 and _SHELL.fullmatch(" ".join(map(code, given[:2])))
    if not has_shell and (in_array or not is_exec or not given):
        return None
    command = given[-1] if has_shell else given[0]
    operand = built_operand(command)
    words = operand and command_words(operand.pieces)
    if not operand or not words:
        return None
    listed = ", ".join(map(spelled, words))
    if not has_shell:
        # `exec` splits its string at spaces, and passes any quotes on.
        if any(isinstance(piece, str) and re.search("['\"]", piece) for piece in operand.pieces):
            return None
        listed = f"new String[] {{{listed}}}"
    removal = [operand.removed(site)] if operand.variable else []
    return Fix(_TITLE, site.path, (*removal, Edit(given[0].start_byte, command.end_byte, listed)))
