"""Tells a result file's format from its content, and reads it."""

import stat
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.limits import MAX_EVIDENCE_BYTES
from sergeant_lsp.core.text import decode
from sergeant_lsp.workspace.results.coverage import read_cobertura, read_lcov
from sergeant_lsp.workspace.results.junit import read_junit
from sergeant_lsp.workspace.results.sarif import read_sarif
from sergeant_lsp.workspace.results.shapes import Results

_FORMATS = "JUnit XML, Cobertura XML, LCOV or SARIF"


def read_results(file: Path, name: str) -> Results:
    """Raises SergeantError, which calls the file `name`."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a file")
        if status.st_size > MAX_EVIDENCE_BYTES:
            raise ValueError(f"it is larger than {MAX_EVIDENCE_BYTES // 10**6} MB")
        return _parsed(decode(file.read_bytes()).strip())
    except OSError as error:
        problem = error.strerror or str(error)
    except (ValueError, ParseError, RecursionError, msgspec.DecodeError) as error:
        problem = str(error)
    raise SergeantError(f"{name}: cannot be read as evidence: {problem}")


def _parsed(text: str) -> Results:
    if text.startswith("{"):
        return read_sarif(text)
    if text.startswith(("TN:", "SF:")):
        return read_lcov(text)
    if not text.startswith("<"):
        raise ValueError(f"it is not {_FORMATS}" if text else "it is empty")
    root = fromstring(text)
    if root.tag in ("testsuites", "testsuite"):
        return read_junit(root)
    if root.tag == "coverage" and root.find("packages") is not None:
        return read_cobertura(root)
    raise ValueError(f"it is XML, but not {_FORMATS}")
