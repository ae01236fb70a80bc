"""What library calls are like, apart from the data that they carry: they block, say, or query."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import rtoml

from sergeant_lsp.analysis.interpreter.operands import applies
from sergeant_lsp.analysis.library import LIBRARIES, Library, expanded
from sergeant_lsp.core.models import Trait

if TYPE_CHECKING:
    from sergeant_lsp.analysis.observed import Invocation

Marked = dict[str, list[tuple[Trait, "Invocation"]]]


@cache
def _by_last_word(library: Library) -> dict[str, dict[str, list[Trait]]]:
    """These rows are read only once a rule asks, as a review for security alone never does."""
    files = sorted((LIBRARIES / library.language / "traits").glob("*.toml"))
    shipped = [Trait(**row) for file in files for row in rtoml.load(file)["trait"]]
    index: dict[str, dict[str, list[Trait]]] = defaultdict(lambda: defaultdict(list))
    for row in (*shipped, *library.own_traits):
        for name in expanded(row.call):
            owner, _, word = name.rpartition(".")
            index[word][owner].append(row)
    return dict(index)


def marked_calls(library: Library, calls: Iterable["Invocation"]) -> Marked:
    """For each kind of trait, the calls that have it, with the nearest row that fits."""
    index = _by_last_word(library)
    found: dict[str, dict[int, tuple[Trait, Invocation]]] = defaultdict(dict)
    for call in calls:
        owner, _, word = call.name.rpartition(".")
        # A row for all of a type's members gives each of them the name `Type.*`.
        owners = index.get(call.label if word in ("", "*") else word)
        if owners is None or call.symbol is not None:
            continue
        is_member = call.receiver is not None or bool(owner)
        for name in (*(library.lineage(owner) if word else ()), *["*"] * is_member):
            for row in owners.get(name, ()):
                if applies(row, call):
                    found[row.kind].setdefault(id(call.node), (row, call))
    return {kind: list(rows.values()) for kind, rows in found.items()}
