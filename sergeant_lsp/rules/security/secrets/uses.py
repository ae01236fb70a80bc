"""Literals that their use gives away: in a URL, an Authorization header or a signing call."""

import re

from sergeant_lsp.core.limits import SECRET_ASSIGNMENT_BYTES, SECRET_CONTEXT_BYTES
from sergeant_lsp.rules.security.secrets.entries import LITERAL
from sergeant_lsp.rules.security.secrets.names import Name
from sergeant_lsp.rules.security.secrets.secret import Secret, compiled
from sergeant_lsp.rules.security.secrets.source import Source
from sergeant_lsp.rules.security.secrets.values import judged

_PASSWORD = Name("password", (b"password",))
_SIGNING_KEY = Name("signing key", (b"key",))
_TOKEN = Name("credential", (b"bearer", b"token"))

_USER_INFO = rb"""
    (?P<user>[^\s:/?\#"'`<>]{0,100}):(?P<value>[^\s/"'`<>]{1,200})@(?P<host>[\w.\[{$%-]{1,200})
"""
_LOCAL_HOST = (
    rb"localhost|127\.|0\.0\.0\.0|\[|[\w-]+$|(?:.*\.)?(?:example|test|invalid|domain|host)\b"
)
_URL_PLACEHOLDER = (
    rb"(?:my|db|proxy|user|some)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|bar)|x-oauth-basic"
)

# What stands before a call's arguments, which of them is the secret, and its kind.
_CALLS = {
    **dict.fromkeys(
        (
            *(b"jwt.sign(", b"jwt.verify(", b"jwt.encode(", b"jwt.decode(", b"jws.sign("),
            *(b"jsonwebtoken.sign(", b"jsonwebtoken.verify(", b"jwtverify(", b".signwith("),
            *(b"createhmac(", b"createcipheriv(", b"createdecipheriv(", b"aes.encrypt("),
            *(b"aes.decrypt(", b"hmacsha256("),
        ),
        ((1,), _SIGNING_KEY),
    ),
    **dict.fromkeys(
        (
            *(b".signedstring(", b"hmacshakeyfor(", b".hmac256(", b".hmac384(", b".hmac512("),
            *(b"secretkeyspec(", b"aes.new(", b"des.new(", b"fernet(", b"aes.newcipher("),
            *(b"cookieparser(", b"cookiestore(", b"cookie.newstore(", b"urlsafeserializer("),
            b"timedserializer(",
        ),
        ((0,), _SIGNING_KEY),
    ),
    b"hmac.new(": ((0, 1), _SIGNING_KEY),
    b".getconnection(": ((2,), _PASSWORD),
    b"new sequelize(": ((2,), _PASSWORD),
    **dict.fromkeys(
        (b"basicauth(", b"digestauth(", b"passwordauthentication(", b".login(", b"auth=("),
        ((1,), _PASSWORD),
    ),
}
CALL_OPENINGS = tuple(_CALLS)
SESSION_OPENINGS = (b"session({", b"jwt({", b"jwtmodule.register({")

_ARGUMENT_PART = rb"""[(\[{] | [)\]}] | , | "[^"\r\n]*" | '[^'\r\n]*' """
_ARGUMENT = rb"\s{0,80}(?:key[ ]?=[ ]?)?"
_VARIABLE = rb"(?:\[\]byte\(|buffer\.from\()?(\w{1,60})(?:[,)]|\.(?:getbytes|encode)\()"
_SESSION_SECRET = rb"[^;]{0,400}?\b(?:secret|keys)[ ]?:[ ]?" + LITERAL


def url_password(source: Source, start: int, end: int) -> Secret | None:
    url = compiled(_USER_INFO).match(source.lowered, end)
    if not url or compiled(_URL_PLACEHOLDER).fullmatch(url["value"]):
        return None
    local = bool(compiled(_LOCAL_HOST).match(url["host"]))
    problem = "A URL holds a literal password"
    return judged(source, url.span("value"), _PASSWORD, problem, used=True, local=local)


def driver_password(source: Source, start: int, end: int) -> Secret | None:
    """Go's MySQL driver takes `user:password@tcp(host)/database`."""
    before = source.line_before(start)
    account = compiled(rb"[\"'`=\s][\w.-]+:([^\s\"'`]+)$").search(before)
    if not account or compiled(_URL_PLACEHOLDER).fullmatch(account[1]):
        return None
    local = bool(compiled(rb"localhost|127\.|[\w-]*[:)]").match(source.lowered, end))
    problem = "A connection string holds a literal password"
    span = (start - len(account[1]), start)
    return judged(source, span, _PASSWORD, problem, used=True, local=local)


def authorization(source: Source, start: int, end: int) -> Secret | None:
    token = compiled(rb"[\w.~+/-]{16,4000}={0,2}(?=[\"'`\r\n]|$)").match(source.lowered, end)
    if not token or b"authorization" not in source.line_before(start):
        return None
    return judged(
        source, token.span(), _TOKEN, "An Authorization header holds a literal credential"
    )


def database_account(source: Source, start: int, end: int) -> Secret | None:
    literal = compiled(LITERAL).match(source.lowered, end)
    if not literal or literal["quote"] != b"'":
        return None
    problem = "A database account is given a literal password"
    # An account whose password is its own name belongs to a developer's database.
    local = literal["value"] in source.line_before(start)
    return judged(source, literal.span("value"), _PASSWORD, problem, local=local)


def session_secret(source: Source, start: int, end: int) -> Secret | None:
    option = compiled(_SESSION_SECRET).match(source.lowered, end)
    if not option:
        return None
    problem = "This middleware is given a literal signing key"
    return judged(source, option.span("value"), _SIGNING_KEY, problem, used=True)


def call_argument(source: Source, start: int, end: int) -> Secret | None:
    if source.in_string(start):
        return None
    positions, name = _CALLS[source.lowered[start:end]]
    starts = _argument_starts(source.lowered, end)
    for argument in (starts[position] for position in positions if position < len(starts)):
        literal = compiled(_ARGUMENT + LITERAL).match(source.lowered, argument)
        if not literal and name is _SIGNING_KEY:
            literal = _assigned_literal(source, argument)
        if literal:
            problem = f"This literal is used as a {name.kind}"
            used = name is _SIGNING_KEY
            return judged(source, literal.span("value"), name, problem, used=used)
        # The second argument of Python's hmac.new is the message; in Go it is the key.
        if not source.path.endswith(".go") and len(positions) > 1:
            break
    return None


def _assigned_literal(source: Source, argument: int) -> re.Match[bytes] | None:
    """The literal last assigned to the variable at this argument, if that was shortly before."""
    variable = compiled(_ARGUMENT + _VARIABLE).match(source.lowered, argument)
    if not variable:
        return None
    earliest = max(0, argument - SECRET_ASSIGNMENT_BYTES)
    for operator in (b" = ", b" := "):
        found = source.data.rfind(
            source.data[slice(*variable.span(1))] + operator, earliest, argument
        )
        if found >= 0 and compiled(rb"\b").match(source.data, found):
            return compiled(LITERAL).match(source.lowered, found + len(variable[1] + operator))
    return None


def _argument_starts(data: bytes, opened: int) -> list[int]:
    starts, depth = [opened], 0
    for part in compiled(_ARGUMENT_PART).finditer(data, opened, opened + 2 * SECRET_CONTEXT_BYTES):
        depth += (part[0] in b"([{") - (part[0] in b")]}")
        if depth < 0:
            break
        if depth == 0 and part[0] == b",":
            starts.append(part.end())
    return starts
