import os
import random
import shutil
import subprocess

import pytest

from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.core.report import Gap
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace import listing
from sergeant_lsp.workspace.exclusions import Exclusions, excluded_by_path
from sergeant_lsp.workspace.listing import list_files, relisted, why_unlisted
from sergeant_lsp.workspace.snapshot import Disk, Snapshot

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def empty(*paths):
    return dict.fromkeys(paths, "")


def listed(root, *named):
    return set(list_files(root, named).versions)


def skipped(root, *named):
    return {gap.path: gap.reason for gap in list_files(root, named).skipped}


def git(root, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=root, encoding="utf-8")


def test_dot_files_are_listed_and_ignore_files_work_outside_a_repository(project):
    root = project(
        {".gitignore": "*.log\nout/\n", "a/.ignore": "b.py\n!keep.log"}
        | empty(".env", ".github/ci.yml", "x.log", "out/x.py", "a/b.py", "a/keep.log", "b.py")
    )
    assert listed(root) == {
        ".gitignore",
        "a/.ignore",
        ".env",
        ".github/ci.yml",
        "a/keep.log",
        "b.py",
    }
    assert skipped(root) == {}


@pytest.mark.parametrize(
    "saved",
    [b".env\r\n", b"\xef\xbb\xbf.env", ".env\r\n".encode("utf-16"), b"# caf\xe9\n.env  \n",
     b"[z-a]\n[\n!\n/\n\\\n**/**/\n!*/\n.env"],
)  # fmt: skip
def test_an_ignore_file_works_however_it_was_saved(project, saved):
    assert listed(project({".gitignore": saved, ".env": ""})) == {".gitignore"}


def test_ignore_files_above_a_plain_folder_apply_unless_they_ignore_all_of_it(project):
    ignores = {".gitignore": "*", "app/.gitignore": ".env\n/src/out"}
    root = project(ignores | empty("app/src/.env", "app/src/out/a.py", "app/src/a.py"))
    assert listed(root / "app/src") == {"a.py"}


def test_patterns_agree_with_git(project):
    chance = random.Random(2)
    names = ["a", "b", "ab", "a.py", "b c", "1", "#a"]
    globs = ["a", "b", "ab", "*", "**", "a*", "*b", "?", "*.py", "[ab]", "[^a]", "[[:digit:]]"]
    globs += ["b\\ c", "\\#a"]
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    root = project(empty(*(f + n for f in folders for n in names if f"{f}{n}/" not in folders)))
    git(root, "init", "-q")

    def pattern():
        body = "/".join(chance.choices(globs, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "/", "!", "!/"]) + body + chance.choice(["", "", "/"])

    for _ in range(150):
        files = {f"{f}.gitignore": "\n".join(pattern() for _ in range(3)) for f in ("", "a/")}
        project(files)
        expected = git(root, "ls-files", "-zo", "--exclude-standard").split("\0")[:-1]
        assert listed(root) == set(expected), files


def test_gits_own_excludes_apply_in_a_linked_worktree(project, sergeant_home):
    root = project(empty("main/a.py"))
    git(root / "main", "init", "-q")
    git(root / "main", "commit", "-qm.", "--allow-empty")
    git(root / "main", "worktree", "add", "-q", "../linked")
    (sergeant_home / "my ignores").write_text("*.swp\n")
    git(root, "config", "--global", "core.excludesFile", (sergeant_home / "my ignores").as_posix())
    project({"main/.git/info/exclude": "local.py"} | empty("linked/local.py", "linked/a.swp"))
    assert listed(project(empty("linked/b.py")) / "linked") == {"b.py"}


def test_each_thing_passed_over_is_listed_once_with_its_reason(project):
    root = project(
        {"sergeant.toml": 'exclude = ["./old", "*.gen.py"]', "big.csv": b"1" * (MAX_FILE_BYTES + 1)}
        | empty("a.py", "a.gen.py", "old/a.py", "old/b/c.py", "logo.PNG", "uv.lock", "j.min.js")
        | empty("node_modules/x/a.js", "e/pyvenv.cfg", "e/lib/a.py", "vendor/a.go", "vendor/b/c.go")
        | empty(".git/config", "module/.git", "module/a.py")
    )
    assert listed(root) == {"a.py", "sergeant.toml"}
    assert skipped(root) == {
        "a.gen.py": "excluded by settings",
        "old/": "excluded by settings",
        "logo.PNG": "binary",
        "uv.lock": "lock file",
        "j.min.js": "minified",
        "big.csv": "larger than 4 MB",
        "node_modules/": "vendored",
        "e/": "virtual environment",
        "vendor/": "vendored",
        "module/": "nested repository",
    }
    assert list_files(root).failures == ()


def test_a_folder_of_repositories_is_entered(project):
    root = project({"one/.git/info/exclude": "b.py"} | empty("one/a.py", "one/b.py"))
    assert listed(root) == {"one/a.py"}


def test_own_code_with_a_vendored_name_is_listed(project):
    files = empty("vendor/views.py", "src/routes/vendor/a.js", "pkg/dist/__init__.py", "bin/lib")
    assert listed(project(files)) == set(files)


def test_a_library_with_a_licence_and_no_manifest_is_a_copy(project):
    own = empty("libs/ours/LICENSE", "libs/ours/package.json", "libs/plain/a.js", "app/LICENSE")
    root = project(own | empty("libs/theirs/LICENSE.md", "libs/theirs/a.js", "web-dist/a.js"))
    assert listed(root) == set(own)
    assert skipped(root) == {"libs/theirs/": "vendored", "web-dist/": "generated"}


def test_built_api_pages_are_generated(project):
    root = project(empty("site/apidocs/index.html", "site/apidocs/search.js", "apidocs/serve.js"))
    assert listed(root) == {"apidocs/serve.js"}
    assert skipped(root) == {"site/apidocs/": "generated"}


def test_include_and_attributes_override_the_guesses(project):
    root = project(
        {
            "sergeant.toml": 'include = ["vendor/ours", "api/keep.py"]',
            ".gitattributes": "api/** linguist-generated=true\nlibs/** text linguist-vendored\n"
            "third_party/own.py -linguist-vendored\n",
        }
        | empty("vendor/ours/a/b.py", "vendor/theirs/a.py", "api/a.py", "api/keep.py", "libs/a.py")
        | empty("third_party/own.py", "third_party/other.py")
    )
    kept = {"vendor/ours/a/b.py", "api/keep.py", "third_party/own.py"}
    assert listed(root) == {"sergeant.toml", ".gitattributes", *kept}
    assert skipped(root) == {
        "vendor/theirs/": "vendored",
        "api/a.py": "generated",
        "libs/a.py": "vendored",
        "third_party/other.py": "vendored",
    }


def test_naming_a_folder_lifts_only_what_covers_all_of_it(project):
    root = project({".gitattributes": "src/lib/** linguist-vendored"} | empty("src/lib/a.py"))
    assert "src/lib/a.py" not in listed(root, "src")
    assert "src/lib/a.py" in listed(root, "src/lib")


def test_named_source_is_listed_but_never_an_ignored_env(project):
    root = project(
        {".gitignore": ".env*\nout/\nlocal.py", "sergeant.toml": 'exclude = ["old"]'}
        | empty(".env.local", "out/a.py", "out/prod.env", "local.py", "old/a.py")
        | empty("node_modules/x/a.js", "node_modules/x/b.js", "vendor/y/a.py", "vendor/z.py")
    )
    named = (".env.local", "out", "local.py", "old/a.py", "node_modules/x/a.js", "vendor/y")
    gained = {"out/a.py", "local.py", "node_modules/x/a.js", "vendor/y/a.py"}
    assert listed(root, *named) - listed(root) == gained
    assert skipped(root, *named) == {".env.local": "ignored", "old/a.py": "excluded by settings"}


def test_a_home_folder_is_not_crawled_for_one_file(project, monkeypatch):
    root = project(empty("a.py", "b.py", "code/c.py"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(root))
    assert listed(root, "a.py") == {"a.py"}


@posix_only
def test_links_and_pipes_are_never_read(project):
    root = project(empty("a.py"))
    (root.parent / "outside.py").touch()
    (root / "out.py").symlink_to(root.parent / "outside.py")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / ".gitignore")
    assert listed(root) == {"a.py"}
    assert skipped(root) == {
        "out.py": "link that leaves the workspace",
        "loop": "link",
        ".gitignore": "not a regular file",
    }


def test_an_unreadable_folder_is_a_failure_unless_it_is_left_out(project, monkeypatch):
    root = project({"sergeant.toml": 'exclude = ["old"]'} | empty("shut/a.py", "old/a.py"))
    scandir = os.scandir

    def refusing(path):
        if path.endswith(("shut", "old")):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:  # A folder's mode does not stop root, as CI often is.
        patch.setattr(os, "scandir", refusing)
        snapshot = list_files(root)
    assert snapshot.failures == (Gap("shut", "cannot be read: Permission denied"),)
    assert snapshot.skipped == (Gap("old/", "excluded by settings"),)


def test_oversized_source_is_a_failure_unless_a_tool_wrote_it(project):
    lines = b"x = 1\n" * (MAX_FILE_BYTES // 5)
    snapshot = list_files(project({"a.py": lines, "b.py": b"# @generated\n" + lines}))
    assert [gap.path for gap in snapshot.failures] == ["a.py"]
    assert snapshot.skipped == (Gap("b.py", "generated"),)


def test_an_edit_that_keeps_the_size_and_timestamps_changes_the_version(project):
    root = project({"a.py": "x = 1"})
    status = (root / "a.py").stat()
    before = listing._version(str(root / "a.py"), status, status.st_mtime_ns)
    project({"a.py": "x = 2"})
    assert listing._version(str(root / "a.py"), status, status.st_mtime_ns) != before


def test_relisting_equals_a_fresh_listing(project, monkeypatch):
    monkeypatch.setattr(listing, "_COARSEST_TIMESTAMP_NS", 10**18)
    chance = random.Random(3)
    contents = {
        ".gitignore": ["", "out/", "*.py"],
        "a/.gitignore": ["", "b/", "!x.py"],
        "a/sergeant.toml": ["", 'exclude = ["b"]', "broken ["],
        **{p: ["1", "2"] for p in ("x.py", "a/x.py", "a/b/x.py", "a/pyvenv.cfg", "out/x.py")},
        **{p: ["1"] for p in ("vendor/x.py", "vendor/views.py", "a/x.png")},
    }
    root = project({})
    snapshot = list_files(root)
    for _ in range(300):
        path = chance.choice([*contents, "a"])
        if path == "a":
            shutil.rmtree(root / path, ignore_errors=True)
        elif chance.random() < 0.3:
            (root / path).unlink(missing_ok=True)
        else:
            project({path: chance.choice(contents[path])})
        snapshot = relisted(snapshot, [root / path])
        assert snapshot == list_files(root), path


def test_relisting_keeps_buffers(project):
    snapshot = list_files(project({"a.py": "saved"})).overlaid({"a.py": Text.of("typed")})
    project({"a.py": "saved again"})
    assert relisted(snapshot, ["a.py"]) == snapshot


def test_one_path_gets_the_listings_answer_without_existing(project):
    files = {".gitignore": ".env\nout/", "a/sergeant.toml": 'exclude = ["old"]'}
    root = project(files)
    revision = Exclusions.within(Snapshot(root, Disk(root), dict.fromkeys(files, "1")))
    for path, reason in {
        ".env": "ignored",
        "out/deep/new.py": "ignored",
        ".git/COMMIT_EDITMSG": "ignored",
        "a/old/new.py": "excluded by settings",
        "node_modules/x/new.js": "vendored",
        "old/new.py": None,
    }.items():
        assert why_unlisted(root, path) == excluded_by_path(path, revision) == reason
