"""Which rules a Reviewer runs, and how long each has taken."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sergeant_lsp.core.findings import OFFICERS, Officer
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.rules.catalogue import RULES, rules_of

# Few sets, so that reviews which ask for different officers mostly share one cache.
_WIDTHS: dict[str, tuple[Officer, ...]] = {
    "-security": ("security",),
    "": USUAL_OFFICERS,
    "-all": OFFICERS,
}


def width_of(asked: Collection[Officer] | None) -> str:
    """Names the least set of officers that holds these."""
    return next(name for name, it in _WIDTHS.items() if set(asked or USUAL_OFFICERS) <= set(it))


class Roster:
    def __init__(self, asked: Collection[Officer] | None, settings: Iterable[Settings]) -> None:
        wanted = set(asked or USUAL_OFFICERS)
        for each in settings if wanted != {"security"} else ():
            rated = [rule for rule, level in each.rules.items() if level != "off" and rule in RULES]
            wanted.update(
                USUAL_OFFICERS, each.officers or (), map(RULES.officers.__getitem__, rated)
            )
        self.width = width_of(wanted)
        self.officers = _WIDTHS[self.width]
        self.rules = rules_of(self.officers)
        self.for_units = [(it.id, it.check_unit) for it in self.rules if it.check_unit]
        self.for_test_units = [it for it in self.for_units if RULES[it[0]].in_tests]
        self.surveys = [(it.id, it.survey) for it in self.rules if it.survey]
        self.seconds: dict[str, float] = defaultdict(float)
        """Spent in each rule's own checks, in every process."""
