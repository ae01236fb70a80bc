import random

from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.changes.diffing import hunks_between, merged
from sergeant_lsp.workspace.changes.renames import find_renames
from sergeant_lsp.workspace.patches.applying import apply, fragments, joined


def edited(lines, chance, words):
    result = list(lines)
    for _ in range(chance.randrange(5)):
        start = chance.randint(0, len(result))
        result[start : start + chance.randrange(4)] = chance.choices(words, k=chance.randrange(4))
    return result


def test_hunks_lead_from_either_side_to_the_other_and_number_every_line():
    chance = random.Random(3)
    for _ in range(1000):
        words = ["", *map(str, range(chance.choice([2, 10, 100])))]
        old = chance.choices(words, k=chance.randrange(40))
        new = edited(old, chance, words)
        hunks = hunks_between(joined(old), joined(new))
        assert apply(old, [hunks])[:2] == (new, True)
        assert apply(new, [hunks], reverse=True)[:2] == (old, True)
        for sides in ((old, new), fragments([hunks])):
            for line in (line for hunk in hunks for line in hunk.lines):
                for number, side in zip((line.old_line, line.new_line), sides, strict=True):
                    assert number is None or side[number - 1] == line.content


def test_hunks_are_as_git_prints_them():
    old = [str(number) for number in range(1, 21)]
    hunks = hunks_between(joined(old), joined(["new", *old[:14], *old[15:]]))
    assert [hunk.header for hunk in hunks] == ["@@ -1,3 +1,4 @@", "@@ -12,7 +13,6 @@"]
    assert hunks_between(Text(b""), Text(b"a"))[0].header == "@@ -0,0 +1,1 @@"
    assert hunks_between(Text(b"a\r\nb"), Text(b"a\nb\n")) == ()


def test_a_long_file_of_equal_lines_changes_only_where_it_was_edited():
    old = ["0"] * 50_000
    hunks = hunks_between(joined(["a", *old, "b"]), joined(["A", *old, "B"]))
    assert [line.content for h in hunks for line in h.lines if line.type == "add"] == ["A", "B"]


def test_a_merge_takes_their_edits_except_where_ours_overlap():
    result = merged(joined("abcdefg"), joined("012bcdEfg"), joined("abCd!fg+"))
    assert str(result) == str(joined("012bCdEfg+"))


def test_renames_pair_one_to_one_and_prefer_the_same_name():
    body = b"def run():\n    return 1\n"
    deleted = {"a/x.py": body, "a/y.py": body, "a/__init__.py": b""}
    added = {"b/y.py": body, "c/x.py": body, "d/z.py": body, "b/__init__.py": b""}
    assert find_renames(deleted, added) == {"b/y.py": "a/y.py", "c/x.py": "a/x.py"}


def test_a_large_move_of_files_that_are_mostly_licence():
    files = {f"{n}.py": b"# licence " * 50 + b"\nvalue = %d\n" % n for n in range(1000)}
    moved = {f"src/{path}": data for path, data in files.items()}
    assert find_renames(files, moved) == {f"src/{path}": path for path in files}
