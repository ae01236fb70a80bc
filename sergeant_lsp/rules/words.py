"""The words in identifiers and short literals, which are all that says what a value is for."""

import re
from functools import lru_cache

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import walk

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 60


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


PASSWORD = vocabulary("password passwd pwd pw passphrase passcode")


@lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    """`("api", "key")` for `apiKey`, `API_KEY` and `api-key`."""
    return tuple(map(str.lower, _WORD.findall(name)))


def terms_of(name: str) -> set[str]:
    """Its words, their singulars, and each two in a row as one: `apikey`, `etag`."""
    words = words_of(name)
    terms = {*words, *map(str.__add__, words, words[1:])}
    return terms | {term.removesuffix("s") for term in terms}


def terms_in(code: object, *, literals: bool = True) -> set[str]:
    """The terms of all the names in a node or a body."""
    terms: set[str] = set()
    for node in walk(code):
        match node:
            case ir.Name(id=name) | ir.Attribute(name=name) | ir.Import(name=str(name)):
                terms |= terms_of(name)
            case ir.Const(value=str(text)) if literals and len(text) <= _LONGEST_NAME:
                terms |= terms_of(text)
            case ir.Call():
                terms = terms.union(*(terms_of(name) for name, _ in node.keywords if name))
    return terms
