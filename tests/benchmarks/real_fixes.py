"""Checks each rule against real bug fixes: it should fire before the fix, and not after.

    python tests/benchmarks/real_fixes.py CLONES [RULE...]

`fixes/<rule>.toml` names each fix's repository, commit and file. CLONES holds a clone of each
repository, as OWNER/NAME or OWNER+NAME. Nothing is checked out, built or run.
"""

import argparse
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import rtoml

from sergeant_lsp.core.text import Text
from sergeant_lsp.review.reviewer import Reviewer
from sergeant_lsp.rules.catalogue import RULES
from sergeant_lsp.workspace.snapshot import Snapshot

FIXES = Path(__file__).parent / "fixes"


@dataclass
class Revision:
    clone: Path
    commit: str

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.clone, *arguments])

    @cached_property
    def versions(self):
        entries = self.git("ls-tree", "-rz", self.commit).decode(errors="replace").split("\0")
        rows = (entry.split(None, 3) for entry in entries if entry.startswith("100"))
        # A real review leaves vendored code out too.
        return {path: blob for _, _, blob, path in rows if "/vendor/" not in f"/{path}"}

    def read(self, path):
        if path not in self.versions:
            raise FileNotFoundError(path)
        return self.git("cat-file", "blob", self.versions[path])

    def findings(self, path, rule, settings):
        officers = [RULES[rule].officer]
        snapshot = Snapshot(Path("/no-such-project"), self, self.versions)
        snapshot = snapshot.overlaid({"sergeant.toml": Text.of(settings)})
        reviewer = Reviewer(snapshot, asked=officers, cached=False)
        reviewer.review_file(path)
        outcome = reviewer.outcome([path], officers)
        assert not outcome.failures, outcome.failures
        return [it for it in outcome.findings if it.rule == rule and it.path == path]


def clone_of(clones, repository):
    folders = [clones / repository, clones / repository.replace("/", "+")]
    for folder in (*(folder / "repo" for folder in folders), *folders):
        if (folder / "HEAD").exists() or (folder / ".git").exists():
            return folder
    raise SystemExit(f"{clones} has no clone of {repository}")


def judge(clones, rule, fix):
    """A finding counts if it touches `lines`, which say where the bug was before the fix."""
    clone, path = clone_of(clones, fix["repository"]), fix["path"]
    first, last = fix["lines"]
    before = Revision(clone, f"{fix['commit']}^").findings(path, rule, fix.get("settings", ""))
    at_bug = [it for it in before if it.line <= last and it.end_line >= first]
    if not at_bug:
        return "missed"
    after = Revision(clone, fix["commit"]).findings(path, rule, fix.get("settings", ""))
    scopes = {it.scope for it in at_bug}
    was, now = (sum(it.scope in scopes for it in found) for found in (before, after))
    return "caught" if now < was else "still fires"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("rules", nargs="*", default=sorted(it.stem for it in FIXES.glob("*.toml")))
    arguments = parser.parse_args()
    for rule in arguments.rules:
        results = Counter()
        for fix in rtoml.load(FIXES / f"{rule}.toml")["fix"]:
            results[result := judge(arguments.clones, rule, fix)] += 1
            print(f"  {result:12} {fix['repository']} {fix['commit'][:10]} {fix['path']}")
        print(f"{rule}: {results['caught']} of {results.total()} caught")


if __name__ == "__main__":
    main()
