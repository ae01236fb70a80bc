"""Counts the findings of medium or above in whole checkouts, against the limit for noise.

python tests/benchmarks/noise.py [--list] DIR...
"""

import argparse
from collections import Counter
from pathlib import Path

from sergeant_lsp import api
from sergeant_lsp.core.findings import at_least
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.workspace.listing import list_files

LIMIT = 0.2


def source_lines(folder, skipped):
    """Translations, data and docs would make any project look quiet."""
    snapshot = list_files(folder.resolve())
    sources = (path for path in snapshot.versions if language_name(path) and path not in skipped)
    return sum(snapshot.text(path).data.count(b"\n") for path in sources)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="print each finding")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        # Quality and polish are never medium, so the usual officers are all that can count.
        report = api.review(folder, cached=False).report
        lines = source_lines(folder, {gap.path for gap in report.skipped})
        found = [it for it in report.findings if at_least(it.severity, "medium")]
        rate = 1000 * len(found) / lines
        print(
            f"{folder.name}: {len(found)} in {lines:,} lines, {rate:.2f} a thousand"
            f"{' (over)' * (rate > LIMIT)}; {len(report.findings) - len(found)} low,"
            f" {report.hidden.below_threshold} doubtful, {report.hidden.not_asked_for} minor,"
            f" {len(report.failures)} failures; {dict(Counter(it.rule for it in found))}",
            flush=True,
        )
        for it in found if arguments.list else ():
            print(f"  {it.path}:{it.line}: {it.rule}: {it.message}")


if __name__ == "__main__":
    main()
