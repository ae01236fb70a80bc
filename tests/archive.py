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
"""

import re
from dataclasses import dataclass, field

_CASE = re.compile(r"== (.+) ==")
_FILE = re.compile(r"-- (.+?)( \(fixed\))? --")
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
    labels: list[Label] = field(default_factory=list)


def read_archive(text, name):
    cases = [Case(name)]
    files = path = None
    for line in text.split("\n"):
        if heading := _CASE.fullmatch(line):
            cases.append(Case(f"{name}: {heading[1]}"))
            path = None
        elif heading := _FILE.fullmatch(line):
            files, path = cases[-1].fixed if heading[2] else cases[-1].files, heading[1]
            files[path] = ""
        elif path is not None:
            if label := _LABEL.search(line):
                line, number = line[: label.start()], files[path].count("\n") + 1
                for rule, *severity in map(str.split, label[2].split(",")):
                    expected = Label(label[1], path, number, rule, next(iter(severity), None))
                    cases[-1].labels += [expected] if files is cases[-1].files else []
            files[path] += line + "\n"
    for case in cases:
        for files in (case.files, case.fixed):
            files.update({path: body.rstrip("\n") + "\n" for path, body in files.items()})
    return [case for case in cases if case.files]
