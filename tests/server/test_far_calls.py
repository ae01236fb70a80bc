"""A file whose calls lead through much of the project is answered before they are all followed."""

from editor import until

from sergeant_lsp.core.limits import MAX_FUNCTIONS_BEFORE_ANSWER

LENGTH = MAX_FUNCTIONS_BEFORE_ANSWER + 50
CHAIN = "".join(f"def f{it}():\n    return f{it + 1}()\n" for it in range(LENGTH))
FILES = {
    "chain.py": f"{CHAIN}def f{LENGTH}():\n    return input()\n",
    "app.py": "import chain\ndef far():\n    eval(chain.f0())\ndef near():\n    eval(input())\n",
}


async def test_near_findings_come_first_and_far_ones_follow(edit):
    editor = await edit(FILES)
    await editor.open("app.py")

    def shown():
        sheets = editor.published[editor.uri("app.py")]
        return [sorted(it.range.start.line for it in sheet.diagnostics) for sheet in sheets]

    await until(lambda: shown()[-1] == [2, 4])
    assert shown()[0] == [4]
