"""Reviews consecutive commits, each against its parent, and prints what they introduce.

    python tests/benchmarks/replay.py REPOSITORY [--commits 100] [--tip HEAD]

It follows first parents, so a merged branch is one change. It works in a temporary clone and runs
none of the project's code. Whether a flagged commit deserved it is for the reader to judge.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], encoding="utf-8").strip()


def review(clone, commit, home):
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
    command = ["-P", "-m", "sergeant_lsp.cli", "pr-review", "--base", "HEAD^", "--format", "json"]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=clone,
        env=os.environ | {"SERGEANT_HOME": home},
        capture_output=True,
        encoding="utf-8",
    )
    if not done.stdout:
        return {"verdict": None, "findings": [], "failures": [done.stderr.strip()]}
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--tip", default="HEAD")
    options = parser.parse_args()
    bounds = "--first-parent", "--min-parents=1", f"--max-count={options.commits}", "--reverse"
    commits = git(options.repository, "rev-list", *bounds, options.tip).split()
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        git(scratch, "clone", "--quiet", "--shared", "-n", options.repository.resolve(), "clone")
        clone = Path(scratch, "clone")
        for commit in commits:
            report = review(clone, commit, str(Path(scratch, "home")))
            verdict = report["verdict"] or "INCOMPLETE"
            verdicts[verdict] += 1
            if report["findings"] or report["failures"]:
                print(verdict, git(clone, "log", "-1", "--format=%h %s"), flush=True)
            for it in report["findings"]:
                print(
                    f"    {it['severity']} {it['rule']} {it['path']}:{it['line']} {it['message']}"
                )
            for failure in report["failures"]:
                print(f"    failed: {failure}")
    print(f"{len(commits)} commits up to {commits[-1][:10]}:", dict(verdicts))


if __name__ == "__main__":
    main()
