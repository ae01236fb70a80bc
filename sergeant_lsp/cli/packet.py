"""`sergeant packet`."""

from argparse import ArgumentParser, Namespace

from sergeant_lsp.cli.reporting import output_file
from sergeant_lsp.cli.scope import add_scope_options, chosen_scope
from sergeant_lsp.cli.terminal import progress_line, show
from sergeant_lsp.operations.packet import packet_json, review_packet
from sergeant_lsp.operations.reports import write_report
from sergeant_lsp.semantic.packet.building import BUNDLE_TOKENS


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)
    add = parser.add_argument
    add(
        "--max-bundle-tokens",
        type=int,
        default=BUNDLE_TOKENS,
        metavar="N",
        help=f"the most that one bundle may hold (default: {BUNDLE_TOKENS})",
    )
    add("--format", choices=("json",), default="json", help="default: json")
    add("--output", type=output_file, metavar="FILE", help="write the packet here, not to stdout")
    add("--no-cache", dest="cached", action="store_false", help="neither read nor write the cache")


def run(arguments: Namespace) -> int:
    root, scope = chosen_scope(arguments)
    with progress_line() as progress:
        packet = review_packet(
            root,
            scope,
            max_bundle_tokens=arguments.max_bundle_tokens,
            cached=arguments.cached,
            progress=progress,
        )
    if arguments.output is None:
        show(packet_json(packet))
    else:
        write_report(packet_json(packet), arguments.output)
    return 0
