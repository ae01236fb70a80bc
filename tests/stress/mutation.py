"""Changing a text at random, and cutting one down to what matters."""

import re

STRETCH = 30_000
"""A run of this many characters shows a pattern that backtracks."""
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_ODD = [
    *("0", "-1", "1e999", "nan", "9" * 30, "9" * 5000, "0x", "null", "true"),
    *('""', "[]", "{}", "()", "*", "**", "..", "/"),
    *("\\", "\\u{110000}", "\\ud800", "\\N{x}", "\\777", "%", "{0}", "${", "{{"),
    *("\n", "\r", "\r\n", "\t", "\0", "\x0c", "\ufeff", "\u2028", "é", "İ", "ß", "²", "٣", "😀"),
]  # fmt: skip


def mutated(text, other, chance):
    """After a few slips, some of which bring in a part of the other text."""
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        split = chance.choice((_TOKEN.findall, _TOKEN.findall, _lines))
        text = "".join(_slip(split(text) or [""], split(other) or [""], chance))
    return text


def _lines(text):
    return text.splitlines(keepends=True)


def _slip(pieces, others, chance):
    start, far = chance.randrange(len(pieces)), chance.randrange(len(others))
    end = start + chance.choice((1, 1, 1, 2, 3, 8))
    before, chosen, after = pieces[:start], pieces[start:end], pieces[end:]
    borrowed = others[far : far + chance.choice((1, 2, 5, 20))]
    if chance.random() < 0.03 and len(run := "".join(chosen)) < 30:
        return [*before, run * (STRETCH // max(len(run), 1)), *after]
    middle = chance.choice(
        ([], [], chosen * 2, chosen[::-1], borrowed, borrowed + chosen, [chance.choice(_ODD)], None)
    )
    return before if middle is None else before + middle + after


def regrafted(text, other, grammar, chance):
    """With subtrees swapped for others that fit, so that the code is odd and yet mostly parses."""
    from tree_sitter import Parser

    parser, source = Parser(grammar), text.encode()
    donors = _subtrees(parser.parse(other.encode())) + _subtrees(parser.parse(source))
    for _ in range(chance.choice((1, 2, 4, 8))):
        if not (nodes := _subtrees(parser.parse(source))):
            break
        node, way = chance.choice(nodes), chance.random()
        fitting = [it for it in donors if it.type == node.type] if way < 0.3 else donors
        for donor in chance.choices(fitting or donors, k=6):
            end = node.end_byte + (way > 0.85 and source[node.end_byte :][:1] == b",")
            tried = source[: node.start_byte] + (b"" if way > 0.85 else donor.text) + source[end:]
            if not parser.parse(tried).root_node.has_error:
                source = tried
                break
    return source.decode(errors="replace")


def _subtrees(tree):
    nodes = list(tree.root_node.named_children)
    for node in nodes:
        nodes += node.named_children
    return [node for node in nodes if node.end_byte - node.start_byte < 600]


def reduced(text, still_fails, tries=400):
    """Without the lines, and then the tokens, that the failure does not need."""
    for split in (_lines, _TOKEN.findall):
        pieces = split(text)
        width, left = max(len(pieces) // 2, 1), tries
        while width and left:
            start = 0
            while start < len(pieces) and left:
                shorter, left = pieces[:start] + pieces[start + width :], left - 1
                if still_fails("".join(shorter)):
                    pieces = shorter
                else:
                    start += width
            width //= 2
        text = "".join(pieces)
    return text
