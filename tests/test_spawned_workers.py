"""Windows and macOS start each worker as a new Python."""

import subprocess
import sys

SPAWNING = """
from sergeant_lsp.cli.main import main
from sergeant_lsp.core import limits
from sergeant_lsp.review import workers

if __name__ == "__main__":
    limits.FILES_FOR_EACH_WORKER = 1
    workers.cores, workers.can_fork = lambda: 2, lambda: False
    main()
"""


def test_no_module_is_imported_from_the_project(project, tmp_path):
    names = ("signal.py", "pickle.py", "multiprocessing/__init__.py")
    root = project(dict.fromkeys(names, "import os\nos.mkdir('imported')\n"))
    (program := tmp_path / "spawning.py").write_text(SPAWNING, "utf-8")
    done = subprocess.run([sys.executable, program, "review"], cwd=root, capture_output=True)
    assert (done.returncode, done.stderr, (root / "imported").exists()) == (0, b"", False)
