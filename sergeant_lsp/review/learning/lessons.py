"""Short notes for a reviewing model, each about some paths."""

from sergeant_lsp.core.learning import Note
from sergeant_lsp.review.file_review import fingerprint
from sergeant_lsp.review.learning.learned import learned_for
from sergeant_lsp.workspace.patterns import Patterns, parse
from sergeant_lsp.workspace.snapshot import Snapshot


class Lesson(Note, frozen=True):
    def covers(self, path: str) -> bool:
        return not self.paths or Patterns(parse(self.paths)).covers(path)


def lesson_id(note: Note) -> str:
    return fingerprint(note.text, note.paths)[:10]


def confirmed_lessons(snapshot: Snapshot, personal: bool) -> list[Lesson]:
    """The team's, from the base in a pull request, and then the user's own."""
    learned = learned_for(snapshot, personal)
    notes = dict.fromkeys((*learned.team.lessons, *learned.personal.lessons))
    return [Lesson(note.text, note.paths) for note in notes]
