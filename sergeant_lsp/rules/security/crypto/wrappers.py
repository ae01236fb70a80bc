"""Passwords that are given to a project's own general hash function, such as `md5(text)`."""

from collections.abc import Iterator
from functools import lru_cache

from sergeant_lsp.analysis.flows import Flow, SinkUse
from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.analysis.values import Site
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.rules.security.context.misuses import span_of
from sergeant_lsp.rules.security.context.named_flows import named_flow, passing
from sergeant_lsp.rules.security.context.words import terms_in, terms_of, vocabulary
from sergeant_lsp.rules.security.crypto.algorithms import weak_hash
from sergeant_lsp.rules.security.crypto.purpose import STRETCHED, password_in, purpose_of

_HASHING = vocabulary("md sha hash digest sum hexdigest encrypt")


@lru_cache(maxsize=4096)
def _may_hash(label: str) -> bool:
    return bool(terms_of(label) & _HASHING)


def _starts_weak_hash(call: ir.Call) -> bool:
    match call:
        case ir.Call(arguments=[ir.Const(value=str(name)), *_]) if weak_hash(name):
            return True
        case ir.Call(callee=ir.Attribute(target=ir.Name(id=package), name="New" | "Sum" | "new")):
            return bool(weak_hash(package))
    return bool(weak_hash(last_name(call)))


def _flow(seen: Observed, call: Invocation) -> Iterator[Flow]:
    symbol, password = call.symbol, password_in(seen, call.node)
    found = symbol and password and seen.program.function(symbol.path, symbol.name)
    if not (symbol and password and found) or terms_in(found[0]) & STRETCHED:
        return
    calls = (node for node in walk(found[0].body) if type(node) is ir.Call)
    start = next(filter(_starts_weak_hash, calls), None)
    if start and purpose_of(seen, call.node) == "password":
        site = Site(symbol.path, symbol.name, *span_of(start))
        sink = SinkUse("weak-crypto", site, site, last_name(start), "")
        yield named_flow(seen, "password", [password], sink, (passing(seen, call),))


def hashed_passwords(seen: Observed) -> list[Flow]:
    calls = [call for call in seen.calls if call.symbol and _may_hash(call.label)]
    return [flow for call in calls for flow in _flow(seen, call)] if calls else []
