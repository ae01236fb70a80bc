"""A secret stays out of reports and the cache, wherever it comes in."""

import base64
import random

import lz4.block
import pytest

from sergeant_lsp.review import cache

TOKEN = "ghp" + "_" + "R4x9Lq2VbN7tYc1KdW8mZs3HfJ6uPe0aGi5o"
PASSWORD = "plum-" + "Tractor-91"
PING = "import os\nfrom flask import request\n\nos.popen(request.args['a'] + '{}')\n"


def test_in_a_patchs_title(repo, sergeant):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    repo.git("commit", "--all", "--message", f"Use {TOKEN} for the build")
    patch = repo.git("format-patch", "-1", "--stdout")
    printed = sergeant("pr-review", "--diff", "-", "--format", "json", input=patch).stdout
    assert "for the build" in printed
    assert TOKEN not in printed


@pytest.mark.parametrize("command", [["pr-review"], ["review", "--officers", "bugs,security", "."]])
def test_that_only_a_hidden_finding_gives_away(repo, sergeant, command):
    repo.commit({"a.py": f"PASSWORD = '{PASSWORD}'  # sergeant: ignore[secret-exposure] known\n"})
    repo.write({"b.py": PING.format(PASSWORD)})
    printed = sergeant(*command).stdout
    assert "os.popen" in printed
    assert PASSWORD not in printed


def test_in_a_hunk_that_shows_the_middle_of_a_key(folder, sergeant):
    line = base64.b64encode(random.Random(1).randbytes(48)).decode()
    patch = f"--- a/k.py\n+++ b/k.py\n@@ -9,1 +9,2 @@\n def key():\n+    return '{line}'\n"
    assert sergeant("pr-review", "--diff", "-", input=patch).returncode == 0
    known = cache.load(folder.root)
    layers = (layer for table in known.tables.values() for layer in table) if known else ()
    assert line.encode() not in b"".join(map(lz4.block.decompress, layers))
