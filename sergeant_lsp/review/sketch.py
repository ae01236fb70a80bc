"""A first look at a file whose calls lead into more code than an editor can wait for."""

from functools import partial

from sergeant_lsp.analysis.flows import Summary
from sergeant_lsp.analysis.program import Program
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.review.file_review import FileReview, review_file
from sergeant_lsp.review.inspection import inspect
from sergeant_lsp.review.roster import Roster
from sergeant_lsp.review.sources import Sources
from sergeant_lsp.rules.facts import fact_answers


class _NearSighted(Program):
    """It summarises what one file calls directly. Data from a source is still followed further."""

    home = ""
    _is_away = False

    def summary(self, function: Symbol) -> Summary | None:
        if self._is_away:
            return None
        self._is_away = function.path != self.home
        try:
            return super().summary(function)
        finally:
            self._is_away = False


def sketch(sources: Sources, roster: Roster, path: str, checkpoint: Checkpoint) -> FileReview:
    """Its answers are thrown away, so that none of them reaches a settled review."""
    answers = fact_answers(lambda: program)
    program: _NearSighted = _NearSighted(sources, partial(inspect, roster), answers, {})
    program.home, program.checkpoint = path, checkpoint
    return review_file(program, sources, roster, path)
