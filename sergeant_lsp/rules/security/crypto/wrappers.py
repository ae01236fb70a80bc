"""Passwords that are given to a project's own general hash function, such as `md5(text)`."""

import re
from collections.abc import Iterator

from sergeant_lsp.analysis.flows import Flow, SinkUse
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.taints import Site
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.security.context.misuses import span_of
from sergeant_lsp.rules.security.context.named_flows import named_flow, passing
from sergeant_lsp.rules.security.crypto.algorithms import weak_hash
from sergeant_lsp.rules.security.crypto.purpose import STRETCHED, password_in, purpose_of
from sergeant_lsp.rules.words import terms_in

_may_hash = re.compile("[Mm]d[245]|MD5|[Ss]ha1|SHA|[Hh]ash|[Dd]igest|[Ss]um$|[Ee]ncrypt").search


def _starts_weak_hash(call: ir.Call) -> bool:
    match call:
        case ir.Call(arguments=[ir.Const(value=str(name)), *_]) if _may_hash(name.upper()):
            return bool(weak_hash(name))
        case ir.Call(callee=ir.Attribute(target=ir.Name(id=package), name="New" | "Sum" | "new")):
            return bool(weak_hash(package))
    name = last_name(call)
    return bool(_may_hash(name) and weak_hash(name)) and not name.startswith(("is", "needs"))


def _flow(seen: Observed, call: Invocation) -> Iterator[Flow]:
    symbol = call.symbol
    found = symbol and seen.program.function(symbol.path, symbol.name)
    if not (symbol and found):
        return
    calls = (node for node in walk(found[0].body) if type(node) is ir.Call)
    start = next(filter(_starts_weak_hash, calls), None)
    password = start and not terms_in(found[0]) & STRETCHED and password_in(seen, call.node)
    if start and password and purpose_of(seen, call.node) == "password":
        site = Site(symbol.path, symbol.name, *span_of(start))
        sink = SinkUse("weak-crypto", site, site, last_name(start), "")
        yield named_flow(seen, "password", [password], sink, (passing(seen, call),))


def hashed_passwords(seen: Observed) -> list[Flow]:
    calls = [
        call for call in seen.calls if call.symbol and call.arguments and _may_hash(call.label)
    ]
    return [flow for call in calls for flow in _flow(seen, call)] if calls else []
