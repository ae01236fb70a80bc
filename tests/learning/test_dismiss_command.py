"""`sergeant dismiss`, with an id from every kind of review."""

import pytest
from samples import HEAD, PING, TEAM, TOKEN

GUARDED = """\
from flask import Flask
from flask_login import login_required

app = Flask(__name__)


@app.route("/invoices")
@login_required
def invoices():
    return "all of them"
"""
TRUSTING = 'from flask import request, session\n\ndef f():\n    session["a"] = request.args["a"]\n'
AUDITING = {
    "a.py": HEAD.replace("os", "audit") + PING.replace("os.system", "audit.record"),
    "sergeant.toml": '[[custom-rules]]\nid = "plain"\nmessage = "No."\nofficer = "quality"\n'
    '[[models.sink]]\ncall = "audit.record"\nrule = "plain"\nneeds = "xss"\n',
}


@pytest.mark.parametrize("cache", [(), ("--no-cache",)])
@pytest.mark.parametrize(
    ("review", "files"),
    [
        (("review",), {"a.py": HEAD + PING}),
        (("pr-review",), {"a.py": HEAD + PING}),
        (("pr-review",), {"views.py": GUARDED.replace("@login_required\n", "")}),
        (("pr-review",), {"sergeant.toml": '[rules]\nxss = "off"\n'}),
        (("pr-review",), {"a.py": TRUSTING}),
        (("review", "--officers", "quality"), AUDITING),
    ],
)
def test_an_id_from_any_review_is_dismissed(repo, user, review, files, cache):
    repo.commit({"views.py": GUARDED})
    repo.write(files)
    before = user.ask(*review, *cache)["findings"]
    user.ask("dismiss", before[0]["id"])
    after = user.ask(*review, *cache)
    assert (after["findings"], after["hidden"]["dismissed"]) == (before[1:], 1)


@pytest.mark.parametrize("cache", [(), ("--no-cache",)])
def test_a_finding_that_is_not_on_disk(repo, user, tmp_path, cache):
    repo.commit({"a.py": HEAD})
    repo.write({"a.py": HEAD + PING})
    (patch := tmp_path / "a.diff").write_text(repo.git("diff"))
    repo.write({"a.py": HEAD})
    scope = "--diff", patch
    user.dismisses("a.py", 5, *(scope if cache else ()), after=("pr-review", *scope, *cache))
    assert user.sees("pr-review", *scope) == ([], 1)


def test_a_finding_that_only_a_stored_mission_has(folder, user):
    folder.write({"a.py": HEAD + PING})
    [found] = user.ask("mission", "repository", "--no-cache")["findings"]
    folder.write({"a.py": HEAD})
    user.ask("dismiss", found["id"])
    folder.write({"a.py": HEAD + PING})
    assert user.sees("mission", "repository") == ([], 1)


def test_the_review_of_another_folder(folder, user, sergeant):
    folder.write({"shop/a.py": HEAD + PING})
    [found] = user.ask("review", "shop")["findings"]
    assert "--project" in sergeant("dismiss", found["id"]).stdout
    assert user.sees("review", "shop") == ([], 1)
    user.ask("feedback", "undo", found["id"], "--project", "shop")
    assert user.sees("review", "shop") == ([("a.py", 5)], 0)


def test_dismissing_twice_is_dismissing_once(folder, user):
    folder.write({"a.py": HEAD + PING})
    name = user.dismisses("a.py", 5, "--reason", "admins only")["id"]
    user.ask("dismiss", name)
    assert [(it["id"], it["reason"]) for it in user.ask("feedback")["dismissals"]] == [
        (name, "admins only")
    ]


def test_an_unknown_id_is_refused_and_nothing_is_stored(folder, user, sergeant_home):
    folder.write({"a.py": HEAD + PING})
    assert "no finding has the id '0123'" in user.is_refused("dismiss", "0123")
    assert not (sergeant_home / "data" / "learning").exists()


def test_no_secret_is_stored(folder, user, sergeant_home):
    password, unsaid = "xK9mQ2vL8pw", "Zr4tB7nW1qe9"
    folder.write({"a.py": f'PASSWORD = "{password}"\n', "b.py": HEAD + PING})
    reason = f"{password} is fake, like {TOKEN} and\npostgres://app:{unsaid}@db.internal/shop"
    user.dismisses("a.py", 1, "--reason", reason)
    user.dismisses("b.py", 5, "--reason", reason)
    user.ask("feedback", "lesson", reason)
    user.ask("feedback", "export")
    stored = [it.read_bytes() for it in sergeant_home.rglob("*") if it.is_file()]
    stored.append((folder.root / TEAM).read_bytes())
    for secret in (password, unsaid, TOKEN[4:]):
        assert not [data for data in stored if secret.encode() in data]
    assert user.ask("feedback")["dismissals"][1]["reason"].startswith("[secret] is fake")
