import os
import sys

import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.workspace.git import command


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_git_that_hangs_is_ended_and_named(repo, tmp_path, monkeypatch):
    (git := tmp_path / "git").write_text("#!/bin/sh\nexec sleep 60\n")
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(command, "MAX_GIT_SECONDS", 0.1)
    with pytest.raises(SergeantError, match="did not answer"):
        repo.change()
