from collections.abc import Iterator
from typing import TYPE_CHECKING

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.rules.docs import provided  # noqa: F401  Its facts must be known from the start.
from sergeant_lsp.rules.docs.anchors import missing_sections
from sergeant_lsp.rules.docs.pages import Page, is_manual
from sergeant_lsp.rules.docs.parameters import unknown_parameters
from sergeant_lsp.rules.rule import Example, Hit, Rule

if TYPE_CHECKING:
    from sergeant_lsp.rules.comparing import ChangeHit, Comparison


def _check_page(program: Program, path: str) -> list[Hit]:
    """One hit for each thing that is missing, however often the page shows it."""
    from sergeant_lsp.rules.docs.missing_files import missing_files
    from sergeant_lsp.rules.docs.missing_names import missing_names

    text = program.text(path) if is_manual(path) else None
    if text is None:
        return []
    page, first = Page(path, text), dict[str, Hit]()
    hits = [*missing_files(program, page), *missing_names(program, page)]
    hits += missing_sections(program, page)
    if hits and page.is_a_plan():
        return []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if hit.identity not in first and not page.is_of_the_past(hit.start):
            first[hit.identity] = hit
    return list(first.values())


def _check_change(change: "Comparison") -> "Iterator[ChangeHit]":
    """Leaves out what a review of the page finds, as that is compared like any finding."""
    from sergeant_lsp.rules.comparing import ChangeHit
    from sergeant_lsp.rules.docs.still_shown import still_shown

    found: dict[str, list[Hit]] = {}
    for path, hit, spans in still_shown(change):
        if path not in found:
            found[path] = _check_page(change.after.program, path)
        if not any(it.start < end and start < it.end for it in found[path] for start, end in spans):
            yield ChangeHit(path, hit)


RULE = Rule(
    id="doc-drift",
    officer="docs",
    severity="medium",
    title="The docs show something that is gone",
    explanation="""\
A reader who follows a document that names a removed function gets an error, and stops trusting the
rest of it.

The rule reports a link or a path to a text file that the project does not have, and a dotted name
or a sample's import that the project's own module, package or class lacks. A link to a missing
section is low, as is a docstring, JSDoc or Javadoc comment that describes a parameter which its
function lacks. In a change, it also reports a document that still shows a function, class,
parameter, command-line option, environment variable, setting, route or folder that the change
removed or renamed.

It passes over changelogs, proposals, sentences about the past, files that the reader is to create,
other projects' names, and anything that the code may provide in a way that cannot be seen.

Update the document in the same change as the code.
""",
    example=Example(
        path="README.md",
        bad="Call `shop.prices.total_price(items)` for the sum.\n",
        good="Call `shop.prices.total(items)` for the sum.\n",
        others={
            "shop/__init__.py": "",
            "shop/prices.py": "def total(items):\n    return sum(items)\n",
        },
    ),
    check_document=_check_page,
    check_file=unknown_parameters,
    check_change=_check_change,
)
