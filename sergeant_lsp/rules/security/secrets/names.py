"""Which names hold a secret. The last word decides: `password_field` is a field."""

from functools import lru_cache
from typing import Literal

from msgspec import Struct

from sergeant_lsp.rules.security.secrets.secret import compiled

Kind = Literal["password", "signing key", "credential"]

NAME_KEYWORDS = (b"pass", b"pwd", b"_pw", b"secret", b"token", b"key", b"_auth")
SUFFIX = rb"""(?:value|str|string|bytes|base|hex|b64|base64|prod|production|live|staging|dev
    |default|fallback|admin|root|db|jwt)"""

_KINDS: tuple[tuple[Kind, bytes], ...] = (
    ("password", rb"pass_?(?:word|wd|phrase|code)$ | (?:^|_)pw$ | pwd$"),
    (
        "password",
        rb"""(?:^|_|(?=requirepass))
        (?:(?:db|database|admin|root|user|mysql|pg|postgres|mongo|redis|smtp|e?mail|ftp|ssh|ldap
          |auth|proxy|login|store|key|require|sql|mq|rabbitmq)_?)pass$ | ^pass$""",
    ),
    (
        "signing key",
        rb"""(?:^|_)(?:jwt|session|cookie|app|token|signing|hmac|csrf|auth|flask)_?secrets?$
        | (?:^|_)(?:secret|signing|sign|signature|encrypt|encryption|hmac|jwt|aes|des|cipher
          |crypto|fernet)_?key$ | ^app_keys$ | secret_or_key$""",
    ),
    ("password", rb"secret$"),
    (
        "credential",
        rb"""(?:api|access|auth|app|account|client|consumer|licen[cs]e|master|private|service|admin
          |subscription|shared|server|secret|stripe|openai|sendgrid|mailgun|deploy)_?key$
        | token$ | _pass$ | ^auth$""",
    ),
)
_NOT_SECRET = rb"""(?:^|_)(?:public|pub|publishable|anon|site|hash|hashed|encrypted|masked|pull
    |[cx]srf(?=_token)|page|next|continuation|sync|cancel|verification(?=_key)|existing|search
    |err(?:or)?_?code|sqlstate)_"""
_MADE_UP = rb"(?:^|_)(?:test|testing|fake|dummy|mock|example|sample|placeholder)_"
_DESCRIBES = rb"""(?:^|_)(?:errors?|err|labels?|msg|messages?|text|title|hint|invalid|wrong|bad
    |missing|incorrect|empty|no|is|has|use|needs?|require|forgot|reset|change|confirm|update|show
    |hide|enter|fields?|params?|header|prop|property|attr|col|column|types?|icons?|routes?|url|path
    |action|event|pref|extra|arg|opt|option|tag|mode|kind|scope|grant|method)_"""


class Name(Struct, frozen=True):
    kind: Kind
    words: tuple[bytes, ...]
    made_up: bool = False
    describes: bool = False
    """Whether it reads as the name of a label or an option, such as `invalid_password`."""


def words_of(text: bytes) -> tuple[bytes, ...]:
    return tuple(word.lower() for word in compiled(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(text))


@lru_cache(maxsize=1024)
def secret_name(name: bytes) -> Name | None:
    words = words_of(name)
    while len(words) > 1 and compiled(SUFFIX + rb"|b").fullmatch(words[-1]):
        words = words[:-1]
    joined = b"_".join(words)
    if compiled(_NOT_SECRET).search(joined):
        return None
    for kind, pattern in _KINDS:
        if compiled(pattern).search(joined):
            made_up, describes = (compiled(p).search(joined) for p in (_MADE_UP, _DESCRIBES))
            return Name(kind, words, bool(made_up), bool(describes))
    return None
