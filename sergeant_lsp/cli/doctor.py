"""`sergeant doctor`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sergeant_lsp.cli.reporting import add_output_options, deliver
from sergeant_lsp.missions.conduct import conduct
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.workspace.roots import resolve_paths


def configure(parser: ArgumentParser) -> None:
    about = "the project; default: this folder"
    parser.add_argument("path", nargs="?", type=Path, default=Path(), metavar="PATH", help=about)
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    root, _ = resolve_paths([arguments.path])
    done = conduct(Job(root, "ide", MISSIONS["ide"]))
    return deliver(done.report, done.read_text, arguments)
