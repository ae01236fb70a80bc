from pathlib import Path

import pytest

from sergeant_lsp.core import limits

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
STATED = {
    "MAX_FILE_BYTES": "| A file, settings included | {megabytes} |",
    "MINIFIED_LINE_LENGTH": "lines of over {count} characters",
    "RECURSION_LIMIT": "| Nesting | {count} stack frames",
    "MAX_CALL_DEPTH": "call the next | {count},",
    "MAX_INPUT_BYTES": "a mission's request | {megabytes} |",
    "MAX_FRAGMENT_LINES": "Starts by line {count} |",
    "MAX_EVIDENCE_BYTES": "| An evidence file | {megabytes} |",
    "MAX_SUITE_DEPTH": "inside suites | {count} |",
    "MAX_REPLY_BYTES": "| A model's reply | {megabytes} |",
    "MAX_DOWNLOAD_BYTES": "from GitHub | {megabytes} |",
    "MAX_PIPE_WAIT_SECONDS": "within {count} seconds",
}


@pytest.mark.parametrize("name", STATED)
def test_the_page_states_the_limit(name):
    value = getattr(limits, name)
    assert STATED[name].format(count=f"{value:,}", megabytes=f"{value / 10**6:g} MB") in PAGE
