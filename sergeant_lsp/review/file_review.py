"""The findings that one file causes, wherever they sit, placed at lines and columns."""

import re
from collections.abc import Callable, Iterable
from hashlib import blake2b
from time import perf_counter

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.analysis.flows import Flow, Role
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import describe
from sergeant_lsp.core.findings import Finding, Location, Step
from sergeant_lsp.core.paths import is_document, is_illustration, is_test
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.review.inspection import Crash, Inspection
from sergeant_lsp.review.roster import Roster
from sergeant_lsp.review.sources import Source, Sources
from sergeant_lsp.review.suppressions import Suppression, is_suppressed, suppressions_in
from sergeant_lsp.rules.catalogue import RULES, find_rule
from sergeant_lsp.rules.rule import Hit, Rule
from sergeant_lsp.rules.security.flow_judging import source_of

_WORDS = re.compile(rb"[\w\x80-\xff]+")


class Candidate(Struct, array_like=True):
    """A finding before merging and filtering. Its id is still empty."""

    finding: Finding
    suppressed: bool = False
    sink: str = ""
    style: str = ""
    caller: str = ""
    """The exported function whose parameter the data is, where it comes from no source."""


class FileReview(Struct, array_like=True, omit_defaults=True, tag=4):
    lines: int = 0
    skipped: str | None = None
    candidates: list[Candidate] = []
    crashes: list[Crash] = []
    unparsed: list[Location] = []
    digest: str = ""
    handlers: list[str] = []
    """The functions that it gives to a framework, which is then their only caller."""


def fingerprint(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def finding_of(rule: Rule, hit: Hit, place: Location, scope: str, signature: str) -> Finding:
    return Finding(
        *place.span,
        id="",
        rule=rule.id,
        officer=rule.officer,
        severity=hit.severity or rule.severity,
        confidence=hit.confidence,
        cwe=hit.cwe or rule.cwe,
        message=hit.message,
        scope=scope,
        signature=signature,
    )


def review_file(program: Program, sources: Sources, roster: Roster, path: str) -> FileReview:
    source = sources.source(path) if program.ask(("version", path, "")) else None
    if source is None or source.skipped:
        return FileReview(skipped=source.skipped, digest=source.digest) if source else FileReview()
    collector = _Collector(program, sources, roster, source)
    collector.collect()
    if source.failure:
        return FileReview(crashes=[Crash(None, source.failure)])
    return collector.review


class _Collector:
    def __init__(self, program: Program, sources: Sources, roster: Roster, source: Source) -> None:
        self.roster = roster
        self.program, self.sources, self.source = program, sources, source
        self.settings = sources.settings.for_path(source.path)
        self.review = FileReview(source.text.data.count(b"\n"), digest=source.digest)
        self._files = {source.path: source}
        self._suppressions: dict[str, list[Suppression]] = {}

    def collect(self) -> None:
        source, path = self.source, self.source.path
        self.roster.seconds["secret-exposure"] += source.search_seconds
        for hit in source.secrets:
            self._hit(RULES["secret-exposure"], path, TOP_LEVEL, hit)
        for rule in self.roster.rules:
            if rule.check_text is not None:
                self._run(rule, _in_text, rule.check_text, path, source.text)
            if rule.check_document is not None and is_document(path):
                self._run(rule, _in_text, rule.check_document, self.program, path)
        if source.outline is None:
            return
        module = source.outline.module
        entries: dict[tuple[Symbol, Role], None] = {}
        for unit in (*module.units, TOP_LEVEL):
            inspection: Inspection | None = self.program.output(path, unit)
            if inspection is not None:
                self._inspection(inspection, path, unit)
                entries |= dict.fromkeys(inspection.entries)
        for symbol, role in entries if not is_test(path) else ():
            self.review.handlers.append(f"{symbol.path}:{symbol.name}")
            if inspection := self.program.output(symbol.path, symbol.name, role):
                self._inspection(inspection, symbol.path, symbol.name)
        in_test = is_test(path)
        for rule in self.roster.rules:
            if rule.check_file is not None and (rule.in_tests or not in_test):
                self._run(rule, rule.check_file, self.program, path)
        self.review.unparsed = [source.text.locate(path, *span) for span in module.unparsed]

    def _run(
        self, rule: Rule, check: Callable[..., Iterable[tuple[str, Hit]]], *given: object
    ) -> None:
        started = perf_counter()
        try:
            for unit, hit in list(check(*given)):
                self._hit(rule, self.source.path, unit, hit)
        except Exception as crash:
            self.review.crashes.append(Crash(rule.id, describe(crash)))
        self.roster.seconds[rule.id] += perf_counter() - started

    def _inspection(self, inspection: Inspection, path: str, unit: str) -> None:
        self.review.crashes += inspection.crashes
        for name, hit in inspection.hits:
            if rule := find_rule(name, self.settings):
                self._hit(rule, path, unit, hit)
        # Tests are not attack surface.
        for flow in inspection.flows if not is_test(path) else ():
            rule = find_rule(flow.sink.rule, self.settings)
            if rule is not None and not is_test(flow.sink.site.path):
                self._flow(rule, flow)

    def _place(self, site: Site) -> tuple[Source, int, int]:
        if site.path not in self._files:
            self.program.ask(("version", site.path, ""))
            source = self.sources.source(site.path)
            assert source is not None
            self._files[site.path] = source
        source = self._files[site.path]
        base = 0
        if site.unit != TOP_LEVEL and source.outline is not None:
            base = source.outline.module.units[site.unit].start
        return source, base + site.start, base + site.end

    def _locate(self, site: Site) -> Location:
        source, start, end = self._place(site)
        return source.text.locate(site.path, start, end)

    def _steps(self, hops: Iterable[Hop]) -> tuple[Step, ...]:
        return tuple(Step(*self._locate(hop.site).span, hop.note) for hop in hops)

    def _code(self, site: Site) -> bytes:
        """The code's words alone, which no formatter changes."""
        source, start, end = self._place(site)
        return b" ".join(_WORDS.findall(source.text.data[start:end]))

    def _is_suppressed(self, rule: Rule, site: Site) -> bool:
        source, start, end = self._place(site)
        if site.path not in self._suppressions:
            self._suppressions[site.path] = suppressions_in(source)
        return is_suppressed(source, self._suppressions[site.path], rule.id, start, end)

    def _hit(self, rule: Rule, path: str, unit: str, hit: Hit) -> None:
        if not rule.in_tests and is_test(path):
            return
        # A sample leaves out checks in order to be short, and nothing depends on it.
        is_excusable = rule.officer not in ("docs", "architecture") and rule.check_text is None
        if (hit.severity or rule.severity) == "medium" and is_excusable and is_illustration(path):
            hit = replace(hit, severity="low")
        site = Site(path, unit, hit.start, hit.end)
        signature = fingerprint(rule.id, self._code(site), hit.identity)
        finding = finding_of(rule, hit, self._locate(site), unit, signature)
        if hit.trace:
            finding = replace(finding, trace=self._steps(hit.trace))
        self.review.candidates.append(Candidate(finding, self._is_suppressed(rule, site)))

    def _flow(self, rule: Rule, flow: Flow) -> None:
        started = perf_counter()
        try:
            judgement = rule.judge_flow(flow) if rule.judge_flow else None
            self.roster.seconds[rule.id] += perf_counter() - started
        except Exception as crash:
            self.review.crashes.append(Crash(rule.id, describe(crash)))
            return
        if judgement is None:
            return
        sink, taint = flow.sink, flow.taint
        calls = [hop.site for hop in flow.calls if hop.site.path != sink.site.path]
        finding = Finding(
            *self._locate(sink.site).span,
            id="",
            rule=rule.id,
            officer=rule.officer,
            severity=judgement.severity,
            confidence=judgement.confidence,
            cwe=rule.cwe,
            message=judgement.message,
            trace=self._steps(_route(flow)),
            calls=tuple(map(self._locate, dict.fromkeys(calls))),
            scope=sink.site.unit,
            signature=fingerprint(rule.id, sink.label, self._code(sink.operand)),
            sources=(fingerprint(taint.hops[0].site.unit, taint.origin, _keys(flow)),),
        )
        sites = [sink.site, *(hop.site for hop in flow.calls)]
        suppressed = any(self._is_suppressed(rule, site) for site in sites)
        first = taint.hops[0].site
        caller = f"{first.path}:{first.unit}" if flow.parameter else ""
        self.review.candidates.append(Candidate(finding, suppressed, sink.name, sink.style, caller))


def _in_text(check: Callable[..., Iterable[Hit]], *given: object) -> Iterable[tuple[str, Hit]]:
    return [(TOP_LEVEL, hit) for hit in check(*given)]


def _keys(flow: Flow) -> tuple[object, ...]:
    """A key that begins with `@` is an offset, which an edit above would change."""
    return tuple(key for key in flow.taint.path if not str(key).startswith("@"))


def _route(flow: Flow) -> list[Hop]:
    first, *hops = flow.taint.hops
    if flow.parameter is None:
        first = Hop(first.site, f"the {source_of(flow.taint)} enters here")
    hops += [hop for hop in flow.calls if hop not in hops]
    is_known = flow.sink.name.endswith(flow.sink.label) and flow.sink.name[:1].isalpha()
    name = ".".join(flow.sink.name.split(".")[-2:]) if is_known else flow.sink.label
    last = f"reaches `{name}`" if flow.sink.label else "is sent as the response"
    last = f"is printed from `{flow.sink.label}`" if flow.sink.name == "<template>" else last
    return [first, *hops, Hop(flow.sink.site, last)]
