"""Public corpora's labels, each judged by that corpus's own rule, so that scores compare."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct, field

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import SEVERITIES, Finding, Severity
from sergeant_lsp.core.text import decode
from sergeant_lsp.harness.judging import finding_result
from sergeant_lsp.harness.results import CaseResult, LabelResult, Outcome
from sergeant_lsp.languages.registry import language_name

REAL_VULN_DISTANCE = 10

_GROUND_TRUTH = "ground-truth.json"
# The parents and children of an OWASP category's CWE, under which tools also report it.
_KINDRED = {
    22: (23, 36, 73), 78: (77, 88), 79: (80,), 94: (95,), 327: (326,), 328: (327, 916),
    330: (338,), 611: (20, 776),
}  # fmt: skip
_XAST_CASE = re.compile(r".*?_([TF])(?=[_./])")
_XAST_GROUP = re.compile(r"(?:accuracy|completeness)/(?:single_app_tracing/)?([^/]+)/")


class Test(Struct, frozen=True):
    """One label of a corpus."""

    name: str
    group: str
    kind: str
    is_real: bool
    path: str
    cwe: frozenset[int] | None = None
    """A finding needs one of these. With None, any finding counts."""
    line: int = 0
    end_line: int = 0
    severity: Severity = "medium"

    def is_about(self, found: Finding) -> bool:
        first, last = self.line - REAL_VULN_DISTANCE, self.end_line + REAL_VULN_DISTANCE
        is_near = not self.line or first <= found.line <= last
        return is_near and (self.cwe is None or not self.cwe.isdisjoint(found.cwe))


@dataclass(frozen=True)
class Corpus:
    format: Literal["OWASP Benchmark", "xAST", "Real-Vuln"]
    root: Path
    tests: list[Test]
    place_of: Callable[[str], str]
    """From a finding's path to that of the tests that it may answer."""


def read_corpus(root: Path, labels: Path | None) -> Corpus:
    """Tells the format from the checkout. Raises SergeantError."""
    if not root.is_dir():
        raise SergeantError(f"{root}: no such folder")
    if labels:
        corpus = Corpus("Real-Vuln", root, _real_vuln(_ground_truth(labels, root), root), str)
    elif keys := sorted(root.glob("expectedresults-*.csv")):
        corpus = Corpus("OWASP Benchmark", root, list(_owasp(keys[-1])), _stem)
        names = {test.path for test in corpus.tests}
        if names and not any(file.stem in names for file in root.rglob("*")):
            raise SergeantError(f"{keys[-1]}: none of the tests that it labels is in {root}")
    else:
        corpus = Corpus("xAST", root, _xast(root), _xast_case)
    if not corpus.tests:
        raise SergeantError(
            f"{labels}: holds no label"
            if labels
            else f"{root}: has no expectedresults-*.csv and no *_T or *_F cases; "
            "for Real-Vuln, add --labels"
        )
    return corpus


def _stem(path: str) -> str:
    return PurePosixPath(path).stem


def _owasp(file: Path) -> Iterator[Test]:
    rows = csv.reader(decode(file.read_bytes()).splitlines())
    for row in ([cell.strip() for cell in row] for row in rows):
        if not any(row) or row[0].startswith("#"):
            continue
        if len(row) < 4 or row[2].lower() not in ("true", "false") or not row[3].isdecimal():
            problem = "should be a test's name, its category, true or false, and a CWE's number"
            raise SergeantError(f"{file}:{rows.line_num}: {problem}")
        name, category, is_real, cwe = row[0], row[1], row[2].lower() == "true", int(row[3])
        accepted = frozenset((cwe, *_KINDRED.get(cwe, ())))
        yield Test(name, category, category, is_real, name, accepted)


def _xast_case(path: str) -> str:
    case = _XAST_CASE.match(path)
    return case[0] if case else ""


def _xast(root: Path) -> list[Test]:
    """A case is a file or a folder whose name ends in _T, if it is real, or in _F."""
    paths = (file.relative_to(root).as_posix() for file in root.rglob("*"))
    tests = []
    for case in sorted({_xast_case(path) for path in paths if language_name(path)} - {""}):
        group = found[1] if (found := _XAST_GROUP.search(case)) else "other"
        tests.append(Test(case, group, group, case.endswith("T"), case))
    return tests


class _Lines(Struct):
    start_line: int | None = None
    end_line: int | None = None


class _Truth(Struct):
    is_vulnerable: bool
    file: str
    acceptable_cwes: list[str]
    id: str = ""
    vulnerability_class: str = "any"
    severity: str | None = None
    location: _Lines = field(default_factory=_Lines)


class _GroundTruth(Struct):
    findings: list[_Truth]


def _ground_truth(labels: Path, root: Path) -> Path:
    name = root.resolve().name
    folders = (labels, labels / name, labels / f"realvuln-{name}")
    for file in (labels, *(folder / _GROUND_TRUTH for folder in folders)):
        if file.is_file():
            return file
    raise SergeantError(f"{labels}: has no {_GROUND_TRUTH} for {name}")


def _real_vuln(file: Path, root: Path) -> list[Test]:
    try:
        truths = msgspec.json.decode(decode(file.read_bytes()), type=_GroundTruth).findings
    except (msgspec.DecodeError, RecursionError) as error:
        raise SergeantError(f"{file}: is not Real-Vuln's ground truth: {error}") from None
    if truths and not any((root / truth.file).is_file() for truth in truths):
        raise SergeantError(f"{file}: none of the files that it labels is in {root}")
    group, tests = root.resolve().name, []
    for number, truth in enumerate(truths, 1):
        first = truth.location.start_line or 0
        tests.append(
            Test(
                f"{group}: {truth.id or number}",
                group,
                truth.vulnerability_class,
                truth.is_vulnerable,
                truth.file,
                frozenset(map(int, re.findall(r"\d+", " ".join(truth.acceptable_cwes)))),
                first,
                truth.location.end_line or first,
                next((it for it in SEVERITIES if it == truth.severity), "medium"),
            )
        )
    return tests


def judge_corpus(
    corpus: Corpus, findings: Sequence[Finding], doubtful: Sequence[Finding] = ()
) -> tuple[list[CaseResult], int]:
    """A result for each test, and how many findings the labels say nothing of.

    Real-Vuln claims to list every flaw, so any other finding is false. The others label one
    weakness in each test, and a test is flagged once however many findings it has.
    """
    results = [_unflagged(test) for test in corpus.tests]
    strays = CaseResult(name=f"{corpus.root.resolve().name}: unlabelled", group=results[0].group)
    waiting: defaultdict[str, list[tuple[Test, CaseResult]]] = defaultdict(list)
    for pair in sorted(zip(corpus.tests, results, strict=True), key=lambda it: not it[0].is_real):
        waiting[pair[0].path].append(pair)
    unjudged = 0
    for is_shown, found in [(True, it) for it in findings] + [(False, it) for it in doubtful]:
        near = waiting[corpus.place_of(found.path)]
        index = next((at for at, (test, _) in enumerate(near) if test.is_about(found)), None)
        outcome: Outcome
        if index is not None:
            test, result = near.pop(index)
            outcome = "matched" if test.is_real else "on-clean-line"
            (result.expected or result.clean)[0].flagged = is_shown
        elif corpus.format == "Real-Vuln":
            result, outcome = strays, "unmatched"
        else:
            unjudged += is_shown
            continue
        (result.findings if is_shown else result.doubtful).append(finding_result(found, outcome))
    return results + [strays] * (corpus.format == "Real-Vuln"), unjudged


def _unflagged(test: Test) -> CaseResult:
    label = LabelResult(
        path=test.path,
        line=test.line,
        end_line=test.end_line if test.end_line > test.line else None,
        kind=test.kind,
        officer="security",
        severity=test.severity if test.is_real else None,
        flagged=False,
    )
    result = CaseResult(name=test.name, group=test.group)
    (result.expected if test.is_real else result.clean).append(label)
    return result
