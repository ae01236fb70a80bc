"""The shipped library rows are valid, by the same measure as a project's own."""

import re

import pytest
import rtoml
from pydantic import TypeAdapter

from sergeant_lsp.analysis.interpreter.operations import OPERATIONS
from sergeant_lsp.analysis.kinds import FLOW_RULES
from sergeant_lsp.analysis.library import LIBRARIES, listed
from sergeant_lsp.core.models import Models

FILES = sorted(LIBRARIES.rglob("*.toml"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.relative_to(LIBRARIES).as_posix())
def test_rows_are_valid(file):
    models = TypeAdapter(Models).validate_python(rtoml.load(file))
    assert {row.does for row in models.summary} <= {None, *OPERATIONS}
    named = [row.rule for row in models.sink]
    named += [
        r for row in (*models.barrier, *models.guard, *models.source) for r in listed(row.rules)
    ]
    assert set(named) <= set(FLOW_RULES)
    for row in models.sink:
        re.compile(row.receiver or "")
