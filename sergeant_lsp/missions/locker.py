"""The Evidence Locker: a workspace's mission reports, in the user's data folder.

Each is one file of two JSON lines. The first is short, so that listing reads no report.
"""

import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Finding, Officer, Severity
from sergeant_lsp.core.report import Report, Verdict
from sergeant_lsp.core.text import Text
from sergeant_lsp.reports.frames import ReadText, frame
from sergeant_lsp.workspace.home import data_folder, project_key, write_atomically

FORMAT_VERSION = 1
_ENDING = ".jsonl"
_Part = TypeVar("_Part")


class _Versioned(Struct, rename="camel"):
    version: int


class Label(Struct, rename="camel"):
    """A report in a list."""

    id: str
    mission: str = ""
    started: str = ""
    verdict: Verdict | None = None
    complete: bool = False
    counts: dict[Severity, int] = {}
    scope: str = ""
    problem: str | None = None
    """Why the report cannot be opened."""


class _Heading(_Versioned):
    label: Label


class Ground(Struct, rename="camel"):
    """What an editor needs in order to tell whether its files hold the code that was reviewed."""

    digests: dict[str, str | None]
    sums: dict[str, bytes]
    """Both as in a job's Result, of the reviewed text."""
    officers: tuple[Officer, ...] | None = None
    """Those that were asked for."""
    is_narrowed: bool = False
    """Whether only some of the files were wanted."""


class Filed(Struct, rename="camel"):
    report: Report
    quoted: dict[str, dict[int, str]] = {}
    """The masked lines that the findings show, so that a report opens the same after any edit."""
    paths: tuple[str, ...] | None = None
    """The files and folders that were reviewed, if not all."""
    unreported: list[str] = []
    """The ids of findings that were there, but were hidden or older than the change."""
    ground: Ground | None = None
    """None if no code was reviewed."""

    @classmethod
    def of(cls, report: Report, read_text: ReadText) -> "Filed":
        quoted: dict[str, dict[int, str]] = {}
        for place in (at for finding in report.findings for at in (finding, *finding.trace)):
            if text := read_text(place.path):
                numbers = filter(None, (row.number for row in frame(place, read_text)))
                quoted.setdefault(place.path, {}).update((it, text.line(it)) for it in numbers)
        return cls(report, quoted)

    def read_text(self, path: str) -> Text | None:
        lines = self.quoted.get(path)
        rows = (lines.get(number, "") for number in range(1, max(lines) + 1)) if lines else ()
        return Text.of("".join(f"{row}\n" for row in rows)) if lines else None


class Locker:
    def __init__(self, root: Path) -> None:
        self.folder = data_folder() / "locker" / project_key(root)

    def ids(self) -> list[str]:
        """The newest first. Raises SergeantError, as a locker that is shut is not an empty one."""
        try:
            names = os.listdir(self.folder)  # noqa: PTH208
        except FileNotFoundError:
            return []
        except OSError as error:
            problem = f"Cannot read the reports in {self.folder}: {error.strerror}."
            raise SergeantError(problem) from None
        return sorted((it[: -len(_ENDING)] for it in names if it.endswith(_ENDING)), reverse=True)

    def readable_ids(self) -> list[str]:
        """For a caller that can do without reports."""
        with suppress(SergeantError):
            return self.ids()
        return []

    def kept_since(self, moment: float, known: Container[str]) -> list[str]:
        """The ids of the other reports that were written after that time, the earliest first."""
        written = {}
        for name in (it for it in self.readable_ids() if it not in known):
            with suppress(OSError):
                written[name] = self._file(name).stat().st_mtime
        return sorted((it for it in written if written[it] > moment), key=written.__getitem__)

    def put(self, label: Label, filed: Filed, keep: int) -> None:
        """Raises OSError. Nothing is dropped until the new report is whole."""
        lines = map(msgspec.json.encode, (_Heading(FORMAT_VERSION, label), filed))
        write_atomically(self._file(label.id), b"".join(line + b"\n" for line in lines))
        # Only the holder of the gate writes here, so any other draft is a killed one's.
        unwanted = [*self.folder.glob(".*.tmp")]
        # What a newer Sergeant wrote is for that one to drop.
        for old in [it for it in self.readable_ids() if it != label.id][keep - 1 :]:
            if not self._is_newer(old):
                unwanted += self.folder.glob(f"{old}.*")
        for file in unwanted:
            with suppress(OSError):
                file.unlink()

    def labels(self) -> list[Label]:
        labels = []
        for name in self.ids():
            try:
                labels.append(self._read(name, _Heading).label)
            except SergeantError as error:
                labels.append(Label(name, problem=str(error)))
        return labels

    def open(self, name: str | None = None) -> Filed:
        """By its id or any start of it that no other has; by default, the latest."""
        return self._read(self.full_id(name), Filed)

    def full_id(self, name: str | None) -> str:
        ids = self.ids()
        if name is not None and name in ids:
            return name
        if name in (None, "latest", "previous"):
            ids = ids[name == "previous" :]
            if not ids:
                which = "earlier report" if name == "previous" else "report yet"
                raise SergeantError(f"There is no {which}: a mission keeps one when it finishes.")
            return ids[0]
        alike = [it for it in ids if name and it.startswith(name)]
        if len(alike) != 1:
            problem = "Several reports begin with" if alike else "No report has the id"
            raise SergeantError(f"{problem} {name!r}. `sergeant reports list` shows them.")
        return alike[0]

    def finding(self, finding_id: str) -> Finding | None:
        """From the newest report that has it."""
        for name in self.readable_ids():
            with suppress(OSError, SergeantError):
                if finding_id.encode() in self._file(name).read_bytes():
                    for finding in self._read(name, Filed).report.findings:
                        if finding.id == finding_id:
                            return finding
        return None

    def beside(self, name: str, ending: str) -> Path:
        """Where a rendering of a report is kept, for as long as the report is."""
        return self._file(name).with_suffix(ending)

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}{_ENDING}"

    def _is_newer(self, name: str) -> bool:
        with suppress(OSError, msgspec.DecodeError), self._file(name).open("rb") as file:
            return msgspec.json.decode(file.readline(), type=_Versioned).version > FORMAT_VERSION
        return False

    def _read(self, name: str, part: type[_Part]) -> _Part:
        try:
            with self._file(name).open("rb") as file:
                heading = file.readline()
                if msgspec.json.decode(heading, type=_Versioned).version > FORMAT_VERSION:
                    raise SergeantError(
                        f"A newer Sergeant wrote the report {name}: upgrade to read it."
                    )
                return msgspec.json.decode(file.read() if part is Filed else heading, type=part)
        except OSError as error:
            raise SergeantError(f"Cannot read the report {name}: {error.strerror}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise SergeantError(f"The report {name} is damaged.") from None
