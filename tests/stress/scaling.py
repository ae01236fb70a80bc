"""How a review's CPU time grows with each extreme shape, from a tenth of its size to all of it.

    python tests/stress/scaling.py [--profile] [WORD...]

Each shape runs with every officer, in a process of its own with a cap on CPU time and memory.
"""

import argparse
import cProfile
import gc
import multiprocessing
import pstats
import resource
import signal
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from reviewing import snapshot_of
from shapes import SHAPES, go, java, javascript, python

from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.review.reviewer import Reviewer

MEMORY_BYTES = 2 << 30


@with_room
def measured(files):
    """In this process alone, so that no worker's time is missed."""
    started = time.process_time()
    reviewer = Reviewer(snapshot_of(files), asked=OFFICERS, cached=False)
    for path in files:
        reviewer.review_file(path)
    outcome = reviewer.outcome(officers=OFFICERS)
    return time.process_time() - started, outcome


def measure(name, seconds, profile):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
    signal.signal(signal.SIGXCPU, signal.default_int_handler)
    size, make = SHAPES[name]
    small, _ = measured(make(size // 10))
    print(f"{name:32} {size:6} {small:6.2f} s", end="", flush=True)
    profiler = cProfile.Profile()
    try:
        large, outcome = profiler.runcall(measured, make(size)) if profile else measured(make(size))
    except KeyboardInterrupt:
        print(f"  over {seconds} s")
    else:
        found = any(finding.rule == "command-injection" for finding in outcome.findings)
        remarks = [*dict.fromkeys(gap.reason for gap in outcome.failures)][:2]
        print(f" {large:6.2f} s {large / small:5.0f}x", *remarks, "" if found else "MISSED")
    if profile:
        pstats.Stats(profiler).sort_stats("cumulative").print_stats(90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the shapes whose names hold one")
    parser.add_argument("--seconds", type=int, default=20, help="the cap on each shape")
    parser.add_argument("--profile", action="store_true")
    arguments = parser.parse_args()
    gc.disable()
    measured(python() | javascript() | java() | go())
    for name in SHAPES:
        if any(word in name for word in arguments.words or [""]):
            given = name, arguments.seconds, arguments.profile
            child = multiprocessing.get_context("fork").Process(target=measure, args=given)
            child.start()
            child.join()
            if child.exitcode:
                print(f"  {name}: ended with {child.exitcode}", flush=True)


if __name__ == "__main__":
    main()
