"""Overwrites secrets, and their repeats, so that the text still parses and means the same."""

from collections.abc import Iterator, Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from sergeant_lsp.rules.security.secrets.secret import Secret, compiled
from sergeant_lsp.rules.security.secrets.source import Source

_COULD_BE_CODE = rb"[A-Za-z_.-]+ | [\w.]{0,7} | [\d.]+"
_NAMES_SOMETHING = rb"""(?:require\(|import\(?|from|import[ ]\w+)[ ]*["'][\w@./:-]*$ | @$"""


def masked(source: Source, secrets: Sequence[Secret]) -> bytes:
    spans = [span for secret in secrets for span in secret.pieces or [(secret.start, secret.end)]]
    result = bytearray(source.data)
    for start, end in (*spans, *_repeats(source, spans)):
        result[start:end] = b"*" * (end - start)
    return bytes(result)


def _repeats(source: Source, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    values = list({source.data[start:end] for start, end in spans})
    could_be_code = [compiled(_COULD_BE_CODE).fullmatch(value) for value in values]
    finder = BytesAhoCorasick(values, MatchKind.LeftmostLongest, Implementation.NoncontiguousNFA)
    for index, start, end in finder.find_matches_as_indexes(source.data):
        if not could_be_code[index] or _is_data(source, start, end):
            yield start, end


def _is_data(source: Source, start: int, end: int) -> bool:
    """With the password `mysql`, a variable, an import and a URL's scheme keep that name."""
    data = source.data
    if compiled(rb"(?<=\w)(?<!\\[nrt])").match(data, start) or compiled(rb"\w|://").match(
        data, end
    ):
        return False
    before = source.line_before(start)
    if compiled(_NAMES_SOMETHING).search(before):
        return False
    if source.has_unquoted_values or source.is_markup:
        is_key = not before.strip(b" \t-") and compiled(rb"[ ]{0,40}[:=]").match(data, end)
        return not is_key and not before.endswith((b"<", b"</"))
    interpolated = before.endswith(b"{")
    return (source.in_string(start) and not interpolated) or source.in_comment(start)
