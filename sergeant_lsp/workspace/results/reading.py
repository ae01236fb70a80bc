"""Tells a result file's format from its content, and reads it."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_EVIDENCE_BYTES
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.reading import read_file
from sergeant_lsp.workspace.results.coverage import Covered, read_cobertura, read_lcov, take_class
from sergeant_lsp.workspace.results.junit import read_junit
from sergeant_lsp.workspace.results.sarif import read_sarif
from sergeant_lsp.workspace.results.shapes import Results

_PIECE_CHARACTERS = 2**18
_FORMATS = "JUnit XML, Cobertura XML, LCOV or SARIF"


def read_results(file: Path, name: str) -> Results:
    """Raises SergeantError, which calls the file `name`."""
    try:
        return _parsed(decode(read_file(file, MAX_EVIDENCE_BYTES)).strip())
    except OSError as error:
        problem = error.strerror or str(error)
    except RecursionError:
        problem = "it is nested too deeply"
    except (ValueError, ParseError, msgspec.DecodeError) as error:
        problem = str(error)
    raise SergeantError(f"{name}: cannot be read as evidence: {problem}")


def _tree(text: str, covered: Covered) -> Element:
    parser: Any = XMLPullParser()
    last = Element("")
    for start in range(0, len(text), _PIECE_CHARACTERS):
        parser.feed(text[start : start + _PIECE_CHARACTERS])
        if start + _PIECE_CHARACTERS >= len(text):
            parser.close()
        for _, last in parser.read_events():
            if last.tag == "class":
                take_class(last, covered)
    return last


def _parsed(text: str) -> Results:
    if text.startswith("{"):
        return read_sarif(text)
    if text.startswith(("TN:", "SF:")):
        return read_lcov(text)
    if not text.startswith("<"):
        raise ValueError(f"it is not {_FORMATS}" if text else "it is empty")
    covered: Covered = {}
    root = _tree(text, covered)
    if root.tag in ("testsuites", "testsuite"):
        return read_junit(root)
    if root.tag == "coverage" and root.find("packages") is not None:
        return read_cobertura(root, covered)
    raise ValueError(f"it is XML, but not {_FORMATS}")
