"""Runs and comparisons as notes and tables, which the terminal, Markdown and the page all show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sergeant_lsp.core.wording import counted, some_of
from sergeant_lsp.harness.comparison import Comparison, Item, Side
from sergeant_lsp.harness.results import Calibration, CaseResult, ModelUse, Run, Scores
from sergeant_lsp.harness.runs import Summary
from sergeant_lsp.reports.markdown import prose
from sergeant_lsp.reports.printable import cells, printable

MAX_TERMINAL_ROWS = 100


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1
    """How many columns hold words. The rest hold figures."""


class Sheet(NamedTuple):
    title: str
    notes: Sequence[str]
    tables: Sequence[Table]


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def place(path: str, line: int) -> str:
    return f"{path}:{line}" if line else path


_FIGURES = ("Found", "Detection", "Weighted recall", "Precision", "Unmatched", "Clean hits", "F1")


def _figures(it: Scores) -> list[str]:
    rates = it.detection_rate, it.severity_weighted_recall, it.precision, it.unmatched_share
    found = f"{it.detected} of {it.expected}"
    return [found, *map(percent, rates), str(it.clean_hits), _decimal(it.f1)]


def scores_table(run: Run) -> Table:
    if run.corpus:
        return _corpus_table({**run.groups, "overall": run})
    rows = [[name, *_figures(it)] for name, it in {**run.officers, "overall": run}.items()]
    return Table("Scores", ("Officer", *_FIGURES), rows)


def _corpus_table(groups: Mapping[str, Scores]) -> Table:
    def row(it: Scores) -> list[str]:
        wrong, spared = it.clean_hits + it.unmatched, it.clean_labels - it.clean_labels_hit
        counts = it.detected, it.expected - it.detected, wrong, spared
        rates = percent(it.detection_rate), percent(it.precision)
        return [*map(str, counts), *rates, _decimal(it.f1), _decimal(it.youden)]

    columns = "Category", "TP", "FN", "FP", "TN", "Detection", "Precision", "F1", "J"
    return Table("Scores", columns, [[name, *row(it)] for name, it in groups.items()])


def calibration_table(title: str, first: str, rows: Iterable[Calibration]) -> Table:
    def reading(it: Calibration) -> str:
        return "too high" if it.confidence > it.high else "too low" * (it.confidence < it.low)

    return Table(
        title,
        (first, "Findings", "Of them hidden", "Stated", "Precision", "95% interval", "Confidence"),
        [
            (
                *(it.name, str(it.findings), str(it.doubtful)),
                *(percent(it.confidence), percent(it.precision)),
                f"{it.low:.0%} to {it.high:.0%}",
                reading(it) or "fits",
            )
            for it in rows
        ],
    )


def _faults(cases: Iterable[CaseResult]) -> Iterator[tuple[str, str, str, str]]:
    for case in cases:
        for label in case.missed:
            yield case.name, "missed", label.kind, place(label.path, label.line)
        for found in case.extra:
            outcome = found.outcome.replace("-", " ")
            yield case.name, outcome, found.rule, place(found.path, found.line)


def _spent(model: ModelUse) -> str:
    return (
        f"{counted(model.requests, 'request')}, {model.input_tokens:,} tokens in and "
        f"{model.output_tokens:,} out, {model.seconds:.1f} s, "
        f"{counted(model.rejected_claims, 'rejected claim')}"
    )


def notes_on(run: Run) -> Iterator[str]:
    if failed := [case for case in run.cases if case.failure]:
        yield (
            f"Incomplete: {counted(len(failed), 'review')} failed, "
            "so these figures are not the reviewer's score."
        )
    if run.corpus:
        labels = counted(run.expected + run.clean_labels, "label")
        yield f"{labels} in the {run.corpus} format, matched by that corpus's own rule."
        yield f"Mean J {_decimal(run.mean_youden)}, pooled J {_decimal(run.youden)}."
    else:
        within = counted(run.distance or 0, "line")
        yield f"{counted(len(run.cases), 'case')}. A finding matches within {within}."
    if run.unjudged:
        yield f"Not scored, as no label speaks of them: {counted(run.unjudged, 'finding')}."
    if run.model:
        yield f"Model: {_spent(run.model)}."
    yield f"Run {run.id}, Sergeant {run.version}, {run.seconds:.1f} s."


def run_sheet(run: Run, in_full: bool) -> Sheet:
    tables = [scores_table(run), calibration_table("Confidence by band", "Band", run.bands)]
    if in_full:
        tables.append(calibration_table("Confidence by rule", "Rule", run.rules))
    columns = "Case", "What", "Kind", "Where"
    failed = [(case.name, case.failure) for case in run.cases if case.failure]
    faults = Table("Misses and extra findings", columns, list(_faults(run.cases)), 4)
    skipped = [(case.name, gap.path, gap.reason) for case in run.cases for gap in case.skipped]
    tables += [
        Table("Failed reviews", ("Case", "Why"), failed, 2),
        Table("Not checked", ("Case", "File", "Why"), skipped, 3),
        faults,
    ]
    return Sheet(f"{run.subject}: {run.reviewer}", list(notes_on(run)), tables)


def comparison_sheet(it: Comparison) -> Sheet:
    sides: dict[str, Side] = {"Before": it.before, "After": it.after}
    notes = [f"{name}: {side.reviewer}, run {side.id}." for name, side in sides.items()]
    notes += [f"{name}, the model: {_spent(s.model)}." for name, s in sides.items() if s.model]
    notes += [f"{name}: the run is incomplete." for name, s in sides.items() if not s.complete]
    if it.left_out:
        notes.append(f"Left out, as the runs do not share them: {some_of(it.left_out)}.")
    notes += [f"Regression: {words}." for words in it.regressions] or ["No regression."]
    changes: dict[str, list[Item]] = {
        "no longer found": it.lost,
        "new extra finding": it.new_extras,
        "now found": it.gained,
        "extra finding gone": it.gone_extras,
    }
    rows = [
        (item.case, what, item.kind, place(item.path, item.line))
        for what, items in changes.items()
        for item in items
    ]
    figures = [[name, *_figures(side)] for name, side in sides.items()]
    tables = [
        Table("Scores", ("Run", *_FIGURES), figures),
        Table("Differences", ("Case", "What", "Kind", "Where"), rows, 4),
    ]
    return Sheet(f"Comparison on {counted(it.shared_cases, 'case')}", notes, tables)


def list_sheet(runs: Sequence[Summary]) -> Sheet:
    rows = [
        (
            *(it.id, it.subject, it.reviewer + " (incomplete)" * (not it.complete)),
            *map(percent, (it.detection_rate, it.severity_weighted_recall, it.precision)),
        )
        for it in runs
    ]
    columns = "Run", "Subject", "Reviewer", "Detection", "Weighted recall", "Precision"
    return Sheet(f"{counted(len(runs), 'run')} kept", [], [Table("Runs", columns, rows, 3)])


def as_text(sheet: Sheet) -> str:
    blocks = ["\n".join(map(printable, (sheet.title, *sheet.notes)))]
    for table in (it for it in sheet.tables if it.rows):
        shown = (table.columns, *table.rows[:MAX_TERMINAL_ROWS])
        rows = [[printable(cell) for cell in row] for row in shown]
        widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
        lines = [table.title]
        for row in rows:
            gaps = [" " * (width - cells(cell)) for cell, width in zip(row, widths, strict=True)]
            padded = (
                c + gaps[at] if at < table.words else gaps[at] + c for at, c in enumerate(row)
            )
            lines.append(f"  {'  '.join(padded)}".rstrip())
        if (more := len(table.rows) - MAX_TERMINAL_ROWS) > 0:
            lines.append(f"  and {more:,} more, in --format markdown")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def as_markdown(sheet: Sheet) -> str:
    def line(row: Iterable[str]) -> str:
        # A table ends a cell at a bar even inside a code span.
        shown = (prose(cell).replace("\\|", "|").replace("|", "\\|") for cell in row)
        return f"| {' | '.join(shown)} |"

    blocks = [f"## {prose(sheet.title)}", "\n".join(f"- {prose(note)}" for note in sheet.notes)]
    for table in (it for it in sheet.tables if it.rows):
        rule = "|" + "---|" * table.words + "--:|" * (len(table.columns) - table.words)
        lines = line(table.columns), rule, *map(line, table.rows)
        blocks += [f"### {table.title}", "\n".join(lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"
