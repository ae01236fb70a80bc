"""Parses the command line, runs one command and turns its outcome into an exit status."""

import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from sergeant_lsp import __version__
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.stack import with_room
from sergeant_lsp.reports.printable import printable

COMMANDS = {
    "review": "review a tree or files with rules alone",
    "pr-review": "review what a change introduced",
    "mission": "run a mission, and keep its report",
    "reports": "list, show, compare and export the reports of missions",
    "packet": "print what a reviewing model or agent needs to know of a change",
    "llm-status": "show which model would review, and whether code would leave this machine",
    "dismiss": "say that a finding is not a problem",
    "feedback": "teach the reviewer, and show or undo what it has learned",
    "baseline": "accept today's findings, so that only new ones are reported",
    "mark-reviewed": "in a folder without git, measure changes from now on",
    "rules": "list the rules, or explain one",
    "brief": "print the instructions for an outside reviewer of a packet",
    "submit": "ground an outside reviewer's result, merge it with the rules' and report",
    "hook": "check a coding agent's edit, before or after it is made",
    "eval": "score the reviewer on labelled cases",
    "fixture": "make a battle fixture from a pull request's review, or from a fix",
    "ui": "open the Command Center in the browser",
    "doctor": "check this installation",
    "contract": "print the JSON Schemas of requests, reports, packets, commands and settings",
}
"""Each is a module here with `configure(parser)` and `run(arguments) -> int`, loaded when used."""

FAILED, INTERRUPTED = 2, 130


def main() -> NoReturn:
    if sys.getfilesystemencoding() == "ascii":  # Accented paths would not open; fixed at start-up.
        again = [sys.executable, "-P", "-X", "utf8", "-m", "sergeant_lsp.cli", *sys.argv[1:]]
        os.execv(sys.executable, again)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # A review builds millions of objects and hardly any cycles.
    gc.set_threshold(200_000, 50, 50)
    argv = sys.argv[1:]
    status = _hook(argv[1:]) if argv[:1] == ["hook"] else _status(argv)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # Freeing the heap can take longer than a cached review.


def _status(argv: list[str]) -> int:
    try:
        return _run(argv)
    except SystemExit as stop:  # --help and --version
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        with suppress(OSError):
            print(f"sergeant: {_problem(error)}", file=sys.stderr)
        return FAILED


@with_room
def _hook(argv: list[str]) -> int:
    """It runs on every edit, so it loads no option parser, and no failure of it blocks one."""
    from sergeant_lsp.cli import hook

    if "-h" in argv or "--help" in argv:
        return _status(["hook", "--help"])
    try:
        answer = hook.respond(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        answer = hook.excuse(argv, _problem(error))
    with suppress(OSError):
        print(answer, end="")
    return 0


def _problem(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error) if isinstance(error, SergeantError | OSError) else _crash(error))


def _crash(error: Exception) -> str:
    """Names the place and not the exception's message, which may quote a secret."""
    from traceback import extract_tb

    where = extract_tb(error.__traceback__)[-1]
    return f"internal error: {type(error).__name__} at {where.filename}:{where.lineno}"


@with_room
def _run(argv: list[str]) -> int:
    import argparse

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise SergeantError(f"{message} (see `{self.prog} --help`)")

    parser = Parser(prog="sergeant", description="A code reviewer that lives in the editor.")
    parser.add_argument("--version", action="version", version=f"sergeant {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        options = commands.add_parser(name, help=purpose, description=description)
        if argv[:1] == [name]:
            command = import_module(f"sergeant_lsp.cli.{name.replace('-', '_')}")
            command.configure(options)
            # Paths may stand on both sides of an option, unless `--` or a subcommand ends them.
            mixed = "--" not in argv and options._subparsers is None
            parse = options.parse_intermixed_args if mixed else options.parse_args
            arguments = parse(argv[1:])
            status: int = command.run(arguments)
            return status
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return FAILED
