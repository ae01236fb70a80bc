"""Finding and reading the evidence that a job names, or that the settings do."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatch
from os.path import realpath
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from sergeant_lsp.core.report import EvidenceFile
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.workspace.roots import located
from sergeant_lsp.workspace.settings import ProjectSettings
from sergeant_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from sergeant_lsp.workspace.results.shapes import Results


@dataclass
class Exhibit:
    file: Path
    name: str
    """From the root. Of a file that is elsewhere, only the last part."""
    results: "Results"
    is_named: bool
    """By the user for this review, so that it counts whichever officers were asked for."""
    is_fresh: bool = False


@dataclass
class Outside:
    exhibits: list[Exhibit] = field(default_factory=list)
    missing: list[EvidenceFile] = field(default_factory=list)
    covered: dict[str, dict[int, bool]] = field(default_factory=dict)
    """What fresh coverage says of the project's files, once it is weighed."""

    def holds(self, path: str) -> bool:
        return any(exhibit.name == path for exhibit in self.exhibits)


def gather(job: Job, local: Snapshot) -> Outside:
    """Raises SergeantError for a file that cannot be read."""
    outside, root = Outside(), job.root.resolve()
    files = dict.fromkeys(map(located, job.evidence), True)
    for pattern in ProjectSettings(local).for_path("").evidence if job.id else ():
        # A link in a cloned project must not bring in a file from elsewhere.
        found = [it for it in _matching(root, pattern) if Path(realpath(it)).is_relative_to(root)]
        files = dict.fromkeys(found, False) | files
        if not found:
            outside.missing.append(EvidenceFile(pattern, None, "missing", "no file matches"))
    for file, is_named in files.items():
        from sergeant_lsp.workspace.results.reading import read_results

        is_inside = file.is_relative_to(root)
        name = file.relative_to(root).as_posix() if is_inside else file.name
        results = read_results(file, name if is_inside else str(file))
        outside.exhibits.append(Exhibit(file, name, results, is_named))
    return outside


def _matching(root: Path, pattern: str) -> list[Path]:
    """As in a shell, `**` follows no link, and a wildcard matches no leading dot."""
    steps = PurePosixPath(re.sub(r"\*{2,}", "**", pattern.replace("\\", "/"))).parts
    steps = tuple(step if step == "**" else step.replace("**", "*") for step in steps)
    dotted = [step for step in steps if step.startswith(".")]

    def is_shown(name: str) -> bool:
        return not name.startswith(".") or any(fnmatch(name, step) for step in dotted)

    found = root.glob("/".join((*steps, "*") if steps[-1:] == ("**",) else steps)) if steps else ()
    return sorted(
        it for it in found if all(map(is_shown, it.relative_to(root).parts)) and not it.is_dir()
    )
