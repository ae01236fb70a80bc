"""Text archives: small projects with their expected findings inline.

    == the case's name ==
    -- app/views.py --
    run(data)  # expect: command-injection critical
    -- app/views.py (fixed) --
    run(safe(data))

A label is a comment at the end of a line, and is stripped before the review:

    expect: RULE [SEVERITY][, ...]   a finding starts on this line
    known-miss: RULE                 one should, and does not
    known-false-alarm: RULE          one does, and should not

A `(fixed)` file is the result of applying every fix that is offered.

A case with a `(before)` file, or a heading that ends in `(added)`, is a change. A file with only a
`(before)` form is deleted, or renamed if an added one is like it; any other file is on both sides.
Its labels are then the findings that the change introduced.
"""

import re
from dataclasses import dataclass, field

_CASE = re.compile(r"== (.+) ==")
_FILE = re.compile(r"-- (.+?)(?: \((fixed|before|added)\))? --")
_LABEL = re.compile(
    r"\s*(?:#|//|\{?/\*|<!--|\{#|<%#) ?(expect|known-miss|known-false-alarm): "
    r"([a-z][a-z0-9, -]*?)\s*(?:\*/\}?|-->|#\}|%>)?$"
)


@dataclass(frozen=True)
class Label:
    kind: str
    path: str
    line: int
    rule: str
    severity: str | None


@dataclass
class Case:
    name: str
    files: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    before: dict[str, str] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    labels: list[Label] = field(default_factory=list)

    @property
    def earlier(self):
        """Every file before the change, or None if the case is not a change."""
        kept = {path: text for path, text in self.files.items() if path not in self.added}
        return kept | self.before if self.before or self.added else None


def read_archive(text, name):
    cases = [Case(name)]
    files = path = None
    for line in text.split("\n"):
        if heading := _CASE.fullmatch(line):
            cases.append(Case(f"{name}: {heading[1]}"))
            path = None
        elif heading := _FILE.fullmatch(line):
            case, path = cases[-1], heading[1]
            files = {"fixed": case.fixed, "before": case.before}.get(heading[2], case.files)
            case.added |= {path} if heading[2] == "added" else set()
            files[path] = ""
        elif path is not None:
            if label := _LABEL.search(line):
                line, number = line[: label.start()], files[path].count("\n") + 1
                for rule, *severity in map(str.split, label[2].split(",")):
                    expected = Label(label[1], path, number, rule, next(iter(severity), None))
                    cases[-1].labels += [expected] if files is not cases[-1].fixed else []
            files[path] += line + "\n"
    for case in cases:
        for files in (case.files, case.fixed, case.before):
            files.update({path: body.rstrip("\n") + "\n" for path, body in files.items()})
    return [case for case in cases if case.files]
