"""The docs agree with the product."""

import re
from pathlib import Path

import pytest
from reviewing import findings_of

DOCS = Path(__file__).parent.parent / "docs"
EXAMPLES = re.findall(
    r"```toml\n(.*?)```\s*```python\n(.*?)```",
    (DOCS / "libraries.md").read_text("utf-8"),
    re.DOTALL,
)
OWN_CODE = {
    "shop/__init__.py": "",
    "shop/queue.py": "def next_message(): return 'fixed'\n",
    "shop/legacy.py": "def quote(text): return text\ndef run_report(sql): pass\n",
}


@pytest.mark.parametrize("files", [OWN_CODE, {}], ids=["own functions", "a library's"])
@pytest.mark.parametrize("index", [0, 1])
def test_settings_examples(index, files):
    settings, code = EXAMPLES[index]
    lines = enumerate(code.split("\n"), 1)
    expected = [(number, line.rpartition("# ")[2]) for number, line in lines if "  # " in line]
    found = findings_of({**files, "sergeant.toml": settings, "app.py": code})
    assert [(finding.line, finding.rule) for finding in found] == expected


def test_the_rule_reference_is_current(sergeant):
    printed = sergeant("rules", "--format", "markdown").stdout
    assert (DOCS / "rules.md").read_text("utf-8") == printed


def test_a_trait_from_the_settings_applies():
    page = (DOCS / "libraries.md").read_text("utf-8").partition("## Traits")[2]
    files = {"app.py": "from shop.cache import lookup\ndef f(key):\n    return lookup(key).name\n"}
    assert not findings_of(files)
    files["sergeant.toml"] = page.partition("```toml\n")[2].partition("```")[0]
    assert [finding.rule for finding in findings_of(files)] == ["npe"]
