"""From the material to bundles, and from those to the packet."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec import UNSET
from msgspec.structs import replace

from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Step
from sergeant_lsp.core.report import Gap
from sergeant_lsp.semantic.index import called_name
from sergeant_lsp.semantic.material import Material
from sergeant_lsp.semantic.packet.context import changed_functions, context_for
from sergeant_lsp.semantic.packet.grouping import packed, related
from sergeant_lsp.semantic.packet.hints import Hint, language_of, matched_rules, version_of
from sergeant_lsp.semantic.packet.rulebook import HINTS
from sergeant_lsp.semantic.packet.shapes import (
    BYTES_IN_A_TOKEN,
    Bundle,
    BundledFile,
    FileFacts,
    Packet,
    PacketStats,
    excerpt_size,
)
from sergeant_lsp.semantic.packet.splitting import Piece, split
from sergeant_lsp.workspace.exclusions import passed_over

BUNDLE_TOKENS = 8_000

SkipTest = Callable[[str], str | bool | None]
"""Given a path, says why to leave it out, or just whether."""


def build_packet(
    material: Material,
    max_bundle_tokens: int = BUNDLE_TOKENS,
    hints: Sequence[Hint] = HINTS,
    skip: SkipTest | None = None,
) -> Packet:
    if max_bundle_tokens < 1:
        raise SergeantError("A bundle's budget must be at least 1 token.")
    room = max_bundle_tokens * BYTES_IN_A_TOKEN
    plan = Plan(material, room, room, hints, skip)
    bundles = [plan.bundle(pieces, f"bundle-{at}") for at, pieces in enumerate(plan.groups, 1)]
    source, files = material.source, material.files
    return Packet(
        source=replace(source, title=source.title and material.disclosure.prose(source.title)),
        bundles=bundles,
        skipped=sorted(plan.skipped + plan.too_long),
        stats=PacketStats(
            len(files),
            sum(file.additions for file in files),
            sum(file.deletions for file in files),
            len(bundles),
        ),
        rulebook_version=version_of(hints),
    )


class Plan:
    """Which lines go in which bundle. Context costs more, so it is found only when asked for."""

    def __init__(
        self,
        material: Material,
        room: int,
        file_room: int,
        hints: Sequence[Hint] = HINTS,
        skip: SkipTest | None = None,
    ) -> None:
        """In bytes: `room` for a bundle, and `file_room` for any one file in it."""
        self._material, self._hints = material, hints
        self._room, self._file_room = room, min(room, file_room)
        self.skipped = list(material.left_out)
        """What is left out on purpose."""
        self.too_long: list[Gap] = []
        """What is left out for lack of room."""
        paths = []
        for file in material.files:
            material.checkpoint()
            if reason := self._why_skipped(file, skip):
                self.skipped.append(Gap(file.path, reason))
            else:
                paths.append(file.path)
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        bundled = set(paths)
        for finding in material.findings:
            places = [it.path for it in (finding, *finding.calls, *finding.trace)]
            home = next((path for path in places if path in bundled), None)
            if home and not any(map(material.disclosure.withheld, places)):
                self._findings[home].append(self._masked(finding))
        # A whole project is read riskiest first, as its budget may not last.
        families = related(paths, material.index) if material.change else [[it] for it in paths]
        pieces = ([piece for path in family for piece in self._pieces(path)] for family in families)
        self.groups = list(packed(pieces, room))
        self._is_searched = False

    def _why_skipped(self, file: ChangedFile, skip: SkipTest | None) -> str | None:
        material = self._material
        if reason := file.skipped or material.disclosure.withheld(file.path):
            return reason
        if said := skip and skip(file.path):
            return said if isinstance(said, str) else "skipped by the caller"
        side = (
            material.change.before if material.change and not file.new_path else material.snapshot
        )
        with suppress(OSError):
            return passed_over(
                file.path, side.text(file.path), material.settings.includes(file.path)
            )
        return "could not be read"

    def _masked(self, finding: Finding) -> Finding:
        prose = self._material.disclosure.prose
        trace = tuple(Step(*step.span, prose(step.note)) for step in finding.trace)
        return replace(finding, message=prose(finding.message), trace=trace)

    def _pieces(self, path: str) -> list[Piece]:
        material = self._material
        material.checkpoint()
        file = material.by_path[path]
        hunks, findings = material.disclosure.hunks(file), self._findings[path]
        return self._split(Piece(file, list(hunks), 0, findings), self._file_room)

    def _split(self, whole: Piece, room: int) -> list[Piece]:
        file, index = whole.file, self._material.index
        pieces, too_long = split(
            file, whole.hunks, whole.findings, lambda: [*index.functions(file.path).values()], room
        )
        if too_long:
            lines = ", ".join(map(str, too_long[:8])) + ", …" * (len(too_long) > 8)
            which = f"line {lines} is" if len(too_long) == 1 else f"lines {lines} are each"
            self.too_long.append(Gap(file.path, f"{which} longer than a bundle may be"))
        return pieces

    def refit(self, pieces: Sequence[Piece], room: int) -> Iterator[list[Piece]]:
        """The same lines in smaller bundles, for a model that has less room than was thought."""
        return packed(iter([[part for it in pieces for part in self._split(it, room)]]), room)

    def bundle(self, pieces: Sequence[Piece], name: str, room: int | None = None) -> Bundle:
        material = self._material
        material.checkpoint()
        self._search_once()
        size = sum(piece.size for piece in pieces)
        context = context_for(material, pieces, (room or self._room) - size, self._file_room)
        size += sum(map(excerpt_size, context))
        files = [BundledFile(_facts(piece.file), piece.hunks) for piece in pieces]
        findings = [finding for piece in pieces for finding in piece.findings]
        matched = matched_rules(self._hints, files, findings)
        return Bundle(name, files, matched, -(-size // BYTES_IN_A_TOKEN), context, findings)

    def _search_once(self) -> None:
        """One pass over the project finds who may call any of a change's functions."""
        material = self._material
        if material.change and not self._is_searched:
            self._is_searched = True
            material.index.expect(
                called_name(function.name)
                for pieces in self.groups
                for piece in pieces
                for function, _ in changed_functions(material, piece)
            )


def _facts(file: ChangedFile) -> FileFacts:
    return FileFacts(
        path=file.path,
        previous_path=file.previous_path or UNSET,
        status=file.status,
        language=language_of(file.path) or UNSET,
        additions=file.additions,
        deletions=file.deletions,
    )
