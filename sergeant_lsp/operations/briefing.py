"""What an outside reviewer is asked to do, in the words that a model gets."""

from collections.abc import Sequence

from sergeant_lsp.core.findings import Officer
from sergeant_lsp.semantic.asking.prompts import ANSWER
from sergeant_lsp.semantic.briefs import BRIEFS, EVIDENCE

_TASK = (
    "You review a change, which `sergeant packet` gives as JSON. Each of its `bundles` has the "
    "changed lines (`files`), the code around them (`context`), classes of fault to consider "
    "(`matchedRules`, the hints) and what the rules have found (`findings`), which you need not "
    "repeat. Report only faults that the change introduces, in files that the packet shows."
)


def briefing(officers: Sequence[Officer]) -> str:
    concerns = "\n".join(f"- {officer}: {BRIEFS[officer]}" for officer in officers)
    evidence = "\n".join(f"- {rule}" for rule in EVIDENCE)
    parts = _TASK, f"Look for:\n{concerns}", f"Evidence:\n{evidence}", ANSWER
    return "\n\n".join(parts) + ' Always give "officer".\n'
