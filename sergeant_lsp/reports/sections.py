"""A report's lists, worded once for every format that people read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sergeant_lsp.core.battles import Battle, Sought
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import ManifestEntry, OfficerEntry, Report
from sergeant_lsp.core.wording import counted

_MOST_OF_AN_OVERVIEW = 10
_GATE_HEADINGS = {"ide": "Checks", "battle": "Fixtures"}
_LABELLERS = {
    "reviewers": "labelled by its reviewers",
    "fix": "labelled by the lines of its fix",
    "model": "model-labelled",
}


class Item(NamedTuple):
    label: str
    """A place or a name, to show as code. It may be empty."""
    words: str


class Section(NamedTuple):
    heading: str
    items: list[Item]


def _filled(sections: Iterable[tuple[str, Iterable[tuple[str, str]]]]) -> list[Section]:
    listed = (Section(heading, [Item(*it) for it in items]) for heading, items in sections)
    return [section for section in listed if section.items]


def overview(report: Report) -> list[Section]:
    if (whole := report.overview) is None:
        return []
    languages = (
        ("", f"{it.language}: {counted(it.files, 'file')}, {counted(it.lines, 'line')}")
        if it.parsed
        else ("", f"{it.language}: {counted(it.files, 'file')}, searched for secrets only")
        for it in whole.languages
    )
    lists = ("Entry points", whole.entry_points), ("Tests", whole.tests)
    sections: list[tuple[str, Iterable[tuple[str, str]]]] = [("Languages", languages)]
    for heading, remarks in (*lists, ("Riskiest files", whole.riskiest)):
        items = [(it.path, it.detail) for it in remarks[:_MOST_OF_AN_OVERVIEW]]
        rest = len(remarks) - len(items)
        items += [("", f"and {rest:,} more")] * bool(rest) + [("", "none found")] * (not remarks)
        sections.append((heading, items))
    return _filled(sections)


def change_lists(report: Report) -> list[Section]:
    """Nothing in these is left out."""
    suppressions = (
        (f"{it.path}:{it.line}", f"{', '.join(it.rules)}: {it.reason or 'no reason given'}")
        for it in report.suppressions_added
    )
    fixed = ((f"{it.path}:{it.line}", f"{it.rule} ({it.severity})") for it in report.fixed)
    return _filled(
        (
            ("Done well", (("", strength) for strength in report.strengths)),
            ("Fixed", fixed),
            ("Suppressions added", suppressions),
            ("Newly excluded", ((gap.path, gap.reason) for gap in report.newly_excluded)),
        )
    )


def gate(report: Report) -> list[Section]:
    heading = _GATE_HEADINGS.get(report.mission, "Gate")
    return _filled([(heading, ((it.status, f"{it.title}: {it.evidence}") for it in report.gate))])


def other_sources(report: Report) -> list[Section]:
    semantic = report.semantic
    rejected = (
        (f"{it.file}:{it.line}" if it.line else it.file, f"{it.title} ({it.reason})")
        for it in semantic.rejected
    )
    battles = report.battles.fixtures if report.battles else ()
    return _filled(
        (
            *((f"{it.name} ({it.status})", _battle(it)) for it in battles if it.status != "failed"),
            (
                "Outside evidence",
                ((it.path, f"{it.status}: {it.detail}") for it in report.evidence),
            ),
            ("Rejected claims", rejected),
            ("Not read by the model", ((it.path, it.reason) for it in semantic.unread or ())),
        )
    )


def _battle(battle: Battle) -> Iterator[tuple[str, str]]:
    commits = f"{battle.repository or 'From'} {battle.base[:10]} to {battle.head[:10]}"
    about = f"{commits}, {_LABELLERS[battle.labelled]}.", battle.about, battle.detail
    yield "", " ".join(filter(None, about))
    for it in battle.agreed:
        found = f"Found at line {it.finding.line}, by its {it.likeness}: {_found(it.finding)}"
        yield _lines(it.expected), f"agreed. {it.expected.says} {found}"
    yield from ((_lines(it), f"missed. {it.says}") for it in battle.missed)
    yield from ((f"{it.path}:{it.line}", f"extra. {_found(it)}") for it in battle.extra)


def _lines(sought: Sought) -> str:
    return f"{sought.path}:{sought.line}" + f"-{sought.end_line}" * (sought.end_line > sought.line)


def _found(finding: Finding) -> str:
    return f"{finding.severity} {finding.rule}: {finding.message}"


def record(report: Report) -> list[Section]:
    """A plain review leaves these to its JSON."""
    if report.title is None:
        return []
    manifest = ((it.officer, _deeds(it, report.manifest)) for it in report.officers)
    audit = []
    for event, run in groupby(report.audit, key=lambda it: it.event):
        if event == "gate" and report.battles:
            continue
        events = list(run)
        # The gate's evidence has a section of its own.
        details = (it.detail.partition(":")[0] if event == "gate" else it.detail for it in events)
        audit.append((event, f"{'; '.join(details)} ({events[-1].at[11:-1]} UTC)"))
    return _filled((("Manifest", manifest if report.manifest else ()), ("Audit trail", audit)))


def to_do(report: Report) -> list[Section]:
    if report.title is None and not report.gate:
        return []
    return _filled([("Still to do", (("", it) for it in report.remaining or ["Nothing."]))])


def _deeds(officer: OfficerEntry, manifest: list[ManifestEntry]) -> str:
    groups: dict[str, list[str]] = {}
    for entry in (it for it in manifest if it.officer == officer.officer):
        status = f"skipped, as {entry.reason}" if entry.reason else entry.status
        count = f" ({entry.findings:,})" if entry.findings else ""
        groups.setdefault(status, []).append(entry.rule + count)
    if officer.status == "skipped":
        return "; ".join(groups)
    rules = "; ".join(f"{status}: {', '.join(names)}" for status, names in groups.items())
    return f"{counted(officer.findings, 'finding')} in {officer.seconds:.3f} s; {rules}"
