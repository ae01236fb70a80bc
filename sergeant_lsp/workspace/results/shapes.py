"""What result files say, whatever their format. Paths are as their tools spelled them."""

from typing import Literal

from msgspec import Struct


class TestResult(Struct):
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    homes: tuple[str, ...] = ()
    """Whatever may name its file: a path, a module, a class or a package."""
    message: str = ""
    details: str = ""


class Place(Struct):
    path: str
    line: int = 1
    column: int = 0
    end_line: int = 0
    end_column: int = 0


class ToolResult(Struct):
    tool: str
    rule: str
    level: str
    message: str
    place: Place | None
    security_severity: float | None
    tags: tuple[str, ...]
    counts_utf16: bool


class Results(Struct):
    kind: Literal["junit", "cobertura", "lcov", "sarif"]
    written: float | None = None
    """The latest moment at which, by the file's own account, its run can have ended."""
    tests: list[TestResult] = []
    covered: dict[str, dict[int, bool]] = {}
    """For each file, its executable lines and whether each ran."""
    source_folders: list[str] = []
    findings: list[ToolResult] = []
    unfinished: str | None = None
    """The tool that says that its run failed."""
