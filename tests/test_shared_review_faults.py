"""A process that was to share a review dies before it has read its orders."""

import os

from test_same_answer import reported

from sergeant_lsp.core import limits
from sergeant_lsp.review import workers


def test_a_worker_that_never_starts_costs_only_time(monkeypatch, tmp_path):
    # More than a pipe holds.
    files = {f"m{it}.py": f"eval(input())\n# {'x ' * 40}\n" + "y = 1\n" * 9000 for it in range(2)}
    expected = reported(files, cached=False)
    dies = "import os, sys\nif '--multiprocessing-fork' in sys.orig_argv:\n    os._exit(9)\n"
    (tmp_path / "sitecustomize.py").write_text(dies)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(limits, "FILES_FOR_EACH_WORKER", 1)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "can_fork", lambda: False)
    assert reported(files, cached=False) == expected
