import re
from collections import Counter
from collections.abc import Iterator
from posixpath import basename

from msgspec.structs import replace

from sergeant_lsp.core.baseline import BASELINE_FILE
from sergeant_lsp.core.change import ChangedFile
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS, at_least
from sergeant_lsp.core.learning import TEAM_FILE, Dismissal, parse_team
from sergeant_lsp.core.settings import SETTINGS_FILES, Settings
from sergeant_lsp.core.strictness import USUAL_OFFICERS, threshold
from sergeant_lsp.rules.comparing import ChangeHit, Comparison, Side
from sergeant_lsp.rules.rule import Example, Hit, Rule

_ADVICE = "That hides findings from later reviews, so have someone agree to it."
_ROWS_THAT_FIND = ("source", "sink", "handler", "misuse")
_ROWS_THAT_CLEAR = ("barrier", "guard")


def _check(change: Comparison) -> Iterator[ChangeHit]:
    for added in change.suppressions:
        if not re.search(r"[^\W\d_]", added.reason) and (
            text := change.after.program.text(added.path)
        ):
            message = "This new suppression gives no reason. Say why the finding is wrong here."
            hit = Hit(*text.span(added), message, 95, identity=" ".join(added.rules))
            yield ChangeHit(added.path, hit)
    if not change.before.paths and not change.newly_excluded:
        return  # A project's first settings loosen nothing.
    seen: set[tuple[str, str]] = set()
    for file in change.files:
        for word, what in _loosenings(change, file):
            # A folder's two settings files make one set of settings.
            if (key := (file.path.rpartition("/")[0], what)) not in seen:
                seen.add(key)
                span = _place(change, file, word)
                yield ChangeHit(file.path, Hit(*span, f"This change {what}. {_ADVICE}", 95))


def _place(change: Comparison, file: ChangedFile, word: str) -> tuple[int, int]:
    """The edited line that has the word, else the first edit."""
    for wanted in (word, ""):
        for line in (*file.added, *file.removed):
            if wanted in line.content and line.new_line:
                return change.line_span(file.path, line.new_line)
            if wanted in line.content and line.old_line:
                return change.place_of(file, line.old_line)
    return 0, 0


def _loosenings(change: Comparison, file: ChangedFile) -> Iterator[tuple[str, str]]:
    """What the file's edit gives up, each with a word from the line that does it."""
    if file.path == BASELINE_FILE:
        old, new = (
            Counter((it.rule, it.signature, it.severity, it.sources) for it in side.baseline())
            for side in (change.before, change.after)
        )
        if count := (new - old).total():
            yield "signature", f"adds {count} finding{'s' * (count > 1)} to the baseline"
    if file.path == TEAM_FILE and file.new_path:
        if file.skipped:
            yield "", "alters the team's dismissals, in a file that is not reviewed"
        elif count := (_dismissals(change.after) - _dismissals(change.before)).total():
            yield "signature", f"adds {count} dismissal{'s' * (count > 1)} for the whole team"
    for path in dict.fromkeys(filter(None, (file.old_path, file.new_path))):
        if basename(path) in SETTINGS_FILES:
            was, now = change.before.own_settings(path), change.after.own_settings(path)
            yield from _in_scope(was, now)
            yield from _in_rules(was, now)


def _dismissals(side: Side) -> Counter[Dismissal]:
    """Any edit to an entry, but for its reason, can make it hide another finding."""
    text = side.program.text(TEAM_FILE) if TEAM_FILE in side.paths else None
    try:
        return Counter(replace(it, reason="") for it in parse_team(str(text or "")).dismissals)
    except SergeantError:
        return Counter()


def _in_scope(was: Settings, now: Settings) -> Iterator[tuple[str, str]]:
    for pattern in now.exclude:
        if pattern not in was.exclude and not pattern.startswith("!"):
            yield pattern, f"excludes `{pattern}` from review"
    taken_back = [pattern for pattern in was.exclude if pattern.startswith("!")]
    for pattern in (*was.include, *taken_back):
        if pattern not in (*now.include, *now.exclude):
            yield pattern, f"stops reviewing `{pattern.lstrip('!')}`"
    asked, kept = (USUAL_OFFICERS if it.officers is None else it.officers for it in (was, now))
    if dropped := [officer for officer in asked if officer not in kept]:
        yield "officers", f"turns off officers: {', '.join(dropped)}"
    for officer in OFFICERS:
        if threshold(now, officer) > threshold(was, officer):
            yield officer, f"raises the confidence that {officer} findings need"


def _in_rules(was: Settings, now: Settings) -> Iterator[tuple[str, str]]:
    from sergeant_lsp.rules.catalogue import find_rule  # It imports this module.

    for name in dict.fromkeys((*was.rules, *now.rules, *(rule.id for rule in was.custom_rules))):
        old_rule, new_rule = find_rule(name, was), find_rule(name, now)
        old = was.rules.get(name, old_rule.severity) if old_rule else "off"
        new = now.rules.get(name, new_rule.severity) if new_rule else "off"
        if old != "off" and new == "off":
            yield name, f"turns off the rule `{name}`"
        elif old != "off" and new != "off" and not at_least(new, old):
            yield name, f"lowers `{name}` from {old} to {new}"
    for kind in _ROWS_THAT_FIND:
        if any(row not in getattr(now.models, kind) for row in getattr(was.models, kind)):
            yield kind, f"removes or alters a {kind} row"
    for kind in _ROWS_THAT_CLEAR:
        if any(row not in getattr(was.models, kind) for row in getattr(now.models, kind)):
            yield kind, f"adds a {kind} row, which marks code as safe"


RULE = Rule(
    id="review-weakened",
    officer="security",
    severity="medium",
    title="The change weakens its own review",
    explanation="""\
A finding can be fixed, or it can be hidden. Hiding is sometimes right, and a second person should
see that it happened.

The rule reports a new suppression that gives no reason, entries added to the baseline or to the
team's dismissals, and settings that turn off or lower a rule, drop an officer, raise a threshold,
exclude files or mark code as safe. The settings from before the change decide whether it runs, and
no comment silences it.

Give each suppression a reason. Loosen settings in a change of their own.
""",
    example=Example(
        path="sergeant.toml",
        before='[rules]\nxss = "high"\n',
        bad='[rules]\nxss = "off"\n',
        good='[rules]\nxss = "critical"\n',
    ),
    in_tests=True,
    compares=True,
    check_change=_check,
)
