"""Counts the findings of medium or above in whole checkouts, against the limit for noise.

    python tests/benchmarks/noise.py [--list] DIR...
"""

import argparse
from collections import Counter
from pathlib import Path

from sergeant_lsp import api
from sergeant_lsp.core.findings import at_least

LIMIT = 0.2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="print each finding")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        # Quality and polish are never medium, so the usual officers are all that can count.
        report = api.review(folder, cached=False).report
        found = [it for it in report.findings if at_least(it.severity, "medium")]
        rate = 1000 * len(found) / report.stats.lines
        print(
            f"{folder.name}: {len(found)} in {report.stats.lines:,} lines, {rate:.2f} a thousand"
            f"{' (over)' * (rate > LIMIT)}; {len(report.findings) - len(found)} low,"
            f" {report.hidden.below_threshold} doubtful, {report.hidden.not_asked_for} minor,"
            f" {len(report.failures)} failures; {dict(Counter(it.rule for it in found))}",
            flush=True,
        )
        for it in found if arguments.list else ():
            print(f"  {it.path}:{it.line}: {it.rule}: {it.message}")


if __name__ == "__main__":
    main()
