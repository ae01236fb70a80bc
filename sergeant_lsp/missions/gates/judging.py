"""Holding a review to its mission's gate."""

from collections.abc import Callable, Iterable

from sergeant_lsp.core.missions import Gate
from sergeant_lsp.core.report import Clause
from sergeant_lsp.missions.evidence.gathering import Outside
from sergeant_lsp.missions.gates import proof, public_api, standard
from sergeant_lsp.missions.gates.candidate import Candidate
from sergeant_lsp.missions.jobs import Job
from sergeant_lsp.review.pipeline import Reviewed
from sergeant_lsp.workspace.snapshot import Snapshot

# In this order: the last counts the findings that the others add.
_CLAUSES: dict[Gate, Callable[[Candidate], Iterable[Clause]]] = {
    "standard": standard.clauses,
    "public-api": public_api.clauses,
    "clean-tree": proof.clean_tree,
    "test-evidence": proof.test_evidence,
    "model": proof.model,
    "no-open-findings": proof.no_open_findings,
}


def judge(job: Job, reviewed: Reviewed, outside: Outside, local: Snapshot) -> None:
    candidate = Candidate(job, reviewed, outside, local)
    for gate, clauses in _CLAUSES.items():
        if gate in job.mission.gate:
            reviewed.report.gate += clauses(candidate)
