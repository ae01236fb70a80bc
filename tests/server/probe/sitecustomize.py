"""Loaded by the server and its workers when a test puts this folder on PYTHONPATH."""

import json
import os
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["PROBE_FOLDER"])
IS_WORKER = "sergeant_lsp.missions.worker" in sys.orig_argv


def observe(event, arguments):
    if event == "os.scandir":
        with (FOLDER / "listed").open("a", encoding="utf-8") as log:
            log.write(f"{arguments[0]}\n")
    elif event == "subprocess.Popen":
        with (FOLDER / "started").open("a", encoding="utf-8") as log:
            log.write(f"{arguments[1]}\n")
    elif event == "import" and "--stdio" in sys.orig_argv:
        with (FOLDER / "imported").open("a", encoding="utf-8") as log:
            log.write(f"{arguments[0]}\n")
    elif event == "open" and str(arguments[0]).endswith("db.py"):
        if IS_WORKER and (FOLDER / "latch").exists():
            (FOLDER / "held").touch()
        while IS_WORKER and (FOLDER / "latch").exists():
            time.sleep(0.02)
        print("Content-Length: 5\r\n\r\nstray", flush=True)
        os.write(1, b"Content-Length: 5\r\n\r\nstray")


sys.addaudithook(observe)

if (FOLDER / "limits").exists():
    from sergeant_lsp.core import limits

    vars(limits).update(json.loads((FOLDER / "limits").read_text()))

if (FOLDER / "impatient").exists():
    from sergeant_lsp.operations import saved_change

    saved_change.MAX_READING_SECONDS = 1

# A process that shares a mission's review, before it has read its orders.
if "--multiprocessing-fork" in sys.orig_argv and (FOLDER / "sharing").exists():
    (FOLDER / f"sharer-{os.getpid()}").touch()
    while (FOLDER / "sharing").exists():
        time.sleep(0.02)

if (FOLDER / "crash").exists():
    from sergeant_lsp.review.reviewer import Reviewer

    review_file = Reviewer.review_file

    def crash_on_one_file(reviewer, path, *arguments):
        if path == "crash.py":
            raise ValueError(str(reviewer.snapshot.text(path)))
        review_file(reviewer, path, *arguments)

    Reviewer.review_file = crash_on_one_file
