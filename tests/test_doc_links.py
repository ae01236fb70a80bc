"""Every relative link, image and anchor in the README and the docs leads somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("clients/*/README.md")])


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = parsed(page)
    titles = [tokens[at + 1].content for at, it in enumerate(tokens) if it.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def dead_links(page):
    for token in (child for block in parsed(page) for child in block.children or ()):
        link = token.attrGet("href") or token.attrGet("src")
        if link and not (parts := urlsplit(link)).scheme:
            target = page.parent / unquote(parts.path) if parts.path else page
            if not target.exists() or (parts.fragment and parts.fragment not in anchors(target)):
                yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert list(dead_links(page)) == []


def test_dead_links_are_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A `key`\n\n[1](#a-key) [2](a.md#gone) [3](b.md) ![4](c.png)\n", "utf-8")
    assert list(dead_links(page)) == ["a.md#gone", "b.md", "c.png"]
