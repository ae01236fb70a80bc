"""Timing whole commands on a copy of a project."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
_IDENTITY = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]


def seconds(command, folder, runs, before=lambda: None, feed=None, expected=""):
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, input=feed, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        # A hook exits with 0 even when it fails.
        is_unchecked = "hook" in command and "did not check" in done.stdout
        if done.returncode > 1 or is_unchecked or expected not in done.stdout:
            raise SystemExit(f"{command} failed: {done.stderr or done.stdout[-900:]}")
    return statistics.median(times)


def git(folder, *commands):
    for arguments in commands:
        subprocess.run(["git", *_IDENTITY, *arguments], cwd=folder, check=True, capture_output=True)


def let_settle():
    """Files that were written a moment ago are not trusted to be unchanged."""
    time.sleep(3)


def repository(source, folder):
    shutil.copytree(source, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    git(folder, ["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Base"])
    let_settle()
    return folder
