"""Line coverage, from Cobertura XML and from LCOV."""

from xml.etree.ElementTree import Element

from sergeant_lsp.workspace.results.moments import moment_of
from sergeant_lsp.workspace.results.shapes import Results

Covered = dict[str, dict[int, bool]]


def take_class(kind: Element, covered: Covered) -> None:
    """Empties it, as a whole report's elements would take ten times the file's size."""
    if path := kind.get("filename"):
        lines, where = covered.setdefault(path, {}), f"a line of {path}"
        for line in kind.iterfind("lines/line"):
            _count(lines, line.get("number", ""), line.get("hits", ""), where)
        del kind[:]


def read_cobertura(root: Element, covered: Covered) -> Results:
    """`covered` is what `take_class` took."""
    if not all(kind.get("filename") for kind in root.iter("class")):
        raise ValueError("a class has no filename")
    results = Results("cobertura", moment_of(root.get("timestamp")), covered=covered)
    results.source_folders = [(it.text or "").strip() for it in root.iterfind("sources/source")]
    return results


def read_lcov(text: str) -> Results:
    results = Results("lcov")
    lines: dict[int, bool] | None = None
    for number, row in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        key, colon, value = row.strip().partition(":")
        if key == "SF":
            lines = results.covered.setdefault(value, {})
        elif key == "end_of_record":
            lines = None
        elif key == "DA" and lines is not None:
            line, _, rest = value.partition(",")
            _count(lines, line, rest.partition(",")[0], f"line {number}")
        elif key == "DA" or (key and not key.startswith("#") and not (colon and key.isupper())):
            raise ValueError(f"line {number} is not LCOV")
    if lines is not None:
        raise ValueError("it is cut off: its last record has no end_of_record")
    return results


def _count(lines: dict[int, bool], line: str, hits: str, where: str) -> None:
    try:
        lines[int(line)] = float(hits) > 0 or lines.get(int(line), False)
    except ValueError:
        raise ValueError(f"{where} should give a line's number and its hits") from None
