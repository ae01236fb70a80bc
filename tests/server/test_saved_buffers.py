"""Each edit that the server offers lands right in a buffer, however that is laid out."""

import pytest

CODE = (
    "import os\nfrom flask import request\n\n\ndef ping():\n"
    '\tnote = "😀e\u0301"; os.system("ping " + request.args["host"])'
)


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-32", "\n")]
)
async def test_a_fix_and_a_suppression_keep_line_ends_and_tabs(edit, encoding, end):
    name, text = "cafe\u0301 [id]/50% #1 %41.py", CODE.replace("\n", end)
    editor = await edit({name: text}, encoding=encoding)
    [found] = await editor.open(name, text)
    assert editor.covered(text, found.range) == 'os.system("ping " + request.args["host"])'
    actions = await editor.actions(name, found.range, only=["quickfix"])
    fixed, *suppressed = (
        editor.edited(text, it.edit.changes[editor.uri(name)]).split(end)
        for it in actions
        if it.edit
    )
    lines = CODE.split("\n")
    assert fixed[:-1] == [lines[0], "import subprocess", *lines[1:-1]]
    assert fixed[-1].startswith('\tnote = "😀e\u0301"; subprocess.')
    assert suppressed
    for *above, comment, last in suppressed:
        assert [*above, last] == lines
        assert comment.startswith("\t# sergeant: ignore[command-injection] ")
