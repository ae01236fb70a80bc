"""A place in the code: in the editor if there is one, else here, with secrets masked."""

from sergeant_lsp.center.host import in_worker
from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.operations.excerpts import masked_file

MAX_LINES_EACH_SIDE = 150
MAX_LINE_CHARACTERS = 500


def _view(visit: Visit) -> Context:
    filed, path, line = visit.host.report(visit.text("report")), _path(visit), visit.number("line")
    quoted, note = filed.quoted.get(path, {}), ""
    try:
        text = in_worker(masked_file, visit.root, path)
    except SergeantError as error:
        if not quoted:
            raise
        lines, total = quoted, None
        note = f"{error} These are the lines that the report quotes."
    else:
        total = text.line_count - (not text.line(text.line_count))
        middle = min(line, total)
        first, last = max(1, middle - MAX_LINES_EACH_SIDE), min(total, middle + MAX_LINES_EACH_SIDE)
        lines = {number: text.line(number) for number in range(first, last + 1)}
        # Masks may differ, as the report knew only its own secrets.
        if line in quoted and not _alike(quoted[line], text.line(line)):
            note = "This line is not as the mission saw it, so the place may have moved."
    return {
        "report": filed.report,
        "path": path,
        "line": line,
        "lines": [(number, _clipped(code)) for number, code in sorted(lines.items())],
        "total": total,
        "note": note,
    }


def _path(visit: Visit) -> str:
    return visit.fields.get("path", "")  # A file's name may begin or end with a space.


def _alike(first: str, second: str) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or "*" in (a, b) for a, b in pairs)


def _clipped(code: str) -> str:
    rest = "…" * (len(code) > MAX_LINE_CHARACTERS)
    return code[:MAX_LINE_CHARACTERS].replace("\t", "    ") + rest


def _reveal(visit: Visit) -> Done:
    path, line = _path(visit), visit.number("line")
    if visit.host.reveal(path, line, visit.number("column")):
        return Done(f"Opened {path}:{line} in the editor.")
    return Done(go=visit.link("code", report=visit.text("report"), path=path, line=line) + "#here")


PAGE = Page("code", "Code", _view, {"reveal": _reveal}, under="evidence")
