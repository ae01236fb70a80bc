"""What is under review, with what the engine knows of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.change import ChangedFile, DiffLine, Hunk, Source
from sergeant_lsp.core.findings import Finding
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text
from sergeant_lsp.semantic.disclosure import Disclosure
from sergeant_lsp.semantic.index import Index
from sergeant_lsp.workspace.changes.change import Change
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Material:
    """Not thread-safe, as the program is not."""

    source: Source
    files: Sequence[ChangedFile]
    """The riskiest first. Their hunks are not masked yet."""
    risky: frozenset[str]
    """The paths of those that are high-risk."""
    findings: Sequence[Finding]
    """What the rules found."""
    left_out: Sequence[Gap]
    """What is in scope and not among the files."""
    snapshot: Snapshot
    change: Change | None
    program: Program
    settings: ProjectSettings
    disclosure: Disclosure
    checkpoint: Callable[[], None]

    @property
    def is_whole(self) -> bool:
        """Whether the code is reviewed as it stands, and not for what a change did to it."""
        return self.source.kind == "files"

    @cached_property
    def by_path(self) -> dict[str, ChangedFile]:
        return {file.path: file for file in self.files}

    @cached_property
    def index(self) -> Index:
        partial = self.change.fragments if self.change else frozenset()
        return Index(self.program, self.snapshot, self.disclosure, partial)


def whole_file(path: str, text: Text, lines: range | None = None) -> ChangedFile:
    """A file, or some of its lines, as if they had just been added."""
    count = len(text.data.splitlines())
    numbers = (
        range(max(lines.start, 1), min(lines.stop, count + 1)) if lines else range(1, count + 1)
    )
    added = [DiffLine("add", text.line(number), None, number) for number in numbers]
    return ChangedFile(path, "added", hunks=(hunk_of(added, 1, 1),) if added else ())


def hunk_of(lines: Sequence[DiffLine], next_old: int, next_new: int) -> Hunk:
    """`next_old` and `next_new` place a side that has none of these lines."""
    old = [line.old_line for line in lines if line.old_line]
    new = [line.new_line for line in lines if line.new_line]
    old_start, new_start = old[0] if old else next_old - 1, new[0] if new else next_new - 1
    header = f"@@ -{old_start},{len(old)} +{new_start},{len(new)} @@"
    return Hunk(header, old_start, len(old), new_start, len(new), tuple(lines))


def touched_lines(hunks: Sequence[Hunk]) -> list[int]:
    """The added lines, and those that removed lines belonged with, in order."""
    touched: set[int] = set()
    for hunk in hunks:
        above = hunk.new_start - bool(hunk.new_lines)
        for is_kept, group in groupby(hunk.lines, key=lambda line: line.type == "context"):
            run = list(group)
            numbers = [line.new_line for line in run if line.new_line]
            if numbers:
                touched.update(() if is_kept else numbers)
                above = numbers[-1]
                continue
            # A decorator belongs with what follows, and a statement with the body that it was in.
            leads_on, was_inside = run[-1].content.strip(), run[0].content[:1].isspace()
            touched.update(
                [above + 1] * bool(leads_on), [max(above, 1)] * (was_inside or not leads_on)
            )
    return sorted(touched)
