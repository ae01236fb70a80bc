"""What a suppression comment covers, and where the action puts one."""

import pytest
from reviewing import findings_of, reviewer_of

TOKEN = "ghp_" + "R8x2LmQ9vT4bN7cK1pZs6WdY3hJf0aUe5GiO"
OPENINGS = {
    "py": "import os; from flask import request\n",
    "jsx": 'const cp = require("child_process"); function handle(req, res) {\n',
}
WORDS = {
    "py": 'os.system(request.args["a"])',
    "jsx": "cp.exec(req.query.a)",
}
# KEPT marks each line whose finding stays.
COVERED = [
    ("py", "# IGNORE\n# More words.\nRUN\nRUN  # KEPT"),
    ("py", "print(\n    RUN,\n)  # IGNORE\nRUN  # KEPT"),
    ("py", "print(1,\n*rest)  # IGNORE\nRUN  # KEPT"),
    ("py", "RUN  # sergeant: ignore[xss] one; IGNORE"),
    ("py", "RUN  # sergeant: ignore [xss, command-injection]"),
    ("py", 'print(RUN, "# IGNORE")  # KEPT'),
    ("py", "if RUN:  # KEPT\n    pass\n# IGNORE\nelif RUN:\n    RUN  # KEPT"),
    ("py", "if RUN:  # KEPT\n    # IGNORE\n    RUN"),
    ("jsx", "/*\n  IGNORE\n  More words.\n*/\nRUN;\nRUN; // KEPT\n}"),
    ("jsx", "/* IGNORE */ RUN;\nRUN; // KEPT\n}"),
    ("jsx", "if (a)\n  RUN; // IGNORE\nelse\n  RUN; // KEPT\n}"),
    ("jsx", "run(RUN, function () { // KEPT\n  RUN; // IGNORE\n});\n}"),
    ("jsx", "run(RUN, function () {\n  RUN; // KEPT\n}); // IGNORE\n}"),
    ("jsx", "return <p>\n{/* IGNORE */}\n<b\n id={RUN} />\n<b id={RUN} />{/* KEPT */}\n</p>;\n}"),
    ("jsx", "return <p>\n<b id={RUN}\n/>{/* IGNORE */}\n<b id={RUN} />{/* KEPT */}\n</p>;\n}"),
    ("jsx", "// IGNORE\nreturn <p>\n<b id={RUN} />\n</p>;\n}"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("ending", "body"), COVERED)
def test_a_comment_covers_its_own_statement(ending, body, newline):
    text = OPENINGS[ending] + body.replace("RUN", WORDS[ending])
    text = text.replace("IGNORE", "sergeant: ignore[command-injection] reviewed")

    def lines_found(text):
        files = {f"app.{ending}": text.replace("\n", newline)}
        return [f.line for f in findings_of(files, ["security"])]

    assert lines_found(text) == [n for n, line in enumerate(text.split("\n"), 1) if "KEPT" in line]
    assert len(lines_found(text.replace("sergeant", "other"))) == body.count("RUN")


@pytest.mark.parametrize(("place", "kept"), [(0, [4]), (1, [4]), (2, [4]), (3, [2])])
def test_decorators_belong_to_the_header_and_not_to_the_body(place, kept):
    lines = ["", f'@signed("{TOKEN}")', "def view():", f'    return "{TOKEN}"']
    lines[place] += "  # sergeant: ignore[secret-exposure] revoked"
    assert [found.line for found in findings_of({"app.py": "\n".join(lines)})] == kept


def suppressed(path, text):
    reviewer = reviewer_of({path: text.replace("TOKEN", TOKEN)})
    [finding] = reviewer.outcome().findings
    fix = reviewer.suppression(finding, "revoked")
    return fix and fix.applied_to(reviewer.snapshot.text(path).data).decode()


@pytest.mark.parametrize(
    ("path", "before", "opening", "after"),
    [
        ("deploy.sh", "cd app\n", "#", 'curl \\\n  -H "X-Auth: TOKEN" \\\n  "$url"\n'),
        ("values.yml", "app:\n", "  #", "  file: |\n    one\n      token=TOKEN\n"),
        (".env.production", "A=1\n", "#", "GITHUB=TOKEN\n"),
        ("run.bat", "", "REM", "set GITHUB=TOKEN\n"),
        ("main.dart", "", "//", 'var token = "TOKEN";\n'),
    ],
)
def test_the_action_writes_a_comment_of_the_format(path, before, opening, after):
    text = suppressed(path, before + after)
    comment = f"{opening} sergeant: ignore[secret-exposure] revoked\n"
    assert text == before + comment + after.replace("TOKEN", TOKEN)
    assert not findings_of({path: text})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("notes.ipynb", '{\n"token": "TOKEN"\n}\n'),
        ("app.toml", 'keys = """\nTOKEN\n"""\n'),
        ("app.xml", '<app\n  token="TOKEN"/>\n'),
        ("marked.py", '\ufefftoken = "TOKEN"\n'),
        ("index.php", '<?php $token = "TOKEN";\n'),
        ("write.sh", "cat <<EOF\nTOKEN\nEOF\n"),
    ],
)
def test_no_comment_is_offered_where_it_would_be_data(path, text):
    assert suppressed(path, text) is None
