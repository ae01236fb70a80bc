"""Flows whose source is known only by its name, such as `password`."""

from collections.abc import Sequence

from sergeant_lsp.analysis.flows import Flow, SinkUse
from sergeant_lsp.analysis.kinds import bit
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import GUESSED_SOURCE, Hop, Site, Taint
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name


def site_of(seen: Observed, node: ir.Node) -> Site:
    return Site(seen.path, seen.unit, node.start, node.end)


def passing(seen: Observed, call: Invocation) -> Hop:
    return Hop(site_of(seen, call.node), f"passed to `{call.label}`")


def named_flow(
    seen: Observed, name: str, way: Sequence[ir.Node], sink: SinkUse, calls: tuple[Hop, ...] = ()
) -> Flow:
    """`way` is the expression with that name, and then each variable that holds its value."""
    first, *held = way
    hops = [Hop(site_of(seen, node), f"held in `{last_name(node)}`") for node in held]
    source = Hop(site_of(seen, first), "secret")
    taint = Taint("<named>", (name,), bit(sink.rule), GUESSED_SOURCE, (source, *hops))
    return Flow(sink, taint, calls)
