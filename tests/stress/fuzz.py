"""Fuzzes the readers and every rule for a while, and prints the smallest input for each fault.

    python tests/stress/fuzz.py TARGET [--seconds N] [--seed N] [--corpus FOLDER...]

A corpus adds real files to the samples of `code`, `change` and `text`.
"""

import argparse
import random
import signal
import sys
import time
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from mutation import mutated, reduced, regrafted
from targets import TARGETS, cases_in, faults

from sergeant_lsp.core.text import decode
from sergeant_lsp.languages.registry import language_for, language_name
from sergeant_lsp.workspace.listing import list_files

LARGEST_SAMPLE_BYTES = 12_000
SLOW_SECONDS = 2


def trials(samples, seed):
    """Endless. Each is the changed files, the changed path and the sample."""
    alike = {}
    for files, path in samples:
        alike.setdefault(Path(path).suffix, []).append(files[path])
    for case in cases_in("samples/syntax.txt"):
        for path, text in case.files.items():
            others = alike.get(Path(path).suffix, [])
            others += [text] * (len(others) // 20)
    for number in count():
        chance = random.Random(f"{seed} {number}")
        files, path = chance.choice(samples)
        other = chance.choice(alike[Path(path).suffix])
        if language_name(path) and chance.random() < 0.75:
            text = regrafted(files[path], other, language_for(path).grammar(path), chance)
        else:
            text = mutated(files[path], other, chance)
        yield files | {path: text}, path, files


def corpus_samples(folders, target):
    for folder in folders:
        for path in list_files(folder.resolve()).versions:
            fits = target == "change" or bool(language_name(path)) == (target == "code")
            if fits and (folder / path).stat().st_size < LARGEST_SAMPLE_BYTES:
                yield {path: decode((folder / path).read_bytes())}, path


class Slow(BaseException):
    """Passes through the guards that catch a crash."""


def interrupt(_, frame):
    while frame.f_back and "sergeant_lsp" not in frame.f_code.co_filename:
        frame = frame.f_back
    raise Slow(f"slow in {Path(frame.f_code.co_filename).name}, {frame.f_code.co_name}")


def timed_faults(*trial):
    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
    try:
        return faults(*trial)
    except Slow as slow:
        return [str(slow)]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def show(fault, target, files, path, sample):
    def still_fails(text):
        return fault in timed_faults(target, files | {path: text}, path, sample)

    print(f"== {fault} ==")
    needed = {path: files[path] if fault.startswith("slow") else reduced(files[path], still_fails)}
    is_enough = fault in timed_faults(target, needed, path, sample)
    for name, text in (needed if is_enough else files | needed).items():
        print(f"-- {name} --\n{text}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--corpus", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    target, seen, tried = TARGETS[arguments.target], set(), 0
    samples = [*target.samples(), *corpus_samples(arguments.corpus, arguments.target)]
    for trial in trials(samples, arguments.seed):
        if time.process_time() > arguments.seconds:
            break
        found, tried = timed_faults(target, *trial), tried + 1
        for fault in sorted(set(found) - seen):
            seen.add(fault)
            show(fault, target, *trial)
    print(f"seed {arguments.seed}: {tried:,} inputs, {len(seen)} faults")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main())
