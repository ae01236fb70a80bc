"""What a change did well, where the change itself shows it."""

import re
from collections.abc import Iterable, Iterator

from sergeant_lsp.core.change import ChangedFile, DiffLine
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.report import Report
from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.languages.registry import language_name

_TEST = re.compile(
    r"\s*(?:(?:async )?def test|func (?:Test|Fuzz)|@(?:Parameterized)?Test\b"
    r"|(?:it|test)(?:\.each)?\()"
)


def strengths(report: Report, files: Iterable[ChangedFile]) -> Iterator[str]:
    if report.fixed:
        fixed = [f"{it.rule} in {it.path}" for it in report.fixed]
        yield f"Fixes {counted(len(fixed), 'finding')}: {some_of(list(dict.fromkeys(fixed)))}."
    gained = {
        file.path: _tests(file.added) - _tests(file.removed)
        for file in files
        if is_test(file.path) and language_name(file.path)
    }
    hollow = sum(finding.rule == "test-asserts-nothing" for finding in report.findings)
    if (count := sum(gained.values()) - hollow) > 0:
        yield f"Adds {counted(count, 'test')}, in {some_of([p for p in gained if gained[p] > 0])}."


def _tests(lines: Iterable[DiffLine]) -> int:
    return sum(bool(_TEST.match(line.content)) for line in lines)
