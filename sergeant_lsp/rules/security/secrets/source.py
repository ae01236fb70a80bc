"""What a file's path and layout say about the literals in it."""

from bisect import bisect_right
from functools import cached_property

from sergeant_lsp.core.limits import SECRET_CONTEXT_BYTES
from sergeant_lsp.core.paths import is_test
from sergeant_lsp.rules.security.secrets.secret import compiled

_PROSE = rb"""
    \.(?:md|mdx|markdown|rst|adoc|asciidoc|rdoc|tex|[1-9])$ | (?<!secrets)(?<!credentials)\.txt$
  | (?:^|/)(?:readme|changes|changelog|pkg-info|metadata)$
"""
_MANUAL = rb"(?:^|/)(?:docs?|docs_src|doctests|documentation|tutorials?|src/site)/"
_TEMPLATE = rb"[._-](?:example|sample|template|dist|tpl)(?:\.\w+)?$|(?:^|/)(?:example|sample)\.env$"
_FIXTURE = rb"(?<!la)test(?:s|ing)?[/._-]|fixture|snakeoil|localhost|dummy|(?:^|/)(?:ex|s)amples/"
_TRANSLATION = rb"""
    \.(?:pot?|xlf|xliff|arb|strings|ftl|resx)$
  | (?:^|/)(?:(?:locales?|i18n|l10n|translations?)/|lang(?:uage)?s?/.*\.(?:json|ya?ml|php|ini)$)
  | (?:messages|labels|strings|bundle)[\w-]*\.(?:properties|json|ya?ml)$
  | _(?!db|qa|ci)[a-z]{2}(?:_[a-z]{2})?\.properties$
"""
_SAMPLE = rb"(?:^|/)(?:examples|samples|benchmarks?|(?:stress|load|smoke)[_-]tests?)/"
_DISPOSABLE = rb"""
    (?:^|/)(?:examples|samples|fixtures|benchmarks?|\.github|\.circleci|\.devcontainer)/
  | ^(?:example|sample)/
  | (?:compose[\w.-]*|-ci|\.travis|appveyor|pipelines?|openapi|swagger)\.(?:ya?ml|json)$
  | [._/-](?:tests?|testing|ci|e2e)\.(?:env|properties|ya?ml|json|ini|toml)$ | \.env\.(?:test|ci)
  | compose/ | (?:^|/)makefile$ | \.(?:http|bru)$
"""
_UNQUOTED = rb"""
    \.(?:env|properties|ini|cfg|cnf|conf|config|ya?ml|sh|bash|zsh|bat|cmd|mk|service|txt|dockerfile)$
  | (?:^|/)(?:\.env[\w.-]*|dockerfile[\w.-]*|\.?[\w-]+)$
"""
# A whole string, or else whatever opens a comment or a string that is still open.
_LINE_PART = rb"""
    "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | `[^`]*`
  | (?P<opening>["'`] | (?<![^ \t])(?:\#|//|/\*|<!--) | ^[ \t]*(?:;|--[ ]))
"""
_QUOTES = b"\"'`"
_DOC_COMMENT = rb"[ \t]*(?:\*[ ]|/\*\*|///|//!|//\t|\#:)"


class Source:
    """One file's bytes. Everything else is worked out only when a candidate needs it."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.lowered = data.lower()

    def _path_has(self, pattern: bytes) -> bool:
        return bool(compiled(pattern).search(self.path.lower().encode(errors="replace")))

    @cached_property
    def is_test(self) -> bool:
        return is_test(self.path)

    @cached_property
    def is_prose(self) -> bool:
        return self._path_has(_PROSE)

    @cached_property
    def is_illustration(self) -> bool:
        """Whether the passwords here are made up: a test, a manual, or settings to be copied."""
        return self.is_test or self.is_prose or self._path_has(_MANUAL + b"|" + _TEMPLATE)

    @cached_property
    def is_fixture(self) -> bool:
        """Whether a private key here was generated for tests or for a sample server."""
        return self.is_test or self._path_has(_FIXTURE)

    @cached_property
    def is_translation(self) -> bool:
        return self._path_has(_TRANSLATION)

    @cached_property
    def is_markup(self) -> bool:
        return self._path_has(rb"\.(?:xml|config|\w+proj|pubxml|plist)$")

    @cached_property
    def has_unquoted_values(self) -> bool:
        if self.data.startswith(b"#!"):
            return bool(compiled(rb"\#![^\r\n]{0,80}sh\b").match(self.data))
        return self.is_prose or self._path_has(_UNQUOTED) or self._path_has(_TEMPLATE)

    @cached_property
    def _is_disposable(self) -> bool:
        return self._path_has(_DISPOSABLE)

    @cached_property
    def _triple_quotes(self) -> list[int]:
        if not self.path.endswith((".py", ".pyi")):
            return []
        return [edge.start() for edge in compiled(rb"\"{3}|'{3}").finditer(self.data)]

    def line_before(self, offset: int) -> bytes:
        """The lowered text between the start of the line and the offset, within a bound."""
        before = self.lowered[max(0, offset - SECRET_CONTEXT_BYTES) : offset]
        return before[max(before.rfind(b"\n"), before.rfind(b"\r")) + 1 :]

    def around(self, offset: int) -> bytes:
        return self.lowered[max(0, offset - SECRET_CONTEXT_BYTES) : offset + SECRET_CONTEXT_BYTES]

    def _opening(self, offset: int) -> bytes:
        parts = compiled(_LINE_PART).finditer(self.line_before(offset))
        return next((part["opening"] for part in parts if part["opening"]), b"")

    def in_string(self, offset: int, quotes: bytes = _QUOTES) -> bool:
        opening = self._opening(offset)
        return bool(opening) and opening in quotes

    def in_documentation(self, offset: int) -> bool:
        edges = bisect_right(self._triple_quotes, offset)
        if edges % 2 == 0:
            return bool(compiled(_DOC_COMMENT).match(self.line_before(offset)))
        opening = self._triple_quotes[edges - 1]
        before = self.lowered[max(0, opening - SECRET_CONTEXT_BYTES) : opening].rstrip(b" \tru")
        starts_line = not before or before.endswith((b"\n", b"\r"))
        return starts_line and not before.rstrip().endswith((b"(", b",", b"=", b"[", b"\\"))

    def in_comment(self, offset: int) -> bool:
        return self._opening(offset) not in _QUOTES or self.in_documentation(offset)

    def is_throwaway(self, offset: int) -> bool:
        """Whether even a fair password opens nothing here: sample code, or a workflow's service."""
        is_service = self._path_has(rb"^\.github/") and compiled(rb"\bimage:|@localhost\b").search(
            self.around(offset)
        )
        return bool(is_service) or self._path_has(_SAMPLE)

    def expects_examples(self, offset: int) -> bool:
        """Whether simple values are usual here: a comment, sample code, a throwaway service."""
        return self._is_disposable or self.in_comment(offset)
