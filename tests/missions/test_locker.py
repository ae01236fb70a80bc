import json
import re
from html.parser import HTMLParser

import pytest
from missions.scenarios import PING

from sergeant_lsp import api
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.reports.render import FORMATS

EVAL = PING.replace("os.system", "eval").replace("ping", "run")


def listed(sergeant):
    return json.loads(sergeant("reports", "list", "--format", "json").stdout)


@pytest.mark.parametrize("format", FORMATS)
def test_a_kept_report_opens_as_it_was_printed_after_the_code_is_gone(repo, sergeant, format):
    repo.commit({"a.py": PING})
    printed = sergeant("mission", "repository", "--format", format).stdout
    repo.commit({"a.py": None})
    assert sergeant("reports", "show", "--format", format).stdout == printed


def test_list_show_and_export(repo, sergeant, mission, tmp_path):
    assert listed(sergeant) == []
    assert "no report yet" in sergeant("reports", "show").stderr
    repo.commit({"a.py": PING})
    first, second = mission("security"), mission("docs")
    assert [(it["id"], it["verdict"], it["counts"]) for it in listed(sergeant)] == [
        (second["id"], "PASS", {}),
        (first["id"], "BLOCK", {"critical": 1}),
    ]
    assert json.loads(sergeant("reports", "export", first["id"]).stdout) == first
    sergeant("reports", "export", "previous", "--output", tmp_path / "out/a.html")
    assert (tmp_path / "out/a.html").read_text("utf-8").startswith("<!doctype html>")
    for name in ("nope", "../../x", "2"):
        assert sergeant("reports", "show", name).returncode == 2


def test_options_may_stand_before_the_action_or_with_none(repo, sergeant, mission):
    repo.commit({"a.py": PING})
    report = mission("security")
    for action, expected in (
        ([], listed(sergeant)),
        (["list"], listed(sergeant)),
        (["show"], report),
    ):
        assert json.loads(sergeant("reports", "--format", "json", *action).stdout) == expected


def test_plain_reviews_are_not_kept(repo, sergeant):
    repo.commit({"a.py": PING})
    assert (sergeant("review").returncode, sergeant("pr-review").returncode) == (1, 0)
    assert listed(sergeant) == []


def rules(found):
    groups = found.new, found.fixed, found.unchanged, found.not_checked
    return [[finding.rule for finding in group] for group in groups]


def test_comparing_follows_moves_and_calls_fixed_only_what_was_looked_for(repo, sergeant):
    repo.commit({"a.py": PING, "b.py": EVAL})
    first = api.run_mission("repository", repo.root).report.id
    repo.commit({"a.py": None, "c.py": "\n\n" + PING, "b.py": EVAL.replace("eval", "open")})
    api.run_mission("security", repo.root)
    expected = [["path-traversal"], ["code-injection"], ["command-injection"], []]
    assert rules(api.compare_reports(root=repo.root)) == expected
    assert "Fixed: 1\n  critical[code-injection] b.py:6: " in sergeant("reports", "diff").stdout
    api.run_mission("docs", repo.root)
    unsought = [[], [], [], ["command-injection", "code-injection"]]
    assert rules(api.compare_reports(first, root=repo.root)) == unsought


def test_a_finding_that_was_committed_is_not_fixed(repo):
    repo.commit()
    repo.write({"a.py": PING})
    api.run_mission({"mission": "changes", "officers": ["security"]}, repo.root)
    repo.commit()
    assert api.run_mission("changes", repo.root).report.findings == []
    assert rules(api.compare_reports(root=repo.root)) == [[], [], ["command-injection"], []]


def test_the_oldest_reports_go_first(repo):
    repo.commit({"sergeant.toml": "keep-reports = 2\n"})
    ids = [api.run_mission("docs", repo.root).report.id for _ in range(4)]
    assert [it.id for it in api.list_reports(repo.root)] == ids[:1:-1]


def test_a_write_that_fails_loses_nothing_and_the_report_says_so(repo, monkeypatch):
    repo.commit({"sergeant.toml": "keep-reports = 1\n"})
    first = api.run_mission("docs", repo.root).report

    def fill_the_disk(file, data):
        with file.open("wb") as stream:
            stream.write(data[:50])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", fill_the_disk)
    second = api.run_mission("docs", repo.root).report
    assert "No space left on device" in second.remaining[-1]
    assert api.open_report(root=repo.root).report == first


def test_a_damaged_or_newer_report_is_named_and_hides_no_other(repo, sergeant):
    repo.commit({"sergeant.toml": "keep-reports = 3\n"})
    newer, damaged, sound = (api.run_mission("docs", repo.root).report.id for _ in range(3))
    folder = Locker(repo.root).folder
    (folder / f"{newer}.jsonl").write_text('{"version": 2, "label": 1}\n')
    (folder / f"{damaged}.jsonl").write_bytes(b"\xff{")
    assert [it["problem"] for it in listed(sergeant)] == [
        None,
        f"The report {damaged} is damaged.",
        f"A newer Sergeant wrote the report {newer}: upgrade to read it.",
    ]
    api.run_mission("docs", repo.root)
    assert (folder / f"{newer}.jsonl").exists()
    assert api.open_report(sound, repo.root).report.verdict == "PASS"


def test_the_page_stands_alone_and_keeps_code_as_text(repo, sergeant):
    markup = "<img src=x onerror=alert(1)>"
    repo.commit({"<b>&.py": f"{PING[:-1]}  # </pre>{markup}\n"})
    page = sergeant("mission", "repository", "--format", "html").stdout
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed(page)
    assert markup in "".join(words)
    assert "<b>&.py:6" in words
    assert not {tag for tag, _ in tags} & {"img", "b", "script", "link", "a"}
    assert not re.search(r"url\(|@import|https?:", page)
