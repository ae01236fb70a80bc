import re
from collections.abc import Iterator

from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.bugs.broken_caller.calls import broken_calls
from sergeant_lsp.rules.bugs.broken_caller.differences import Differences, differences
from sergeant_lsp.rules.bugs.broken_caller.names import broken_uses
from sergeant_lsp.rules.bugs.broken_caller.site import Code, Site
from sergeant_lsp.rules.comparing import ChangeHit, Comparison
from sergeant_lsp.rules.rule import Example, Hit, Rule

_CONFIDENCE = 90


def _check(change: Comparison) -> Iterator[ChangeHit]:
    changed = differences(change)
    words = changed.called | changed.gone | changed.modules
    if not words:
        return
    languages = {language_name(file.path) for file in change.sources}
    homes = {home for found in changed.homes.values() for home in found}
    mentions = change.after.mentioning(words | homes, lambda p: language_name(p) in languages)
    edited = {file.path for file in change.sources if file.new_path}
    paths = {file.path for file in change.sources if file.status == "renamed"}
    for word in words:
        holders = set(mentions[word])
        if len(holders) > limits.MAX_FILES_FOR_A_NAME and word in changed.homes:
            holders &= edited.union(*(mentions[home] for home in changed.homes[word]))
        paths |= holders
    for path in sorted(paths):
        if path not in change.fragments and change.after.program.outline(path) is not None:
            yield from _in_file(Site(change, path), changed)


def _in_file(site: Site, changed: Differences) -> Iterator[ChangeHit]:
    labels = _labels(site, changed)
    words = b"|".join(re.escape(word.encode()) for word in labels | changed.gone | changed.modules)
    mentions = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % words).search
    mentioning = [
        n for n, u in site.outline.module.units.items() if mentions(site.data, u.start, u.end)
    ]
    reported: set[object] = set()
    for unit in (TOP_LEVEL, *mentioning):
        code = Code(site, unit)
        uses = broken_uses(site, code, changed.gone)
        calls = broken_calls(site, code, changed, labels)
        for node, message in (*uses, *calls):
            start, end = site.base(unit) + node.start, site.base(unit) + node.end
            key = message if type(node) is ir.Import else (message, site.text.line_of(start))
            if key not in reported:
                reported.add(key)
                yield ChangeHit(site.path, Hit(start, end, message, _CONFIDENCE))


def _labels(site: Site, changed: Differences) -> set[str]:
    """What this file calls the changed functions: their names, its aliases, and its subclasses."""
    labels = set(changed.called)
    for name, assignments in site.outline.assignments.items():
        match assignments[-1].value:
            case ir.Import(module=module, name=None | "default"):
                labels |= {name} if any(word in module for word in changed.modules) else set()
            case ir.Import() | ir.Name() | ir.Attribute() as value if last_name(value) in labels:
                labels.add(name)
            case ir.Class(bases=bases) if any(last_name(base) in labels for base in bases):
                labels |= {name, site.dialect.constructor, "super", "<super>"}
    return labels


_EXAMPLE = """\
def price(item{}):
    return item.cost


def total(items):
    return sum(price(item) for item in items)
"""

RULE = Rule(
    id="broken-caller",
    officer="bugs",
    severity="medium",
    cwe=(628,),
    title="A change leaves a caller behind",
    explanation="""\
A function's callers are mostly in files that its change does not show, so one that was not updated
is easy to miss, and fails only when it runs.

The rule follows each call and import to what it names. It reports a call that fitted the old
signature and does not fit the new one, a result that is used unawaited after its function became
async, and a use of a function, class, constant, export or module that went. A name that moved and
is still exported from its old place is fine. In JavaScript, a missing argument counts only if the
function relies on it.

Update the caller, or keep the old form working with a default or an alias.
""",
    example=Example(
        "prices.py",
        before=_EXAMPLE.format(""),
        bad=_EXAMPLE.format(", currency"),
        good=_EXAMPLE.format(", currency=None"),
    ),
    in_tests=True,
    compares=True,
    check_change=_check,
)
