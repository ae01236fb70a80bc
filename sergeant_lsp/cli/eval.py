"""`sergeant eval`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from sergeant_lsp.cli.reporting import officers_named, output_file
from sergeant_lsp.cli.terminal import progress_line, show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import decode
from sergeant_lsp.core.wording import counted
from sergeant_lsp.harness import runs, tables
from sergeant_lsp.harness.cases import SUITE, Case, load_cases, rules_declared_in
from sergeant_lsp.harness.comparison import Comparison, compare
from sergeant_lsp.harness.corpora import read_corpus
from sergeant_lsp.harness.matching import DISTANCE
from sergeant_lsp.harness.results import Run
from sergeant_lsp.harness.staging import export
from sergeant_lsp.operations.evaluation import Trial, evaluate_cases, evaluate_corpora
from sergeant_lsp.operations.reports import format_for, write_report
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import as_json

if TYPE_CHECKING:
    from sergeant_lsp.operations.evaluated_model import EvaluatedModel

_FORMATS = ("text", "markdown", "json")
_OF_A_NEW_RUN = "paths corpus labels only officers settings distance model record replay sarif"
_EXCLUDES = {
    "list": f"{_OF_A_NEW_RUN} show compare baseline export",
    "show": f"{_OF_A_NEW_RUN} compare export",
    "compare": f"{_OF_A_NEW_RUN} baseline export",
    "export": "corpus model replay sarif baseline officers settings distance output",
    "corpus": "paths only distance",
    "sarif": "model replay settings",
    "replay": "model",
}
_NEEDS = {"labels": "corpus", "record": "model"}


class _Compared(Run, kw_only=True):
    """Still a run, so that it can be the next baseline."""

    comparison: Comparison


def configure(parser: ArgumentParser) -> None:
    about = "files or folders of cases; default: the suite that comes with Sergeant"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=about)
    add = parser.add_argument_group("what is scored").add_argument
    add("--only", metavar="TEXT", help="only the cases whose names hold this")
    about = "a checkout of OWASP Benchmark, xAST or a Real-Vuln application; repeat it to pool"
    add("--corpus", action="append", type=Path, metavar="FOLDER", help=about)
    add("--labels", type=Path, metavar="PATH", help="Real-Vuln's ground-truth folder, or one file")
    about = f"how many lines from its label a finding may start (default: {DISTANCE})"
    add("--distance", type=_count, metavar="LINES", help=about)
    add = parser.add_argument_group("who reviews; default: the rules alone").add_argument
    add("--officers", type=officers_named, metavar="A,B", help="only these, and only their labels")
    add("--settings", type=Path, metavar="FILE", help="review with this as the sergeant.toml")
    about = "ask this model too, or `auto` for the usual one; give two to compare them"
    add("--model", action="append", metavar="NAME", help=about)
    add("--record", type=output_file, metavar="FILE", help="save the model's replies")
    add("--replay", type=Path, metavar="FILE", help="use saved replies, and no model")
    about = "score another tool's log; one for each --corpus"
    add("--sarif", action="append", type=Path, metavar="FILE", help=about)
    add("--export", type=Path, metavar="FOLDER", help="write the cases out for another tool")
    add = parser.add_argument_group("runs; a RUN is a JSON file, an id or `latest`").add_argument
    add("--baseline", metavar="RUN", help="compare this run with an earlier one")
    add("--compare", nargs=2, metavar="RUN", help="compare two earlier runs")
    add("--fail-on-regression", action="store_true", help="exit with 1 if the second is worse")
    about = "how far a rate may fall, such as 0.02 (default: 0)"
    add("--tolerance", type=_share, default=0.0, metavar="SHARE", help=about)
    add("--show", metavar="RUN", help="print an earlier run")
    add("--list", action="store_true", default=None, help="list the runs that are kept")
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=_FORMATS, help="default: what --output's name suggests, or text")
    add("--output", type=output_file, metavar="FILE", help="write it here, not to stdout")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of lines")
    return int(text)


def _share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _check(arguments: Namespace) -> None:
    given = {name for name, value in vars(arguments).items() if value not in (None, [])}
    for name in sorted(given & _EXCLUDES.keys()):
        for other in sorted(given & {*_EXCLUDES[name].split()}):
            spelled = "a PATH" if other == "paths" else f"--{other}"
            raise SergeantError(f"--{name} does not go with {spelled}")
    for name, needed in _NEEDS.items():
        if name in given and needed not in given:
            raise SergeantError(f"--{name} needs --{needed}")
    models = len(arguments.model or ())
    if models > 2 or (models == 2 and given & {"record", "baseline"}):
        raise SergeantError("give one --model, or two without --record and --baseline")
    if arguments.sarif and len(arguments.sarif) != len(arguments.corpus or [None]):
        raise SergeantError("give one --sarif, or one for each --corpus")
    if arguments.fail_on_regression and not (models == 2 or given & {"baseline", "compare"}):
        raise SergeantError("--fail-on-regression needs --baseline, --compare or two models")


def run(arguments: Namespace) -> int:
    _check(arguments)
    arguments.format = format_for(arguments.output, arguments.format, "text")
    if arguments.format not in _FORMATS:
        raise SergeantError(f"there is no {arguments.format} format; choose one with --format")
    if arguments.list:
        kept = runs.kept_runs()
        _deliver(kept, [tables.list_sheet(kept)], arguments)
        return 0
    if arguments.export:
        export(cases := _cases(arguments), arguments.export)
        show(f"Wrote {counted(len(cases), 'case')} to {printable(str(arguments.export))}.\n")
        return 0
    # Read first: a bad name then costs no review, and `latest` is not yet the new run.
    named = arguments.compare or filter(None, (arguments.baseline, arguments.show))
    both = [runs.find_run(name) for name in named]
    if not (arguments.compare or arguments.show):
        both += _new_runs(arguments)
    return _report(both, arguments)


def _cases(arguments: Namespace, own_rules: Collection[str] = ()) -> list[Case]:
    cases = load_cases(arguments.paths or [SUITE], own_rules)
    chosen = [case for case in cases if (arguments.only or "").casefold() in case.name.casefold()]
    if not chosen:
        raise SergeantError(f"no case has {arguments.only!r} in its name")
    return chosen


def _evaluation(arguments: Namespace, own_rules: Collection[str]) -> Callable[[Trial], Run]:
    if arguments.corpus:
        corpora = [read_corpus(root, arguments.labels) for root in arguments.corpus]
        return partial(evaluate_corpora, corpora)
    subject = ", ".join(map(str, arguments.paths)) or "Sergeant's model-labelled suite"
    distance = DISTANCE if arguments.distance is None else arguments.distance
    cases = _cases(arguments, own_rules)
    return partial(evaluate_cases, cases, printable(subject), distance=distance)


def _models(arguments: Namespace) -> "Sequence[EvaluatedModel | None]":
    if not (arguments.model or arguments.replay):
        return [None]
    from sergeant_lsp.operations.evaluated_model import live_model, recorded_model

    if arguments.replay:
        return [recorded_model(arguments.replay)]
    return [live_model(name) for name in arguments.model]


def _new_runs(arguments: Namespace) -> list[Run]:
    settings = decode(arguments.settings.read_bytes()) if arguments.settings else None
    own_rules = rules_declared_in(str(arguments.settings), settings) if settings else ()
    evaluate, made = _evaluation(arguments, own_rules), []
    trial = Trial(arguments.officers, settings, logs=arguments.sarif or ())
    for model in _models(arguments):
        try:
            with progress_line() as progress:
                made.append(evaluate(replace(trial, model=model, progress=progress)))
            _keep(made[-1])
        finally:  # Replies cost time or money, so an interrupted run leaves those that it has.
            if model and arguments.record and model.recording.takes:
                write_report(as_json(model.recording), arguments.record)
    return made


def _keep(made: Run) -> None:
    try:
        runs.keep(made)
    except OSError as error:
        print(f"sergeant: the run was not kept: {error.strerror}", file=sys.stderr)


def _report(both: Sequence[Run], arguments: Namespace) -> int:
    last = both[-1]
    compared = compare(both[0], last, arguments.tolerance) if len(both) > 1 else None
    sheets = [] if arguments.compare else [tables.run_sheet(last, arguments.format != "text")]
    data: Struct = last
    if compared:
        sheets.append(tables.comparison_sheet(compared))
        data = _Compared(**structs.asdict(last), comparison=compared)
    _deliver(compared if arguments.compare else data, sheets, arguments)
    for each in both:
        if failed := next((case for case in each.cases if case.failure), None):
            raise SergeantError(f"the run {each.id} is incomplete: {failed.name}: {failed.failure}")
    if compared and compared.regressions and arguments.fail_on_regression:
        print(f"sergeant: {'; '.join(compared.regressions)}", file=sys.stderr)
        return 1
    return 0


def _deliver(data: object, sheets: Sequence[tables.Sheet], arguments: Namespace) -> None:
    render = tables.as_text if arguments.format == "text" else tables.as_markdown
    rendered = as_json(data) if arguments.format == "json" else "\n".join(map(render, sheets))
    if arguments.output:
        write_report(rendered, arguments.output)
    else:
        show(rendered)
