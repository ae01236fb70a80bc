"""`sergeant llm-status`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from sergeant_lsp.cli.terminal import show
from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.operations.model_status import ModelStatus, model_status
from sergeant_lsp.reports.printable import printable
from sergeant_lsp.reports.render import as_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--require", action="store_true", help="exit with 2 if there is no model")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: Namespace) -> int:
    status = model_status()
    if arguments.format == "json":
        show(as_json(status))
    else:
        show("".join(f"{label:<12}{printable(text)}\n" for label, text in _rows(status)))
    if arguments.require and status.status != "ready":
        raise SergeantError(f"a model is required, and it is {status.status}")
    return 0


def _rows(status: ModelStatus) -> Iterator[tuple[str, str]]:
    yield "Status", f"{status.status} (policy: {status.policy})"
    yield "Model" if status.model else "Why", status.detail
    if status.model:
        yield "Route", f"{status.provider}, protocol {status.protocol}"
        assumed = " (assumed)" if status.context_assumed else ""
        yield "Window", f"{status.context_tokens:,} tokens{assumed}"
        yield "Challenger", f"{status.challenger or 'none'} (council: {status.council})"
        yield from (("Officer", f"{officer}: {name}") for officer, name in status.officers.items())
        yield "Code", "leaves this machine" if status.leaves_machine else "stays on this machine"
    else:
        yield "Code", "is sent nowhere"
    yield from (("Offer", o.detail) for o in status.offers if o.detail not in status.detail)
    yield from (("Note", note) for note in status.notes)
