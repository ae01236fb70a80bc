"""Running a program with a list of arguments, in place of a shell's command."""

from tree_sitter import Node as Syntax

from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.languages.command_text import command_words
from sergeant_lsp.languages.fix_syntax import around, code, replacing
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.lowering import parts
from sergeant_lsp.languages.python.fixes.building import spelled
from sergeant_lsp.languages.python.fixes.operand import Operand, built_operand
from sergeant_lsp.languages.python.fixes.syntax import Call, call_of, importing, without_argument

_TITLE = "Run the program with a list of arguments, and no shell"


def argument_list(site: FixSite) -> Fix | None:
    call = call_of(around(site, "call"))
    operand = call and built_operand(call.operand(0, "args"))
    words = operand and command_words(operand.pieces)
    if not call or not operand or not words or operand.variable or "executable" in call.keywords:
        return None
    listed = f"[{', '.join(map(spelled, words))}]"
    if site.sink in ("os.system", "os.popen", "subprocess.getoutput"):
        edits = _through_subprocess(call, operand, listed, site)
    elif site.sink.endswith(".create_subprocess_shell"):
        edits = _through_exec(call, operand, listed)
    else:
        shell = call.keywords.get("shell")
        removal = without_argument(shell) if shell and code(shell) == "True" else None
        edits = [*operand.rewritten(listed), removal] if removal else None
    return Fix(_TITLE, site.path, tuple(edits)) if edits else None


def _through_subprocess(
    call: Call, operand: Operand, listed: str, site: FixSite
) -> list[Edit] | None:
    """Only where the status, which `subprocess` gives in another form, is at most tested for 0."""
    module, parent = importing("subprocess", call.node, site), call.node.parent
    if module is None or parent is None or len(call.arguments) != 1 or call.keywords:
        return None
    name, edits = module
    if site.sink == "os.system" and _is_tested(call.node, parent):
        return [*edits, replacing(call.callee, f"{name}.call"), *operand.rewritten(listed)]
    edits.append(replacing(call.callee, f"{name}.run"))
    if site.sink == "subprocess.getoutput":
        options = f", stdout={name}.PIPE, stderr={name}.STDOUT, text=True, check=False"
        output = Edit(call.node.end_byte, call.node.end_byte, '.stdout.removesuffix("\\n")')
        return [*edits, *operand.rewritten(listed, options), output]
    if site.sink == "os.system":
        is_unused = parent.type == "expression_statement"
        return [*edits, *operand.rewritten(listed, ", check=False")] if is_unused else None
    reading = call_of(parent.parent)
    if reading is None or reading.arguments or code(parts(parent)[-1]) != "read":
        return None
    options = f", stdout={name}.PIPE, text=True, check=False"
    output = Edit(call.node.end_byte, reading.node.end_byte, ".stdout")
    return [*edits, *operand.rewritten(listed, options), output]


def _is_tested(status: Syntax, parent: Syntax) -> bool:
    if parent.type == "comparison_operator":
        return [code(it) for it in parent.children if it != status] in (["==", "0"], ["!=", "0"])
    return parent.type == "not_operator" or parent.child_by_field_name("condition") == status


def _through_exec(call: Call, operand: Operand, listed: str) -> list[Edit] | None:
    if call.callee.type != "attribute" or len(call.arguments) != 1:
        return None
    renamed, start = (
        replacing(parts(call.callee)[-1], "create_subprocess_exec"),
        operand.given.start_byte,
    )
    if operand.start == start:
        return [renamed, *operand.rewritten(listed[1:-1])]
    return [renamed, *operand.rewritten(listed), Edit(start, start, "*")]
