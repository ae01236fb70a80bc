"""Pipes, devices, link loops, and files that are huge, unreadable or change under a review."""

import json
import os
import subprocess
import threading

import pytest
from shapes import python

from sergeant_lsp.core.limits import MAX_EVIDENCE_BYTES
from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.workspace import reading
from sergeant_lsp.workspace.listing import list_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs named pipes and links")


@pytest.fixture
def place(project):
    """`place("pipe", "a.py")` puts one in a repository that is otherwise sound."""
    root, ends = project({"sound.py": "size = 1\n"}), os.openpty()
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)

    def put(kind, name):
        path = root / name
        path.unlink(missing_ok=True)
        if kind == "pipe":
            os.mkfifo(path)
        elif kind == "huge":
            with path.open("wb") as file:
                file.write(b"size = 1\n" * 50_000)
                file.truncate(MAX_EVIDENCE_BYTES + 1)
        elif kind != "nothing":
            path.symlink_to(os.ttyname(ends[1]) if kind == "device" else name)
        return path

    yield put
    for end in ends:
        os.close(end)


KINDS = ["pipe", "device", "loop", "huge"]
NEEDED = [
    ("a.py", "review a.py"),
    ("sergeant.toml", "review"),
    ("sergeant.toml", "pr-review"),
    ("sergeant-baseline.json", "review"),
    ("results.xml", "pr-review --evidence results.xml"),
    ("change.patch", "pr-review --diff change.patch"),
    ("review.json", "submit review.json"),
    ("request.json", "mission --request request.json"),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("name", "command"), NEEDED)
def test_a_needed_file_that_cannot_be_read_fails_the_review(kind, name, command, place, sergeant):
    place(kind, name)
    done = sergeant(*command.split())
    said = done.stdout + done.stderr
    assert (done.returncode, name in said, "internal error" in said) == (2, True, False)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("command", ["review", "pr-review"])
def test_an_ignore_file_that_cannot_be_read_hides_nothing(kind, command, place, project, sergeant):
    project(python())
    place(kind, ".gitignore")
    done = sergeant(command)
    if (kind, command) == ("pipe", "pr-review"):
        assert done.stderr == "sergeant: .gitignore: cannot be read: not a regular file\n"
    else:
        assert (done.returncode, ".gitignore" in done.stdout) == (1, True)


def test_what_is_no_file_in_the_tree_is_listed(place, project, sergeant):
    for kind in ("pipe", "device", "loop"):
        place(kind, f"{kind}.py")
    (project(python()) / "again").symlink_to(".")
    report = json.loads(sergeant("review", "--format", "json").stdout)
    assert [gap["path"] for gap in report["skipped"]] == [
        "again",
        "device.py",
        "loop.py",
        "pipe.py",
    ]
    assert [finding["path"] for finding in report["findings"]] == ["app.py"]


def test_a_pattern_for_evidence_follows_no_link_and_enters_no_hidden_folder(project, sergeant):
    suite = '<testsuite><testcase name="a"/></testsuite>'
    settings = 'evidence = ["**/junit.xml", ".out/**"]'
    names = ".out/a/b.xml", ".venv/junit.xml", "web/junit.xml"
    root = project({"sergeant.toml": settings, **dict.fromkeys(names, suite)})
    for name in ("one", "two"):
        (root / name).symlink_to(".")
    report = json.loads(sergeant("mission", "repository", "--format", "json").stdout)
    assert sorted(it["path"] for it in report["evidence"]) == [".out/a/b.xml", "web/junit.xml"]


@pytest.mark.parametrize("kind", ["nothing", *KINDS])
def test_a_file_that_is_replaced_after_the_listing_never_passes(kind, place, project):
    snapshot = list_files(project(python()))
    place(kind, "app.py")
    report = review(snapshot, Request()).report
    assert (report.verdict, [gap.path for gap in report.failures]) == (None, ["app.py"])


def test_an_edit_during_a_review_is_not_remembered_for_the_file_as_it_was(project):
    snapshot = list_files(project(python()))
    project({"app.py": "size = 1\n"})
    review(snapshot, Request())
    assert review(list_files(project(python())), Request()).report.verdict == "BLOCK"


def test_input_may_come_down_a_pipe(place):
    pipe, sent = place("pipe", "patch"), b"line\n" * 100_000
    writer = threading.Thread(target=pipe.write_bytes, args=[sent])
    writer.start()
    assert reading.read_input(pipe) == sent
    writer.join()


def test_a_slow_writer_is_waited_for(place, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PIPE_WAIT_SECONDS", 0)
    end = os.open(pipe := place("pipe", "patch"), os.O_RDWR)
    threading.Timer(0.2, lambda: (os.write(end, b"late"), os.close(end))).start()
    assert reading.read_input(pipe) == b"late"


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("pipe", "nothing writes"), ("device", "not a regular"), ("huge", "larger than 100 MB")],
)
def test_input_that_would_never_end_is_refused(kind, reason, place, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PIPE_WAIT_SECONDS", 0)
    with pytest.raises(OSError, match=reason):
        reading.read_input(place(kind, "patch"))


@pytest.mark.parametrize("call", ["open", "scandir"])
def test_an_unreadable_file_or_folder_never_passes(call, project, monkeypatch):
    """The system's refusal is played, as nothing is unreadable to the superuser."""
    root, real = project({"locked/locked": "", "sound.py": "size = 1\n"}), getattr(os, call)

    def refusing(path, *more, **options):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path, *more, **options)

    monkeypatch.setattr(os, call, refusing)
    report = review(list_files(root), Request()).report
    assert (report.verdict, [gap.path[:6] for gap in report.failures]) == (None, ["locked"])
