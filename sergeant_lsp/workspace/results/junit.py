"""JUnit XML, as unit and browser test runners write it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from sergeant_lsp.core.limits import MAX_SUITE_DEPTH
from sergeant_lsp.workspace.results.moments import moment_of
from sergeant_lsp.workspace.results.shapes import Results, TestResult


def read_junit(root: Element) -> Results:
    tests = list(_tests(root, (), 0))
    ends = [
        began + _number(suite.get("time"))
        for suite in root.iter()
        if (began := moment_of(suite.get("timestamp")))
    ]
    return Results("junit", max(ends, default=None), tests)


def _number(text: str | None) -> float:
    try:
        return float((text or "0").replace(",", ""))
    except ValueError:
        return 0


def _tests(suite: Element, around: tuple[str, ...], depth: int) -> Iterator[TestResult]:
    """Node's runner puts cases straight under the root, and nests its suites."""
    if depth > MAX_SUITE_DEPTH:
        raise ValueError(f"its suites are nested more than {MAX_SUITE_DEPTH} deep")
    homes = (*filter(None, map(suite.get, ("file", "filepath", "name"))), *around)
    found = [_test(case, homes) for case in suite.iterfind("testcase")]
    found += (
        test for inner in suite.iterfind("testsuite") for test in _tests(inner, homes, depth + 1)
    )
    yield from found
    # A suite can fail outside any of its cases, as when its set-up does.
    fault = next((it for it in suite if it.tag in ("failure", "error")), None)
    claimed = _number(suite.get("failures")) + _number(suite.get("errors"))
    is_explained = any(True for it in suite.iter() if it.tag in ("failure", "error"))
    if fault is not None or (claimed and not is_explained and not _has_failed(found)):
        message = "the suite reports a failure" if fault is None else fault.get("message", "")
        yield TestResult(suite.get("name", "a suite"), "failed", homes, message)


def _has_failed(tests: list[TestResult]) -> bool:
    return any(test.outcome == "failed" for test in tests)


def _test(case: Element, around: tuple[str, ...]) -> TestResult:
    name = case.get("name", "")
    homes = (*filter(None, map(case.get, ("file", "classname"))), *around)
    fault = next((it for it in case if it.tag in ("failure", "error")), None)
    skip = case.find("skipped")
    # Node lets a test that is still to do fail.
    if skip is not None and (fault is None or skip.get("type") == "todo"):
        return TestResult(name, "skipped")
    if fault is None:
        return TestResult(name, "passed")
    return TestResult(name, "failed", homes, fault.get("message", ""), "".join(fault.itertext()))
