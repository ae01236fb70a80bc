"""The missions, as data."""

from dataclasses import replace
from pathlib import Path

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.missions import Mission
from sergeant_lsp.core.settings import Settings
from sergeant_lsp.core.strictness import USUAL_OFFICERS
from sergeant_lsp.missions.scope import uncrawled
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.settings import ProjectSettings

API_BREAK = "api-break"
"""The rule of the release gate's own findings, which no other review gives."""

MISSIONS = {
    "file": Mission("Review this file", "file"),
    "changes": Mission("Review the changes", "changes"),
    "pull-request": Mission("Review a pull request", "changes"),
    "repository": Mission("Review the repository", "repository"),
    "quick": Mission("Look over the changes quickly", "changes", ("bugs", "quality")),
    "full": Mission("Review the changes with every officer", "changes", OFFICERS),
    "security": Mission("Review security", officers=("security", "errors")),
    "tests": Mission("Review the tests", officers=("tests",)),
    "quality": Mission("Review quality", officers=("quality", "polish")),
    "architecture": Mission("Review the architecture", officers=("architecture",)),
    "performance": Mission("Review performance", officers=("performance",)),
    "docs": Mission("Review the docs", officers=("docs",)),
    "standards": Mission(
        "Check the engineering standard",
        "repository",
        ("security",),
        rules=("secret-exposure",),
        policy="disabled",
        gate=("standard",),
    ),
    "release": Mission(
        "Check that this can be released",
        "release",
        USUAL_OFFICERS,
        gate=("standard", "public-api"),
    ),
    "final-proof": Mission(
        "Give the final proof for this commit",
        "release",
        USUAL_OFFICERS,
        gate=("standard", "public-api", "clean-tree", "test-evidence", "model", "no-open-findings"),
    ),
    "battle": Mission("Test the reviewer on real history", "installation"),
    "ide": Mission("Check this installation", "installation", policy="disabled"),
}


def missions_of(root: Path) -> dict[str, Mission]:
    """With those that the root's settings declare. Raises SergeantError."""
    settings = ProjectSettings(uncrawled(root)).for_path("")
    own = {name: _staffed(mission, settings) for name, mission in settings.missions.items()}
    for name in own.keys() & MISSIONS.keys():
        raise SergeantError(f"missions.{name}: that mission is built in; choose another name")
    return MISSIONS | own


def _staffed(mission: Mission, settings: Settings) -> Mission:
    """The rules that it names must run, or it would pass whatever they might find."""
    owners = RULES.officers | {it.id: it.officer for it in settings.custom_rules}
    if not (needed := {owners[rule] for rule in mission.rules if rule in owners}):
        return mission
    needed.update(mission.officers or ())
    return replace(mission, officers=tuple(it for it in OFFICERS if it in needed))


def mission_named(name: str, root: Path) -> Mission:
    # Bad settings must not stop the mission that would diagnose them.
    known = MISSIONS if name == "ide" else missions_of(root)
    if name not in known:
        raise SergeantError(f"There is no mission {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def title_of(name: str, mission: Mission) -> str:
    return mission.title or f"Run the {name} mission"
