import re
from collections.abc import Iterator
from typing import cast

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.findings import Edit, Fix
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.tree import Tree
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.languages.simpler import Rewrite, Speller, may_be_simpler
from sergeant_lsp.rules.quality.code import bodies_in, first_line, unit_at
from sergeant_lsp.rules.rule import Example, Hit, Rule

_BUILT_INS = rb"(?:bool|len|isinstance|issubclass|hasattr|callable|any|all)\b"
_SHADOWS = rb"\b(?:def|class|as|import|for) %b|\b%b *=(?!=)|[(,] *%b *[,:=]|import \*" % (
    (_BUILT_INS,) * 3
)


def _rewrites(language: str, code: bytes, tree: Tree, shadowed: bool = False) -> Iterator[Rewrite]:
    def speller(node: ir.Node) -> Speller:
        return Speller(language, code, tree.function_of(node), shadowed)

    found: list[Rewrite | None] = []
    for body in bodies_in(tree) if any(map(may_be_simpler, tree.all(ir.If))) else ():
        if any(type(node) is ir.If for node in body):
            found += speller(body[0]).in_body(body)
    found += (speller(it).conditional(it, tree.parent(it)) for it in tree.all(ir.Conditional))
    for node in tree.all(ir.Binary):
        if type(node.right) is ir.Const and isinstance(node.right.value, bool):
            found.append(speller(node).comparison(node, tree.parent(node)))
    for negation in tree.all(ir.Unary):
        if type(negation.operand) is ir.Binary:
            found.append(speller(negation).negation(negation, tree.parent(negation)))
    return filter(None, found)


def _check(seen: Observed) -> Iterator[Hit]:
    for rewrite in _rewrites(seen.language, seen.code, seen.tree):
        span = first_line(seen.code, rewrite.start, rewrite.end)
        yield Hit(*span, f"This can be said more simply. {rewrite.advice}.", 95)


def _fix(site: FixSite) -> Fix | None:
    program, language = cast(Program, site.project), language_name(site.path)
    outline = program.outline(site.path)
    if outline is None or language is None:
        return None
    unit, base = unit_at(outline, site.start)
    found = program.function(site.path, unit)
    if found is None:
        return None
    end = outline.module.units[unit].end if unit in outline.module.units else None
    code, shadowed = site.text.data[base:end], bool(re.search(_SHADOWS, site.text.data))
    for rewrite in _rewrites(language, code, Tree(found[0]), shadowed):
        span = first_line(code, rewrite.start, rewrite.end)
        if span == (site.start - base, site.end - base) and rewrite.text:
            edit = Edit(site.start, base + rewrite.end, rewrite.text.decode())
            return Fix(rewrite.advice, site.path, (edit,))
    return None


RULE = Rule(
    id="simplify",
    officer="polish",
    severity="info",
    title="The same can be said more simply",
    explanation="""\
Code that takes the long way round makes a reader look for the reason.

The rule reports a branch or a conditional that only chooses between true and false, a boolean that
is compared with a literal, a negated test of equality or membership, and an `if` that holds nothing
but another.

Its fix keeps the behaviour exactly. A condition that may be merely truthy is converted with `bool`
or `!!`, and `<` is never turned into `>=`, which differs for NaN. There is no fix where one would
lose a comment.
""",
    example=Example(
        path="stock.py",
        bad="def is_stocked(item, shelf):\n    if item in shelf:\n        return True\n"
        "    return False\n",
        good="def is_stocked(item, shelf):\n    return item in shelf\n",
    ),
    check_unit=_check,
    fix=_fix,
)
