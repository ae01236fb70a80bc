"""Literals that a secret's name takes: assignments, entries, arguments, defaults, comparisons."""

import re
import string

from sergeant_lsp.rules.security.secrets.names import SUFFIX, Name, secret_name
from sergeant_lsp.rules.security.secrets.secret import Secret, compiled
from sergeant_lsp.rules.security.secrets.source import Source
from sergeant_lsp.rules.security.secrets.values import is_random, judged

# These patterns read the lowered text. Repetitions are bounded, and so is each candidate's cost.
LITERAL = rb"""
    (?: (?:new[ ])?(?:\[\]byte|buffer\.from|secretstr|secretbytes|secret|string|str|bytes|some
          |string::from|bytes\.fromhex|textencoder\(\)\.encode)\(
      | [(\[] \s{0,40}
      | [\w.]{0,30}(?:env|config|getproperty)[\w.]{0,12}\(\s{0,40}["'][\w.]{1,60}["'],\s{0,40}
          (?:default[ ]?=[ ]?)?(?P<looked_up>)
      | [\w.?]{1,60}(?:[(\[]["'][\w.]{1,60}["'][)\]])?
          \s{1,40}(?:\|\||\?\?|or)\s{1,40}(?P<otherwise>)
    ){0,2}
    (?:[bru@]|br|rb)?(?P<quote>"{3}|'{3}|["'`])
    (?P<value>(?:(?!(?P=quote))[^\\\r\n]|\\[^\r\n]){1,2000})(?P=quote)
    (?![ ]{0,4}(?:[+%*]|\.(?:format|join|concat|repeat|split|replace)|in[ ])|[\w"'])
"""
_NAME_END = rb"(?:word|wd|phrase|code|s|orkey)?(?:[_.-]?(?:\d{1,2}|" + SUFFIX + rb"))?(?![\w-])"
# Most candidates are prose or plain variables, and end at this first, cheap test.
_LINK = rb"""
    (?=[ \t]{0,40}[-:=>"'`(),|?!\[}] | \.eq | [ ](?:or|str|\S{1,200}(?:[\r\n]|$)) | \s{1,80}value:)
"""
_LINKED = re.compile(_NAME_END + _LINK, re.VERBOSE)
_QUOTED = (
    rb"""
    (?P<closer>["'`]\]?)?
    (?: (?:\(\))?\)?[ ]{0,4}(?P<compared>[=!]==?|\.equals(?:ignorecase)?\()
      | \)?[ ]{0,4}(?P<fallback>\|\|=?|\?\?=?|or[ ])
      | (?P<second>,)(?:\s{0,40}default[ ]?=)?
      | (?P<first>\()
      | (?:[ ]?:[ ]?[\w.\[\]|&' ]{1,40}?|[ ]{1,8}string|\[\d{0,4}\])??[ \t]{0,40}(?::=|=>|\?=|=)
      | [ \t]{0,40}(?P<colon>:)
      | [ ]value=(?P<attribute>)
      | [ ](?P<spaced>)
    )\s{0,80}
"""
    + LITERAL
)
_COMPARED_BEFORE = (
    rb"""["']([^"'\\]{3,80})["'](?:\.equals\(|[ ]?[=!]==?[ ]?)[\w.]*(?:[(\[]["'])?$"""
)
_LOOKUP = rb"(?:env|config|conf|settings|getproperty|setdefault|default)[\w.]*\(\s*[\"']$"
_STORE = rb"(?:\.put|\.set|setproperty|setenv|putenv|setattribute|define)\(\s*[\"']$"
_TAKES_WITHOUT_SIGN = rb"(?i)(?:with|encrypted|login)[ ]password$|^\s*(?:store|key)password$"
_SETTER = rb"(?:^|\.)(?:set|with)[\w]+$|\.(?:password|secret|clientsecret|apikey)$"

_LINE_START = rb"[ \t\#]*(?:\xef\xbb\xbf)?(?:-[ ]+|//\S+:)?(?:(?:export|env|arg|set)[ ]+)?[\"']?"
_TO_LINE_END = rb"""
    ["']?[ \t]{0,40}(?:[:?]?=|:(?=[ \t]))[ \t]{0,40}(?![\s"'`|>&*!\[{~\#=])
    (?P<value>[^\r\n]{1,2000}?)["']?(?:[ \t]{1,80}(?:[\#;\\][^\r\n]{0,200})?)?(?:[\r\n]|$)
"""
_TO_SPACE = rb"""=(?P<value>[^\s"'`;&\\]{1,2000}?)(?<![(\[])(?:(?![^\s"'`;&\\])|,[a-z_]{2,30}=)"""
_AFTER_SPACE = rb"""[ ]{1,8}["']?(?P<value>[^\s"'=]{1,2000})["']?[ ]{0,8}(?:[\r\n]|$)"""
_NEXT_LINE = rb"""["']?\s{1,80}value:[ ]{1,8}["']?(?P<value>[^\s"']{1,2000})(?![^\s"'])"""
_DEFAULT = rb"""(?::?[-=]|:)(?![?+])(?P<value>[^\s{}$"']{1,200})\}"""
_ELEMENT = rb"""(?:>|["']>(?:\s{0,80}<value>)?)(?P<value>[^\s<>]{1,2000})</"""
_CONNECTION = rb"""
    (?:\b(?:server|host|data[ ]source|dbname|database|user|user[ ]id|uid|username)=[^\s"',()]*[;& ]+
      (?:[\w ]{1,30}=[^\s"',()]*[;& ]+){0,8}
    | (?:jdbc:|://)[^\s"']*[?&;])$
"""
_REMOTE_HOST = rb"(?:host=|server=|source=|://)(?!localhost|127\.|/)"
_NAME_BYTES = (string.ascii_letters + string.digits + "_.-").encode()


def named_value(source: Source, start: int, end: int) -> Secret | None:
    """The secret that belongs to the name in which this keyword stands."""
    linked = _LINKED.match(source.lowered, end)
    if not linked:
        return None
    end = linked.end()
    window = source.data[max(0, start - 80) : end]
    spelled = window[len(window.rstrip(_NAME_BYTES)) :].lstrip(b"-.")
    name = secret_name(spelled)
    if not name:
        return None
    before = source.line_before(end - len(spelled))
    # A name is safe to repeat, unless it is really the tail of some other secret.
    shown = "This name" if is_random(spelled) else f"`{spelled.decode()}`"
    return (
        _quoted(source, end, name, shown, before, spelled)
        or _unquoted(source, end, name, shown, before)
        or _compared_before(source, end - len(spelled), name, shown, before)
    )


def _noun(name: Name) -> str:
    return "secret" if name.kind == "password" and name.words[-1] == b"secret" else name.kind


def _holds(shown: str, name: Name) -> str:
    return f"{shown} holds a literal {_noun(name)}"


def _falls_back(shown: str, name: Name) -> str:
    return f"{shown} falls back to a literal {_noun(name)} when it is not set"


def _compared(source: Source, span: tuple[int, int], name: Name, shown: str) -> Secret | None:
    logs_in = name.words[-1] in (b"password", b"passwd", b"pwd") and not name.describes
    problem = f"{shown} is compared with a literal {_noun(name)}"
    return judged(source, span, name, problem, used=logs_in)


def _quoted(
    source: Source, end: int, name: Name, shown: str, before: bytes, spelled: bytes
) -> Secret | None:
    entry = compiled(_QUOTED).match(source.lowered, end)
    if not entry:
        return None
    closer, quote = entry["closer"], entry["quote"][:1]
    if closer and not before.endswith(closer[:1]):
        return None
    # In `name="password" :required="x"`, the colon starts another attribute, and not a type.
    if closer and compiled(rb"[\"'][ ]:[\w.-]+=").match(source.lowered, end):
        return None
    # In "password=" + value + "&", the quote after the name closes a string.
    if not closer and source.in_string(end, quote):
        return None
    if (
        closer in (b"'", b'"')
        and (entry["fallback"] or entry["compared"])
        and entry[0][1:2] != b")"
    ):
        return None
    if entry["attribute"] is not None and not source.is_markup:
        return None
    if entry["spaced"] is not None and not compiled(_TAKES_WITHOUT_SIGN).search(before + spelled):
        return None
    is_key = source.lowered.startswith(b":", entry.end())
    if entry["colon"] and (is_key or compiled(rb"(?:\?|\bcase)[ ]*[\"']?$").search(before)):
        return None
    if entry["first"] is not None and not compiled(_SETTER).search(before[-1:] + spelled.lower()):
        return None
    is_default = any(entry[part] is not None for part in ("fallback", "looked_up", "otherwise"))
    if entry["second"]:
        context = source.lowered[max(0, end - len(spelled) - 80) : end - len(spelled)]
        is_default = bool(compiled(_LOOKUP).search(context))
        if not closer or not (is_default or compiled(_STORE).search(context)):
            return None
    span = entry.span("value")
    if entry["compared"]:
        return _compared(source, span, name, shown)
    if is_default:
        return judged(source, span, name, _falls_back(shown, name))
    configures = spelled.startswith(b"app.") or before.endswith((b"config['", b'config["'))
    used = name.kind == "signing key" and configures
    return judged(source, span, name, _holds(shown, name), used=used)


def _compared_before(
    source: Source, start: int, name: Name, shown: str, before: bytes
) -> Secret | None:
    literal = (b"==" in before or b".equals(" in before) and compiled(_COMPARED_BEFORE).search(
        before
    )
    if not literal:
        return None
    line = start - len(before)
    span = (line + literal.start(1), line + literal.end(1))
    return _compared(source, span, name, shown)


def _unquoted(source: Source, end: int, name: Name, shown: str, before: bytes) -> Secret | None:
    problem, local = _holds(shown, name), False
    if before.endswith(b"${"):
        form, problem = _DEFAULT, _falls_back(shown, name)
        local = name.kind == "password" and b"localhost" in source.around(end)
    elif source.lowered.startswith(b"=", end) and compiled(_CONNECTION).search(before):
        form, problem = _TO_SPACE, f"A connection string holds a literal {_noun(name)}"
        local = not compiled(_REMOTE_HOST).search(before)
    elif before.endswith((b"<", b'name="')) and source.is_markup:
        form = _ELEMENT
    elif not source.has_unquoted_values:
        return None
    elif compiled(rb"name:[ ]+[\"']?$").search(before):
        form = _NEXT_LINE
    elif source.lowered.startswith(b" ", end) and (
        before == b"env " or (not before and name.words == (b"requirepass",))
    ):
        form = _AFTER_SPACE
    elif compiled(_LINE_START).fullmatch(before) and not _is_command(source, end):
        form = _TO_LINE_END
    else:
        form, local = _TO_SPACE, before.startswith((b"run ", b" "))
    entry = compiled(form).match(source.lowered, end)
    return judged(source, entry.span("value"), name, problem, local=local) if entry else None


def _is_command(source: Source, end: int) -> bool:
    """Whether more follows the value, as in `PGPASSWORD=word psql`."""
    return bool(compiled(rb"=\S{1,2000}[ ]+[^\s\#]").match(source.lowered, end))
