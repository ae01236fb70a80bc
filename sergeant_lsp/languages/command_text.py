"""Splitting a built shell command into its words, whatever language builds it."""

import re

from sergeant_lsp.languages.built_text import Hole, Piece, Pieces, marked, unmarked

# Whatever a shell would expand, redirect or read as another command is left out.
_PART = r"""'[^']*'|"[^"$`\\]*"|[^\s'"|&;<>()$`\\*?\[\]{}~#!]"""
_WORD = re.compile(f"(?:{_PART})+")
_COMMAND = re.compile(rf"(?:{_PART}|[ \t])+")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_PROGRAM = re.compile(r"[\w./+-]+")
_NEEDS_SHELL = frozenset({
    ".", "alias", "call", "cd", "cls", "command", "copy", "del", "dir", "eval", "exec", "exit",
    "export", "hash", "if", "md", "move", "rd", "read", "ren", "set", "source", "start", "time",
    "trap", "type", "ulimit", "umask", "unset", "wait",
})  # fmt: skip
_STARTS_SHELL = re.compile(
    r"(?:.*/)?(?:ssh|su|watch|(?:ba|z|k|da)?sh|cmd|powershell|pwsh)(?:\.exe)?"
)
_SEVERAL_WORDS = re.compile(
    r"(?i)(?:arg|argument|option|opt|flag|param|parameter|file|path|package|name|host)s\W*$"
    r"|cmd|command|(?<!path\.)join|glob|pattern"
)
_QUOTING = re.compile(r"(?i)quot|escape")


def command_words(pieces: Pieces) -> list[list[Piece]] | None:
    """The program and its arguments. None unless running them with no shell does the same."""
    found = marked(pieces)
    if found is None or not _COMMAND.fullmatch(found[0].strip()):
        return None
    command, holes = found
    spelled = _WORD.findall(command)
    if not spelled or not _PROGRAM.fullmatch(spelled[0]) or spelled[0].lower() in _NEEDS_SHELL:
        return None
    if any(map(_STARTS_SHELL.fullmatch, spelled)) or any(_QUOTING.search(h.code) for h in holes):
        return None
    words = []
    for word in spelled:
        bare = _QUOTED.sub(lambda match: match[1] or match[2] or "", word)
        words.append(unmarked(bare, holes))
        codes = [piece.code for piece in words[-1] if isinstance(piece, Hole)]
        if bare == word and any(map(_SEVERAL_WORDS.search, codes)):
            return None
    return words
