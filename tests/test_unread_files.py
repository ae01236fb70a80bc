import errno

from sergeant_lsp.operations.review import review_paths
from sergeant_lsp.workspace.snapshot import Disk


def test_a_failure_to_read_is_not_kept_in_the_cache(project, monkeypatch):
    root, read = project({"a.py": "eval(input())\n"}), Disk.read

    def failing(disk, path):
        if path == "a.py":
            raise OSError(errno.EIO, "Input/output error")
        return read(disk, path)

    with monkeypatch.context() as patched:
        patched.setattr(Disk, "read", failing)
        assert not review_paths([root])[0].complete
    report, _ = review_paths([root])
    assert report.complete and report.findings
