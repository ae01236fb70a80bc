from pathlib import PureWindowsPath

import pytest

from sergeant_lsp.operations import jobs


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/my%20shop/%C3%A9.py", "C:/my shop/é.py"),
        ("file:///C:/shop/50%25%23.py", "C:/shop/50%#.py"),
        ("file://localhost/c%3a/a.py", "C:/a.py"),
        ("file://host/share/a.py", "//host/share/a.py"),
    ],
)
def test_a_request_names_a_file_as_editors_on_windows_do(monkeypatch, uri, path):
    monkeypatch.setattr(
        "urllib.request.url2pathname", pytest.importorskip("nturl2path").url2pathname
    )
    monkeypatch.setattr(jobs, "Path", PureWindowsPath)
    assert jobs.path_in(uri) == PureWindowsPath(path)
