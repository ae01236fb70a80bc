"""What a rule is: its explanation, its check and its fix, side by side."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from sergeant_lsp.analysis.taints import Hop
from sergeant_lsp.core.findings import Fix, Officer, Severity
from sergeant_lsp.core.text import Text

if TYPE_CHECKING:
    from sergeant_lsp.analysis.flows import Flow
    from sergeant_lsp.analysis.observed import Invocation, Observed
    from sergeant_lsp.analysis.program import Program
    from sergeant_lsp.languages.fixing import FixSite
    from sergeant_lsp.rules.comparing import ChangeHit, Comparison


class Hit(Struct, frozen=True, array_like=True):
    """What a check found. Offsets count from the start of the text or unit that it was given."""

    start: int
    end: int
    message: str
    """What is wrong here and what to do. It never quotes a literal, which may be a secret."""
    confidence: int
    severity: Severity | None = None
    """The rule's own, unless given."""
    cwe: tuple[int, ...] = ()
    """The rule's own, unless given."""
    identity: str = ""
    """Whatever tells this hit from another with the same code."""
    trace: tuple[Hop, ...] = ()
    """The other places that are evidence for it, in the order to read them."""


class Judgement(Struct, frozen=True):
    """What a data-flow rule makes of a flow into one of its sinks."""

    message: str
    severity: Severity
    confidence: int


class Example(Struct, frozen=True):
    """Tests run both halves: the bad one gets this rule's finding and the good one does not."""

    path: str
    bad: str
    good: str
    before: str = ""
    """For a rule that compares: the file before a change that makes it the bad or the good one."""
    others: dict[str, str] = {}
    """Files beside it, by path, which the change leaves alone."""


class Rule(Struct, frozen=True, kw_only=True):
    id: str
    officer: Officer
    severity: Severity
    """The usual severity. Evidence can raise or lower a finding's."""
    title: str
    explanation: str
    """Markdown: why it matters, what the rule needs to see, and what to do."""
    example: Example
    cwe: tuple[int, ...] = ()
    minor: bool = False
    """Shown only on changed lines, or when its officer is asked for."""
    in_tests: bool = False
    """Whether it applies to test files too."""
    compares: bool = False
    """Whether it needs both sides of a change."""

    judge_flow: "Callable[[Flow], Judgement | None] | None" = None
    check_unit: "Callable[[Observed], Iterable[Hit | Flow]] | None" = None
    judge_misuse: "Callable[[Observed, Invocation, Hit], Hit | None] | None" = None
    """Weighs what a `misuse` row found. Without it, the row's own hit stands."""
    check_text: Callable[[str, Text], Iterable[Hit]] | None = None
    """Given the path and the masked text of any text file."""
    check_document: "Callable[[Program, str], Iterable[Hit]] | None" = None
    """Judges a page of the docs against the project."""
    check_file: "Callable[[Program, str], Iterable[tuple[str, Hit]]] | None" = None
    """Judges a parsed file by remembered facts. Each hit comes with the unit that it is in."""
    survey: "Callable[[Program, str], object] | None" = None
    """Works out a fact that `check_file` needs of every file, so that processes can share that."""
    check_change: "Callable[[Comparison], Iterable[ChangeHit]] | None" = None
    """Runs once in a change review. All that it finds counts as introduced."""
    fix: "Callable[[FixSite], Fix | None] | None" = None
