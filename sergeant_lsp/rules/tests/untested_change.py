import re
from collections.abc import Iterator

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.paths import is_product, is_test
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import Unit
from sergeant_lsp.ir.walk import walk
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.comparing import ChangeHit, Comparison
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.vanished import DECISION, WORD, without_comments

_LOGIC = (ir.If, ir.Conditional, ir.Switch, ir.Loop, ir.ForEach, ir.Try, ir.Binary)
_LAYOUT = re.compile(r"""[\s"'`(),;{}\\]+""")
_URL = re.compile(r"""["'`]/([\w/-]*\w)""")
_RUN_BY_HAND = re.compile(r"(?:^|/)(?:migrations?|scripts?|tools|bin)/|(?:^|/)setup\.py$")


def _check(change: Comparison) -> Iterator[ChangeHit]:
    tested = {
        language_name(path) for path in filter(language_name, change.after.paths) if is_test(path)
    }
    moved = {_bare(line.content) for file in change.sources for line in file.removed}
    edited = [
        (file, unit, line, names)
        for file in change.sources
        if file.new_path and language_name(file.path) in tested
        if is_product(file.path) and not _RUN_BY_HAND.search(file.path)
        for unit, line, names in _edited_logic(change, file, moved)
    ]
    words = {name for *_, names in edited for name in names}
    mentions = change.after.mentioning(words, lambda path: language_name(path) and is_test(path))
    for file, unit, line, names in edited:
        if not any(mentions[name] for name in names):
            name = unit.name.partition("#")[0]
            message = f"The logic of `{name}` changed, and no test refers to it. Add one."
            yield ChangeHit(file.path, Hit(*change.line_span(file.path, line), message, 80))


def _bare(line: str) -> str:
    return _LAYOUT.sub("", without_comments(line))


def _edited_lines(file: ChangedFile, moved: set[str]) -> list[int]:
    """Those that differ in more than comments, layout and place."""
    was, now = ("".join(_bare(it.content) for it in lines) for lines in (file.removed, file.added))
    lines = [
        line.new_line or 0
        for line in file.added
        if (code := _bare(line.content)) not in moved and code not in was
    ]
    return lines + [
        file.line_after(line.old_line or 0)
        for line in file.removed
        if DECISION.match(line.content) and _bare(line.content) not in now
    ]


def _edited_logic(
    change: Comparison, file: ChangedFile, moved: set[str]
) -> Iterator[tuple[Unit, int, set[str]]]:
    """Each function, its first edited line, and the words by which a test could reach it."""
    program, lines = change.after.program, _edited_lines(file, moved)
    outline, text = program.outline(file.path) if lines else None, program.text(file.path)
    if outline is None or text is None:
        return
    starts = [text.line_start(line + 1) - 1 for line in lines]
    units = list(outline.module.units.values())
    for unit in units:
        inside = [at for at in starts if unit.start <= at <= unit.end + 1]
        found = program.function(file.path, unit.name) if inside and not unit.broken else None
        if found is None or not any(isinstance(node, _LOGIC) for node in walk(found[0].body)):
            continue
        code = next(it for it in found[0].body if type(it) is not ir.Const)
        if edits := [at for at in inside if at >= unit.start + code.start]:
            yield unit, text.line_of(edits[0]), _ways_in(change, file.path, unit)


def _ways_in(change: Comparison, path: str, unit: Unit) -> set[str]:
    """Its name and those of its callers in the file, or what a framework knows them by."""
    outline, text = change.after.program.outline(path), change.after.program.text(path)
    assert outline and text
    reached, names = [unit], set()
    others = [other for other in outline.module.units.values() if other is not unit]
    for current in reached:
        name = current.name.partition("#")[0].rpartition(".")[2]
        owner = outline.classes.get(current.owner or "")
        names.add(name)
        if owner and (owner.bases or name.startswith(("_", "<", "constructor"))):
            names.add(owner.name.rpartition(".")[2])
        if not WORD.fullmatch(name) or name == "default":
            names.add(path.rpartition("/")[2].partition(".")[0])
        heading = text.slice(text.line_start(text.line_of(current.start)), current.start + 200)
        names.update(_URL.findall(heading))
        word = name.encode()
        callers = [it for it in others if text.data.find(word, it.start, it.end) >= 0]
        reached += callers
        others = [it for it in others if not any(it is caller for caller in callers)]
    return names


RULE = Rule(
    id="untested-change",
    officer="tests",
    severity="low",
    title="No test refers to logic that changed",
    explanation="""\
A change to a function that decides or calculates can break it, and only a test would tell.

The rule reports such a function when no test names it, a caller in its own file, or its route. It
is silent on comments, layout and moved code, and in a project with no tests in that language. It
reads names and runs nothing, so a test that gets there by a longer way goes unseen.

Add a test that would have failed before the change.
""",
    example=Example(
        path="prices.py",
        before="def total(items):\n    return sum(items)\n",
        bad="""\
def total(items):
    return sum(items)


def discount(price):
    return price * 0.9 if price > 100 else price
""",
        good="""\
def total(items):
    return discount(sum(items))


def discount(price):
    return price * 0.9 if price > 100 else price
""",
        others={"test_prices.py": "def test_total():\n    assert total([200]) == 180\n"},
    ),
    minor=True,
    compares=True,
    check_change=_check,
)
