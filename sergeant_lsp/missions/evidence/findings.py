"""Failing tests, uncovered lines and other tools' results, as findings at their lines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from sergeant_lsp.core.findings import Finding, Location, Officer, Severity
from sergeant_lsp.core.limits import MAX_EVIDENCE_CHARACTERS
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.text import Text, characters
from sergeant_lsp.core.wording import counted
from sergeant_lsp.missions.evidence.gathering import Exhibit
from sergeant_lsp.missions.evidence.kinds import weaknesses
from sergeant_lsp.missions.evidence.locating import Locator
from sergeant_lsp.reports.frames import ReadText
from sergeant_lsp.review.file_review import fingerprint
from sergeant_lsp.rules.security.secrets.scan import scan
from sergeant_lsp.workspace.results.shapes import Place, TestResult, ToolResult

MAX_NAME_PARTS = 32

_ENDINGS = (".py", ".java", ".kt")
_LEVELS: dict[str, Severity] = {"error": "medium", "warning": "medium", "note": "low"}
# As GitHub reads `security-severity`.
_SCORES: tuple[tuple[float, Severity], ...] = ((9, "critical"), (7, "high"), (4, "medium"))
_OBSERVED, _REPORTED = 100, 90


class Witness:
    """Words one review's outside findings."""

    def __init__(self, locator: Locator, read_text: ReadText, secrets: set[bytes]) -> None:
        self._locator, self._read, self._secrets = locator, read_text, secrets
        self._alike: Counter[tuple[str, str]] = Counter()

    def failing_test(self, exhibit: Exhibit, test: TestResult) -> Finding:
        place = self._place_of(exhibit, test) or Place(exhibit.name)
        said = test.message.strip() or test.details.strip().partition("\n")[0]
        message = f"The test {test.name} fails" + (f": {said}" if said else ".")
        identity = test.name, test.homes[:1]
        return self._finding("failing-test", "tests", "high", self._span(place), message, identity)

    def tool_result(self, exhibit: Exhibit, result: ToolResult) -> Finding | None:
        """None if it is about a file that the review does not have."""
        place = result.place or Place(exhibit.name)
        if result.place:
            path = self._locator.file(place.path, ["", exhibit.name.rpartition("/")[0]])
            if path is None:
                return None
            place = Place(path, place.line, place.column, place.end_line, place.end_column)
        score, cwe = result.security_severity, weaknesses(result)
        severity = _LEVELS.get(result.level, "info")
        if score is not None:
            severity = next((level for floor, level in _SCORES if score >= floor), "low")
        is_security = score is not None or cwe or "security" in map(str.lower, result.tags)
        rule = self._safe("/".join(filter(None, (result.tool.lower(), result.rule))) or "tool")
        span, text = self._span(place, result.counts_utf16), self._read(place.path)
        code = text.line(span.line).split() if text else ()
        officer: Officer = "security" if is_security else "bugs"
        return self._finding(rule, officer, severity, span, result.message, code, cwe, _REPORTED)

    def uncovered(self, path: str, lines: dict[int, bool]) -> Iterator[Finding]:
        """One for each run of changed, executable lines that no test ran."""
        text = self._read(path)
        for ran, run in groupby(sorted(lines), key=lines.__getitem__):
            if not ran and text is not None:
                numbers = list(run)
                span = self._span(Place(path, numbers[0], 0, numbers[-1]))
                message = f"No test ran {counted(len(numbers), 'changed line')} here. Add one."
                code = text.line(numbers[0]).split()
                yield self._finding("uncovered-change", "tests", "low", span, message, code)

    def _place_of(self, exhibit: Exhibit, test: TestResult) -> Place | None:
        """The line of the test's own file at which it failed, or else where it is declared."""
        folder = exhibit.name.rpartition("/")[0]
        spellings = (name for home in (*test.homes, test.name) for name in _file_names(home))
        home = next(filter(None, (self._locator.file(it, ["", folder]) for it in spellings)), None)
        frames = [
            Place(path, line)
            for spelled, line in _frames(f"{test.details}\n{test.message}")
            if (path := self._frame_file(spelled, home, test))
        ]
        own = (it for it in frames if (it.path == home if home else is_test(it.path)))
        if found := next(own, None if home else next(iter(frames), None)):
            return found
        text = self._read(home) if home else None
        if home is None or text is None:
            return None
        word = re.escape(re.split(r"[\[(]", re.split(" [›>] |::", test.name)[-1])[0].strip())  # noqa: RUF001
        declared = re.search(rf"(?<!\w){word}(?!\w)".encode(), text.data)
        return Place(home, text.line_of(declared.start()) if declared else 1)

    def _frame_file(self, spelled: str, home: str | None, test: TestResult) -> str | None:
        """Java's and Go's traces give only the last part of a path."""
        if home and home.rpartition("/")[2] == spelled:
            return home
        return self._locator.file(spelled, test.homes[:1] if spelled.endswith(".go") else ())

    def _span(self, place: Place, counts_utf16: bool = False) -> Location:
        text = self._read(place.path) or Text(b"")
        first = max(1, min(place.line, text.line_count))
        last = max(first, min(place.end_line, text.line_count))
        opening, closing = text.line(first), text.line(last)

        def column(line: str, given: int) -> int:
            return characters(line, given - 1, "utf-16" if counts_utf16 else "utf-32") + 1

        indent = len(opening) - len(opening.lstrip())
        start = column(opening, place.column) if place.column > 0 else indent + 1
        end = (
            column(closing, place.end_column) if place.end_column > 0 else len(closing.rstrip()) + 1
        )
        return Location(place.path, first, start, last, max(end, start) if first == last else end)

    def _safe(self, words: str) -> str:
        """A test's message may quote a secret, and so may a tool that found one."""
        data = scan("message.md", Text.of(words[: MAX_EVIDENCE_CHARACTERS * 20])).masked.data
        for secret in self._secrets:
            data = data.replace(secret, b"*" * len(secret))
        line = " ".join(str(Text(data)).split())
        return (
            line if len(line) <= MAX_EVIDENCE_CHARACTERS else f"{line[:MAX_EVIDENCE_CHARACTERS]}…"
        )

    def _finding(
        self,
        rule: str,
        officer: Officer,
        severity: Severity,
        span: Location,
        message: str,
        identity: object,
        cwe: tuple[int, ...] = (),
        confidence: int = _OBSERVED,
    ) -> Finding:
        signature = fingerprint(rule, identity)
        self._alike[span.path, signature] += 1
        return Finding(
            *span.span,
            id=fingerprint(span.path, signature, self._alike[span.path, signature]),
            rule=rule,
            officer=officer,
            origin="external",
            severity=severity,
            confidence=confidence,
            cwe=cwe,
            message=self._safe(message),
            signature=signature,
        )


def _file_names(home: str) -> Iterator[str]:
    """`a.b.C` may be a/b/C.java, or a class in a/b.py."""
    yield home
    parts = home.partition("$")[0].split(".")
    for end in range(min(len(parts), MAX_NAME_PARTS), 0, -1):
        yield from ("/".join(parts[:end]) + ending for ending in _ENDINGS)


_FRAME = re.compile(r"""\.[a-z]{1,5}(?=(?::|", line )(\d{1,9}))""")


def _frames(trace: str) -> Iterator[tuple[str, int]]:
    for row in trace.split("\n"):
        if found := _FRAME.search(row):
            spelled = re.split(r'[("]', row[: found.end()])[-1].strip()
            yield re.sub(r"^(?:at (?:async )?|\W )", "", spelled), int(found[1])
